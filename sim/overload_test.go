package sim

import (
	"context"
	"math"
	"strings"
	"testing"

	"wealdsim/results"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/model/forecast"
	"wealdsim/sim/internal/protocol/wire"
)

func TestWhatWaitsToBeSentIsBoundedAndWhatWasNotSentIsSaid(t *testing.T) {
	t.Parallel()
	mute := onInput(func(_ *tampered, _ *relay.Conn, f wire.Frame) bool { _, send := f.(wire.Send); return !send })
	s := runText(t, Options{Virtual: true, tamper: mute},
		"{duration: 20s, drain: 5s, population: {devices: 5}, writers: {share: 20%, rate: 100/s, size: 1MiB}}").Summary
	if sent, withheld := s.Counters[results.EnvelopesSent], s.Counters[results.EnvelopesWithheld]; sent != 15 || withheld != 1985 || *s.Offered != 15.0/2000 {
		t.Errorf("%d were sent and %d withheld, which is given as a share of %v", sent, withheld, *s.Offered)
	}
	if ack := s.Latency[results.Ack]; ack.Count != 2000 || *ack.P50 < 10e3 {
		t.Errorf("each of 2,000 must count from when it was due, and %d have a median of %v ms", ack.Count, *ack.P50)
	}
	if s.Failure != results.TooSlow || !strings.Contains(s.Reasons[1], "Only 0.7% of the load was offered") {
		t.Errorf("%s: %v", s.Verdict, s.Reasons)
	}
}

func TestEnvelopesThatHadToWaitForRoomAreSentWhenThereIsSome(t *testing.T) {
	t.Parallel()
	r := runText(t, Options{Virtual: true}, `
duration: 30s
population: {devices: 2}
writers: {share: 50%, rate: 1/s, size: 1MiB}
events: [{at: 0s, for: 20s, do: stall, direction: up, devices: 100%}]
require: no-silent-loss`)
	wantVerdict(t, r, results.Pass)
	if s := r.Summary; s.Counters[results.EnvelopesAcked] != 30 || *s.Offered != 1 {
		t.Errorf("%d of 30 were acknowledged, and the share offered is %v", s.Counters[results.EnvelopesAcked], *s.Offered)
	}
}

func TestSeedingShowsProgressAndObeysAnInterrupt(t *testing.T) {
	t.Parallel()
	ctx, interrupt := context.WithCancel(t.Context())
	var seen []Progress
	_, err := Run(ctx, load(t, "smoke", "population.history=100000"), Options{Progress: func(p Progress) {
		if p.Stage == Seeding {
			seen = append(seen, p)
			interrupt()
		}
	}})
	if err == nil || len(seen) != 1 || seen[0].Of != 2_000_000 {
		t.Errorf("%v, after %v", err, seen)
	}
}

func TestALoadThatTheMachineCannotMakeIsForeseen(t *testing.T) {
	two, half := results.Machine{Cores: 2, Memory: 8 << 30}, results.Machine{Cores: 1, CPULimit: 0.5, Memory: 8 << 30}
	for _, c := range []struct {
		machine   results.Machine
		machines  int
		overrides string
		says      string
	}{
		{two, 1, "population.devices=100000", ""},
		{half, 1, "population.devices=100000", "needs 3 workers"},
		{two, 1, "population.devices=1000000", "needs 6 workers"},
		{two, 6, "population.devices=1000000", ""},
		{results.Machine{Cores: 64, Memory: 1 << 30}, 1, "population.devices=200000", "needs 4 workers"},
		{two, 1, "population.devices=20 writers.size=1MiB writers.rate=100/s", "workers on machines like this one"},
		{two, 1, "population.devices=3200 population.one_workspace=yes", ""},
		{half, 1, "population.devices=4000 population.one_workspace=yes", "needs 2 workers"},
		{half, 2, "population.devices=4000 population.one_workspace=yes", ""},
	} {
		p := must(plan.New(load(t, "steady", strings.Fields(c.overrides)...)))
		got := forecast.Generator{Machine: c.machine, Machines: c.machines, Slowness: 1}.Shortfall(p, p.Workspaces)
		if !strings.Contains(got, c.says) || (got == "") != (c.says == "") {
			t.Errorf("%s on %+v: %q", c.overrides, c.machine, got)
		}
	}
}

func TestTheForecastIsTheWorkThatARunDoes(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"steady", "company", "reconnect-storm", `{
		duration: 60s, population: {devices: 120, channels: [{count: 30, size: 10}]}, beats: {in: all}, writers: {share: 100%},
		commits: {rate: 6/min, history: 20}, calls: {at_once: 3, people: 4}, events: [{at: 30s, for: 1s, do: drop, devices: 50%}]}`,
	} {
		s := scenarioNamed(t, name)
		if name == "company" {
			s.Commits = nil // its handful leaves it to chance whether one is replayed to everyone
		}
		got, want := forecast.Of(s).Mean().Work, must(Run(t.Context(), s, Options{Virtual: true})).Summary.Work()
		for figure, pair := range map[string][2]float64{
			"beats": {got.Beats, want.Beats}, "deliveries": {got.Deliveries, want.Deliveries}, "envelopes": {got.Envelopes, want.Envelopes},
			"commits": {got.Commits, want.Commits}, "media": {got.Media, want.Media}, "handshakes": {got.Handshakes, want.Handshakes},
			"subscriptions": {got.Subscriptions, want.Subscriptions}, "replays": {got.Replays, want.Replays},
		} {
			if math.Abs(pair[0]-pair[1]) > 0.15*pair[1] { // the forecast leaves out that writers are silent while they are away
				t.Errorf("%s: %.1f %s a second are forecast, and the run has %.1f", s.Name, pair[0], figure, pair[1])
			}
		}
	}
}
