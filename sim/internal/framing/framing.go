// Package framing is the hot path of WebSocket: a server's binary message, in one piece.
// The library spends a tenth of the hub's CPU on locks to write those, and needs a goroutine for each connection to read them.
package framing

import (
	"encoding/binary"
	"math"

	"wealdsim/sim/internal/wire"
)

const (
	finalBinary, masked = 0x82, 0x80
	// A length of one of these says that the real one follows.
	in16Bits, in64Bits = 126, 127
)

// Append adds a frame to b as one binary message.
func Append(b, frame []byte) []byte {
	switch n := len(frame); {
	case n < in16Bits:
		b = append(b, finalBinary, byte(n))
	case n <= math.MaxUint16:
		b = binary.BigEndian.AppendUint16(append(b, finalBinary, in16Bits), uint16(n))
	default:
		b = binary.BigEndian.AppendUint64(append(b, finalBinary, in64Bits), uint64(n))
	}
	return append(b, frame...)
}

// Cut finds a binary message that is one unmasked WebSocket frame at the start of b.
// If b holds only a part of one, size is 0. plain is false for whatever else b may begin with.
func Cut(b []byte) (message []byte, size int, plain bool) {
	if len(b) < 2 {
		return nil, 0, true
	}
	if b[0] != finalBinary || b[1]&masked != 0 {
		return nil, 0, false
	}
	header, length := 2, uint64(b[1])
	switch {
	case length == in16Bits && len(b) >= 4:
		header, length = 4, uint64(binary.BigEndian.Uint16(b[2:]))
	case length == in64Bits && len(b) >= 10:
		header, length = 10, binary.BigEndian.Uint64(b[2:])
	}
	if length > wire.MaxFrame || uint64(len(b)-header) < length {
		return nil, 0, length <= wire.MaxFrame
	}
	size = header + int(length)
	return b[header:size], size, true
}
