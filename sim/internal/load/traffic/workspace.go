// Package traffic is what the kinds of traffic have in common: the workspace that they run in, and what a fleet asks of each.
//
// A kind of traffic is a package below this one. It holds the kind's schedule, what its devices send, the hub's rule for
// it, and its debts: it tells the ledger what each of its frames makes the relay owe, and recognises the frames that pay.
// What a broken debt means is left to package check.
package traffic

import (
	"fmt"
	"math"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/feed"
	"wealdsim/sim/internal/judge/excuse"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/tally"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/members"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/protocol/presence"
)

// Role says what a device's figures are good for.
type Role uint8

// The roles.
const (
	Ordinary  Role = iota // its latencies are the run's
	Probing               // it is part of a probe, so its traffic is not typical
	Bystander             // it is the healthy reader in a stalled probe's group
)

// Workspace is the devices of one workspace, and all that their traffic shares.
type Workspace struct {
	device.Home
	Plan    *plan.Plan
	Layout  plan.Workspace
	Tally   *tally.Tally
	Excuses *excuse.Workspace
	Ledger  *ledger.Ledger
	Feed    *feed.Feed
	// Devices has a nil for each that another shard holds.
	Devices []*device.Device
	Modules []Module

	// StartedWithoutPresence says that the run itself started the relay with presence off, so that no beat may travel.
	StartedWithoutPresence bool
	// Reused says that the groups may hold what earlier runs left in them.
	Reused bool
	// Pasts are what wealdsim has seeded in each group, which envelopes.Seeded and commits.Old can make again.
	// A reused group may hold more, up to its head, whose hashes are not known.
	Pasts []plan.Past
	// Expects, if set, names a refusal that the scenario is bound to draw, or returns "".
	Expects func(observe.Refused) string
	// Room may be shared with other workspaces. Congested, if set, reports whether a device's socket has too much waiting for it.
	Room      *Room
	Congested func(device int) bool
	// Transfer moves a file over a device's link, and reports its progress until it is over or cancelled.
	Transfer func(device int, r device.TransferRequest, report func(device.TransferProgress)) (cancel func())
	// ChangeAccess has a new access set published, and calls done with the outcome.
	ChangeAccess func(c presence.AccessChange, done func(presence.AccessOutcome))
	// Loading is set while the load is on, and Halted once no device may send anything new.
	Loading, Halted bool
	// Absent counts, for each device, the reasons why its user is not at work and so writes nothing.
	Absent []int16

	auditors []int  // by group, or -1
	cast     []part // by device, in a probe's workspace
	// sealed holds each kind's Kind.Sealed. told is the number of the newest frame that other shards have announced, by content and then by sender.
	sealed []func(frame []byte) ([]byte, bool)
	told   [presence.Sound][]uint64
}

type part struct {
	role Role
	name string
}

// NewWorkspace returns a workspace that has no traffic and no devices yet. groups and heads are as in device.Home.
func NewWorkspace(p *plan.Plan, layout plan.Workspace, keys *presence.Keyring, groups *members.Groups, heads []uint64, run *excuse.Run) *Workspace {
	w := &Workspace{Plan: p, Layout: layout, Tally: run.Tally, Room: &Room{}, Absent: make([]int16, layout.Size)}
	w.Pasts = make([]plan.Past, layout.Groups)
	w.Home = device.Home{
		Clock: run.Tally.Clock, Stream: &observe.Stream{}, Keys: keys, Groups: groups, Rand: p.Rand(layout.Index), Heads: heads,
	}
	w.Seed, w.Feed = w.Rand.Uint64(), feed.New(layout, w.Clock)
	if w.Excuses = run.Follow(w.Stream, layout.Size); !layout.Whole() {
		w.Excuses.Share(w.Stream, w.Feed)
	}
	w.Ledger = ledger.New(ledger.Config{
		Stream: w.Stream, Excuses: w.Excuses, Groups: groups, Keys: keys, Levels: p.Scenario.Levels(), Layout: layout, Feed: w.Feed,
	})
	return w
}

// Standing returns this shard's devices that are meant to be connected until the run ends.
func (w *Workspace) Standing() []*device.Device {
	from, to := w.Layout.Held()
	return slices.DeleteFunc(slices.Clone(w.Devices[from:min(to, w.Layout.Standing())]), (*device.Device).Departed)
}

// Now is the time on the workspace's clock.
func (w *Workspace) Now() time.Duration { return w.Clock.Now }

// CountUnderLoad adds one to a counter, but only while the load is on. It is for work that also happens before the load, and is not measured then.
func (w *Workspace) CountUnderLoad(c results.Counter) {
	if w.Loading {
		w.Tally.Count(c, 1)
	}
}

// Cast gives one of a probe's devices its role and its name in reports.
func (w *Workspace) Cast(device int, role Role, name string) {
	if w.cast == nil {
		w.cast = make([]part, w.Layout.Size)
	}
	w.cast[device], w.Ledger.Probing = part{role, name}, role != Ordinary
	if role == Bystander && !w.Layout.Probe.Untimed {
		w.Ledger.Bystander = device
	}
}

// Role is Ordinary unless the device has been cast otherwise.
func (w *Workspace) Role(device int) Role {
	if w.cast == nil {
		return Ordinary
	}
	return w.cast[device].role
}

// Name is how reports call a device.
func (w *Workspace) Name(device int) string {
	if w.cast != nil && w.cast[device].name != "" {
		return w.Layout.Name() + "/" + w.cast[device].name
	}
	return fmt.Sprintf("%s/d%d", w.Layout.Name(), device)
}

// Step is one line of the story that a witness tells.
type Step = ledger.Step

// Transcript is a device's last requests and answers. It is empty if another shard holds the device.
func (w *Workspace) Transcript(device int) (steps []Step) {
	if device >= 0 && device < len(w.Devices) && w.Devices[device] != nil {
		for at, what := range w.Devices[device].Transcript {
			steps = append(steps, Step{At: at, Device: device, What: what})
		}
	}
	return steps
}

// Spread gives neighbouring numbers offsets that cover 0 to 1 evenly, however many there are.
func Spread(n int, shift float64) float64 {
	_, offset := math.Modf(float64(n)*(math.Phi-1) + shift)
	return offset
}
