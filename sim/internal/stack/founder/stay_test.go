package founder

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"slices"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/protocol/wire"
)

type visit struct {
	*Stay
	slots   []plan.Slot
	remarks []string
}

func (b *bench) tryEnter(devices, groups int) (v visit, err error) {
	p := Party{Devices: make([]wire.ID, devices), Groups: groups, Longest: time.Hour}
	for i := range p.Devices {
		rand.Read(p.Devices[i][:])
	}
	v.Stay = &Stay{Key: b.key, Dial: b.dial}
	v.slots, v.remarks, err = v.Enter(b.t.Context(), p)
	return v, err
}

func (b *bench) enter(devices, groups int) visit {
	b.t.Helper()
	v, err := b.tryEnter(devices, groups)
	check(b.t, err)
	return v
}

func (b *bench) wantDevices(n int) {
	b.t.Helper()
	if got := len(b.admission.Set.Entries) - 2; got != n {
		b.t.Fatalf("the access set has %d devices, and should have %d", got, n)
	}
}

func (b *bench) group(s plan.Slot) wire.ID {
	return plan.Placement{Pool: b.key.Pool()}.ID(s.Index)
}

func (b *bench) write(s plan.Slot, n int) {
	for range n {
		check(b.t, b.store.Append([]*relay.Write{{Envelope: wire.NewEnvelope(b.group(s), []byte(rand.Text()))}}))
	}
}

// rewrite changes what the ledger says of the only run in it.
func (b *bench) rewrite(change func(*tenant)) {
	l, err := openLedger(b.t.Context(), b.dial, b.key)
	check(b.t, err)
	defer l.Close()
	change(&l.page.Tenants[0])
	check(b.t, l.write(b.t.Context()))
}

func TestAHundredRunsReuseTheirGroupsAndFetchNothingOld(t *testing.T) {
	b, reused := founded(t), 0
	for range 100 {
		v := b.enter(20, 100)
		b.wantDevices(20)
		for i, s := range v.slots {
			if head := b.store.Head(b.group(s)); s.Head != head || head > wornAfter {
				t.Fatalf("a group starts from %d, and its head is %d", s.Head, head)
			}
			reused += int(min(s.Head, 1))
			b.write(s, 200/((i+1)*(i+1)))
		}
		check(t, v.Leave(t.Context()))
		b.wantDevices(0)
	}
	delete(b.pushed, b.key.ledgerGroup())
	if len(b.admission.Groups) > 200 || reused < 1000 || len(b.pushed) > 0 {
		t.Errorf("%d groups were made, %d reused, and %d fetched from", len(b.admission.Groups), reused, len(b.pushed))
	}
}

func TestWhenEveryGroupIsWornTheLeastWornAreTaken(t *testing.T) {
	b := founded(t)
	l, err := openLedger(t.Context(), b.dial, b.key)
	check(t, err)
	l.page.Heads = slices.Repeat([]uint64{10 * wornAfter}, poolSize)
	l.page.Heads[4000], l.page.Heads[77] = wornAfter+1, wornAfter+2
	slots, err := l.pickGroups(t.Context(), b.dial, 2, nil)
	if err != nil || slots[0].Index != 77 || slots[1].Index != 4000 || len(l.page.Heads) != poolSize {
		t.Errorf("%v, in a pool of %d (%v)", slots, len(l.page.Heads), err)
	}
}

func TestTheHeadIsFoundWhateverTheGaps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var items wire.Items
		var head uint64
		for _, gap := range rapid.SliceOf(rapid.Uint64Range(1, 1<<rapid.IntRange(0, 55).Draw(t, "bits"))).Draw(t, "gaps") {
			head += gap
			items = append(items, wire.Item{Seq: head, Hash: wire.TokenDigest([16]byte{byte(len(items))})})
		}
		search := headSearch{upper: wire.EndOfLog}
		for round := 0; round < mostRounds && !search.over(); round++ {
			question, err := wire.DecodeRanges(wire.EncodeRanges(search.question()))
			if err != nil {
				t.Fatal(err)
			}
			search.narrow(wire.RelayAnswer(question, items.Between, nil))
		}
		if !search.over() || search.lower != head {
			t.Fatalf("the search ends at %v, and the head is %d", search, head)
		}
	})
}

func TestRunsThatOverlapKeepTheirOwnDevicesAndGroups(t *testing.T) {
	b := founded(t)
	visits, errs := make([]visit, 4), make([]error, 4)
	var all sync.WaitGroup
	for i := range visits {
		all.Go(func() { visits[i], errs[i] = b.tryEnter(10, 3) })
	}
	all.Wait()
	check(t, errors.Join(errs...))
	groups, remarks := map[int]bool{}, 0
	for i, v := range visits {
		b.wantDevices(40 - 10*i)
		check(t, v.Leave(t.Context()))
		remarks += len(v.remarks)
		for _, s := range v.slots {
			groups[s.Index] = true
		}
	}
	if b.wantDevices(0); len(groups) != 12 || remarks != 0+1+2+3 {
		t.Errorf("%d groups and %d remarks", len(groups), remarks)
	}
}

func TestARunThatDoesNotFitBesideALiveOneIsRefused(t *testing.T) {
	b := founded(t)
	first := b.enter(wire.MaxDevices, 1)
	second, err := b.tryEnter(1, 1)
	wantError(t, err, "another run is using this relay")
	check(t, second.Leave(t.Context()))
	b.wantDevices(wire.MaxDevices)
	check(t, first.Leave(t.Context()))
}

func TestWhatAKilledRunLeftIsDroppedAndNothingElse(t *testing.T) {
	ended := exec.Command(os.Args[0], "-test.list=none")
	check(t, ended.Run())
	elsewhere := func(run *tenant) { run.Machine, run.Process = wire.ID{1}, int32(ended.Process.Pid) }
	for name, c := range map[string]struct {
		run     func(*tenant)
		later   time.Duration
		dropped bool
	}{
		"its process has ended":           {func(run *tenant) { run.Process = int32(ended.Process.Pid) }, 0, true},
		"its process lives":               {func(run *tenant) { run.Process = int32(os.Getppid()) }, 0, false},
		"on another machine":              {elsewhere, 59 * time.Minute, false},
		"on another machine, and overdue": {elsewhere, 61 * time.Minute, true},
	} {
		t.Run(name, func(t *testing.T) {
			b := founded(t)
			first := b.enter(5, 1)
			b.rewrite(c.run)
			b.ahead = c.later
			second := b.enter(7, 1)
			devices, remark, told := 12, keptRemark, error(nil)
			if c.dropped {
				devices, remark, told = 7, droppedRemark, errPutOut
			}
			b.wantDevices(devices)
			if err := first.Leave(t.Context()); !errors.Is(err, told) || !slices.Equal(second.remarks, []string{remark}) {
				t.Errorf("the first run is told %v, and the second %q", err, second.remarks)
			}
			if second.slots[0].Index == first.slots[0].Index {
				t.Error("both have the same group")
			}
		})
	}
}

func TestASetThatSomebodyElsePublishedIsLeftAlone(t *testing.T) {
	b := founded(t)
	during := b.enter(3, 1)
	l, err := openLedger(t.Context(), b.dial, b.key)
	check(t, err)
	theirs := b.key.accessSet(l.state, []wire.ID{{42}}, 1)
	check(t, l.publish(t.Context(), theirs))
	_, err = b.tryEnter(3, 1)
	if !errors.Is(err, errForeignSet) || !errors.Is(during.Leave(t.Context()), errForeignSet) || b.admission.Set.Digest() != theirs.Digest() {
		t.Errorf("the set was replaced, or no run said why not (%v)", err)
	}
}

func TestARunThatIsCutOffAtAnyStepOfEnteringLeavesNothing(t *testing.T) {
	for step := 1; ; step++ {
		b := founded(t)
		check(t, b.enter(1, 1).Leave(t.Context()))
		b.steps, b.cutAt = 0, step
		interrupted, interrupt := context.WithCancel(t.Context())
		interrupt()
		stay := &Stay{Key: b.key, Dial: b.dial}
		_, _, err := stay.Enter(interrupted, Party{Devices: []wire.ID{{1}}, Groups: 1})
		b.cutAt = 0
		check(t, stay.Leave(t.Context()))
		b.wantDevices(0)
		b.enter(2, 1)
		if b.wantDevices(2); err == nil {
			return
		}
	}
}

func TestAKeyThatOpensNothingSaysWhy(t *testing.T) {
	b := newBench(t)
	_, err := b.tryEnter(1, 1)
	wantError(t, err, "not finished")
	b.key = founded(t).key
	_, err = b.tryEnter(1, 1)
	wantError(t, err, "another relay")
}
