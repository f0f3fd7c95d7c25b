package wire

// LIVE and PUSH are nearly every frame that a device receives. The views here
// read them in place, without allocating; BenchmarkDecodeLive shows what that
// saves. They accept exactly what Decode accepts, and leave the rest to it.

// ViewLive reads b if it is a LIVE frame. The ciphertext aliases b.
func ViewLive(b []byte) (f Live, ok bool) {
	c := cursor{rest: b}
	if !c.open(tagLive, 3) {
		return f, false
	}
	f.Group, f.Epoch, f.CT = c.id(), c.head(majorUint), c.bytes()
	return f, c.done()
}

// ViewPush reads b if it is a PUSH frame with a well-formed envelope. The ciphertext aliases b.
func ViewPush(b []byte) (e Envelope, ok bool) {
	outer := cursor{rest: b}
	if !outer.open(tagPush, 1) {
		return e, false
	}
	c := cursor{rest: outer.bytes()}
	n, v, enc := c.head(majorArray), c.head(majorUint), c.head(majorUint)
	e.V, e.Enc, e.Group = uint8(v), uint8(enc), c.id()
	e.Epoch, e.Seq, e.TS = c.head(majorUint), c.head(majorUint), c.head(majorUint)
	e.Hash, e.CT = c.id(), c.bytes()
	return e, n == 8 && v <= 0xff && enc <= 0xff && outer.done() && c.done()
}

const (
	majorUint  = 0
	majorBytes = 2
	majorArray = 4
)

type cursor struct {
	rest []byte
	bad  bool
}

func (c *cursor) done() bool { return !c.bad && len(c.rest) == 0 }

func (c *cursor) open(tag, fields byte) bool {
	if len(c.rest) < 3 || [3]byte(c.rest) != [3]byte{majorArray<<5 | 2, tag, majorArray<<5 | fields} {
		return false
	}
	c.rest = c.rest[3:]
	return true
}

func (c *cursor) take(n uint64) []byte {
	if n > uint64(len(c.rest)) {
		c.bad = true
		return nil
	}
	b := c.rest[:n:n]
	c.rest = c.rest[n:]
	return b
}

// head reads an item's argument, which must be in its shortest form.
func (c *cursor) head(major byte) uint64 {
	first := c.take(1)
	if c.bad || first[0]>>5 != major || first[0]&31 > 27 {
		c.bad = true
		return 0
	}
	info := first[0] & 31
	if info < 24 {
		return uint64(info)
	}
	var n uint64
	for _, b := range c.take(1 << (info - 24)) {
		n = n<<8 | uint64(b)
	}
	c.bad = c.bad || n < [...]uint64{24, 1 << 8, 1 << 16, 1 << 32}[info-24]
	return n
}

func (c *cursor) bytes() []byte { return c.take(c.head(majorBytes)) }

func (c *cursor) id() (id ID) {
	b := c.bytes()
	c.bad = c.bad || len(b) != len(id)
	copy(id[:], b)
	return id
}
