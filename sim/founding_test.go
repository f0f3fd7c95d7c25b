package sim

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/engine/virtual"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
)

// servesFounded runs a hub whose store is wrapped, and founds it.
func servesFounded(t *testing.T, wrap func(relay.Store) relay.Store) Options {
	admission := &relay.Admission{Token: [16]byte{1}, Code: "AAAA-BBBB-CCCC"}
	log := strings.NewReader(fmt.Sprintf("invite link https://host/join/%x\ninvite code %s", admission.Token, admission.Code))
	_, opts := serve(t, func(cfg *virtual.Config) { cfg.Hub.Admission, cfg.Hub.Store = admission, wrap(cfg.Hub.Store) })
	opts.Target.KeyFile = filepath.Join(t.TempDir(), "key")
	must(0, Found(t.Context(), opts.Target, log, func(bool) error { return nil }))
	return opts
}

// miscounting is a store that, once it is switched on, lists the newest envelope of each long log twice if that was written since.
type miscounting struct {
	relay.Store
	on  *atomic.Bool
	old map[wire.ID]uint64
}

func (r miscounting) Items(group wire.ID, lower, upper uint64) wire.Items {
	items := r.Store.Items(group, lower, upper)
	if !r.on.Load() {
		r.old[group] = r.Head(group)
	}
	if n := len(items); n > 0 && items[n-1].Seq == r.Head(group) && items[n-1].Seq > max(r.old[group], 20) {
		return append(items, items[n-1])
	}
	return items
}

func TestTheAuditOfAReusedGroupCoversThisRunAlone(t *testing.T) {
	t.Parallel()
	const scenario = `
duration: 1s
population: {devices: 4}
writers: {share: 100%, rate: 4/s}
require: no-silent-loss`
	var broken atomic.Bool
	opts := servesFounded(t, func(s relay.Store) relay.Store { return miscounting{s, &broken, map[wire.ID]uint64{}} })
	for range 2 {
		r := runText(t, opts, scenario)
		wantVerdict(t, r, results.Pass)
		stored := fmt.Sprintf(" %d envelopes found stored", r.Summary.Counters[results.EnvelopesAcked])
		if c := r.Summary.Checks[0]; !strings.Contains(c.Detail, stored) {
			t.Errorf("%s should say%s", c.Detail, stored)
		}
	}
	broken.Store(true)
	if r := runText(t, opts, scenario); !slices.Contains(failures(r), results.NoSilentLoss) {
		t.Errorf("a relay whose log differs in this run's part ends as %s: %v", r.Summary.Verdict, r.Summary.Reasons)
	}
}

func TestWhatAKeyCannotRunIsRefusedBeforeAnythingStarts(t *testing.T) {
	running := Target{URLs: []string{"ws://127.0.0.1:1"}, KeyFile: "founding_test.go"}
	withDatabase := running
	withDatabase.DatabaseURL = "postgres://127.0.0.1:1/none"
	for says, c := range map[string]struct {
		scenario string
		opts     Options
	}{
		"exactly one --target": {"{}", Options{Target: Target{KeyFile: "key"}}},
		"--virtual":            {"{}", Options{Virtual: true, Target: Target{KeyFile: "key"}}},
		"not both":             {"{}", Options{Target: withDatabase}},
		"compact deletes":      {"events: [{at: 1s, do: compact}]", Options{Target: running}},
		"not a key":            {"population: {devices: 4094}", Options{Target: running}},
		"ceiling for that is 4,094; this run has 4,095, of which 3 are probes": {
			"{population: {devices: 4092}, events: [{at: 1s, do: probe-trace}]}", Options{Target: running},
		},
		"ceiling for that is 8,192": {"population: {devices: 128, workspace_size: 2, groups: 128}", Options{Target: running}},
	} {
		err := Check(must(scenarios.Parse("test", []byte(c.scenario))), c.opts)
		if !errors.Is(err, ErrUsage) || !strings.Contains(err.Error(), says) {
			t.Errorf("it should say %q, and says %v", says, err)
		}
	}
}
