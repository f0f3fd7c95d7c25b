package size

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim"
	"wealdsim/sim/internal/model/calibration"
)

// drawnLoads is how many loads a seed gives. Their sizes rise evenly, on a log scale, from 30 devices to 900.
const drawnLoads = 12

// drawLoad invents one workspace of about the nth size, with no regard for whether it can be run.
func drawLoad(r *rand.Rand, n int) string {
	between := func(low, high float64) float64 { return low * math.Pow(high/low, r.Float64()) }
	devices := 30 * math.Pow(900.0/30, min(max((float64(n)+r.Float64()-0.5)/(drawnLoads-1), 0), 1))
	text := fmt.Sprintf(`age: %.0fh
population: {devices: %.0f, history_limit: 100000, channels: [{open: yes, rate: %.1f/h}, {count: %.0f, size: %.0f, rate: %.1f/h}]}
beats: {every: %.0fs}
writers: {share: 50%%, rate: %.2f/h, size: %.0fB}
commits: {rate: 1/day}
`, between(2, 365*24), devices, between(5, 2000), between(1, devices/3), between(2, 16), between(1, 200),
		max(between(2, 20), devices*devices/between(3000, 25000)), between(1, 10000), between(256, 32<<10))
	if r.IntN(3) > 0 {
		text += "attestations: yes\n"
	}
	if r.IntN(3) == 0 {
		text += fmt.Sprintf("files: {rate: %.2f/h, size: %.0fKiB, readers: 20%%}\n", between(2, 100), between(100, 4000))
	}
	return text
}

// fittingLoad draws until the model says that a load's day uses from 12% to 55% of a core, and that it can be written and restarted in under a minute.
func fittingLoad(t *testing.T, m model, r *rand.Rand, n int, cores float64) *form {
	t.Helper()
	for range 100_000 {
		s, err := scenarios.Parse(fmt.Sprintf("load-%d", n+1), []byte(drawLoad(r, n)))
		if err != nil {
			t.Fatal(err)
		}
		f := m.of(s)
		if day, restart := f.inUse(f.load.Steady.Work, cores), f.restart.seconds(cores); day > 0.12 && day < 0.55 && restart < 35 && f.load.Rows < 400_000 && f.load.Bytes < 1<<30 {
			return f
		}
	}
	t.Fatalf("no load %d fits", n+1)
	return nil
}

// TestPredictionsOnTheRealStack prints the table in docs/reference/model.md, and holds it to the aims there. `make predictions` runs it.
func TestPredictionsOnTheRealStack(t *testing.T) {
	minio, err := exec.LookPath("minio")
	if os.Getenv("WEALDRELAY_BIN") == "" || os.Getenv("WEALDSIM_POOLS") == "" || os.Getenv("WEALDSIM_CALIBRATION") == "" || err != nil {
		t.Skip("set WEALDRELAY_BIN, WEALDSIM_CALIBRATION and WEALDSIM_POOLS=1, and install caddy and minio, to hold the model against the real stack")
	}
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("WEALDSIM_FIRST_SEED"), "2"), 10, 64)
	from, errOpen := calibration.Open(os.Getenv("WEALDSIM_CALIBRATION"))
	if err = cmp.Or(err, errOpen); err != nil {
		t.Fatal(err)
	}
	m, r, far := sized(t, from, usual, "team").fleet.model, rand.New(rand.NewPCG(seed, 0)), 0
	var loads []*form
	for n := range drawnLoads {
		loads = append(loads, fittingLoad(t, m, r, n, float64(1+n%2)))
	}
	for n, f := range loads {
		t.Run(f.scenario.Name, func(t *testing.T) {
			cores := float64(1 + n%2)
			trial := Trial{Scenario: f.withRestart(cores), CPUs: []string{"0", "0,1"}[n%2], cores: cores}
			run, err := sim.Run(t.Context(), trial.Scenario, sim.Options{
				Target: sim.Target{RelayBin: os.Getenv("WEALDRELAY_BIN"), Proxy: "caddy", StorageBin: minio, CPUs: trial.CPUs},
				Out:    t.ArtifactDir(),
			})
			if err != nil {
				t.Fatal(err)
			}
			p, provide := m.measure(trial, run), f.memory(int(cores))-systemMemory
			t.Logf("| %g | %s | %s | %s | %t | %.2f, %.2f | %+.0f%% | %.1f, %.1f | %.0f, %.0f | %s %v", cores, words.Count(f.devices()), words.Number(math.Round(f.load.Rows)),
				words.Bytes(int64(f.scenario.Writers.Size)), f.scenario.Files != nil, p.day.Predicted, p.day.Measured, 100*p.day.miss(),
				p.restart.Predicted, p.restart.Measured, provide/(1<<20), p.memory.Measured/(1<<20), p.verdict, p.reasons)
			if math.Abs(p.day.miss()) > 0.15 {
				far++
			}
			if ratio := 1 + p.restart.miss(); p.verdict != results.Pass || max(ratio, 1/ratio) > 1.5 || p.memory.Measured > provide {
				t.Error("it did not pass, or its restart is out by more than a factor of 1.5, or it took more memory than was to be provided")
			}
		})
	}
	if far > 1 {
		t.Errorf("the day's CPU of %d loads is out by more than 15%%, and that of one may be", far)
	}
}
