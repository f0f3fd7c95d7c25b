package tally

import (
	"time"

	"wealdsim/results"
)

// Window is the stretch of the load whose latencies belong to an event. Its times are from the start of the load.
type Window struct {
	Event    int
	From, To time.Duration
}

// windowed holds one measure's samples for each of a tally's Windows. It is nil until the first of them.
type windowed []Recorder

// file records a duration that has just ended in each window in which it began.
func (t *Tally) file(w *windowed, d time.Duration) {
	began := t.Clock.Now - d - t.Start
	for i, window := range t.Windows {
		if began < window.From || began >= window.To {
			continue
		}
		if *w == nil {
			*w = make(windowed, len(t.Windows))
		}
		(*w)[i].Record(d)
	}
}

// TimeEvent adds a duration to a measure of the run, and to that of the nth event alone, whenever it began.
func (t *Tally) TimeEvent(n int, m results.Measure, d time.Duration) {
	if t.ofEvents[m.During(n)] == nil {
		t.ofEvents[m.During(n)] = &Recorder{}
	}
	t.ofEvents[m.During(n)].Record(d)
	t.time(m, d)
}

// addWindows adds the histograms of every event's window.
func (t *Tally) addWindows(to map[results.Measure]results.Histogram) {
	add := func(m results.Measure, w windowed) {
		for i := range w {
			if h := w[i].Histogram(); h != nil {
				to[m.During(t.Windows[i].Event)] = h
			}
		}
	}
	for name, l := range t.latencies {
		add(name, l.healthyIn)
		add(name.In(results.Impaired), l.impairedIn)
	}
	for name, timing := range t.timings {
		add(name, timing.in)
	}
	for name, r := range t.ofEvents {
		to[name] = r.Histogram()
	}
}
