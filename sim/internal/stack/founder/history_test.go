package founder

import (
	"context"
	"slices"
	"testing"
	"time"

	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic/envelopes"
	"wealdsim/sim/internal/load/traffic/kinds"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

var someMix = plan.Mix{Attesting: 1 << 19, Size: 140, AttestationSize: 200, CommitSize: 64}

func aPast(envelopes uint64, commits int) plan.Past {
	return plan.Past{Mix: someMix, Removed: 50, Last: 50 + envelopes, Commits: commits}
}

// enterAged also returns what the run was first told to be missing.
func (b *bench) enterAged(pasts ...plan.Past) (v visit, first Missing) {
	b.t.Helper()
	var told []Missing
	p := Party{Devices: []wire.ID{{1}}, Groups: len(pasts), Longest: time.Hour, Pasts: pasts, Writing: func(m Missing) { told = append(told, m) }}
	v.Stay = &Stay{Key: b.key, Dial: b.dial}
	var err error
	v.slots, v.remarks, err = v.Enter(b.t.Context(), p)
	check(b.t, err)
	b.wantDevices(1)
	check(b.t, v.Leave(b.t.Context()))
	return v, told[0]
}

// wantHeld checks one of a run's groups against the store: how many envelopes it holds, and that it begins with so many seeded ones.
func (b *bench) wantHeld(v visit, group int, held, known uint64) {
	b.t.Helper()
	s := v.slots[group]
	items := b.store.Items(b.group(s), 0, wire.EndOfLog)
	if uint64(len(items)) != held || s.Head != held || s.Past.Last != known {
		b.t.Fatalf("group %d holds %d envelopes, and is given out as %+v; want %d, of which %d are known", group, len(items), s, held, known)
	}
	if !slices.Equal(items[:known], envelopes.NewSeeded(b.group(s), s.Past.Mix).Items(1, known+1)) {
		b.t.Fatalf("group %d does not begin with the seeded envelopes", group)
	}
}

func TestAHistoryIsWrittenWithinTheBudgetsAndOnlyOnce(t *testing.T) {
	b := founded(t)
	pasts := []plan.Past{aPast(100, 130), {}, aPast(6500, 130)}
	v, missing := b.enterAged(pasts...)
	if want := (Missing{6600, 260, 6600*170 + 260*64}); missing != want || v.slots[0].Past.Commits != 130 || b.hub.Stats.Refusals["quota/rate_limited"] > 0 {
		t.Errorf("%+v was missing, the groups are %+v, and the hub refused %v", missing, v.slots, b.hub.Stats.Refusals)
	}
	b.wantHeld(v, 0, 100, 100)
	b.wantHeld(v, 1, 0, 0)
	b.wantHeld(v, 2, 6500, 6500)

	b.write(v.slots[0], 7)
	plain := b.enter(1, 3)
	for _, s := range plain.slots {
		if s.Index == v.slots[0].Index || s.Index == v.slots[2].Index {
			t.Errorf("a run with no history was given %+v", s)
		}
	}
	check(t, plain.Leave(t.Context()))
	again, missing := b.enterAged(pasts...)
	if missing.Rows() != 0 {
		t.Errorf("%+v is missing the second time", missing)
	}
	b.wantHeld(again, 0, 107, 100)

	older, missing := b.enterAged(aPast(200, 131), aPast(6600, 131))
	if missing.Envelopes != 93+100 || missing.Commits != 2 || older.slots[0].Past.Unknown != 100 {
		t.Errorf("%+v is missing of a longer history, whose groups are %+v", missing, older.slots)
	}
	b.wantHeld(older, 0, 200, 100)
	b.wantHeld(older, 1, 6600, 6600)
	younger, _ := b.enterAged(aPast(10, 0))
	b.wantHeld(younger, 0, 10, 10)
}

func TestAHistoryGoesOnFromWhereItsWriterWasKilled(t *testing.T) {
	for _, after := range []int{1, 40, 100} {
		b := founded(t)
		ctx, kill := context.WithCancel(t.Context())
		killed := Stay{Key: b.key, Dial: b.dial}
		_, _, err := killed.Enter(ctx, Party{Groups: 1, Pasts: []plan.Past{aPast(500, 3)}, Writing: func(m Missing) {
			if m.Envelopes == 500-3*inFlight {
				b.cutAt = b.steps + after
				kill()
			}
		}})
		wantError(t, err, "the next run goes on from there")
		staying.Delete(killed.id)
		b.cutAt = 0
		stored := int(b.store.Head(killed.aged[0].id))
		v, missing := b.enterAged(aPast(500, 3))
		if missing.Envelopes != 500-stored || !slices.Contains(v.remarks, droppedRemark) || v.slots[0].Past.Commits != 3 {
			t.Errorf("with %d stored, %+v is missing; the run has %+v and %v", stored, missing, v.slots, v.remarks)
		}
		b.wantHeld(v, 0, 500, 500)
	}
}

func TestAHistoryIsWholeOnARelayWithSmallerBudgets(t *testing.T) {
	upTo100th := 0
	for seq := range uint64(100) {
		upTo100th += len(wire.NewEnvelope(wire.ID{}, make([]byte, someMix.SizeOf(seq+1))).SendFrame())
	}
	for _, c := range []struct {
		frames, bytes int
		known         uint64
	}{
		{frames: 100, known: 150},
		// The 100th is an attestation that does not fit, and the smaller envelope after it takes its seq.
		{bytes: upTo100th - 1, known: 99},
	} {
		b := founded(t)
		b.hub = kinds.Hub(relay.Config{
			Profile: relay.Reference{}, Store: b.store, Signer: presence.Ed25519{}, Admission: b.admission, SendFrames: c.frames, SendBytes: c.bytes,
			Challenge: func() []byte { return []byte("challenge") },
		})
		b.ahead = -time.Duration(time.Now().Second()) * time.Second // so that the budgets' minute does not end meanwhile
		v, _ := b.enterAged(aPast(150, 0))
		b.wantHeld(v, 0, 150, c.known)
	}
}

func TestAHistoryOfAnEarlierFormatIsPassedOver(t *testing.T) {
	want := aPast(100, 0)
	earlier := history{Mix: [4]uint64{want.Attesting, uint64(want.Size), uint64(want.AttestationSize), uint64(want.CommitSize)}, Envelopes: 100, KnownEnvelopes: 100}
	l := ledger{key: founded(t).key, page: page{Heads: []uint64{100}, Histories: []history{earlier}}}
	groups, err := l.pickHistories([]plan.Past{want})
	check(t, err)
	if l.note(groups); groups[0].Group == earlier.Group || groups[0].KnownEnvelopes != 0 || !slices.Contains(l.page.Histories, earlier) {
		t.Errorf("the run was given %+v, and the ledger has %+v", groups[0], l.page.Histories)
	}
}

func TestALedgerOfTheFirstFormatIsRead(t *testing.T) {
	stored := wire.Marshal([]any{wire.ID{3}, []tenant{{Groups: []int{1}}}, []uint64{4, 5}})
	if p, ok := readPage(stored); !ok || p.Digest != (wire.ID{3}) || len(p.Tenants) != 1 || !slices.Equal(p.Heads, []uint64{4, 5}) {
		t.Errorf("got %+v", p)
	}
}

func TestASweepDropsOnlyKilledRuns(t *testing.T) {
	b := founded(t)
	killed := b.enter(3, 1)
	b.enter(2, 1)
	staying.Delete(killed.id)
	swept, err := Sweep(t.Context(), b.key, b.dial)
	if check(t, err); swept != (Swept{Dropped: 1, Live: 1, Groups: 2}) {
		t.Errorf("got %+v", swept)
	}
	b.wantDevices(2)
}
