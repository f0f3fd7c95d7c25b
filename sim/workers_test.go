package sim

import (
	"errors"
	"strings"
	"testing"

	"wealdsim/results"
	"wealdsim/sim/internal/run/conduct"
)

func TestHowARunMayBeSplit(t *testing.T) {
	one := load(t, "steady", "population.devices=20", "population.one_workspace=yes")
	for _, c := range []struct {
		opts Options
		says string
	}{
		{Options{Workers: 10}, ""},
		{Options{Workers: 11}, "pair of devices, so this run can have from 1 to 10"},
		{Options{Workers: -1}, "from 0 to 1000"},
		{Options{Loops: 256}, ""},
		{Options{Loops: 257}, "--loops takes from 1 to 256"},
		{Options{Loops: -1}, "--loops takes from 1 to 256"},
		{Options{Loops: 2, Virtual: true}, "--virtual has no sockets"},
		{Options{Shard: &results.Shard{Part: 1, Of: 2}}, "only one workspace; to split a workspace, use --workers"},
		{Options{Shard: &results.Shard{Part: 3, Of: 2}}, "from 1 to N"},
	} {
		err := Check(one, c.opts)
		if errors.Is(err, ErrUsage) != (c.says != "") || (err != nil && !strings.Contains(err.Error(), c.says)) {
			t.Errorf("got %v, want %q", err, c.says)
		}
	}
	_, engine, err := prepare(one, Options{Loops: 3})
	if sockets, ok := engine.(*conduct.Sockets); !ok || sockets.Loops != 3 {
		t.Errorf("the engine is not told of the loops: %v", err)
	}
}
