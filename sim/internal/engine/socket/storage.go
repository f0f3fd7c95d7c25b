package socket

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"wealdsim/sim/internal/load/device"
)

// Storage says where the URLs that a relay signs for files may lead, beside the relay's own host.
type Storage struct {
	// Hosts are each a host, or a host and a port.
	Hosts []string
	// ViaTarget sends each URL's path and query to the relay's own scheme, host and port, whatever the URL names.
	ViaTarget bool
}

// Origin is a URL's scheme, host and port, the same for a WebSocket as for HTTP.
func Origin(u *url.URL) string {
	return strings.Replace(u.Scheme, "ws", "http", 1) + "://" + ResolveKey(u.Hostname(), Port(u))
}

// locate returns where a signed URL leads, if a file may go there. front says that this is the relay's own origin.
func (d *Dialer) locate(relay *url.URL, signed string) (u *url.URL, front bool, err error) {
	base := &url.URL{Scheme: strings.Replace(relay.Scheme, "ws", "http", 1), Host: relay.Host}
	if u, err = base.Parse(signed); err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" {
		return nil, false, errors.New("the relay gave something other than an HTTP URL")
	}
	if d.Storage.ViaTarget {
		u.Scheme, u.Host = base.Scheme, base.Host
	}
	if u.User = nil; Origin(u) == Origin(relay) {
		u.User = relay.User
		return u, true, nil
	}
	address := ResolveKey(u.Hostname(), Port(u))
	named := func(host string) bool {
		named := url.URL{Host: host}
		return ResolveKey(named.Hostname(), Port(u)) == address && (named.Port() == "" || named.Port() == Port(u))
	}
	ours := slices.ContainsFunc(d.URLs, func(own *url.URL) bool { return ResolveKey(own.Hostname(), Port(u)) == address })
	if !ours && !slices.ContainsFunc(d.Storage.Hosts, named) {
		return nil, false, fmt.Errorf("the relay signed a URL for %.100q, which is not the target's host, and %w. If that is its storage, "+
			"name it with --storage-host; if it is the relay's own address behind its proxy, give --storage-via-target", address, device.ErrStorageNotAllowed)
	}
	return u, false, nil
}

// request makes one HTTP request for a file, on a connection of its own. Only the relay's own origin gets the headers and the
// client certificate. No redirect is followed, and no error holds the URL.
func (d *Dialer) request(ctx context.Context, workspace int, signed string, body io.Reader, size int64) (*http.Response, error) {
	u, front, err := d.locate(d.URLs[workspace%len(d.URLs)], signed)
	if err != nil {
		return nil, err
	}
	req := (&http.Request{Method: http.MethodGet, URL: u, Header: http.Header{}}).WithContext(ctx)
	if body != nil {
		req.Method, req.Body, req.ContentLength = http.MethodPut, io.NopCloser(body), size
	}
	if password, _ := u.User.Password(); u.User != nil {
		req.SetBasicAuth(u.User.Username(), password)
	}
	if front {
		req = d.WithHeaders(req)
	}
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) { return d.dialStorage(ctx, u, front) }
	web := &http.Transport{DialContext: dial, DialTLSContext: dial, DisableKeepAlives: true, DisableCompression: true}
	resp, err := web.RoundTrip(req)
	switch {
	case errors.Is(err, device.ErrStorageUnreached):
		return nil, err
	case err != nil:
		return nil, Explain(err)
	case resp.StatusCode/100 == 3:
		_ = resp.Body.Close()
		return nil, fmt.Errorf("the storage at %.100q answered with a redirect, and %w; have the relay sign URLs for the final address",
			u.Host, device.ErrStorageNotAllowed)
	}
	return resp, nil
}

func (d *Dialer) dialStorage(ctx context.Context, u *url.URL, front bool) (net.Conn, error) {
	conn, err := d.DialContext(ctx, "tcp", net.JoinHostPort(u.Hostname(), Port(u)))
	if err == nil && u.Scheme == "https" {
		conn, err = d.secureStorage(ctx, conn, u.Hostname(), front)
	}
	if err != nil {
		return nil, fmt.Errorf("%w at %.100q: %w", device.ErrStorageUnreached, u.Host, err)
	}
	return conn, nil
}

func (d *Dialer) secureStorage(ctx context.Context, conn net.Conn, host string, front bool) (net.Conn, error) {
	config := d.TLS.Clone()
	if config.ServerName = host; !front {
		config.GetClientCertificate, config.RootCAs = nil, d.OtherRoots
	}
	secure := tls.Client(conn, config)
	if err := secure.HandshakeContext(ctx); err != nil {
		_ = conn.Close()
		return nil, Explain(err)
	}
	return secure, nil
}
