package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	retryEvery = time.Second / 2
	// serverLimit is how long a coordinator waits for a NATS server. A worker waits without limit.
	serverLimit = time.Minute
)

// reach connects and makes the work queue. It waits through every failure that may pass,
// and tells waiting of each. If ctx ends first, the error names the last of them.
func (n NATS) reach(ctx context.Context, token string, waiting func(error), more ...nats.Option) (*link, error) {
	security, err := n.security(token)
	if err != nil {
		return nil, err
	}
	more = append(more, security)
	last := errors.New("it did not answer")
	for {
		l, err := n.attempt(ctx, token, more)
		if err == nil {
			return l, nil
		}
		if ctx.Err() == nil {
			if !passing(err) {
				return nil, err
			}
			last = err
			waiting(err)
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("stopped waiting for the NATS server: %w", last)
		case <-time.After(retryEvery):
		}
	}
}

// link is a connection to a server that has the work queue.
type link struct {
	js   jetstream.JetStream
	work jetstream.Stream
	jobs jetstream.Consumer
}

func (n NATS) attempt(ctx context.Context, token string, more []nats.Option) (*link, error) {
	js, err := n.connectWithin(ctx, token, more)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	work, jobs, err := workQueue(ctx, js)
	if err == nil {
		return &link{js, work, jobs}, nil
	}
	defer js.Conn().Close()
	// A request that the server forbids gets no answer, and would look like a timeout.
	if forbidden := js.Conn().LastError(); errors.Is(forbidden, nats.ErrPermissionViolation) {
		return nil, fmt.Errorf("cannot make the work queue: %w", forbidden)
	}
	// In a cluster, JetStream may be on other servers that are still starting.
	on, _ := js.Conn().ConnectedServerJetStream()
	if errors.Is(err, nats.ErrNoResponders) && !on && js.Conn().ConnectedClusterName() == "" {
		return nil, errors.New("the work queue needs JetStream, which the NATS server has off; start it with -js")
	}
	return nil, err
}

// connectWithin returns as soon as ctx is done, which the library's own lookup and handshake do not.
func (n NATS) connectWithin(ctx context.Context, token string, more []nats.Option) (jetstream.JetStream, error) {
	var js jetstream.JetStream
	done := make(chan error)
	go func() {
		var err error
		js, err = n.connect(token, more...)
		select {
		case done <- err:
		case <-ctx.Done():
			if err == nil {
				js.Conn().Close()
			}
		}
	}()
	select {
	case err := <-done:
		return js, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// passing reports whether a failure to reach the work queue may end without anyone changing a setting.
func passing(err error) bool {
	if _, malformed := errors.AsType[*net.AddrError](err); malformed {
		return false
	}
	if network, ok := errors.AsType[*net.OpError](err); ok {
		// TLS reports its alerts, such as a refused certificate, under these two names.
		return network.Op != "remote error" && network.Op != "local error"
	}
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok {
		off := errors.Is(err, jetstream.ErrJetStreamNotEnabled) || errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount)
		// A server that restarts between the making of the queue and of its consumer has lost the queue.
		lost := errors.Is(err, jetstream.ErrStreamNotFound)
		return (refusal.Code == http.StatusServiceUnavailable && !off) || refusal.ErrorCode == noPeers || lost
	}
	return slices.ContainsFunc([]error{
		io.EOF, io.ErrUnexpectedEOF, context.DeadlineExceeded,
		nats.ErrNoServers, nats.ErrTimeout, nats.ErrNoResponders, nats.ErrConnectionClosed,
		nats.ErrStaleConnection, errServerFull, errSlowLogin,
	}, func(known error) bool { return errors.Is(err, known) })
}

// noPeers is JetStream's code for a cluster that has no server yet on which to place a stream.
const noPeers jetstream.ErrorCode = 10005

// The library has no names for these two complaints in a handshake, but matches them to any error with the same text.
var (
	errServerFull = errors.New("nats: maximum connections exceeded")
	errSlowLogin  = errors.New("nats: authentication timeout")
)
