package diagnose

import (
	"fmt"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim/internal/model/calibration"
)

const (
	// longLog is the rows from which one RECON costs a relay many times what a write does.
	longLog = 10_000
	// reconShare is how much of the stack's CPU the rows must account for, and of one core unless they filled the pool.
	reconShare = 0.5
)

// longHistory finds waits that came with the rounds of RECON on long logs, and only with them.
func (q inquiry) longHistory() *results.Diagnosis {
	all := q.whole()
	reading := all.where(func(p results.Sample) bool {
		return p.Counts[results.ReconRounds] > 0 && p.Counts[results.ReconRows] >= longLog*p.Counts[results.ReconRounds]
	})
	if len(reading.Points) == 0 || (!q.strained() && !q.waited()) || (q.Summary.Modelled() && q.Summary.Database == nil) {
		return nil
	}
	near := func(p results.Sample) bool {
		return len(reading.where(func(r results.Sample) bool { return r.Second-all.step <= p.Second && p.Second <= r.Second+aftermath }).Points) > 0
	}
	slow, rest, c := all.slow(), all.where(func(p results.Sample) bool { return !near(p) }), q.cores(reading)
	rows, rounds := reading.rate(results.ReconRows), reading.rate(results.ReconRounds)
	cpu := new(calibration.BuiltIn()).Busy(results.Work{ReconRows: rows})
	poolFull := reading.has(results.PoolSize) && reading.Mean(results.PoolInUse) >= Full*reading.Mean(results.PoolSize)
	switch {
	case len(slow.Points) > 0 && !slow.mostly(near), len(rest.Points) >= aftermath && q.fullIn(rest) != nil:
		return nil
	case cpu < reconShare*(c.relay+c.database), cpu < reconShare && (!poolFull || q.Summary.Relay == nil):
		return nil
	}
	seconds := time.Duration(len(reading.Points)*all.step) * time.Second
	evidence := fmt.Sprintf("for %s the relay answered %.0f RECON requests a second, each of which read about %s stored envelopes, while %s",
		words.Duration(seconds), rounds, words.Count(int64(rows/rounds)), c.describeRelay(q.Summary))
	if len(rest.Points) >= aftermath && rest.usual(results.Ack) > 0 {
		evidence += fmt.Sprintf("; an ack usually took %s then, and %s in the rest of the load",
			words.Duration(reading.usual(results.Ack)), words.Duration(rest.usual(results.Ack)))
	}
	d := &results.Diagnosis{
		Cause: results.ByLongHistory, At: new(float64(reading.Points[0].Second)), Evidence: evidence + "; " + q.reason(),
		What: "Devices caught up on a long history, and the relay read each group's newest rows again for every one of their requests.",
		Try: "Have an admin set a retention policy in the app, so that each group holds far fewer than 100,000 envelopes. Newcomers then read older history " +
			"from snapshots, and cannot verify it. WEALD_RELAY_RETENTION_DAYS deletes nothing. " +
			"A larger " + poolSetting + " lets writes past those reads only if there are cores to spare, and takes more memory. " +
			"This shows the same load on a shorter history.",
		Command: q.again(fmt.Sprintf("--set population.history=%d", q.Clues.Scenario.Population.History/10)),
	}
	if s := q.Clues.Scenario; s.Aged() > 0 {
		kept := s.Aged()
		if s.Retention > 0 {
			kept = min(kept, s.Retention)
		}
		d.Command = q.again(fmt.Sprintf("--set retention=%dd", max(kept.D()/(10*24*time.Hour), 1)))
	}
	if cpu < reconShare && reading.mostly(q.crowded) {
		d.Cause, d.Candidates = results.ByUnknown, []results.Bottleneck{results.ByBusyHost, results.ByLongHistory}
		d.What = "Devices caught up on a long history while other work took the CPU, so the evidence fits " + either(d.Candidates) + "."
		d.Try, d.Command = "Run it again on a quiet machine. If it passes there, the other work was the cause.", q.again()
	}
	if e := q.slowEvent(); e != nil {
		d.Event, d.What = e.Label, d.What+" "+onlyDuring(e)
	}
	return d
}
