package framing

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/coder/websocket"

	"wealdsim/sim/internal/protocol/wire"
)

const (
	longestHeader  = 10
	longestControl = 125
)

var (
	// ErrNoFrame is a message that cannot be a frame of the relay's protocol.
	ErrNoFrame = errors.New("a text message, or one over the size limit")
	// ErrMalformed is anything that WebSocket does not allow a server to send.
	ErrMalformed = errors.New("not well-formed WebSocket")
	errMasked    = fmt.Errorf("%w: a masked frame", ErrMalformed)
)

// Handler takes what a Reader finds. It must not keep the bytes.
type Handler interface {
	Message([]byte)
	Ping([]byte)
}

// Reader turns a server's bytes into messages. Between messages it holds no memory.
type Reader struct {
	// partial is the start of a WebSocket frame, and fragments the start of a message that comes in several.
	partial, fragments []byte
	fragmented         bool
}

// Read takes the next bytes of the connection. An error ends the connection: a close is a websocket.CloseError.
func (r *Reader) Read(data []byte, h Handler) error {
	for len(data) > 0 {
		b, held := data, len(r.partial)
		if held > 0 {
			r.partial = append(r.partial, data[:min(len(data), cap(r.partial)-held)]...)
			b = r.partial
		}
		header, size, err := r.measure(b)
		switch {
		case err != nil:
			return err
		case size > len(b):
			data = data[len(b)-held:]
			if held == 0 {
				r.partial = append(make([]byte, 0, size), b...)
			} else {
				r.partial = slices.Grow(b, size-len(b))
			}
			continue
		}
		data, r.partial = data[size-held:], nil
		if err := r.take(b[0], b[header:size], h); err != nil {
			return err
		}
	}
	return nil
}

// measure reads the header that b begins with. If b has only a part of it, size is enough for all of it.
func (r *Reader) measure(b []byte) (header, size int, err error) {
	if len(b) < 2 {
		return 0, longestHeader, nil
	}
	header, length := 2, uint64(b[1])
	switch {
	case length == in16Bits && len(b) >= 4:
		header, length = 4, uint64(binary.BigEndian.Uint16(b[2:]))
	case length == in64Bits && len(b) >= longestHeader:
		header, length = longestHeader, binary.BigEndian.Uint64(b[2:])
	case length == in16Bits || length == in64Bits:
		return 0, longestHeader, nil
	}
	switch op := Opcode(b[0] &^ final); {
	case b[1]&masked != 0:
		err = errMasked
	case op == Close || op == ping || op == Pong:
		if b[0]&final == 0 || length > longestControl {
			err = ErrMalformed
		}
	case op > Binary || (op == continuation) != r.fragmented:
		err = ErrMalformed
	case op == Text || length > uint64(wire.MaxFrame-len(r.fragments)):
		err = ErrNoFrame
	}
	return header, header + int(length), err
}

func (r *Reader) take(first byte, payload []byte, h Handler) error {
	switch op := Opcode(first &^ final); {
	case first == final|byte(Binary):
		h.Message(payload)
	case op == ping:
		h.Ping(payload)
	case op == Pong:
	case op == Close && len(payload) < 2:
		return websocket.CloseError{Code: websocket.StatusNoStatusRcvd}
	case op == Close:
		return websocket.CloseError{Code: websocket.StatusCode(binary.BigEndian.Uint16(payload))}
	case first&final == 0:
		r.fragments, r.fragmented = append(r.fragments, payload...), true
	default:
		whole := slices.Concat(r.fragments, payload)
		r.fragments, r.fragmented = nil, false
		h.Message(whole)
	}
	return nil
}
