package capacity

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim"
	"wealdsim/sim/internal/calibration"
)

// drawnLoads is how many loads a seed gives. Their sizes rise evenly, on a log scale, from 20 devices to 2,700.
const drawnLoads = 12

// drawLoad invents one workspace of about the nth size, with no regard for whether it can be run.
func drawLoad(r *rand.Rand, n int) string {
	between := func(low, high float64) float64 { return low * math.Pow(high/low, r.Float64()) }
	devices := 20 * math.Pow(2700.0/20, min(max((float64(n)+r.Float64()-0.5)/(drawnLoads-1), 0), 1))
	text := fmt.Sprintf(`duration: 40s
drain: 60s
population: {devices: %.0f, connect_rate: 100/s, channels: [{count: %.0f, size: %.0f}]}
beats: {every: %.0fs, in: root}
writers: {share: 50%%, rate: %.2f/h, size: %.0fB}
service: {ack: 30s, delivery: 30s, beat: 60s, return: 2min}
require: [no-silent-loss]
`, devices, between(1, devices/3), between(2, 16), max(20, devices*devices/between(3000, 15000)), between(1, 5000), between(256, 128<<10))
	if n%2 == 0 {
		text += fmt.Sprintf("age: %.0fh\ncommits: {rate: 1/day}\n", between(24, 365*24))
	} else {
		text += "age: 0s\n"
	}
	if r.IntN(3) == 0 {
		text += fmt.Sprintf("files: {rate: %.2f/h, size: %.0fKiB, readers: 20%%}\n", between(5, 200), between(100, 4000))
	}
	if r.IntN(2) == 0 {
		text += "events: [{at: 8s, for: 2s, do: drop}]\n"
	}
	return text
}

// fittingLoad draws until the model says that a load keeps one core fairly busy, and can be seeded and connected in about a minute.
// No small load keeps a fast processor as busy, so it asks for less after each round of draws.
func fittingLoad(t *testing.T, z *sizer, r *rand.Rand, n int) *sheet {
	t.Helper()
	const round = 100_000
	for try := range 3 * round {
		least := 0.15 / float64(1+try/round)
		s, err := scenarios.Parse(fmt.Sprintf("load-%d", n+1), []byte(drawLoad(r, n)))
		if err != nil {
			t.Fatal(err)
		}
		at := z.outline(s)
		at.Cores = 1
		held, connecting := at.fleet.growth(s.Aged().D()), z.costs.Busy(at.fleet.all.Storm.Connecting())
		storm := float64(len(s.Events)) * z.costs.Busy(at.fleet.all.Storm.Work)
		written := s.Duration.D().Seconds() * at.Work.Writes()
		if cores := at.meanCores(); cores > least && cores < 0.8 && held.Rows() < 400_000 && held.Bytes < 1<<30 && written > 100 &&
			connecting < 40 && storm+25*z.costs.Busy(at.Work) < 25 {
			return at
		}
	}
	t.Fatalf("no load %d fits one core", n+1)
	return nil
}

// TestPredictionsOnTheRealStack prints the table in docs/reference/model.md. `make predictions` runs it.
func TestPredictionsOnTheRealStack(t *testing.T) {
	minio, err := exec.LookPath("minio")
	if os.Getenv("WEALDRELAY_BIN") == "" || os.Getenv("WEALDSIM_POOLS") == "" || err != nil {
		t.Skip("set WEALDRELAY_BIN and WEALDSIM_POOLS=1, and install caddy and minio, to hold the model against the real stack")
	}
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("WEALDSIM_FIRST_SEED"), "4"), 10, 64)
	if err != nil {
		t.Fatal(err)
	}
	from, err := calibration.Open(cmp.Or(os.Getenv("WEALDSIM_CALIBRATION"), calibration.Name))
	if err != nil {
		t.Fatal(err)
	}
	costs, _, err := calibration.Costs(from)
	if err != nil {
		t.Fatal(err)
	}
	z, r, far := &sizer{from: from, costs: costs}, rand.New(rand.NewPCG(seed, 0)), 0
	for n := range drawnLoads {
		at := fittingLoad(t, z, r, n)
		run, err := sim.Run(t.Context(), *at.scenario, sim.Options{
			Target: sim.Target{RelayBin: os.Getenv("WEALDRELAY_BIN"), Proxy: "caddy", StorageBin: minio, CPUs: "0"},
			Out:    filepath.Join(t.ArtifactDir(), at.scenario.Name),
		})
		if err != nil {
			t.Errorf("load %d: %v", n+1, err)
			continue
		}
		s, cores, memory := run.Summary, proved{Predicted: at.meanCores()}, proved{Predicted: sum(at.typicalMemory()) / (1 << 20)}
		for _, u := range []*results.Usage{s.Relay, s.Database, s.Proxy, s.Storage} {
			cores.Measured, memory.Measured = cores.Measured+u.CPUSeconds/s.Duration, memory.Measured+float64(u.PeakRSS)/(1<<20)
		}
		back := ""
		if len(s.Events) > 0 {
			storm := proved{Predicted: math.Ceil(at.storm(1)), Measured: *cmp.Or(s.Events[0].Reconnected, new(math.Inf(1)))}
			if back = fmt.Sprintf("%.0f, %.0f", storm.Predicted, storm.Measured); max(storm.Predicted/storm.Measured, storm.Measured/storm.Predicted) > 1.5 {
				t.Errorf("load %d: the time to be back is out by more than a factor of 1.5", n+1)
			}
		}
		t.Logf("| %d | %d | %s | %.0f | %s | %t | %.2f, %.2f | %+.0f%% | %.0f, %.0f | %+.0f%% | %s | %s", at.devices, at.scenario.Population.Channels[0].Count,
			at.scenario.Aged(), at.fleet.growth(at.scenario.Aged().D()).Rows(), at.scenario.Writers.Size, at.scenario.Files != nil,
			cores.Predicted, cores.Measured, 100*cores.miss(), memory.Predicted, memory.Measured, 100*memory.miss(), back, s.Verdict)
		if max(math.Abs(cores.miss()), math.Abs(memory.miss())) > 0.15 {
			far++
		}
		if min(cores.miss(), memory.miss()) < -0.25 {
			t.Errorf("load %d: a prediction is more than 25%% too low", n+1)
		}
	}
	if far > 1 {
		t.Errorf("%d loads are out by more than 15%%, and one may be", far)
	}
}
