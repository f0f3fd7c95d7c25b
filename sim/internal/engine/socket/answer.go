package socket

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"syscall"

	"github.com/coder/websocket"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim/internal/judge/cause"
	"wealdsim/sim/internal/load/device"
)

// This file says what answered an attempt to connect. A server may repeat a secret from the request in its answer,
// so an error holds no body, header or close reason as the server wrote it.

// answer is an HTTP response that opened no WebSocket.
type answer struct {
	status int
	header http.Header
	// opening is the start of the body of a 400 or a 503.
	opening string
}

// atCap tells the 503 of a full relay or hub from that of a proxy.
func (a *answer) atCap() bool {
	if a.opening == "" {
		return a.header.Get("Retry-After") == "5"
	}
	return strings.HasPrefix(a.opening, "at capacity") || strings.HasPrefix(a.opening, "at the connection cap")
}

// badRequests are how a relay's own answers with HTTP 400 begin.
var badRequests = map[string]*cause.Cause{"forwarded chain": cause.Unforwarded, "Connection header": cause.NotUpgraded, "`Upgrade` header": cause.NotUpgraded, "`Sec-WebSocket": cause.NotUpgraded}

func (a *answer) cause() *cause.Cause {
	switch a.status {
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusProxyAuthRequired:
		return cause.Filter
	case http.StatusUpgradeRequired:
		return cause.NotUpgraded
	case http.StatusBadRequest:
		for opening, c := range badRequests {
			if strings.HasPrefix(a.opening, opening) {
				return c
			}
		}
	case http.StatusNotFound:
		return cause.NotFound
	case http.StatusTooManyRequests:
		return cause.RateLimited
	case http.StatusBadGateway, http.StatusGatewayTimeout:
		return cause.RelayDown
	case http.StatusServiceUnavailable:
		if a.atCap() {
			return cause.AtCap
		}
		return cause.Unavailable
	}
	switch a.status / 100 {
	case 3:
		return cause.Redirected
	case 5:
		return cause.ServerError
	}
	return cause.NotARelay
}

// proxies are the servers that an error names, if the Server header begins with one.
var proxies = []string{"Caddy", "nginx", "OpenResty", "Apache", "Envoy", "Cloudflare", "CloudFront", "awselb", "Varnish"}

// refusal is the error for an answer to a request for that URL.
func (d *Dialer) refusal(a *answer, u *url.URL, askedForCert bool) error {
	c, who := a.cause(), "it"
	for _, name := range proxies {
		if strings.HasPrefix(strings.ToLower(a.header.Get("Server")), strings.ToLower(name)) {
			who = name
		}
	}
	what := fmt.Sprintf("%s answered the WebSocket upgrade with HTTP %d", who, a.status)
	to, err := url.Parse(a.header.Get("Location"))
	switch {
	case c == cause.AtCap:
		return c
	case c == cause.Redirected && err == nil && to.Host != "" && !d.repeatsRequest(to.Hostname(), u):
		what += fmt.Sprintf(", pointing to %.100q", to.Scheme+"://"+to.Host)
	case c != cause.NotARelay:
	case a.status == http.StatusBadRequest && askedForCert:
		c = cause.ClientCert // nginx finishes the TLS handshake first, and refuses afterwards
	case a.status == http.StatusBadRequest && u.Scheme == "ws":
		what += "; if that port speaks TLS, write wss://"
	}
	return fmt.Errorf("%w: %s", c, what)
}

// repeatsRequest reports whether a server's text has a word in it from the headers, the password or the query that were sent.
func (d *Dialer) repeatsRequest(text string, u *url.URL) bool {
	password, _ := u.User.Password()
	sent := []string{password, u.RawQuery}
	for _, values := range d.Header {
		sent = append(sent, values...)
	}
	parts := strings.FieldsFunc(strings.ToLower(strings.Join(sent, " ")), func(r rune) bool { return strings.ContainsRune(" \t=&;,:", r) })
	return slices.ContainsFunc(parts, func(part string) bool { return len(part) > 3 && strings.Contains(strings.ToLower(text), part) })
}

// failure is an error with its cause, and with words that are safe to show in place of its own.
type failure struct {
	cause  *cause.Cause
	detail string
	err    error
}

func (f failure) Error() string {
	if f.detail == "" {
		return f.cause.Error()
	}
	return fmt.Sprintf("%v: %.300s", f.cause, words.Plain(f.detail))
}

func (f failure) Unwrap() []error { return []error{f.cause, f.err} }

// Explain gives an error from the network, from TLS or from reading HTTP its cause, and takes out whatever could be secret.
func Explain(err error) error {
	if cause.Of(err) != cause.Other || errors.Is(err, device.ErrOversize) || errors.Is(err, context.Canceled) {
		return err
	}
	c, detail := classify(err)
	if errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) {
		err = cause.Mark(results.TooFewDescriptors, err)
	}
	return failure{c, detail, err}
}

func classify(err error) (c *cause.Cause, detail string) {
	is := func(targets ...error) bool {
		return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
	}
	lookup, _ := errors.AsType[*net.DNSError](err)
	network, _ := errors.AsType[net.Error](err)
	operation, _ := errors.AsType[*net.OpError](err)
	certificate, _ := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	switch {
	case is(syscall.EMFILE, syscall.ENFILE):
		return cause.OwnLimit, "file descriptors; raise `ulimit -n`, or use --workers"
	case is(syscall.EADDRNOTAVAIL, syscall.EADDRINUSE):
		return cause.OwnLimit, "source ports; add addresses with --source-address, or widen net.ipv4.ip_local_port_range"
	case lookup != nil:
		return cause.DNS, lookup.Err
	case certificate != nil:
		return classifyCertificate(certificate.Err, certificate.UnverifiedCertificates)
	case notTLS || is(http.ErrSchemeMismatch):
		return cause.TLS, "the server does not speak TLS; if it is a bare relay, write ws://"
	case isAlert(err):
		return cause.TLS, "the server sent the alert " + operation.Err.Error()
	case is(syscall.ECONNREFUSED):
		return cause.NoListener, ""
	case is(syscall.ENETUNREACH, syscall.EHOSTUNREACH, syscall.EAFNOSUPPORT):
		return cause.Unreachable, ""
	case is(context.DeadlineExceeded) || (network != nil && network.Timeout()):
		return cause.TimedOut, ""
	case websocket.CloseStatus(err) != -1:
		return cause.Reset, fmt.Sprintf("its WebSocket close code was %d", websocket.CloseStatus(err))
	case is(errHungUp, net.ErrClosed, io.EOF, io.ErrUnexpectedEOF, syscall.ECONNRESET, syscall.EPIPE, syscall.ECONNABORTED):
		return cause.Reset, ""
	case operation != nil:
		return cause.Other, operation.Error()
	}
	return cause.NotARelay, "what it sent is not well-formed HTTP or WebSocket"
}

func classifyCertificate(err error, sent []*x509.Certificate) (*cause.Cause, string) {
	if _, wrongName := errors.AsType[x509.HostnameError](err); wrongName {
		return cause.WrongName, err.Error()
	}
	if _, invalid := errors.AsType[x509.CertificateInvalidError](err); invalid {
		return cause.TLS, err.Error()
	}
	if len(sent) == 1 && !slices.Equal(sent[0].RawIssuer, sent[0].RawSubject) {
		return cause.Untrusted, fmt.Sprintf("the server sent no intermediate certificate, and its issuer is %.80q", sent[0].Issuer.CommonName)
	}
	return cause.Untrusted, err.Error()
}

// isAlert reports whether the server ended a TLS connection with an alert. Package tls exports no type for that.
func isAlert(err error) bool {
	operation, ok := errors.AsType[*net.OpError](err)
	return ok && operation.Op == "remote error"
}
