package stack

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"wealdsim/sim/internal/engine/socket"
)

// routes picks a transport for each request, so that the Door's headers and client certificate reach only the servers that they are meant for.
type routes struct {
	dialer *socket.Dialer
	// front is for the scheme, host and port of a relay, and alone gets the headers.
	front *http.Transport
	// side is for the relay's other listeners. It has the client certificate and the addresses of --resolve.
	side *http.Transport
	// outside is for Prometheus, which gets none of those.
	outside *http.Transport
	origins []string
}

// makeClient sets up the target's HTTP client. It must be called again when the target's URLs or its door change.
func (t *Target) makeClient() error {
	dialer, err := t.Door().Dialer()
	if err != nil {
		return err
	}
	r := &routes{dialer: dialer}
	r.front = &http.Transport{TLSClientConfig: dialer.TLS, DialContext: dialer.DialContext, DisableKeepAlives: true}
	r.side = &http.Transport{TLSClientConfig: dialer.TLS.Clone(), DialContext: dialer.DialContext, DisableKeepAlives: true}
	r.side.TLSClientConfig.RootCAs = dialer.OtherRoots
	r.outside = &http.Transport{TLSClientConfig: r.side.TLSClientConfig.Clone(), DisableKeepAlives: true}
	r.outside.TLSClientConfig.GetClientCertificate = nil
	for _, u := range dialer.URLs {
		r.origins = append(r.origins, socket.Origin(u))
	}
	t.web = &http.Client{Transport: r, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return nil
}

type outsideKey struct{}

// notForTheRelay marks the requests made with a context as being for another server, even one that shares the relay's address.
func notForTheRelay(ctx context.Context) context.Context {
	return context.WithValue(ctx, outsideKey{}, true)
}

// RoundTrip implements http.RoundTripper.
func (r *routes) RoundTrip(req *http.Request) (*http.Response, error) {
	switch {
	case req.Context().Value(outsideKey{}) != nil:
		return r.outside.RoundTrip(req)
	case !slices.Contains(r.origins, socket.Origin(req.URL)):
		return r.side.RoundTrip(req)
	}
	own := req.Header.Get("Authorization")
	req = r.dialer.WithHeaders(req)
	if strings.HasPrefix(own, "Bearer ") && req.Header.Get("Authorization") != own {
		req.Header.Set("Authorization", own) // /readyz gives no figures without the operator's token
	}
	resp, err := r.front.RoundTrip(req)
	if err != nil {
		return nil, socket.Explain(err)
	}
	return resp, nil
}
