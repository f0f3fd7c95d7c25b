package founder

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"os"
	"slices"
	"time"

	"wealdsim/internal/words"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/protocol/wire"
)

// tryFor is how long a change of the access set is tried again, when the relay is busy or another run changes it too.
const tryFor = 30 * time.Second

// What a result says of other runs.
const (
	keptRemark    = "Other runs that were using the relay's workspace, as far as could be told, and whose devices were left in"
	droppedRemark = "Earlier runs that had left their devices in the relay's workspace, which were taken out"
)

var errPutOut = errors.New("another run took this run's devices out of the relay, because it was still going long after it was due to end. " +
	"Whatever they lost from then on is not the relay's fault")

// final marks an error that another try would not mend.
type final struct{ error }

func (f final) Unwrap() error { return f.error }

// Stay is one run's time in the workspace. Runs may overlap: each has devices and groups of its own, and leaves the others' alone.
type Stay struct {
	Key  Key
	Dial Dial

	id [16]byte
	// asked says that a set with the run's devices has been sent, and the field in says that the relay accepted it.
	asked, in bool
	// aged are those of its groups that hold a past.
	aged []*agedGroup
}

// Party is what a run brings.
type Party struct {
	// Devices are public keys.
	Devices []wire.ID
	Groups  int
	// Longest is how long the run can take. After that, a run on another machine assumes that it was killed.
	Longest time.Duration
	// Pasts are what its groups are to hold beforehand, in their order. If any is not empty, Writing is told
	// what the relay lacks of them: before any of that is sent, and again as it shrinks.
	Pasts   []plan.Past
	Writing func(Missing)
	// Allow, if set, can refuse what the relay lacks before any of it is written. It is asked again if the relay has to be read again.
	Allow func(Missing) error
}

// Enter writes what is missing of the history, lets the devices in, and drops those of runs that have ended without leaving.
// It returns the run's groups, and remarks for its result.
func (s *Stay) Enter(ctx context.Context, p Party) (slots []plan.Slot, remarks []string, err error) {
	rand.Read(s.id[:])
	staying.Store(s.id, true)
	droppedFirst, err := s.age(ctx, p)
	if err != nil {
		return nil, nil, err
	}
	err = s.amend(ctx, func(l *ledger) error {
		there, dropped := s.makeRoom(l)
		if !there && len(s.aged) > 0 {
			return final{errPutOut}
		}
		dropped = append(dropped, droppedFirst...)
		others := l.page.Tenants
		remarks = slices.Concat(slices.Repeat([]string{keptRemark}, len(others)), slices.Repeat([]string{droppedRemark}, len(dropped)))
		if err := checkRoom(len(p.Devices), others, l.now); err != nil {
			return final{err}
		}
		slots, err = l.pickGroups(ctx, s.Dial, p.Groups-len(s.aged), dropped)
		if err != nil {
			return err
		}
		slots = s.slots(slots)
		mine := s.tenant(l, p.Devices, p.Longest)
		for _, slot := range slots {
			mine.Groups = append(mine.Groups, slot.Index)
		}
		l.page.Tenants, s.asked = append(others, mine), true
		return l.write(ctx)
	})
	s.in = err == nil
	return slots, remarks, err
}

// tenant is the run with those devices, due to end within that time. It has no groups yet.
func (s *Stay) tenant(l *ledger, devices []wire.ID, longest time.Duration) tenant {
	return tenant{
		ID: s.id, Entries: l.entries(devices), Machine: s.Key.machine(), Process: int32(os.Getpid()), Until: l.now + uint64(longest.Milliseconds()),
	}
}

// Leave takes the run's devices out. Call it even if Enter failed, since the relay may have accepted a set and its answer been lost.
func (s *Stay) Leave(ctx context.Context) error {
	defer staying.Delete(s.id)
	if !s.asked {
		return nil
	}
	err := s.amend(ctx, func(l *ledger) error {
		there, _ := s.makeRoom(l)
		switch {
		case !there && s.in:
			return final{errPutOut}
		case !there:
			return nil
		}
		s.in = false
		return l.write(ctx)
	})
	if err != nil && !errors.Is(err, errPutOut) && !errors.Is(err, errForeignSet) {
		return fmt.Errorf("the run's devices are still in the relay's access set, until a later run with this key drops them: %w", err)
	}
	return err
}

// makeRoom takes this run off the page, if it is there, and every run that is over. It notes how far the run's histories have come.
func (s *Stay) makeRoom(l *ledger) (there bool, dropped []tenant) {
	var kept []tenant
	here := s.Key.machine()
	for _, t := range l.page.Tenants {
		switch {
		case t.ID == s.id:
			there = true
			l.note(s.aged)
		case t.over(here, l.now):
			dropped = append(dropped, t)
		default:
			kept = append(kept, t)
		}
	}
	l.page.Tenants = kept
	return there, dropped
}

func checkRoom(devices int, others []tenant, now uint64) error {
	held, until := 0, now
	for _, t := range others {
		held, until = held+len(t.Entries), max(until, t.Until)
	}
	if devices+held <= wire.MaxDevices {
		return nil
	}
	return fmt.Errorf("another run is using this relay with %s devices, and with this run's %s that passes the relay's ceiling of %s; "+
		"wait for it to end. If it was killed on another machine, its devices are dropped by the next run there, or by any run in %s",
		words.Count(held), words.Count(devices), words.Count(wire.MaxDevices),
		(time.Duration(until-now) * time.Millisecond).Round(time.Second))
}

// amend hands the ledger to change, and starts again from a fresh reading if that fails.
func (s *Stay) amend(ctx context.Context, change func(*ledger) error) error {
	for began, pause := time.Now(), 50*time.Millisecond; ; pause = min(2*pause, 3*time.Second) {
		l, err := openLedger(ctx, s.Dial, s.Key)
		if err == nil {
			err = change(l)
			l.Close()
		}
		_, hopeless := errors.AsType[final](err)
		if err == nil || hopeless || errors.Is(err, device.ErrNotARelay) || time.Since(began) > tryFor {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause/2 + mathrand.N(pause)):
		}
	}
}
