package files

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
	"io"
	"time"

	"github.com/zeebo/blake3"

	"wealdsim/sim/internal/protocol/wire"
)

// body is a file's ciphertext: a key stream, of which any part can be made when it is needed, and which no storage can compress.
type body struct{ cipher.Block }

func newBody(key wire.ID, size int64) *io.SectionReader {
	block, _ := aes.NewCipher(key[:16]) // fails only on a wrong key length
	return io.NewSectionReader(body{block}, 0, size)
}

// ReadAt implements io.ReaderAt.
func (b body) ReadAt(p []byte, at int64) (int, error) {
	var counter, skipped [aes.BlockSize]byte
	binary.BigEndian.PutUint64(counter[8:], uint64(at/aes.BlockSize))
	stream := cipher.NewCTR(b.Block, counter[:])
	stream.XORKeyStream(skipped[:at%aes.BlockSize], skipped[:at%aes.BlockSize])
	clear(p)
	stream.XORKeyStream(p, p)
	return len(p), nil
}

// hash works out a file's hash a slice at a time, so that the other devices on the clock are not held up, and then calls done.
func (m *Module) hash(f *File, done func()) {
	const slice, pause = 256 << 10, time.Millisecond
	sum, source := blake3.New(), io.NewSectionReader(f.body, 0, f.Size)
	var next func()
	next = func() {
		if _, err := io.CopyN(sum, source, slice); err == nil && !m.Halted {
			m.Clock.After(pause, next)
			return
		}
		sum.Sum(f.Hash[:0])
		done()
	}
	next()
}
