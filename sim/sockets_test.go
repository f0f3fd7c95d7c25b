package sim

import (
	"fmt"
	"slices"
	"testing"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/virtual"
	"wealdsim/sim/internal/hub/relay"
)

const twoProbes = `
duration: 8s
population: {devices: 20}
beats: {every: 2s}
writers: {rate: 2/s}
events:
  - {at: 2s, for: 6s, do: stall-probe, among: beats}
  - {at: 2s, for: 6s, do: stall-probe, among: envelopes}`

func TestStalledProbesFillRealQueuesAndClientsInferTheCounts(t *testing.T) {
	s, opts := serve(t, nil)
	r := runText(t, opts, twoProbes)
	if got, want := ruleVerdicts(r), ruleVerdicts(runText(t, Options{Virtual: true}, twoProbes)); !slices.Equal(got, want) {
		t.Errorf("sockets give\n%v\nand virtual time\n%v", got, want)
	}
	shed, downgrades := r.Summary.Counters[results.BeatsShed], r.Summary.Counters[results.Downgrades]
	s.Inspect(func(own relay.Stats) {
		if shed != own.Shed || downgrades != own.Downgrades || shed == 0 || downgrades == 0 {
			t.Errorf("clients infer %d shed and %d downgrades, and the hub counts %d and %d", shed, downgrades, own.Shed, own.Downgrades)
		}
	})
}

func TestABrokenHubIsCaughtOnSockets(t *testing.T) {
	t.Parallel()
	hub := brokenHubs[slices.IndexFunc(brokenHubs, func(b brokenHub) bool { return b.name == "a shed beat downgrades" })]
	onEveryPath(t, func(t *testing.T, serve func(func(*virtual.Config)) Options) {
		const stall = "{duration: 6s, population: {devices: 4}, events: [{at: 0s, for: 6s, do: stall-probe, volume: 10MiB}], require: no-silent-loss}"
		if r := runText(t, serve(hub.tamper), stall); !slices.Contains(failures(r), hub.caught) {
			t.Errorf("what failed is %v", failures(r))
		}
	})
}

func TestEnvelopesOfEverySizeAreDelivered(t *testing.T) {
	t.Parallel()
	onEveryPath(t, func(t *testing.T, serve func(func(*virtual.Config)) Options) {
		opts := serve(nil)
		for _, size := range []int{32768, 32769, 1 << 20} {
			r := runText(t, opts, fmt.Sprintf("{duration: 1s, population: {devices: 3}, writers: {rate: 2/s, size: %d}, require: no-silent-loss}", size))
			if c := checkNamed(r, results.NoSilentLoss); c.Verdict != results.Pass || r.Summary.Counters[results.EnvelopesDelivered] != 4 {
				t.Errorf("%d bytes: %s: %s", size, c.Verdict, c.Detail)
			}
		}
	})
}

func TestTenKillsLoseNoAcknowledgedEnvelope(t *testing.T) {
	t.Parallel()
	text := "duration: 22s\npopulation: {devices: 40, workspace_size: 10}\nwriters: {share: 50%, rate: 10/s}\nrequire: no-silent-loss\nevents:\n"
	for i := range 10 {
		text += fmt.Sprintf("  - {at: %ds, do: kill-relay}\n", 1+2*i)
	}
	r := runText(t, Options{}, text)
	if c, n := checkNamed(r, results.NoSilentLoss), r.Summary.Counters; c.Verdict != results.Pass || n[results.EnvelopesAcked] != 4400 || n[results.Reconnects] < 100 {
		t.Errorf("%s (%s), with %d acknowledged and %d reconnects", c.Verdict, c.Detail, n[results.EnvelopesAcked], n[results.Reconnects])
	}
}

func TestLinkFaultsOnSocketsAreNotBlamedOnTheRelay(t *testing.T) {
	t.Parallel()
	onEveryPath(t, func(t *testing.T, serve func(func(*virtual.Config)) Options) {
		r := runNamed(t, "flaky-network", serve(nil), "duration=12s", "population.devices=100", "beats.every=2s")
		if failed := failures(r); len(failed) > 0 || r.Summary.Counters[results.Reconnects] == 0 || checkNamed(r, results.NoSilentLoss).Verdict != results.Pass {
			t.Errorf("%v failed: %v", failed, r.Summary.Reasons)
		}
	})
}
