// Package framing is the hot path of WebSocket, once the library has made the upgrade: writing a frame, and reading a server's.
// The library spends a tenth of the hub's CPU on locks to write, and needs a goroutine and 8 KiB for each connection to read.
package framing

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
)

// Opcode is the kind of a WebSocket frame.
type Opcode byte

// The opcodes.
const (
	continuation Opcode = 0
	Text         Opcode = 1
	Binary       Opcode = 2
	Close        Opcode = 8
	ping         Opcode = 9
	Pong         Opcode = 10
)

const (
	final, masked = 0x80, 0x80
	// A length of one of these says that the real one follows.
	in16Bits, in64Bits = 126, 127
)

func appendHeader(b []byte, op Opcode, mask byte, n int) []byte {
	switch b = append(b, final|byte(op)); {
	case n < in16Bits:
		return append(b, mask|byte(n))
	case n <= math.MaxUint16:
		return binary.BigEndian.AppendUint16(append(b, mask|in16Bits), uint16(n))
	default:
		return binary.BigEndian.AppendUint64(append(b, mask|in64Bits), uint64(n))
	}
}

// Append adds a frame to b as one binary message from a server.
func Append(b, frame []byte) []byte { return append(appendHeader(b, Binary, 0, len(frame)), frame...) }

// Unfinished returns about size bytes of a client's message that does not end there: small fragments, or the start of one that is four times as long.
func Unfinished(size int, fragments bool) (b []byte) {
	if !fragments {
		return AppendMasked(nil, Binary, make([]byte, 4*size))[:size]
	}
	for op := Binary; len(b) < size; op = continuation {
		at := len(b)
		b = AppendMasked(b, op, make([]byte, 64<<10))
		b[at] &^= final
	}
	return b
}

// AppendMasked adds one WebSocket frame from a client to b.
func AppendMasked(b []byte, op Opcode, payload []byte) []byte {
	key := rand.Uint32()
	b = append(binary.LittleEndian.AppendUint32(appendHeader(b, op, masked, len(payload)), key), payload...)
	rest, wide := b[len(b)-len(payload):], uint64(key)<<32|uint64(key)
	for ; len(rest) >= 8; rest = rest[8:] {
		binary.LittleEndian.PutUint64(rest, binary.LittleEndian.Uint64(rest)^wide)
	}
	for i := range rest {
		rest[i] ^= byte(wide >> (8 * i))
	}
	return b
}
