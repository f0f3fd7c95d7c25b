package socket

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/coder/websocket"

	"wealdsim/sim/internal/device"
	"wealdsim/sim/internal/spool"
	"wealdsim/sim/internal/wire"
)

const (
	dialTimeout = 15 * time.Second
	// probeBuffer is a probe's receive buffer. Fixing it stops the kernel from growing it to hide a whole flood.
	probeBuffer = 128 << 10
	// maxPending is all that a fleet's outboxes may hold before its load is stopped.
	maxPending = 1 << 30
)

// Dialer opens WebSockets to relays, and to nothing else: it follows no redirect and uses no proxy.
type Dialer struct {
	// URLs are the relays. Workspaces are dealt out among them.
	URLs []*url.URL
	TLS  *tls.Config
	// Sources, if set, are the local addresses to connect from, in turn.
	Sources []net.IP

	turn atomic.Uint32
}

// stream is the connection under a WebSocket.
type stream struct {
	net.Conn
	tcp   *net.TCPConn
	spool *spool.Conn
	// unread and broken are what the poller has taken from the socket and not dealt with.
	unread []byte
	broken error
}

func (s *stream) secure() bool { return s.Conn != net.Conn(s.spool) }

var errHungUp = errors.New("the relay closed the connection")

// Read hides io.EOF, which inside a message the WebSocket library would pass off as that message's end.
func (s *stream) Read(b []byte) (int, error) {
	if n := copy(b, s.unread); n > 0 {
		s.unread = s.unread[n:]
		return n, nil
	} else if s.broken != nil {
		return 0, s.broken
	}
	n, err := s.Conn.Read(b)
	if err != nil && (errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)) {
		err = errHungUp
	}
	return n, err
}

// Close does not wait to say goodbye in TLS.
func (s *stream) Close() error { return s.tcp.Close() }

// RoundTrip makes the upgrade request on the stream itself, so that no HTTP transport's buffers outlive it.
func (s *stream) RoundTrip(req *http.Request) (*http.Response, error) {
	if err := req.Write(s); err != nil {
		return nil, err
	}
	resp, err := http.ReadResponse(bufio.NewReaderSize(io.LimitReader(s, 64<<10), 512), req)
	if err != nil {
		return nil, err
	}
	if resp.Body = http.NoBody; resp.StatusCode == http.StatusSwitchingProtocols {
		resp.Body = s
	}
	return resp, nil
}

func (d *Dialer) dial(ctx context.Context, workspace int, stalls bool) (*websocket.Conn, *stream, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	u := d.URLs[workspace%len(d.URLs)]
	s, err := d.connect(ctx, u, stalls)
	if err != nil {
		return nil, nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = s.Close() })()
	client := &http.Client{Transport: s, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	ws, resp, err := websocket.Dial(ctx, u.String(), &websocket.DialOptions{HTTPClient: client})
	if err == nil {
		ws.SetReadLimit(wire.MaxFrame)
		return ws, s, nil
	}
	_ = s.Close()
	// The library's error repeats the URL, whose query may be secret.
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	switch {
	case ctx.Err() != nil:
		err = fmt.Errorf("no answer to the WebSocket upgrade: %w", ctx.Err())
	case resp != nil && resp.StatusCode == http.StatusServiceUnavailable:
		err = device.ErrFull
	case resp != nil:
		err = fmt.Errorf("%w: it answered the WebSocket upgrade with HTTP %d", device.ErrNotARelay, resp.StatusCode)
	}
	return nil, nil, err
}

func (d *Dialer) connect(ctx context.Context, u *url.URL, stalls bool) (*stream, error) {
	dialer := net.Dialer{KeepAlive: -1}
	if n := len(d.Sources); n > 0 {
		dialer.LocalAddr, dialer.Control = &net.TCPAddr{IP: d.Sources[int(d.turn.Add(1))%n]}, portAtConnect
	}
	port := u.Port()
	if port == "" {
		port = map[string]string{"ws": "80", "wss": "443"}[u.Scheme]
	}
	conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(u.Hostname(), port))
	if err != nil {
		return nil, blame(err)
	}
	s := &stream{tcp: conn.(*net.TCPConn), spool: spool.New(conn, maxPending)}
	s.Conn = s.spool
	if stalls {
		_ = s.tcp.SetReadBuffer(probeBuffer) // without it, the flood may fail to fill the queue, and the check says so
	}
	if u.Scheme == "wss" {
		config := d.TLS.Clone()
		config.ServerName = u.Hostname()
		secure := tls.Client(s.spool, config)
		if err := secure.HandshakeContext(ctx); err != nil {
			_ = s.Close()
			return nil, err
		}
		s.Conn = secure
	}
	return s, nil
}

// blame marks the failures that are this machine's.
func blame(err error) error {
	switch {
	case errors.Is(err, syscall.EADDRNOTAVAIL), errors.Is(err, syscall.EADDRINUSE):
		return fmt.Errorf("%w: source ports; add addresses with --source-address, or widen net.ipv4.ip_local_port_range", device.ErrOwnLimit)
	case errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE):
		return fmt.Errorf("%w: file descriptors; raise `ulimit -n`, or use --workers", device.ErrOwnLimit)
	}
	return err
}

// Reach opens and closes one WebSocket to each relay, so that a wrong address is reported at once.
func (d *Dialer) Reach(ctx context.Context) error {
	for i, u := range d.URLs {
		ws, _, err := d.dial(ctx, i, false)
		if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
			err = fmt.Errorf("%w; name its certificate authority with --ca-file, or skip the check with --insecure", err)
		}
		if err == nil {
			_ = ws.CloseNow()
		} else if !errors.Is(err, device.ErrFull) {
			return fmt.Errorf("cannot reach the relay at %s://%s%s: %w", u.Scheme, u.Host, u.Path, err)
		}
	}
	return nil
}
