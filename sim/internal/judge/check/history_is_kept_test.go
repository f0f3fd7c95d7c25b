package check

import (
	"testing"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic/envelopes"
	"wealdsim/sim/internal/protocol/wire"
)

func TestHistoryIsKept(t *testing.T) {
	recalled := func(all ...envelopes.Recalled) func(*history) {
		return func(h *history) {
			for _, o := range all {
				observe.Emit(h.Stream, o)
			}
		}
	}
	whole := envelopes.Recalled{Held: 300, Compared: 300, Fetched: 32}
	found := func(f envelopes.Finding) envelopes.Recalled {
		return envelopes.Recalled{Finding: f, From: 17, To: 144, BeforeRun: true}
	}
	judge(t, results.HistoryIsKept, []story{
		{"all is there", pass, "600 earlier envelopes were found stored, and 64 fetched", recalled(whole, whole)},
		{"some is out of reach", pass, "100 of 300", recalled(envelopes.Recalled{Held: 300, Compared: 100})},
		{"earlier runs left it", pass, "earlier runs left: 1", recalled(envelopes.Recalled{Inherited: true})},
		{"the run's own envelopes are no history", untested, "", func(h *history) {
			h.flows(3, 2*ms)
			h.audits(h.stored[1:])
		}},
		{"one group is not answered for", unsure, "did not answer", recalled(whole, found(envelopes.Unanswered))},
		{"one group has a hole", fail, "before the run with seq 17 to 144 is gone", recalled(whole, found(envelopes.Gone))},
		{"a restart made one", fail, "before a restart", recalled(envelopes.Recalled{Finding: envelopes.Gone})},
		{"only hashes are left", fail, "cannot be fetched", recalled(found(envelopes.Unserved))},
		{"it is denied and served", fail, "denied holding", recalled(found(envelopes.Denied))},
		{"any fingerprint will do", fail, "wrong fingerprint", recalled(found(envelopes.Agreeable))},
		{"a body has changed", fail, "seq 9, which was stored before the run, came back altered", func(h *history) {
			observe.Emit(h.Stream, envelopes.Rotted{Item: wire.Item{Seq: 9}})
			recalled(whole)(h)
		}},
	})
}

func TestWhichScenariosAreSureToHaveAHistory(t *testing.T) {
	for text, want := range map[string]bool{
		"{}":                       false,
		"population: {history: 1}": true,
		"commits: {history: 1}":    true,
		"{writers: {rate: 1/s}, events: [{at: 6s, do: kill-relay}]}":                                   true,
		"{writers: {rate: 1/s}, events: [{at: 6s, do: restart-database}]}":                             true,
		"{writers: {rate: 1/s}, events: [{at: 6s, for: 1s, do: pause-relay}]}":                         false,
		"{writers: {rate: 1/s}, events: [{at: 1s, do: kill-relay}]}":                                   false,
		"{writers: {rate: 1/s}, events: [{at: 0s, for: 9s, do: partition}, {at: 9s, do: kill-relay}]}": false,
		"{writers: {rate: 0.1/min}, events: [{at: 9s, do: kill-relay}]}":                               false,
		"{writers: {share: 0%}, events: [{at: 9s, do: kill-relay}]}":                                   false,
	} {
		s, err := scenarios.Parse("test", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		if lacks := Lacks(plan.Population(s), results.HistoryIsKept); (lacks == "") != want {
			t.Errorf("%s lacks %q", text, lacks)
		}
	}
}
