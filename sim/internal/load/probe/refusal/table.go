package refusal

import (
	"slices"
	"strings"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/chaos"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

// The groups of the table's workspace, by index. The first is that of its standing devices.
const (
	quietGroup  = 1 + iota // nothing is written there, and fences ask about it
	sharedGroup            // most cells aim at it
	firstOwnGroup
)

const (
	// sideBySide is how many of the short cells run at once. With the long ones, that keeps the table to about 50 connections,
	// and so within the quarter of the vendor's cap that one address may hold unauthenticated.
	sideBySide = 8
	// attempts is how often a cell is tried while something spoils it.
	attempts = 3
	// ownKeys is how many of the last members are kept for the cells that spend a device's budget.
	ownKeys = 7
)

// Config is what the table needs beside its workspace.
type Config struct {
	// Transport makes a bare connection to the workspace's relay.
	Transport func(device.Peer) chaos.Transport
	// Neighbour is another workspace of the run's own. It is nil if the relay has only one.
	Neighbour *presence.Keyring
	// Guarded says that the relay is known to let in only the workspaces that it was given.
	Guarded bool
}

// Table runs the cells that an event selects.
type Table struct {
	*traffic.Workspace
	Config

	version uint16
	// left is the time from the event to the end of the load.
	left    time.Duration
	running []*trial
	lanes   int
	// envelopes and bytes are what the cells that share keys have sent in SEND frames.
	envelopes, bytes int
}

// cell is one request, and one way of getting it wrong.
type cell struct {
	results.RefusalCell
	script func(*trial)
	needs  []need
	lane   lane
	// setting, if set, says whether the scenario declares the setting that the cell is about.
	setting func(scenarios.Relay) bool
	// ownGroup says that it sends too much for the other cells' listeners, and ownKey that it spends a budget of its device's.
	ownGroup, ownKey bool
	group, key       int
}

// need says why the run cannot try a cell, or returns "".
type need func(*Table) string

// lane says which cells must take turns.
type lane uint8

const (
	anyLane    lane = iota
	callLane        // a relay carries few calls at once
	accessLane      // each builds on the workspace's present access set
	alone           // it takes long, and waits for no other
)

func newCell(request, name string, way results.Way, check results.CheckName, tries string, script func(*trial)) cell {
	name = strings.NewReplacer(" ", "-", "_", "-", "'", "").Replace(strings.ToLower(request + "/" + name))
	return cell{RefusalCell: results.RefusalCell{Name: name, Request: request, Way: way, Check: check, Tries: tries}, script: script}
}

func (c cell) needing(needs ...need) cell {
	c.needs = slices.Concat(c.needs, needs)
	return c
}

func (c cell) in(l lane) cell {
	c.lane = l
	return c
}

func (c cell) inOwnGroup() cell {
	c.ownGroup = true
	return c
}

// theirsFirst makes the cell's sender name another workspace's groups in CONNECT, ahead of its own. That must change nothing.
func (c cell) theirsFirst() cell {
	script := c.script
	c.Tries += " (CONNECT named another workspace's groups first)"
	c.script = func(t *trial) {
		t.namedFirst = t.Neighbour.Groups
		script(t)
	}
	return c.needing(aNeighbour)
}

func unless(has bool, why string) string {
	if has {
		return ""
	}
	return why
}

func aNeighbour(t *Table) string {
	return unless(t.Neighbour != nil, "it needs a second workspace, and with --key the relay has one")
}

func ownWorkspace(t *Table) string {
	return unless(!t.Reused, "with --key the workspace is not the run's own, and what this cell does would last")
}

func beatsOn(t *Table) string {
	if t.version < wire.PresenceVersion {
		return "the relay's protocol version has no beats"
	}
	return unless(!t.Excuses.PresenceOff, "presence is off")
}

func callsOn(t *Table) string {
	if t.version < wire.CallVersion {
		return "the relay's protocol version has no calls"
	}
	return unless(!t.Plan.Scenario.Relay.CallsOff(), "calls are off")
}

// aStorage keeps a run away from a relay's storage unless its scenario uses that anyway.
func aStorage(t *Table) string {
	return unless(t.Plan.Scenario.HasFiles(), "it needs the relay's storage, and the scenario has no files")
}

// cells returns the whole table, with a group and a key for each cell.
func cells() []cell {
	all := slices.Concat(crossed(), atTheDoor(), contents(), accessSets(), inCalls(), files(), sizes(), budgets(), deadlines(), rare(), turnedOff())
	group, own := firstOwnGroup, plan.TableDevices-ownKeys
	for i := range all {
		c := &all[i]
		c.group, c.key = sharedGroup, i%(plan.TableDevices-ownKeys)
		if c.ownGroup {
			c.group, group = group, group+1
		}
		if c.ownKey {
			c.key, own = own, own+1
		}
	}
	return all
}

// selects reports whether an event runs a cell. A probe-limits runs those of one request's limits.
// Nearly every cell writes, so a relay that is read-only gets only those about its settings.
func selects(e scenarios.Event, r scenarios.Relay, c cell) bool {
	if c.setting != nil || r.ReadOnly {
		return e.Do == scenarios.ProbeRefusals && c.setting != nil && c.setting(r)
	}
	of := map[scenarios.Frames]request{"": live, scenarios.OfBeats: live, scenarios.OfCommits: commit, scenarios.OfSignals: call, scenarios.OfMedia: media}
	return e.Do == scenarios.ProbeRefusals || (c.Check == results.LimitsHold && c.Request == of[e.Of].name)
}

// New returns the table for a probe's workspace.
func New(w *traffic.Workspace, cfg Config) *Table {
	t := &Table{Workspace: w, Config: cfg, left: (w.Plan.Scenario.Duration - w.Layout.Probe.Event.At).D()}
	observe.On(w.Stream, func(o observe.FaultBegan) {
		for i := 0; o.OfRelay && i < len(t.running); i++ {
			t.running[i].RelayFault = true
			t.running[i].end()
		}
	})
	return t
}

// Start runs the cells in that protocol version, and emits the Outcome of each.
func (t *Table) Start(version uint16) {
	t.version, t.lanes = version, 1
	t.attempt(newCell("", "", "", "", "", (*trial).closeDoors), nil, func(first Outcome) {
		var lanes [alone + sideBySide][]cell
		for i, c := range cells() {
			switch {
			case !selects(t.Layout.Probe.Event, t.Plan.Scenario.Relay, c) || t.settle(c, first):
			case c.lane == alone:
				t.run([]cell{c})
			case c.lane == anyLane:
				lanes[int(alone)+i%sideBySide] = append(lanes[int(alone)+i%sideBySide], c)
			default:
				lanes[c.lane] = append(lanes[c.lane], c)
			}
		}
		for _, lane := range lanes {
			t.run(lane)
		}
		t.lanes--
	})
}

// settle emits the outcome of a cell that is not to be tried, and reports whether this is one. first is the outcome of closeDoors.
func (t *Table) settle(c cell, first Outcome) bool {
	o := Outcome{Cell: c.RefusalCell, Began: first.Began, Spoiled: first.Spoiled, RelayFault: first.RelayFault}
	for i := 0; i < len(c.needs) && !o.Cell.Skipped; i++ {
		o.Cell.Detail = c.needs[i](t)
		o.Cell.Skipped = o.Cell.Detail != ""
	}
	if !o.Cell.Skipped && o.Spoiled == "" && !o.RelayFault {
		return false
	}
	observe.Emit(t.Stream, o)
	return true
}

// Finished reports whether every cell has had its outcome.
func (t *Table) Finished() bool { return t.lanes == 0 }

// run tries some cells, one after another.
func (t *Table) run(lane []cell) {
	if len(lane) == 0 {
		return
	}
	t.lanes++
	t.attempt(lane[0], nil, func(o Outcome) {
		observe.Emit(t.Stream, o)
		t.run(lane[1:])
		t.lanes--
	})
}

// attempt tries a cell, again while something spoils it, and calls done with the last outcome. before is the previous attempt, or nil.
// It calls nothing once the run is halted.
func (t *Table) attempt(c cell, before *trial, done func(Outcome)) {
	tr := &trial{Table: t, Script: t.Clock.Script(), Outcome: Outcome{Cell: c.RefusalCell}, cancel: func() {}}
	tr.me, tr.Group = t.member(c.key), t.Keys.Groups[c.group]
	if before != nil {
		tr.nth, tr.retries = before.nth+1, before.retries
	}
	id := tr.randomID()
	tr.mark, tr.callID = [12]byte(id[:]), wire.CallID(id[16:])
	tr.done = func() {
		t.running = slices.DeleteFunc(t.running, func(other *trial) bool { return other == tr })
		switch again := tr.nth+1 < attempts && !tr.spent && (c.lane != alone || t.Now()-tr.Began < patience); {
		case t.Halted:
		case again && (tr.Spoiled != "" || tr.RelayFault):
			t.Clock.After(2*retryEvery, func() { t.attempt(c, tr, done) })
		default:
			done(tr.Outcome)
		}
	}
	tr.wait(patience, t.healthy)
	tr.Do(func() {
		tr.Began, t.running = t.Now(), append(t.running, tr)
		if !t.healthy() {
			tr.RelayFault, tr.spent = true, true
			tr.end()
		}
	})
	c.script(tr)
	tr.audit()
	tr.Do(tr.end).Start(t.Now())
}

// healthy reports whether the standing devices are over every fault of the relay.
func (t *Table) healthy() bool {
	return !slices.ContainsFunc(t.Standing(), func(d *device.Device) bool { return !t.Excuses.Healthy(d.Index, t.Now()) })
}

func (t *Table) member(i int) member { return member{t.Keys, &t.Keys.Members[i]} }

func (t *Table) neighbour() member { return member{t.Neighbour, &t.Neighbour.Members[0]} }

// count adds a frame to what has been spent of the budgets for envelopes.
func (t *trial) count(frame []byte) {
	if tagOf(frame) == wire.Tag(wire.Send{}) && t.Budget == nil {
		t.envelopes, t.bytes = t.envelopes+1, t.bytes+len(frame)
	}
}

// mayHaveSpent reports whether the table's ordinary envelopes could have used up a budget of that many frames or bytes.
// A figure counts bytes if it is more than any budget of frames that the table could spend.
func (t *Table) mayHaveSpent(limit int) bool {
	return limit < t.envelopes || (limit > wire.DefaultSendBudget && limit < t.bytes)
}
