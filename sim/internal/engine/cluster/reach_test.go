package cluster

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

func TestWhichFailuresPass(t *testing.T) {
	dial := func(cause error) error { return &net.OpError{Op: "dial", Net: "tcp", Err: cause} }
	for err, want := range map[error]bool{
		dial(&net.DNSError{Err: "no such host", IsNotFound: true}):      true,
		dial(os.ErrDeadlineExceeded):                                    true,
		dial(syscall.EHOSTUNREACH):                                      true,
		dial(syscall.ENETUNREACH):                                       true,
		fmt.Errorf("%w: %w", nats.ErrTLS, io.EOF):                       true,
		context.DeadlineExceeded:                                        true,
		&jetstream.APIError{Code: 503, ErrorCode: 10008}:                true,
		&jetstream.APIError{Code: 400, ErrorCode: noPeers}:              true,
		&jetstream.APIError{Code: 400, ErrorCode: 10065}:                false,
		jetstream.ErrJetStreamNotEnabledForAccount.APIError():           false,
		&net.OpError{Op: "remote error", Err: errors.New("bad record")}: false,
	} {
		if got := passing(fmt.Errorf("wrapped: %w", err)); got != want {
			t.Errorf("%v: passing is %v", err, got)
		}
	}
}

func startServer(t *testing.T, opts server.Options) *server.Server {
	t.Helper()
	opts.Host, opts.Port, opts.NoLog, opts.NoSigs, opts.StoreDir = "127.0.0.1", server.RANDOM_PORT, true, true, t.TempDir()
	s, err := server.NewServer(&opts)
	if err != nil {
		t.Fatal(err)
	}
	s.Start()
	t.Cleanup(func() {
		s.Shutdown()
		s.WaitForShutdown()
	})
	if !s.ReadyForConnections(time.Minute) {
		t.Fatal("the NATS server did not start")
	}
	return s
}

// scripted listens on loopback, gives each connection to the next handler, and returns its URL.
func scripted(t *testing.T, handlers ...func(*net.TCPConn)) string {
	t.Helper()
	l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close() })
	go func() {
		for i := 0; ; i++ {
			conn, err := l.AcceptTCP()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				handlers[min(i, len(handlers)-1)](conn)
			}()
		}
	}()
	return "nats://" + l.Addr().String()
}

func hangUp(*net.TCPConn)     {}
func reset(conn *net.TCPConn) { _ = conn.SetLinger(0) }
func mute(conn *net.TCPConn)  { _, _ = io.Copy(io.Discard, conn) }

func complain(text string) func(*net.TCPConn) {
	return func(conn *net.TCPConn) {
		fmt.Fprintf(conn, "INFO {}\r\n-ERR '%s'\r\n", text)
		mute(conn)
	}
}

func forward(s *server.Server) func(*net.TCPConn) {
	return func(conn *net.TCPConn) {
		behind, err := net.Dial("tcp", s.Addr().String())
		if err != nil {
			return
		}
		defer behind.Close()
		go func() { _, _ = io.Copy(conn, behind) }()
		_, _ = io.Copy(behind, conn)
	}
}

func TestAWorkerAndACoordinatorWaitThroughPassingFailures(t *testing.T) {
	t.Parallel()
	url := scripted(t, hangUp, reset, mute, complain("maximum connections exceeded"), complain("Authentication Timeout"),
		forward(startServer(t, server.Options{JetStream: true})))
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	coordinated := make(chan error, 1)
	go func() {
		c, err := Coordinate(ctx, Config{NATS: NATS{URL: url}, Remote: 1})
		if err == nil {
			c.Close()
		}
		coordinated <- err
	}()

	// The worker's server holds a job from another release, which the worker can only refuse once it has got through.
	s := startServer(t, server.Options{JetStream: true})
	l, err := NATS{URL: s.ClientURL()}.reach(ctx, "", func(error) {})
	if err != nil {
		t.Fatal(err)
	}
	defer l.js.Conn().Close()
	if _, err := l.js.Publish(ctx, workSubject+"run", encode(Job{Version: "another", Run: "run"})); err != nil {
		t.Fatal(err)
	}
	var log []string
	worker := Worker{Once: true, Log: func(line string) { log = append(log, line) }}
	worker.NATS.URL = scripted(t, hangUp, hangUp, reset, mute, forward(s))
	err = worker.Serve(ctx)
	if !strings.Contains(fmt.Sprint(err), "the coordinator is another") || strings.Count(strings.Join(log, "\n"), "EOF") != 1 {
		t.Errorf("the worker ended with %v, and said %q", err, log)
	}
	if err := <-coordinated; err != nil {
		t.Errorf("the coordinator: %v", err)
	}
}

func TestAPermanentFailureEndsTheWaitAtOnce(t *testing.T) {
	t.Parallel()
	borrowed := httptest.NewTLSServer(nil)
	borrowed.Close()
	certified := &tls.Config{Certificates: borrowed.TLS.Certificates}
	plain := startServer(t, server.Options{JetStream: true}).Addr().String()
	for says, n := range map[string]NATS{
		"cannot be read":    {URL: "nats://user:hunter2/x@127.0.0.1"},
		"write it like":     {URL: "http://" + plain},
		"invalid port":      {URL: "nats://127.0.0.1:99999"},
		"--nats-ca":         {URL: "tls://" + plain, CAFile: t.TempDir() + "/absent.pem"},
		"secure connection": {URL: "tls://" + plain},
		// This address leads to the server on loopback too, and does not say so.
		"only on loopback": {URL: "nats://" + strings.Replace(plain, "127.0.0.1", "0.0.0.0", 1)},
		TokenVariable:      {URL: startServer(t, server.Options{Authorization: "right"}).ClientURL()},
		"certificate":      {URL: startServer(t, server.Options{TLSConfig: certified, TLSTimeout: 60}).ClientURL()},
		"needs JetStream":  {URL: startServer(t, server.Options{}).ClientURL()},
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		_, ofCoordinator := Coordinate(ctx, Config{NATS: n, Remote: 1})
		for _, err := range []error{ofCoordinator, Worker{NATS: n}.Serve(ctx)} {
			if text := fmt.Sprint(err); !strings.Contains(text, says) || strings.Contains(text, "hunter2") || ctx.Err() != nil {
				t.Errorf("%s: %v", says, cmp.Or(ctx.Err(), err))
			}
		}
		cancel()
	}
}

func TestAnInterruptEndsAnAttemptThatHangs(t *testing.T) {
	t.Parallel()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	url := scripted(t, func(*net.TCPConn) {
		interrupt()
		<-t.Context().Done()
	})
	// With this timeout, only the interrupt can end the attempt.
	_, err := NATS{URL: url}.reach(ctx, "", func(error) {}, nats.Timeout(time.Hour))
	if !strings.Contains(fmt.Sprint(err), "stopped waiting") {
		t.Error(err)
	}
}
