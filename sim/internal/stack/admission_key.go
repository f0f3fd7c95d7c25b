package stack

import (
	"context"
	"errors"
	"fmt"
	"time"

	"wealdsim/internal/words"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/protocol/wire"
	"wealdsim/sim/internal/stack/founder"
)

// overrun is how much longer than planned a run may take, before a run on another machine takes it for killed.
const overrun = 15 * time.Minute

// StaysWithKey says what no run and no cleanup can take off a relay that was founded by key.
const StaysWithKey = "on a relay that was founded by key, every group, envelope, commit, claimed file and old access set stays, and so does any history. " +
	"Only the devices are taken out again, and only a new database and storage remove the rest."

// keyHolder is the way in by the founder's key. All of the plan's workspaces become groups of the relay's one workspace.
type keyHolder struct {
	stay     founder.Stay
	placed   plan.Placement
	mayWrite *Allowance
}

// checkKey says why that scenario cannot be run with the founder's key.
func (s Spec) checkKey(sc scenarios.Scenario) error {
	p, err := plan.New(sc)
	if err != nil {
		return err
	}
	if p.Has(scenarios.Compact) {
		return errors.New("compact deletes a group's history, and with --key the groups hold what other runs have written; use --database-url or --relay-bin")
	}
	devices, groups := plan.Connections(p.Workspaces), groupsOf(p.Workspaces)
	if devices > wire.MaxDevices {
		return fmt.Errorf("with --key all devices are in the relay's one workspace, and the relay's ceiling for that is %s; "+
			"this run has %s, of which %s are probes",
			words.Count(wire.MaxDevices), words.Count(devices), words.Count(devices-int(sc.Population.Devices)))
	}
	if groups > founder.MaxGroups {
		return fmt.Errorf("with --key all groups are in the relay's one workspace, and the relay's ceiling for that is %s; "+
			"this run has %s, and wealdsim needs one more", words.Count(wire.MaxWorkspaceGroups), words.Count(groups))
	}
	if _, err := founder.ReadKey(s.KeyFile); err != nil {
		return fmt.Errorf("--key: %w", err)
	}
	return nil
}

func groupsOf(workspaces []plan.Workspace) (n int) {
	for _, w := range workspaces {
		n += w.Groups
	}
	return n
}

// FounderDial checks that the relay can be reached that way, and returns what opens the founder's connections to it.
func FounderDial(ctx context.Context, door Door) (founder.Dial, error) {
	dialer, err := door.Dialer()
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (founder.Conn, error) { return dialer.OpenPlain(ctx) }, dialer.Reach(ctx)
}

func (t *Target) openKey(ctx context.Context) (admission, error) {
	key, err := founder.ReadKey(t.spec.KeyFile)
	if err != nil {
		return nil, fmt.Errorf("--key: %w", err)
	}
	dial, err := FounderDial(ctx, t.Door())
	if err != nil {
		return nil, err
	}
	return &keyHolder{stay: founder.Stay{Key: key, Dial: dial}, mayWrite: t.spec.MayWrite}, nil
}

func (k *keyHolder) admit(ctx context.Context, run guests) error {
	sc := run.plan.Scenario
	connecting := time.Duration(float64(time.Second) * float64(plan.Connections(run.plan.Workspaces)) / float64(sc.Population.ConnectRate))
	party := founder.Party{Groups: groupsOf(run.workspaces), Longest: connecting + sc.Duration.D() + sc.Drain.D() + overrun}
	for _, e := range sc.Events {
		if e.Do == scenarios.BackUp || e.Do == scenarios.Restore {
			party.Longest += CopyLimit
		}
	}
	party.Devices = run.inside(nil)
	for _, w := range run.workspaces {
		party.Pasts = append(party.Pasts, run.plan.Pasts(w)...)
	}
	party.Writing = run.followWriting()
	var counted float64
	party.Allow = func(m founder.Missing) error {
		before := counted
		counted = stored{float64(m.Rows()), float64(m.Bytes)}.withLog()
		return k.mayWrite.take(counted-before, 0)
	}
	run.progress.warn("What this run writes is there for good: " + StaysWithKey)
	slots, remarks, err := k.stay.Enter(ctx, party)
	if err != nil {
		return fmt.Errorf("cannot admit the devices with --key: %w", err)
	}
	k.placed = plan.Placement{Pool: k.stay.Key.Pool(), Slots: map[int][]plan.Slot{}, Remarks: remarks}
	for _, w := range run.workspaces {
		k.placed.Slots[w.Index], slots = slots[:w.Groups], slots[w.Groups:]
	}
	return nil
}

func (k *keyHolder) rows() RowDigest { return nil }

// remove has a context of its own, since the run's may have been ended by an interrupt.
func (k *keyHolder) remove() error { return k.stay.Leave(context.Background()) }
