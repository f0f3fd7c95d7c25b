package socket

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"wealdsim/sim/internal/judge/cause"
	"wealdsim/sim/internal/protocol/wire"
)

const (
	dialTimeout = 15 * time.Second
	// probeBuffer is a probe's receive buffer. Fixing it stops the kernel from growing it to hide a whole flood.
	probeBuffer = 32 << 10
)

// Dialer opens WebSockets to relays, and to nothing else: it follows no redirect and uses no proxy.
// Its errors wrap a cause.Cause, and hold no secret.
type Dialer struct {
	// URLs are the relays. Workspaces are dealt out among them.
	URLs []*url.URL
	// TLS has the client certificate, if there is one, in GetClientCertificate.
	TLS *tls.Config
	// Header overrides the headers of each request. A name with no values removes that header.
	Header  http.Header
	Resolve Resolve
	// Sources, if set, are the local addresses to connect from, in turn.
	Sources []net.IP
	// Storage is where files may go.
	Storage Storage
	// OtherRoots are trusted at any address but the relay's own. If they are nil, the system's are.
	OtherRoots *x509.CertPool

	turn atomic.Uint32
	rota rota
}

// WithHeaders returns the request with the dialer's headers.
func (d *Dialer) WithHeaders(req *http.Request) *http.Request {
	if len(d.Header) == 0 {
		return req
	}
	req = req.Clone(req.Context())
	for name, values := range d.Header {
		req.Header[name] = values
	}
	req.Host = cmp.Or(d.Header.Get("Host"), req.Host)
	return req
}

// caller is who asks for a connection.
type caller struct {
	workspace int
	// stalls marks a probe that will stop reading.
	stalls bool
	// session, if set, lets TLS resume.
	session tls.ClientSessionCache
}

func (d *Dialer) dial(ctx context.Context, who caller) (*websocket.Conn, *stream, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	u := d.URLs[who.workspace%len(d.URLs)]
	conn, several, err := d.open(ctx, u.Hostname(), Port(u), who.stalls)
	if err != nil {
		return nil, nil, err
	}
	began := time.Now()
	s := newStream(conn)
	if who.stalls {
		_ = s.tcp.SetReadBuffer(probeBuffer) // without it, the flood may fail to fill the queue, and the check says so
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	ws, err := d.shakeHands(ctx, s, u, who.session)
	if err == nil {
		ws.SetReadLimit(wire.MaxFrame)
		return ws, s, nil
	}
	_ = s.Close()
	if several {
		d.rota.fail(u.Hostname(), conn.RemoteAddr().String(), began, err)
		err = fmt.Errorf("at %s, %w", conn.RemoteAddr(), err)
	}
	return nil, nil, err
}

// shakeHands takes a new connection through TLS, if the URL asks for it, and the WebSocket upgrade.
func (d *Dialer) shakeHands(ctx context.Context, s *stream, u *url.URL, session tls.ClientSessionCache) (ws *websocket.Conn, err error) {
	request, askedForCert := &upgrade{dialer: d, stream: s}, false
	if u.Scheme == "wss" {
		askedForCert, err = d.encrypt(ctx, s, u.Hostname(), session)
	}
	if err == nil {
		ws, _, err = websocket.Dial(ctx, u.String(), &websocket.DialOptions{HTTPClient: &http.Client{Transport: request}})
	}
	switch {
	case err == nil:
		return ws, nil
	case request.refused != nil:
		return nil, d.refusal(request.refused, u, askedForCert)
	case ctx.Err() != nil:
		return nil, fmt.Errorf("no answer to the WebSocket upgrade: %w", Explain(ctx.Err()))
	case askedForCert && isAlert(err) && d.TLS.GetClientCertificate != nil:
		return nil, fmt.Errorf("%w, and refused the one that was given", cause.ClientCert)
	case askedForCert && isAlert(err):
		return nil, cause.ClientCert
	}
	return nil, Explain(err)
}

// encrypt puts TLS on a stream, and reports whether the server asked for a client certificate.
// In TLS 1.3 the refusal of one comes only with the first read.
func (d *Dialer) encrypt(ctx context.Context, s *stream, host string, session tls.ClientSessionCache) (askedForCert bool, err error) {
	config := d.TLS.Clone()
	config.ServerName, config.ClientSessionCache = host, session
	config.GetClientCertificate = func(request *tls.CertificateRequestInfo) (*tls.Certificate, error) {
		askedForCert = true
		if d.TLS.GetClientCertificate == nil {
			return &tls.Certificate{}, nil
		}
		return d.TLS.GetClientCertificate(request)
	}
	s.under = &underlay{Conn: s.tcp}
	secure := tls.Client(s.under, config)
	s.Conn = secure
	err = secure.HandshakeContext(ctx)
	if err != nil && cause.Of(Explain(err)) == cause.NotARelay {
		err = failure{cause.TLS, err.Error(), err} // the server has seen no secret yet
	}
	return askedForCert, err
}

// Reach opens and closes one WebSocket to each relay, so that a wrong address is reported at once.
// An answer that asks a client to come back later is no error, since the devices will.
func (d *Dialer) Reach(ctx context.Context) error {
	for i, u := range d.URLs {
		if err := d.reach(ctx, i); err != nil {
			return fmt.Errorf("cannot reach the relay at %s://%s%s: %w", u.Scheme, u.Host, u.Path, cause.Advise(err))
		}
	}
	return nil
}

// reach succeeds if any one of the relay's addresses answers. Failures of the others are reported with the run's result.
func (d *Dialer) reach(ctx context.Context, relay int) error {
	u := d.URLs[relay]
	addresses, err := d.lookUp(ctx, u.Hostname(), Port(u), nil)
	for range addresses {
		var ws *websocket.Conn
		ws, _, err = d.dial(ctx, caller{workspace: relay})
		if err == nil {
			_ = ws.CloseNow()
			return nil
		}
		if c := cause.Of(err); c == cause.AtCap || c == cause.Unavailable || c == cause.RateLimited {
			return nil
		}
	}
	return err
}
