package store

import (
	"path/filepath"
	"testing"

	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/protocol/wire"
)

func TestAStoreWeighsAStretchAndStoresADeletedEnvelopeAnew(t *testing.T) {
	g := wire.ID{1}
	for name, s := range map[string]Ageable{"memory": NewMemory(), "disk": openDisk(t, filepath.Join(t.TempDir(), FileName))} {
		if err := s.Age([]Past{{Group: g, Held: plan.Past{Mix: plan.Mix{Size: 200}, Removed: 2, Last: 10}}}); err != nil {
			t.Fatal(err)
		}
		first := write(t, s, g, "one", "three", "left out")[0]
		if rows, bytes := s.Size(g, 0, 13); rows != 10 || bytes != 8*200+3+5 {
			t.Errorf("%s has %d rows of %d bytes below seq 13", name, rows, bytes)
		}
		again := &relay.Write{Envelope: first.Envelope, Deleted: 11}
		if err := s.Append([]*relay.Write{again}); err != nil || again.Envelope.Seq != 14 || s.Seq(g, first.Envelope.Hash) != 14 {
			t.Errorf("%s stored a deleted envelope as seq %d: %v", name, again.Envelope.Seq, err)
		}
	}
}
