package sim

import (
	"strings"
	"testing"

	"wealdsim/results"
	"wealdsim/sim/internal/hub/relay"
)

func TestAnAllowanceCoversItsFaultsAndNoNewOne(t *testing.T) {
	t.Parallel()
	const both = "{duration: 40s, population: {devices: 4}, allow_fail: ['%s'], events: [{at: 0s, for: 4s, do: stall-probe, among: envelopes, quiet: yes}, " +
		"{at: 0s, for: 4s, do: stall-probe, among: envelopes, meanwhile: receive-beat, quiet: yes}]}"
	asReleased := Options{Virtual: true, Target: Target{HubProfile: "wealdrelay"}}
	// This relay has lost the mend by which a beat brings out a notice, so it fails the same check in a second cell.
	unmended := Options{Virtual: true, tamper: withProfile(func(p *profile) { p.lazy, p.envelope = true, relay.Wealdrelay{}.OfferEnvelope })}
	for _, c := range []struct {
		allowance string
		relay     Options
		want      results.Verdict
	}{
		{"wealdrelay-0.1.27", asReleased, results.Pass},
		{"Downgrade is told", asReleased, results.Pass},
		{"downgrade-is-told:envelopes/quiet", asReleased, results.Pass},
		{"downgrade-is-told:*/quiet", asReleased, results.Pass},
		{"downgrade-is-told:envelopes/nothing", asReleased, results.Fail},
		{"no-silent-loss:envelopes/quiet", asReleased, results.Fail},
		{"wealdrelay-0.1.27", unmended, results.Fail},
		{"downgrade-is-told", unmended, results.Fail},
	} {
		r := runText(t, c.relay, strings.Replace(both, "%s", c.allowance, 1))
		told := checkNamed(r, results.DowngradeIsTold)
		if r.Summary.Verdict != c.want || told.Verdict != results.Fail {
			t.Errorf("with %s, the run is %s: %v", c.allowance, r.Summary.Verdict, r.Summary.Reasons)
		}
		if fresh := "envelopes/receive-beat-quiet"; c.relay.tamper != nil && c.want == results.Fail && (told.Witnesses[0].Cell != fresh || !strings.Contains(told.Detail, fresh)) {
			t.Errorf("the new fault does not come first: %s", told.Detail)
		}
	}
}

func TestAnAllowedFaultDoesNotStandInForAProbeThatProvedNothing(t *testing.T) {
	t.Parallel()
	r := runText(t, Options{Virtual: true, Target: Target{HubProfile: "wealdrelay"}}, "{duration: 40s, population: {devices: 4}, allow_fail: wealdrelay-0.1.27, "+
		"events: [{at: 0s, for: 4s, do: stall-probe, among: envelopes, quiet: yes}, {at: 0s, for: 4s, do: stall-probe, among: envelopes, volume: 64KiB}]}")
	wantVerdict(t, r, results.Inconclusive)
}
