package socket

import (
	"bufio"
	"context"
	"crypto/sha1"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/coder/websocket"

	"wealdsim/sim/internal/judge/cause"
)

const secret = "hunter2secret"

// scripted answers each request with the bytes that reply returns, in one write, and hangs up unless they begin a WebSocket.
func scripted(t *testing.T, reply func(*http.Request) string) *Dialer {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var serving sync.WaitGroup
	t.Cleanup(func() { _ = l.Close(); serving.Wait() })
	serving.Go(func() {
		for c, err := l.Accept(); err == nil; c, err = l.Accept() {
			if req, err := http.ReadRequest(bufio.NewReader(c)); err == nil {
				text := reply(req)
				_, _ = io.WriteString(c, text)
				if strings.Contains(text, " 101 ") {
					_, _ = io.Copy(io.Discard, c)
				}
			}
			_ = c.Close()
		}
	})
	u := &url.URL{Scheme: "ws", User: url.UserPassword("me", secret), Host: l.Addr().String(), Path: "/relay", RawQuery: "token=" + secret}
	return &Dialer{URLs: []*url.URL{u}, Header: http.Header{"X-Gate": {secret}}, TLS: &tls.Config{}}
}

func tryOnce(ctx context.Context, d *Dialer) error {
	ws, _, err := d.dial(ctx, caller{})
	if err == nil {
		_ = ws.CloseNow()
	}
	return err
}

func TestEachAnswerHasItsCauseAndRepeatsNoSecret(t *testing.T) {
	for _, c := range []struct {
		answer string
		want   *cause.Cause
		says   string
	}{
		{"401 SECRET\nServer: SECRET\n\nSECRET\x1b[31m", cause.Filter, "HTTP 401"},
		{"403 No\nServer: nginx/SECRET\n\n", cause.Filter, "nginx answered"},
		{"404 No\n\n", cause.NotFound, "HTTP 404"},
		{"429 No\n\n", cause.RateLimited, "HTTP 429"},
		{"500 No\n\n", cause.ServerError, "HTTP 500"},
		{"502 No\n\n", cause.RelayDown, "HTTP 502"},
		{"504 No\n\n", cause.RelayDown, "HTTP 504"},
		{"503 No\nServer: Caddy\nContent-Length: 0\n\n", cause.Unavailable, "Caddy answered"},
		{"503 No\nRetry-After: 5\n\nback soon", cause.Unavailable, "HTTP 503"},
		{"503 No\nServer: Caddy\nRetry-After: 5\n\nat capacity", cause.AtCap, "connection cap"},
		{"503 No\nTransfer-Encoding: chunked\n\nb\nat capacity\n0\n\n", cause.AtCap, "connection cap"},
		{"503 No\nRetry-After: 5\n\n", cause.AtCap, "connection cap"},
		{"302 Go\nLocation: https://me:SECRET@login.test/SECRET?SECRET\n\n", cause.Redirected, `"https://login.test"`},
		{"302 Go\nLocation: https://SECRET.test/\n\n", cause.Redirected, "HTTP 302"},
		{"308 Go\nLocation: ://%SECRET\n\n", cause.Redirected, "HTTP 308"},
		{"103 Hints\n\nHTTP/1.1 200 OK\n\n", cause.NotARelay, "HTTP 200"},
		{"101 Yes\nUpgrade: SECRET\nConnection: SECRET\n\n", cause.NotARelay, "not well-formed"},
		{"SECRET\n\n", cause.NotARelay, "not well-formed"},
		{"200 OK\nSECRET\n\n", cause.NotARelay, "not well-formed"},
	} {
		text := "HTTP/1.1 " + strings.NewReplacer("\n", "\r\n", "SECRET", secret).Replace(c.answer)
		err := tryOnce(t.Context(), scripted(t, func(*http.Request) string { return text }))
		said := fmt.Sprint(err)
		if cause.Of(err) != c.want || !strings.Contains(said, c.says) || strings.Contains(said, secret) || strings.Contains(said, "\x1b") {
			t.Errorf("%q gives %s: %s", c.answer, cause.Of(err).Counter, said)
		}
	}
}

func TestFailuresBelowHTTPHaveTheirCauses(t *testing.T) {
	if err := tryOnce(t.Context(), scripted(t, func(*http.Request) string { return "" })); cause.Of(err) != cause.Reset {
		t.Errorf("a hang-up gives %v", err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	over := make(chan struct{})
	if err := tryOnce(ctx, scripted(t, func(*http.Request) string { <-over; return "" })); cause.Of(err) != cause.TimedOut {
		t.Errorf("silence gives %v", err)
	}
	close(over)
	dialing := func(errno syscall.Errno) error {
		return &net.OpError{Op: "dial", Err: os.NewSyscallError("connect", errno)}
	}
	for err, want := range map[error]*cause.Cause{
		&net.DNSError{Err: "i/o timeout", IsTimeout: true}: cause.DNS,
		dialing(syscall.ECONNREFUSED):                      cause.NoListener,
		dialing(syscall.ECONNRESET):                        cause.Reset,
		dialing(syscall.EHOSTUNREACH):                      cause.Unreachable,
		dialing(syscall.ETIMEDOUT):                         cause.TimedOut,
		dialing(syscall.EADDRNOTAVAIL):                     cause.OwnLimit,
		dialing(syscall.EMFILE):                            cause.OwnLimit,
		dialing(syscall.EPERM):                             cause.Other,
		websocket.CloseError{Code: 1008, Reason: secret}:   cause.Reset,
	} {
		if got := Explain(err); cause.Of(got) != want || !errors.Is(got, err) || strings.Contains(got.Error(), secret) {
			t.Errorf("%v gives %v", err, got)
		}
	}
}

func accepting(w http.ResponseWriter, r *http.Request) {
	if ws, err := websocket.Accept(w, r, nil); err == nil {
		_ = ws.CloseNow()
	}
}

func TestFailuresOfTLSAreToldApart(t *testing.T) {
	for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
		server := httptest.NewUnstartedServer(http.HandlerFunc(accepting))
		server.Config.ErrorLog = log.New(io.Discard, "", 0)
		server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert, MaxVersion: version}
		server.StartTLS()
		defer server.Close()
		roots := x509.NewCertPool()
		roots.AddCert(server.Certificate())
		present := func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &server.TLS.Certificates[0], nil }
		_, port, _ := net.SplitHostPort(server.Listener.Addr().String())
		try := func(host string, config *tls.Config) error {
			return tryOnce(t.Context(), &Dialer{
				URLs: []*url.URL{{Scheme: "wss", Host: host + ":" + port}}, TLS: config,
				Resolve: Resolve{ResolveKey("*", port): {netip.MustParseAddr("127.0.0.1")}},
			})
		}
		for want, err := range map[*cause.Cause]error{
			cause.Untrusted:  try("example.com", &tls.Config{RootCAs: x509.NewCertPool()}),
			cause.WrongName:  try("other.test", &tls.Config{RootCAs: roots}),
			cause.ClientCert: try("example.com", &tls.Config{RootCAs: roots}),
			cause.TLS:        try("example.com", &tls.Config{RootCAs: roots, Time: func() time.Time { return time.Now().AddDate(200, 0, 0) }}),
		} {
			if cause.Of(err) != want {
				t.Errorf("%s: want %s, and got %v", tls.VersionName(version), want.Counter, err)
			}
		}
		if err := try("example.com", &tls.Config{RootCAs: roots, GetClientCertificate: present}); err != nil {
			t.Errorf("%s, with a certificate: %v", tls.VersionName(version), err)
		}
	}
}

func TestAFrameInThePacketOfThe101IsKept(t *testing.T) {
	// The longer message does not fit in the buffer that the answer is read with.
	for _, message := range []string{"early", strings.Repeat("x", 2000)} {
		d := scripted(t, func(req *http.Request) string {
			accept := sha1.Sum([]byte(req.Header.Get("Sec-WebSocket-Key") + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"))
			return "HTTP/1.1 101 Yes\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: " +
				base64.StdEncoding.EncodeToString(accept[:]) + "\r\n\r\n" + string(frame(0x82, []byte(message))) + string(frame(0x88, nil))
		})
		l := launched(t, Config{Dialer: d})
		p := &listener{closed: make(chan error, 1)}
		p.transport = &transport{loop: l, peer: p}
		l.call(p.Dial)
		select {
		case <-p.closed:
		case <-time.After(20 * time.Second):
		}
		l.engine.Close()
		if len(p.heard) != 1 || string(p.heard[0]) != message {
			t.Errorf("of a message of %d bytes, it heard %q", len(message), p.heard)
		}
	}
}

func TestAddressesTakeTurnsAndOneThatFailedGoesLast(t *testing.T) {
	var r rota
	firsts := func() (all string) {
		for range 6 {
			order := r.order("name", []string{"a", "b", "c"})
			if len(order) != 3 {
				t.Fatalf("an address is left out of %v", order)
			}
			all += order[0]
		}
		return all
	}
	longAgo := time.Now().Add(-time.Minute)
	if got := firsts(); got != "abcabc" {
		t.Errorf("with none failed: %s", got)
	}
	r.fail("name", "b", longAgo, cause.TimedOut)
	r.fail("name", "c", longAgo, context.Canceled)
	if got, failed := firsts(), r.takeFailures(); got != "acacac" || len(failed) != 1 || failed[AddressFailure{"name", "b", cause.TimedOut}] != 1 {
		t.Errorf("with one failed: %s, and %v", got, failed)
	}
	r.fail("name", "a", longAgo, cause.TimedOut)
	r.fail("name", "c", longAgo, cause.TimedOut)
	if got := firsts(); got != "abcabc" {
		t.Errorf("with all failed: %s", got)
	}
}
