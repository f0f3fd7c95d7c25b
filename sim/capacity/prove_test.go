package capacity

import (
	"math"
	"strings"
	"testing"

	"wealdsim/results"
)

func TestAProofKeepsEveryDeviceAndIsSlowedUntilItFits(t *testing.T) {
	a, _ := sized(t, roundCosts(), quietCompany, Question{})
	for _, cores := range []float64{2, 64} {
		run, cut, err := a.fitInto(cores)
		used := a.now.outline(run.Slowed()).meanCores()
		if err != nil || cut || run.Population.Devices != 2200 || used > stackShare*cores || (run.Slow > 1 && used < stackShare*cores/2) {
			t.Errorf("on %g cores it is slowed by %d to %.2f cores: %v", cores, run.Slow, used, err)
		}
	}
}

func TestOnlyARunThatPassedCorrectsTheAnswer(t *testing.T) {
	a, _ := sized(t, roundCosts(), quietCompany, Question{})
	run, _, _ := a.fitInto(2)
	at := a.now.outline(run.Slowed())
	seconds, work := run.Duration.D().Seconds(), at.fleet.all.Mean().Work
	// The relay takes twice the CPU that was predicted, and the proxy half of the memory.
	seen := results.Summary{
		Verdict: results.Pass, Duration: seconds,
		Relay: &results.Usage{CPUSeconds: 2 * seconds * at.costs.Relay.Cores(work), PeakRSS: int64(at.typicalMemory()[0])},
		Proxy: &results.Usage{CPUSeconds: seconds * at.costs.Proxy.Cores(work), PeakRSS: int64(at.typicalMemory()[2] / 2)},
	}
	proved := a.corrected(run, false, seen)
	var said strings.Builder
	proved.Write(&said)
	if math.Abs(proved.now.meanCores()/a.now.meanCores()-1.5) > 0.01 || math.Abs(proved.now.typicalMemory()[2]-1.1e8) > 1e3 ||
		math.Abs(proved.proof.stored()["relay_cores"].miss()+0.5) > 0.01 || !strings.Contains(said.String(), scaled) {
		t.Error(said.String())
	}
	seen.Verdict = results.Fail
	failed := a.corrected(run, false, seen)
	if cpu, _ := failed.proof.bases(); failed.now.meanCores() != a.now.meanCores() || cpu != modelled {
		t.Errorf("a run that failed made it %.2f cores, %s", failed.now.meanCores(), cpu)
	}
}
