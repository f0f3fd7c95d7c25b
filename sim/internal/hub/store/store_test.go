package store

import (
	"bytes"
	"errors"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic/envelopes"
	"wealdsim/sim/internal/protocol/wire"
)

// Groups that sort first, in the middle and last, with an empty one among them.
var low, middle, unused, high = wire.ID{}, wire.ID{1}, wire.ID{2}, wire.ID(bytes.Repeat([]byte{0xff}, 32))

func openDisk(t *testing.T, path string) *Disk {
	t.Helper()
	d, err := OpenDisk(path, false)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { d.Close() })
	return d
}

func write(t *testing.T, s relay.Store, group wire.ID, bodies ...string) (writes []*relay.Write) {
	t.Helper()
	for _, body := range bodies {
		writes = append(writes, &relay.Write{Envelope: wire.NewEnvelope(group, []byte(body))})
	}
	if err := s.Append(writes); err != nil {
		t.Fatal(err)
	}
	return writes
}

func TestStores(t *testing.T) {
	for name, s := range map[string]relay.Store{"memory": NewMemory(), "disk": openDisk(t, filepath.Join(t.TempDir(), FileName))} {
		t.Run(name, func(t *testing.T) {
			for _, g := range []wire.ID{middle, high, low} {
				if s.Head(g) != 0 {
					t.Fatalf("an empty group's head is %d", s.Head(g))
				}
				testGroup(t, s, g)
			}
			if s.Head(unused) != 0 || len(s.Items(unused, 0, wire.EndOfLog)) != 0 || s.Frame(unused, 1) != nil {
				t.Error("an empty group shows its neighbours' envelopes")
			}
		})
	}
}

func testGroup(t *testing.T, s relay.Store, g wire.ID) {
	var items wire.Items
	for i, w := range slices.Concat(write(t, s, g, "a", "b", "a"), write(t, s, g, "b", "c")) {
		e, seq, fresh := w.Envelope, []uint64{1, 2, 1, 2, 3}[i], i != 2 && i != 3
		if e.Seq != seq || s.Seq(g, e.Hash) != seq || (w.Frame != nil) != fresh {
			t.Fatalf("write %d has seq %d and frame %x", i, e.Seq, w.Frame)
		}
		if stored, ok := wire.ViewPush(s.Frame(g, seq)); !ok || stored.Seq != seq || !bytes.Equal(stored.CT, e.CT) {
			t.Fatalf("seq %d is stored as %+v", seq, stored)
		}
		if fresh {
			items = append(items, wire.Item{Seq: seq, Hash: e.Hash})
		}
	}
	if s.Head(g) != 3 || s.Seq(g, wire.ID{9}) != 0 || s.Frame(g, 0) != nil || s.Frame(g, 4) != nil {
		t.Errorf("the head is %d, or something is found that was never stored", s.Head(g))
	}
	for bounds, want := range map[[2]uint64]wire.Items{{0, wire.EndOfLog}: items, {2, 3}: items[1:2], {3, 2}: nil, {4, 9}: nil} {
		if got := s.Items(g, bounds[0], bounds[1]); !slices.Equal(got, want) {
			t.Errorf("%v: got %v", bounds, got)
		}
	}
}

func TestDiskReopened(t *testing.T) {
	path := filepath.Join(t.TempDir(), FileName)
	d := openDisk(t, path)
	before := write(t, d, middle, "a", "b")
	if err := d.Close(); err != nil {
		t.Fatal(err)
	}
	if d.Append(before) == nil {
		t.Error("a closed store took a write")
	}
	d = openDisk(t, path)
	after := write(t, d, middle, "a", "c")
	if after[0].Envelope.Seq != 1 || after[0].Frame != nil || after[1].Envelope.Seq != 3 || !bytes.Equal(d.Frame(middle, 1), before[0].Frame) {
		t.Errorf("after reopening: %+v, %+v", after[0], after[1])
	}
}

func TestAnAgedStoreServesItsPastAndNumbersAfterIt(t *testing.T) {
	held := plan.Past{Mix: plan.Mix{Attesting: 1 << 19, Size: 140, AttestationSize: 300}, Removed: 200, Last: 1000, Span: 800 * time.Second}
	pasts, old := []Past{{Group: middle, Held: held, End: 1e9}}, envelopes.NewSeeded(middle, held.Mix)
	path, memory := filepath.Join(t.TempDir(), FileName), NewMemory()
	disk, err := OpenDisk(path, false)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(memory.Age(pasts), disk.Age(pasts), disk.Close()); err != nil {
		t.Fatal(err)
	}
	disk, err = OpenDisk(path, false)
	if err != nil {
		t.Fatal(err)
	}
	defer disk.Close()
	for _, s := range []relay.Store{memory, disk} {
		w := write(t, s, middle, "a")[0]
		if w.Envelope.Seq != 1001 || !bytes.Equal(s.Frame(middle, 1001), w.Frame) || s.Frame(middle, 200) != nil {
			t.Errorf("%T: got %+v", s, w)
		}
		if e, _ := wire.ViewPush(s.Frame(middle, 990)); e.Hash != old.Hash(990) || e.Seq != 990 || e.TS != 1e9-10_000 || len(e.CT) != 300 {
			t.Errorf("%T: it serves %+v", s, e)
		}
		want := append(old.Items(201, 1001), wire.Item{Seq: 1001, Hash: w.Envelope.Hash})
		if !slices.Equal(s.Items(middle, 0, wire.EndOfLog), want) || !slices.Equal(s.Items(middle, 250, 513), want.Between(250, 513)) {
			t.Errorf("%T lists something else", s)
		}
		if s.Seq(middle, old.Hash(207)) != 207 || s.Seq(middle, old.Hash(7)) != 0 || s.Seq(wire.ID{9}, old.Hash(207)) != 0 {
			t.Errorf("%T does not find by hash just what it holds", s)
		}
	}
}
