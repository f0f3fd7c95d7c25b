package envelopes

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"testing"

	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/protocol/wire"
)

func TestASeededHistoryDoesNotCompress(t *testing.T) {
	var packed bytes.Buffer
	packer, size := gzip.NewWriter(&packed), 0
	for _, group := range []wire.ID{{1}, {2}} {
		seeded := NewSeeded(group, plan.Mix{Size: 200})
		for seq := range uint64(50) {
			n, _ := packer.Write(seeded.Envelope(seq + 1).CT)
			size += n
		}
	}
	if err := packer.Close(); err != nil || size != 100*200 || packed.Len() < size {
		t.Errorf("%d bytes were packed into %d: %v", size, packed.Len(), err)
	}
}

func TestSeededEnvelopesChangeOnlyWithTheirFormat(t *testing.T) {
	got := fmt.Sprintf("%d %.8x", SeededFormat, NewSeeded(wire.ID{1}, plan.Mix{Size: 200}).Hash(7))
	if want := "1 bfe36035d83ddf99"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
