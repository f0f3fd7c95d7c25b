package files

import (
	"bytes"
	"io"
	"testing"

	"wealdsim/sim/internal/protocol/wire"
)

func TestAnyPartOfABodyIsThatPartOfTheWhole(t *testing.T) {
	body := newBody(wire.ID{1}, 100)
	whole, _ := io.ReadAll(body)
	for at := range int64(100) {
		if part, _ := io.ReadAll(io.NewSectionReader(body, at, 100-at)); len(whole) != 100 || !bytes.Equal(part, whole[at:]) {
			t.Errorf("from %d it is %x, and the whole is %x", at, part, whole)
		}
	}
}
