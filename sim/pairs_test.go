package sim

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"wealdsim/results"
	"wealdsim/scenarios"
)

// This file runs every kind of event with every option, on hubs that keep their promises. Such a run may be inconclusive, but may never fail.

// pairScenario is small enough to run thousands of times. It takes a seed and events.
const pairScenario = `{seed: %d, duration: 8s, population: {devices: 6}, beats: {every: 2s}, writers: {share: 50%%, rate: 1/s}, events: [%s]}`

// pairSettings are those that a kind of event cannot do without, or needs so as to be small.
var pairSettings = map[scenarios.Kind]string{
	scenarios.BeatBurst: "rate: 2/s", scenarios.EnvelopeBurst: "rate: 5/s", scenarios.CommitBurst: "rate: 1/s", scenarios.FileBurst: "size: 4KiB",
	scenarios.SubBurst: "rate: 2/s", scenarios.ReconBurst: "rate: 2/s",
	scenarios.Latency: "delay: 300ms", scenarios.Throttle: "bandwidth: 512B/s", scenarios.Churn: "rate: 1/s, away: 1s",
	scenarios.ProbeSlots: "connections: 16", scenarios.ProbeRemoval: "volume: 1MiB",
	scenarios.ProbeAnswers: "envelopes: 40, size: 1KiB",
}

// pairOption is something that a user may set or do beside an event.
type pairOption struct {
	set    []string // as --set gives them
	shards int
	// interrupt says when Ctrl-C is pressed.
	interrupt func(Progress) bool
}

func reaching(stage Stage, done int) func(Progress) bool {
	return func(p Progress) bool { return p.Stage == stage && p.Done >= done }
}

var pairOptions = map[string]pairOption{
	"slow":                    {set: []string{"slow=3"}},
	"files":                   {set: []string{"files.rate=12/min", "files.size=4KiB"}},
	"slow files":              {set: []string{"slow=3", "files.rate=30/min", "files.size=4KiB"}},
	"commits":                 {set: []string{"commits.rate=1/s", "commits.history=3"}},
	"a long replay":           {set: []string{"commits.history=300", "commits.size=64B"}},
	"calls":                   {set: []string{"calls.people=3", "calls.length=3s"}},
	"cursors":                 {set: []string{"cursors.share=50%"}},
	"attestations":            {set: []string{"attestations.every=3s"}},
	"an age":                  {set: []string{"age=2min"}},
	"several groups":          {set: []string{"population.groups=3", "population.history=60"}},
	"two devices each":        {set: []string{"population.devices_per_person=2"}},
	"version 1":               {set: []string{"population.version_1=50%"}},
	"presence off":            {set: []string{"relay.presence=off"}},
	"a short drain":           {set: []string{"drain=1s"}},
	"far devices":             {set: []string{"population.rtt=300ms", "files.rate=12/min", "files.size=4KiB", "commits.rate=1/s"}},
	"a slow machine":          {set: []string{"machine.flush=10ms", "machine.database_rtt=2ms"}},
	"shards":                  {shards: 3},
	"Ctrl-C while seeding":    {set: []string{"population.history=60"}, interrupt: reaching(Seeding, 0)},
	"Ctrl-C while connecting": {interrupt: reaching(Connecting, 0)},
	"Ctrl-C as it begins":     {interrupt: reaching(Loading, 3)},
	"Ctrl-C in its middle":    {interrupt: reaching(Loading, 4)},
	"Ctrl-C as it ends":       {interrupt: reaching(Loading, 5)},
	"Ctrl-C as the load ends": {interrupt: reaching(Loading, 8)},
	"Ctrl-C while draining":   {interrupt: reaching(Draining, 0)},
}

// pair is one run, but for its hub and its seed.
type pair struct {
	events []string
	option string
}

// eventAt writes out an event that hits half of the devices, from one second of the load to another.
func eventAt(kind scenarios.Kind, from, to int) string {
	if kind == scenarios.RampUp {
		from = 0
	}
	keys := []string{fmt.Sprintf("do: %s, at: %ds", kind, from)}
	if kind.Takes("for") && to > from {
		keys = append(keys, fmt.Sprintf("for: %ds", to-from))
	}
	if kind.Takes("devices") {
		keys = append(keys, "devices: 50%")
	}
	if more := pairSettings[kind]; more != "" {
		keys = append(keys, more)
	}
	event := "{" + strings.Join(keys, ", ") + "}"
	if kind == scenarios.Restore {
		return eventAt(scenarios.BackUp, max(from-2, 0), 0) + ", " + event
	}
	return event
}

func allPairs() (pairs []pair) {
	add := func(option string, events ...string) { pairs = append(pairs, pair{events, option}) }
	// The table of probes takes a minute, and is made of the stall probes that are paired here.
	kinds := slices.DeleteFunc(scenarios.Kinds(), func(k scenarios.Kind) bool { return k == scenarios.ProbeQueue })
	for i, kind := range kinds {
		event := eventAt(kind, 3, 5)
		for _, option := range slices.Sorted(maps.Keys(pairOptions)) {
			add(option, event)
		}
		add("", eventAt(kind, 0, 2))
		add("", eventAt(kind, 6, 8))
		add("", eventAt(kind, 8, 8))
		for j, other := range kinds {
			if j >= i {
				add("", event, eventAt(other, 3, 5))
			}
			if family := kind.Family(); family == scenarios.LinkFault || family == scenarios.FleetFault || family == scenarios.RelayFault {
				add("", event, eventAt(other, 4, 6))
			}
		}
	}
	return pairs
}

// run returns the verdict on a hub, or "" if wealdsim refuses the pair as bad usage. The unchanged hub has no name.
func (p pair) run(t *testing.T, hub string, seed int) results.Verdict {
	option, text := pairOptions[p.option], fmt.Sprintf(pairScenario, seed, strings.Join(p.events, ", "))
	s, err := scenarios.Parse("pair", []byte(text), option.set...)
	if err != nil {
		return ""
	}
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	opts := Options{Virtual: true, totalsOnly: option.interrupt == nil, tamper: sharded(option.shards, 0, narrowed(legalHubs[hub]))}
	opts.Progress = func(now Progress) {
		if option.interrupt != nil && option.interrupt(now) {
			interrupt()
		}
	}
	r, err := Run(ctx, s, opts)
	switch {
	case errors.Is(err, ErrUsage):
		return ""
	case err != nil && ctx.Err() == nil:
		t.Errorf("%s with %q on the hub %q: %v", text, p.option, hub, err)
	case r != nil && r.Summary.Verdict == results.Fail:
		t.Errorf("%s with %q fails the hub %q: %.400q", text, p.option, hub, r.Summary.Reasons)
	}
	if r == nil {
		return results.Inconclusive
	}
	return r.Summary.Verdict
}

// TestNoPairFailsALegalHub runs a sample, or with WEALDSIM_POOLS every pair. Each is run on the unchanged hub and on one
// of the other legal hubs, which take turns. WEALDSIM_FIRST_SEED shifts the turns, and gives other seeds.
func TestNoPairFailsALegalHub(t *testing.T) {
	t.Parallel()
	pairs, hubs, first, stride := allPairs(), slices.Sorted(maps.Keys(legalHubs)), numberFrom(t, "WEALDSIM_FIRST_SEED", 1), 31
	if os.Getenv("WEALDSIM_POOLS") != "" {
		stride = 1
	}
	verdicts := make([][2]results.Verdict, len(pairs)/stride)
	onAllCores(len(verdicts), func(i int) {
		p, seed := pairs[(i*stride+first)%len(pairs)], first+i
		verdicts[i] = [2]results.Verdict{p.run(t, "", seed), p.run(t, hubs[seed%len(hubs)], seed)}
	})
	counts := map[results.Verdict]int{}
	for _, both := range verdicts {
		counts[both[0]]++
		counts[both[1]]++
	}
	t.Logf("%d pairs, each on two hubs: %d runs pass, %d are inconclusive, %d fail, and %d are refused as bad usage",
		len(verdicts), counts[results.Pass], counts[results.Inconclusive], counts[results.Fail], counts[""])
	if counts[results.Pass] < len(verdicts) {
		t.Error("fewer than half of the runs pass, so the pool shows little")
	}
}

func TestAJoinAtAnAwkwardMomentFailsNoLegalHub(t *testing.T) {
	t.Parallel()
	for _, events := range [][]string{
		{"{at: 8s, do: join}"},
		{"{at: 3s, do: restart-relay}", "{at: 3s, do: join}"},
		{"{at: 3s, for: 2s, do: restart-relay}", "{at: 4s, do: join}"},
		{"{at: 6s, for: 2s, do: restart-relay}", "{at: 7s, do: join}"},
	} {
		for _, hub := range append(slices.Sorted(maps.Keys(legalHubs)), "") {
			if (pair{events: events}).run(t, hub, 1) == "" {
				t.Errorf("%s is refused", events)
			}
		}
	}
}

func TestAThrottleThatEndsLeavesNoBacklogOnALongLink(t *testing.T) {
	t.Parallel()
	p := pair{[]string{"{do: envelope-burst, at: 5s, for: 2s, devices: 50%, rate: 5/s}", "{do: blackhole, at: 3s, for: 3s, devices: 50%}",
		"{do: throttle, at: 5s, for: 2s, devices: 50%, bandwidth: 512B/s}"}, "far devices"}
	if got := p.run(t, "", 484); got != results.Pass {
		t.Error(got)
	}
}

func TestARemovalWaitsForAnAdminWhoHasYetToArrive(t *testing.T) {
	t.Parallel()
	if got := (pair{events: []string{"{do: leave, at: 3s}", "{do: ramp-up, at: 0s, for: 5s, devices: 50%}"}}).run(t, "", 1551); got != results.Pass {
		t.Error(got)
	}
}
