package socket

import (
	"context"

	"github.com/coder/websocket"
)

// Plain is a connection for a few requests and their answers, outside any engine. One goroutine may use it at a time.
type Plain struct{ ws *websocket.Conn }

// OpenPlain connects to the first of the relays.
func (d *Dialer) OpenPlain(ctx context.Context) (*Plain, error) {
	ws, _, err := d.dial(ctx, caller{})
	if err != nil {
		return nil, err
	}
	return &Plain{ws}, nil
}

// Send writes a frame. If ctx ends meanwhile, so does the connection.
func (p *Plain) Send(ctx context.Context, frame []byte) error {
	return p.ws.Write(ctx, websocket.MessageBinary, frame)
}

// Receive waits for the next frame. If ctx ends meanwhile, so does the connection.
func (p *Plain) Receive(ctx context.Context) ([]byte, error) {
	_, frame, err := p.ws.Read(ctx)
	return frame, err
}

// Close hangs up at once.
func (p *Plain) Close() { _ = p.ws.CloseNow() }
