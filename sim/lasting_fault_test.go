package sim

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/protocol/wire"
)

// This file draws lasting faults: things that a relay does to every frame of one kind, for some victims, for some time.

const forever = 1000 * time.Hour

var (
	framesUp   = []string{"CONNECT", "AUTH", "SUB", "RECON", "SEND", "LIVE", "HANDSHAKE", "CALL", "MEDIA"}
	framesDown = []string{
		"CONNECT_ACK", "AUTH_CHALLENGE", "AUTH_ACK", "SUB_ACK", "notice", "RECON", "SEND_ACK", "PUSH", "LIVE", "HANDSHAKE", "CALL", "MEDIA", "ERROR",
	}
	// Only a frame from a device can be refused, so that action comes last.
	lastingActions = []string{"drop", "delay", "repeat", "reorder", "misroute", "replay", "hang up", "refuse"}
	// There is a wait on each side of each service level.
	lastingWaits    = []time.Duration{30 * time.Millisecond, 300 * time.Millisecond, 2500 * time.Millisecond, 8 * time.Second, 25 * time.Second}
	lastingRefusals = []wire.Error{wire.Backpressure, wire.RateLimited.After(1), wire.NotAdmitted, wire.Malformed}
)

// lastingScenarios are the built-in ones, but for those with joins, removals and upkeep. Those have lasting faults of their own.
// life is left out too, since each kind of frame passes for less than a second of it.
var lastingScenarios = slices.DeleteFunc(scenarios.Names(), func(name string) bool { return name == "team" || name == "upkeep" || name == "life" })

// smallFleet is how many devices a scenario is shrunk to.
const smallFleet = 12

// setting is a built-in scenario, with at most one more kind of traffic than it has by itself.
type setting struct{ name, with string }

func (s setting) scenario(seed uint64) scenarios.Scenario {
	overrides := map[string][]string{
		"commits": {"commits.rate=30/min", "commits.history=3"},
		"calls":   {"calls.at_once=1", "calls.people=3", "calls.length=6s"},
		"cursors": {"cursors.share=25%", "cursors.rate=24/min"},
	}[s.with]
	if s == (setting{"slots", "calls"}) {
		overrides = nil // a relay that is being filled to its cap may have no calls
	} else if s.name == "soak" {
		overrides = append(overrides, "duration=90s", "events.0.for=90s", "events.0.rate=1/min", "events.0.away=10s")
	}
	sc := must(scenarios.Load(s.name, overrides...))
	pop := &sc.Population
	sc.Seed, pop.Devices, pop.History, pop.Workspaces = seed, min(pop.Devices, smallFleet), min(pop.History, 300), nil
	if !pop.OneWorkspace {
		pop.WorkspaceSize = smallFleet / 2
	}
	for i := range pop.Channels {
		if c := &pop.Channels[i]; !c.Open {
			c.Count, c.Size = min(c.Count, 1), max(2, min(c.Size/10, smallFleet/2))
		}
	}
	// So few devices must write more each, or a short fault would meet no envelope.
	sc.Writers.Share, sc.Writers.Rate = 0.5, max(sc.Writers.Rate, 0.25)
	return sc
}

// sighting is what a fault can tell of a frame as it passes.
type sighting struct {
	frame string
	up    bool
	// These are -1 where the hub cannot know them. A device is numbered in the whole population, and a group in its workspace.
	workspace, device, group  int
	newcomer, returned, probe bool
	at                        time.Duration // from the start of the load
}

// lastingFault is one case. Its zero value, apart from the setting, leaves the hub alone.
type lastingFault struct {
	setting
	seed          uint64
	frame, action string
	up            bool
	wait          time.Duration
	refusal       wire.Error
	victim        string
	index         int
	when          string
	from, to      time.Duration // from the start of the load
}

func (f lastingFault) hits(s sighting) bool {
	if s.frame != f.frame || s.up != f.up || s.at < f.from || s.at >= f.to {
		return false
	}
	switch f.victim {
	case "device":
		return s.device == f.index
	case "group":
		return s.workspace == 0 && s.group == f.index
	case "workspace":
		return s.workspace == f.index
	case "newcomers":
		return s.newcomer
	case "those who return":
		return s.returned
	}
	return true
}

// loses reports whether the frames that the fault hits never reach where they were going.
func (f lastingFault) loses() bool { return f.action == "drop" || f.action == "misroute" }

// class is the frame and the action.
func (f lastingFault) class() string {
	return f.action + " " + f.frame + map[bool]string{true: " from", false: " to"}[f.up]
}

func (f lastingFault) String() string {
	victim, how := f.victim, ""
	if slices.Contains([]string{"device", "group", "workspace"}, victim) {
		victim = fmt.Sprint(victim, " ", f.index)
	}
	switch f.action {
	case "delay", "reorder", "replay":
		how = fmt.Sprintf(" (%s)", f.wait)
	case "refuse":
		how = fmt.Sprintf(" (%s)", f.refusal)
	}
	return fmt.Sprintf("seed %d: %s %s%s, %s, in %v", f.seed, f.class(), victim, how, f.when, f.setting)
}

func oneOf[T any](r *rand.Rand, all ...T) T { return all[r.IntN(len(all))] }

// drawFault picks a frame and an action, and then draws the rest until the fault hits a frame that a run with no fault was seen to have.
func drawFault(seed uint64) lastingFault {
	r := rand.New(rand.NewPCG(seed, 0))
	f := lastingFault{seed: seed, up: r.IntN(len(framesUp)+len(framesDown)) < len(framesUp)}
	f.frame, f.action = oneOf(r, framesDown...), oneOf(r, lastingActions[:len(lastingActions)-1]...)
	if f.up {
		f.frame, f.action = oneOf(r, framesUp...), oneOf(r, lastingActions...)
	}
	f.wait, f.refusal = oneOf(r, lastingWaits...), oneOf(r, lastingRefusals...)
	f.with = map[string]string{"HANDSHAKE": "commits", "CALL": "calls", "MEDIA": "calls", "LIVE": oneOf(r, "", "cursors")}[f.frame]
	for {
		f.name = oneOf(r, lastingScenarios...)
		if f.name == "shared-queue" && r.IntN(4) > 0 {
			continue // its table of probes takes ten times as long as any other run
		}
		f.victim = oneOf(r, "device", "device", "device", "group", "workspace", "newcomers", "those who return", "everyone")
		f.index = r.IntN(map[bool]int{true: smallFleet, false: 2}[f.victim == "device"])
		c := censusOf(f.setting)
		f.drawTime(r, c.scenario)
		// A fault that hits probes alone says little, but only probes are downgraded, and they draw most refusals.
		forProbes := f.frame == "notice" || f.frame == "ERROR"
		if slices.ContainsFunc(c.seen[f.frame], func(s sighting) bool { return f.hits(s) && (forProbes || !s.probe) }) {
			return f
		}
	}
}

func (f *lastingFault) drawTime(r *rand.Rand, s scenarios.Scenario) {
	// A scenario with no events gets a made-up one, so that it too meets faults that begin and end.
	e := scenarios.Event{Do: "calm", At: s.Duration / 3, For: s.Duration / 5}
	if len(s.Events) > 0 {
		e = oneOf(r, s.Events...)
	}
	name := fmt.Sprintf("the %s at %s", e.Do, e.At)
	switch r.IntN(6) {
	case 0:
		f.when, f.from, f.to = "always", -forever, forever
	case 1:
		f.when, f.from, f.to = "once the load has begun", 0, forever
	case 2, 3:
		// The extra second takes in the devices that come back as the event ends.
		f.when, f.from, f.to = "during "+name, e.At.D(), e.End()+time.Second
	case 4:
		f.when, f.from, f.to = "for 5 s after "+name, e.End(), e.End()+5*time.Second
	default:
		f.when, f.from, f.to = "ever after "+name, e.End(), forever
	}
}

// census is the frames of a setting's run with no fault, to the second, by their name.
type census struct {
	scenario scenarios.Scenario
	seen     map[string][]sighting
}

var censuses sync.Map // from a setting to a func() census

func censusOf(s setting) census {
	take, _ := censuses.LoadOrStore(s, sync.OnceValue(func() census {
		c, known := census{s.scenario(1), map[string][]sighting{}}, map[sighting]bool{}
		run := &faultyRun{watch: func(one sighting) {
			if one.at = one.at.Truncate(time.Second); !known[one] {
				known[one], c.seen[one.frame] = true, append(c.seen[one.frame], one)
			}
		}}
		must(run.run(context.Background(), c.scenario))
		return c
	}))
	return take.(func() census)()
}

func (r *faultyRun) run(ctx context.Context, s scenarios.Scenario) (*results.Result, error) {
	return Run(ctx, s, Options{Virtual: true, totalsOnly: true, tamper: sharded(r.shards, r.feedDelay, narrowed(r.install))})
}
