package socket

import (
	"context"
	"net/http"
)

// knock asks for a WebSocket and resets the connection at once, as a client does that is killed while it connects.
// Nothing depends on its getting through, so it reports no error.
func (d *Dialer) knock(ctx context.Context, workspace int) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	u := d.URLs[workspace%len(d.URLs)]
	conn, _, err := d.open(ctx, u.Hostname(), Port(u), false)
	if err != nil {
		return
	}
	s := newStream(conn)
	defer s.Close()
	_ = s.tcp.SetLinger(0)
	if u.Scheme == "wss" {
		if _, err := d.encrypt(ctx, s, u.Hostname(), nil); err != nil {
			return
		}
	}
	request := &http.Request{Method: http.MethodGet, URL: u, Header: http.Header{
		"Connection": {"Upgrade"}, "Upgrade": {"websocket"}, "Sec-Websocket-Version": {"13"}, "Sec-Websocket-Key": {"d2VhbGRzaW0ga25vY2tzIQ=="},
	}}
	_ = d.WithHeaders(request).Write(s)
}
