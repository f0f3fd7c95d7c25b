// Package cluster spreads a run's workspaces over worker processes, on any machines. NATS JetStream
// carries all of it: a work queue, a key that tells all workers when to start, a stream of reports that
// also shows which workers are alive, and an object store for measurements.
package cluster

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"wealdsim/sim/internal/run/metrics"
	"wealdsim/sim/internal/stack/scratch"
)

// TokenVariable holds the token of the NATS server. It is never a flag, which others on the machine could read.
const TokenVariable = "WEALDSIM_NATS_TOKEN"

// URLVariable holds the URL of a worker's NATS server, which may have a password in it.
const URLVariable = "WEALDSIM_NATS_URL"

// NATS says how coordinator and workers reach each other.
type NATS struct {
	// URL is an existing server. With none, a coordinator embeds one at Listen, or on a free port of loopback.
	URL, Listen string
	// CertFile and KeyFile replace the certificate that the embedded server makes from the token. CAFile is what clients then trust.
	CertFile, KeyFile, CAFile string
}

const (
	workStream   = "WEALDSIM_WORK"
	workSubject  = "wealdsim.work."
	workConsumer = "workers"
	callTimeout  = 5 * time.Second
)

// embed starts a server that speaks TLS, and lets in only those who have the token.
func (n NATS) embed(token string) (s *server.Server, stop func(), err error) {
	host, portText, err := net.SplitHostPort(metrics.OnLoopback(cmp.Or(n.Listen, "0")))
	port, notNumber := strconv.Atoi(portText)
	if err != nil || notNumber != nil {
		return nil, nil, errors.New("--nats-listen cannot be read; write it like 10.0.0.5:4222")
	}
	cert, err := n.certificate(token)
	if err != nil {
		return nil, nil, err
	}
	store, err := scratch.New()
	if err != nil {
		return nil, nil, err
	}
	s, err = server.NewServer(&server.Options{
		Host: host, Port: cmp.Or(port, server.RANDOM_PORT), Authorization: token,
		JetStream: true, StoreDir: store.Path, NoLog: true, NoSigs: true, MaxPayload: 8 << 20,
		TLSConfig: &tls.Config{Certificates: []tls.Certificate{cert}}, TLSTimeout: callTimeout.Seconds(),
	})
	if err != nil {
		return nil, nil, errors.Join(err, store.Remove())
	}
	stop = func() {
		s.Shutdown()
		s.WaitForShutdown()
		_ = store.Remove()
	}
	s.Start()
	if !s.ReadyForConnections(callTimeout) {
		stop()
		return nil, nil, fmt.Errorf("the embedded NATS server could not listen on %s", net.JoinHostPort(host, portText))
	}
	return s, stop, nil
}

func (n NATS) connect(token string, more ...nats.Option) (jetstream.JetStream, error) {
	opts := append([]nats.Option{
		nats.Name("wealdsim"), nats.MaxReconnects(-1), nats.ReconnectWait(time.Second / 2), nats.Token(token),
	}, more...)
	conn, err := nats.Connect(n.URL, opts...)
	switch _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); {
	case errors.Is(err, nats.ErrAuthorization):
		err = fmt.Errorf("%w; set %s to the coordinator's token", err, TokenVariable)
	case untrusted:
		err = fmt.Errorf("%w; for the coordinator's own server, write nats:// and set %s to its token; "+
			"for a server with a certificate, write tls:// and give any --nats-ca", err, TokenVariable)
	case errors.Is(err, nats.ErrSecureConnWanted):
		err = fmt.Errorf("%w; a job holds the devices' keys, so a server without TLS is used only on loopback", err)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot reach NATS: %w", err)
	}
	return jetstream.New(conn)
}

// workQueue makes the queue if it is not there. A job is delivered once: the share of a worker that is lost is never run again.
func workQueue(ctx context.Context, js jetstream.JetStream) (jetstream.Stream, jetstream.Consumer, error) {
	// Jobs hold a run's secret, so they are kept in memory only.
	stream, err := js.CreateOrUpdateStream(ctx, jetstream.StreamConfig{
		Name: workStream, Subjects: []string{workSubject + "*"}, Retention: jetstream.WorkQueuePolicy,
		Storage: jetstream.MemoryStorage, MaxAge: 2 * joinLimit,
	})
	if err != nil {
		return nil, nil, fmt.Errorf("cannot make the work queue, for which NATS needs JetStream: %w", err)
	}
	consumer, err := stream.CreateOrUpdateConsumer(ctx, jetstream.ConsumerConfig{
		Durable: workConsumer, AckPolicy: jetstream.AckExplicitPolicy, MaxDeliver: 1,
	})
	return stream, consumer, err
}
