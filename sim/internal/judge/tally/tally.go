// Package tally adds up what one part of a run observes, in total and by the second.
package tally

import (
	"maps"
	"math"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/clock"
)

// Phase indexes a results.Phase.
type Phase uint8

// The phases.
const (
	Calm Phase = iota
	Burst
	Busy
	Impaired
	BesideProbe
)

var phases = [...]results.Phase{results.Calm, results.Burst, results.Busy, results.Impaired, results.BesideProbe}

// AckHook takes when an envelope was due, how long its author waited, and whether an ack ended the wait.
type AckHook func(due time.Time, waited time.Duration, acked bool)

// Outcome reports an envelope whose author has stopped waiting.
func (t *Tally) Outcome(due time.Duration, acked bool) {
	if t.Acked != nil {
		t.Acked(t.Clock.Epoch.Add(due), t.Clock.Now-due, acked)
	}
}

// Tally belongs to one clock, and like it is not safe for concurrent use.
type Tally struct {
	Clock *clock.Clock
	// Start and End are those of the load, or clock.Never until they are known.
	Start, End time.Duration
	// Acked, if set, is told the outcome of every envelope.
	Acked AckHook
	// Windows must be set before anything is recorded.
	Windows []Window
	// Band is how many readers share one figure for their longest wait. With 0, none is kept.
	Band int

	phaseAt   func(time.Duration) results.Phase
	total     results.Measurements
	latencies map[results.Measure]*Latency
	balances  map[results.Debt]*results.Balance
	timings   map[results.Measure]*timing
	ofEvents  map[results.Measure]*Recorder

	waits   []time.Duration // by band, since the last sample
	sampled results.Balance // all the debts that samples have had

	counts map[results.Counter]*int64
	late   map[int]map[results.Counter]int64
	broken map[results.CheckName]results.Witness // first violations that no sample has had yet
}

// New returns an empty tally. phaseAt takes a time from the start of the load.
func New(c *clock.Clock, phaseAt func(time.Duration) results.Phase) *Tally {
	t := &Tally{Clock: c, Start: clock.Never, End: clock.Never, phaseAt: phaseAt, timings: map[results.Measure]*timing{}}
	t.counts, t.late = map[results.Counter]*int64{}, map[int]map[results.Counter]int64{}
	t.total.Add(results.Measurements{})
	t.total.Excused, t.total.Oddities = map[results.Excuse]int64{}, map[string]int64{}
	t.total.Refusals, t.ofEvents = map[results.Refusal]int64{}, map[results.Measure]*Recorder{}
	t.latencies, t.balances = map[results.Measure]*Latency{}, map[results.Debt]*results.Balance{}
	return t
}

// Phase is what was going on at a moment.
func (t *Tally) Phase(at time.Duration) Phase {
	return Phase(slices.Index(phases[:], t.phaseAt(at-t.Start)))
}

// Loading reports whether the load is on at a moment.
func (t *Tally) Loading(at time.Duration) bool { return at >= t.Start && at < t.End }

// Balance returns where the debts of one kind are counted.
func (t *Tally) Balance(d results.Debt) *results.Balance {
	if t.balances[d] == nil {
		t.balances[d] = &results.Balance{}
	}
	return t.balances[d]
}

// Bands is how many the population's readers are divided into.
const Bands = 50

// Waited notes how long a device, numbered within the whole run, has waited for one frame.
func (t *Tally) Waited(device int, d time.Duration) {
	if t.Band == 0 {
		return
	}
	band := device / t.Band
	if band >= len(t.waits) {
		t.waits = append(t.waits, make([]time.Duration, band+1-len(t.waits))...)
	}
	t.waits[band] = max(t.waits[band], d, 1)
}

// Halt notes that the load is being stopped now, if it has not ended yet.
func (t *Tally) Halt() {
	if t.total.HaltedAt == nil && t.Clock.Now < t.End {
		t.total.HaltedAt = new(t.Seconds(t.Clock.Now))
	}
}

// Seconds converts a moment to the time that reports use.
func (t *Tally) Seconds(at time.Duration) float64 {
	if t.Start == clock.Never {
		return 0
	}
	return (at - t.Start).Round(time.Microsecond).Seconds()
}

// Count adds to a counter.
func (t *Tally) Count(c results.Counter, n int) { *t.Counter(c) += int64(n) }

// Counter returns where a counter is kept. Code that counts every frame adds to it directly, and spares a map lookup for each.
func (t *Tally) Counter(c results.Counter) *int64 {
	n := t.counts[c]
	if n == nil {
		n = new(int64)
		t.counts[c] = n
	}
	return n
}

// Excuse counts a loss that is not held against the relay.
func (t *Tally) Excuse(reason results.Excuse) { t.total.Excused[reason]++ }

// maxOddities bounds the kinds of oddity, whose words may quote the relay.
const maxOddities = 40

// Odd counts something that breaks no promise and is still worth hearing of.
func (t *Tally) Odd(what string) {
	if t.total.Oddities[what] == 0 && len(t.total.Oddities) >= maxOddities {
		what = "Oddities of further kinds"
	}
	t.total.Oddities[what]++
}

// Refused counts a refusal that nothing led the device to expect.
func (t *Tally) Refused(what results.Refusal) {
	if t.total.Refusals[what] > 0 || len(t.total.Refusals) < maxOddities {
		t.total.Refusals[what]++
	}
}

// Saw counts one occasion of a sign.
func (t *Tally) Saw(sign results.Sign, seen results.Sighting) {
	seen.Count = 1
	t.total.Signs.Add(results.Signs{sign: seen})
}

// CountAt adds to a counter for an earlier moment.
func (t *Tally) CountAt(c results.Counter, at time.Duration) {
	second := int(at / time.Second)
	if t.late[second] == nil {
		t.late[second] = map[results.Counter]int64{}
	}
	t.late[second][c]++
}

// Latency is a measure that is recorded for every frame, by phase.
type Latency struct {
	whole                 [len(phases)]Recorder
	healthy, impaired     Recorder // since the last sample
	healthyIn, impairedIn windowed
	tally                 *Tally
}

// Latency returns where such a measure is recorded.
func (t *Tally) Latency(m results.Measure) *Latency {
	if t.latencies[m] == nil {
		t.latencies[m] = &Latency{tally: t, healthy: Recorder{Coarse: true}, impaired: Recorder{Coarse: true}}
	}
	return t.latencies[m]
}

// Record adds a sample that has just ended.
func (l *Latency) Record(p Phase, d time.Duration) {
	l.whole[p].Record(d)
	switch {
	case p < Impaired:
		l.healthy.Record(d)
		l.tally.file(&l.healthyIn, d)
	case p == Impaired:
		l.impaired.Record(d)
		l.tally.file(&l.impairedIn, d)
	}
}

// timing is a measure that is not divided into phases.
type timing struct {
	whole, recent Recorder
	in            windowed
}

// Time adds a duration to such a measure.
func (t *Tally) Time(m results.Measure, d time.Duration) { t.file(&t.time(m, d).in, d) }

func (t *Tally) time(m results.Measure, d time.Duration) *timing {
	if t.timings[m] == nil {
		t.timings[m] = &timing{recent: Recorder{Coarse: true}}
	}
	t.timings[m].whole.Record(d)
	t.timings[m].recent.Record(d)
	return t.timings[m]
}

// Add adds evidence for a check.
func (t *Tally) Add(check results.CheckName, e results.Evidence) {
	sum := t.total.Evidence[check]
	if sum.Violations == 0 && e.Violations > 0 && len(e.Witnesses) > 0 {
		if t.broken == nil {
			t.broken = map[results.CheckName]results.Witness{}
		}
		t.broken[check] = e.Witnesses[0]
	}
	sum.Add(e)
	t.total.Evidence[check] = sum
}

// Cell adds the outcome of a probe that stalled.
func (t *Tally) Cell(c results.Cell) { t.total.Cells = append(t.total.Cells, c) }

// RefusalCell keeps the outcome of one cell of the table of refusals.
func (t *Tally) RefusalCell(c results.RefusalCell) {
	t.total.RefusalCells = append(t.total.RefusalCells, c)
}

// Doubt gives a reason not to trust the run.
func (t *Tally) Doubt(kind results.ReasonKind, text string) {
	t.total.Add(results.Measurements{Doubts: []results.Reason{{Kind: kind, Text: text}}})
}

// Samples returns what has been counted since the last call: first the sample
// for that second of the clock, then any for earlier ones.
func (t *Tally) Samples(second int) []results.Sample {
	now := results.Sample{Second: second, Counts: t.takeCounts(), Latency: map[results.Measure]results.Histogram{}}
	now.Broken, t.broken = t.broken, nil
	for _, b := range t.balances {
		now.Debts = now.Debts.Plus(*b, 1)
	}
	now.Debts, t.sampled, now.Waits = now.Debts.Plus(t.sampled, -1), now.Debts, map[int]float64{}
	for band, d := range t.waits {
		if d > 0 {
			now.Waits[band*t.Band] = math.Ceil(d.Seconds() * 1000)
		}
	}
	clear(t.waits)
	take := func(name results.Measure, r *Recorder) {
		if h := r.Take(); h != nil {
			now.Latency[name] = h
		}
	}
	for name, l := range t.latencies {
		take(name, &l.healthy)
		take(name.In(results.Impaired), &l.impaired)
	}
	for name, timing := range t.timings {
		take(name, &timing.recent)
	}
	samples := []results.Sample{now}
	for _, second := range slices.Sorted(maps.Keys(t.late)) {
		samples = append(samples, results.Sample{Second: second, Counts: t.late[second]})
	}
	clear(t.late)
	for _, s := range samples {
		t.total.Add(results.Measurements{Counters: s.Counts})
	}
	return samples
}

func (t *Tally) takeCounts() map[results.Counter]int64 {
	counts := map[results.Counter]int64{}
	for name, n := range t.counts {
		if *n != 0 {
			counts[name], *n = *n, 0
		}
	}
	return counts
}

// Measurements returns a copy of everything so far. Its counters are those that Samples has returned.
func (t *Tally) Measurements() results.Measurements {
	var sum results.Measurements
	sum.Add(t.total)
	sum.Histograms = map[results.Measure]results.Histogram{}
	for name, timing := range t.timings {
		sum.Histograms[name] = timing.whole.Histogram()
	}
	t.addWindows(sum.Histograms)
	for debt, b := range t.balances {
		if *b != (results.Balance{}) {
			sum.Ledger.Add(results.Ledger{debt: *b})
		}
	}
	for name, l := range t.latencies {
		for p, phase := range phases {
			h := l.whole[p].Histogram()
			if h != nil {
				sum.Histograms[name.In(phase)] = h
			}
			if Phase(p) < Impaired {
				sum.Histograms[name] = sum.Histograms[name].Merge(h)
			}
		}
	}
	return sum
}
