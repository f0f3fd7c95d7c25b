package wire

import "encoding/binary"

// LIVE and PUSH are nearly every frame that a device receives. The views here
// read them in place, without allocating; BenchmarkDecodeLive shows what that
// saves. They accept exactly what Decode accepts, and leave the rest to it.

// ViewLive reads b if it is a LIVE frame. The ciphertext aliases b.
func ViewLive(b []byte) (f Live, ok bool) {
	c := Cursor{rest: b}
	if !c.open(tagLive, 3) {
		return f, false
	}
	f.Group, f.Epoch, f.CT = c.ID(), c.head(majorUint), c.Bytes()
	return f, c.Done()
}

// ViewPush reads b if it is a PUSH frame with a well-formed envelope. The ciphertext aliases b.
func ViewPush(b []byte) (Envelope, bool) { return viewEnvelope(b, tagPush) }

// ViewSend is ViewPush for a SEND frame.
func ViewSend(b []byte) (Envelope, bool) { return viewEnvelope(b, tagSend) }

// ViewSendAck reads b if it is a SEND_ACK frame.
func ViewSendAck(b []byte) (f SendAck, ok bool) {
	c := Cursor{rest: b}
	if !c.open(tagSendAck, 2) {
		return f, false
	}
	f.Hash, f.Seq = c.ID(), c.Uint()
	return f, c.Done()
}

func viewEnvelope(b []byte, tag byte) (e Envelope, ok bool) {
	outer := Cursor{rest: b}
	if !outer.open(tag, 1) {
		return e, false
	}
	c := Cursor{rest: outer.Bytes()}
	n, v, enc := c.head(majorArray), c.head(majorUint), c.head(majorUint)
	e.V, e.Enc, e.Group = uint8(v), uint8(enc), c.ID()
	e.Epoch, e.Seq, e.TS = c.head(majorUint), c.head(majorUint), c.head(majorUint)
	e.Hash, e.CT = c.ID(), c.Bytes()
	return e, n == 8 && v <= 0xff && enc <= 0xff && outer.Done() && c.Done()
}

const (
	majorUint  = 0
	majorBytes = 2
	majorArray = 4
	nullByte   = 0xf6
)

// Cursor reads deterministic CBOR in place. After anything unexpected it reads zeros, and is never Done.
type Cursor struct {
	rest []byte
	bad  bool
}

// ReadArray returns a cursor at the first of an array's n items.
func ReadArray(b []byte, n uint64) Cursor {
	c := Cursor{rest: b}
	if c.head(majorArray) != n {
		c.bad = true
	}
	return c
}

// Done reports whether all was read, and was as expected.
func (c *Cursor) Done() bool { return !c.bad && len(c.rest) == 0 }

func (c *Cursor) open(tag, fields byte) bool {
	if len(c.rest) < 3 || [3]byte(c.rest) != [3]byte{majorArray<<5 | 2, tag, majorArray<<5 | fields} {
		return false
	}
	c.rest = c.rest[3:]
	return true
}

func (c *Cursor) take(n uint64) []byte {
	if n > uint64(len(c.rest)) {
		c.bad = true
		return nil
	}
	b := c.rest[:n:n]
	c.rest = c.rest[n:]
	return b
}

// head reads an item's argument, which must be in its shortest form.
func (c *Cursor) head(major byte) uint64 {
	b := c.rest
	if c.bad || len(b) == 0 {
		c.bad = true
		return 0
	}
	var n, least uint64
	switch info := b[0] ^ major<<5; {
	case info < 24:
		n, b = uint64(info), b[1:]
	case info == 24 && len(b) > 1:
		n, least, b = uint64(b[1]), 24, b[2:]
	case info == 25 && len(b) > 2:
		n, least, b = uint64(binary.BigEndian.Uint16(b[1:])), 1<<8, b[3:]
	case info == 26 && len(b) > 4:
		n, least, b = uint64(binary.BigEndian.Uint32(b[1:])), 1<<16, b[5:]
	case info == 27 && len(b) > 8:
		n, least, b = binary.BigEndian.Uint64(b[1:]), 1<<32, b[9:]
	default:
		least = 1
	}
	c.rest, c.bad = b, n < least
	return n
}

// Uint reads a number.
func (c *Cursor) Uint() uint64 { return c.head(majorUint) }

// Null reads an absent value, if that is what comes next.
func (c *Cursor) Null() bool {
	null := len(c.rest) > 0 && c.rest[0] == nullByte
	if null {
		c.rest = c.rest[1:]
	}
	return null
}

// Bytes reads a byte string, which aliases the input.
func (c *Cursor) Bytes() []byte { return c.take(c.head(majorBytes)) }

// ID reads a byte string of 32 bytes.
func (c *Cursor) ID() ID {
	const size = 2 + len(ID{})
	b := c.rest
	if c.bad || len(b) < size || [2]byte(b) != [2]byte{majorBytes<<5 | 24, byte(len(ID{}))} {
		c.bad = true
		return ID{}
	}
	c.rest = b[size:]
	return ID(b[2:size])
}
