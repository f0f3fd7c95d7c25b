package check

import (
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/excuse"
	"wealdsim/sim/internal/observe"
	"wealdsim/sim/internal/traffic"
	"wealdsim/sim/internal/wire"
)

// reaches is n beats that both of ann's colleagues get.
func (h *history) reaches(n int) {
	for range n {
		h.beats(ann, bob, cat)
	}
}

func TestBeatsReachHealthyReaders(t *testing.T) {
	missedBefore := func(fault func(h *history)) func(*history) {
		return func(h *history) {
			h.beats(ann, cat)
			h.wait(5 * time.Second)
			h.reaches(1)
			fault(h)
		}
	}
	judge(t, results.BeatsReachReaders, []story{
		{"exactly 99.9%", pass, "999 of 1,000", func(h *history) {
			h.reaches(499)
			h.beats(ann, cat)
		}},
		{"just under", fail, "997 of 998", func(h *history) {
			h.reaches(498)
			h.beats(ann, cat)
		}},
		{"a beat vanishes", fail, "0 of 2", func(h *history) { h.beats(ann) }},
		{"missed while the generator was late throughout", unsure, "not keeping up", func(h *history) {
			h.lag = 300 * time.Millisecond
			h.beats(ann, cat)
		}},
		{"missed while the generator was behind", unsure, "not keeping up", func(h *history) {
			h.lag = 2 * time.Second
			h.beats(ann, cat)
		}},
		{"the only beat due to a reader is missed in a burst", unsure, "never got a beat", func(h *history) {
			h.enters(results.Burst)
			h.beats(ann, cat)
		}},
		{"missed in a burst", untested, "", func(h *history) {
			h.enters(results.Burst)
			h.reaches(1)
			h.beats(ann, cat)
		}},
		{"missed under our fault", pass, "1 of 1", func(h *history) {
			h.impairs(bob)
			h.beats(ann, cat)
			h.heals(bob)
		}},
		{"in flight when our fault began", pass, "1 of 1", func(h *history) {
			h.beats(ann, cat)
			h.impairs(bob)
			h.leaves(bob)
		}},
		{"missed well before our fault on the reader", fail, "3 of 4", missedBefore(func(h *history) { h.impairs(bob) })},
		{"missed well before our fault on the sender", fail, "3 of 4", missedBefore(func(h *history) { h.impairs(ann) })},
		{"missed well before a disconnect", fail, "3 of 4", missedBefore(func(h *history) { h.cuts(bob) })},
		{"missed after recovery", fail, "1 of 2", func(h *history) {
			h.impairs(bob)
			h.heals(bob)
			h.wait(excuse.Settling)
			h.beats(ann, cat)
		}},
		{"not due to a version 1 client", pass, "1 of 1", func(h *history) {
			h.rejoins(bob, 1)
			h.beats(ann, cat)
		}},
		{"refused over budget", pass, "120 of 120", func(h *history) {
			h.reaches(60)
			h.beats(ann)
			h.refusesBeat(ann, wire.RateLimited.Stating(60))
		}},
		{"refused within budget", fail, "20 of 22", func(h *history) {
			h.reaches(10)
			h.beats(ann)
			h.refusesBeat(ann, wire.RateLimited.Stating(10))
		}},
		{"the run could not wait", unsure, "still on their way", func(h *history) {
			h.beats(ann, cat)
			h.interrupted()
		}},
		{"missed for less than our patience", unsure, "still on their way", func(h *history) {
			h.beats(ann, cat)
			h.ends(traffic.Patience - time.Second)
		}},
		{"four seconds behind envelopes", pass, "2 of 2", func(h *history) {
			late := h.beats(ann)
			h.writes(ann, 1, bob, cat)
			h.wait(4 * time.Second)
			h.ticks()
			h.forwards(late, bob, cat)
		}},
		{"missed just after the generator's pause", pass, "1 of 1", func(h *history) {
			h.pauses()
			h.beats(ann, cat)
		}},
		{"missed well after it", fail, "1 of 2", func(h *history) {
			h.pauses()
			h.wait(5 * time.Second)
			h.beats(ann, cat)
		}},
		{"missed by a reader that the relay put out", fail, "1 of 2", func(h *history) {
			h.cuts(bob)
			h.beats(ann, cat)
		}},
		{"missed by a reader that gave up after a refusal", fail, "1 of 2", func(h *history) {
			h.refuses(bob, wire.Backpressure)
			h.closes(bob, observe.ByDevice)
			h.beats(ann, cat)
		}},
		{"refused because the database is slow", fail, "0 of 2", func(h *history) {
			h.beats(ann)
			h.refusesBeat(ann, wire.Backpressure)
		}},
		{"faults excuse more than was judged", unsure, "too many to judge", func(h *history) {
			h.reaches(1)
			h.impairs(ann)
			h.beats(ann)
			h.beats(ann)
		}},
		{"load excuses more than half", unsure, "too many to judge", func(h *history) {
			h.reaches(1)
			h.enters(results.Burst)
			h.beats(ann)
			h.beats(ann)
		}},
	})
}

func TestAnAverageHidesNoDevice(t *testing.T) {
	// amid is 6,000 arrivals of bob's beats, so that a few misses stay within 99.9%.
	amid := func(then func(h *history)) func(*history) {
		return func(h *history) {
			for range 3000 {
				h.beats(bob, ann, cat)
			}
			then(h)
		}
	}
	// bobMisses has ann send a beat for each mark. bob misses those that are an x.
	bobMisses := func(marks string) func(*history) {
		return amid(func(h *history) {
			for _, mark := range marks {
				b := h.beats(ann, cat)
				if mark != 'x' {
					h.forwards(b, bob)
				}
			}
		})
	}
	judge(t, results.BeatsReachReaders, []story{
		{"three scattered misses", pass, "", bobMisses("x.x.x.")},
		{"three in a row", fail, "w0/d1 missed 3 beats of w0/d0 in a row", bobMisses(".xxx.")},
		{"four scattered misses", fail, "w0/d1 missed 4 of the 8", bobMisses("x.x.x.x.")},
		{"a reader gets neither of two", fail, "w0/d1 missed 2 of the 2", bobMisses("xx")},
		{"a reader misses its only one", unsure, "w0/d1 never got a beat", bobMisses("x")},
		{"two beats of a sender reach nobody", fail, "w0/d0 had 2 of its 3 beats reach nobody", amid(func(h *history) {
			h.beats(ann)
			h.reaches(1)
			h.beats(ann)
		})},
		{"a sender's only beat reaches nobody", unsure, "no beat of w0/d0 ever arrived", amid(func(h *history) {
			h.beats(cat, ann, bob)
			h.beats(ann)
		})},
	})
}

// refusedAsOff is a beat that the relay answers as if presence were off.
func (h *history) refusedAsOff(d int) {
	h.beats(d)
	h.refusesBeat(d, wire.Unsupported)
}

func TestPresenceThatIsOffWithoutBeingDeclared(t *testing.T) {
	comesBack := func(arrivals int) func(*history) {
		return func(h *history) {
			h.refusedAsOff(ann)
			h.reaches(arrivals)
		}
	}
	judge(t, results.BeatsReachReaders, []story{
		{"for everyone", untested, "relay: {presence: off}", comesBack(0)},
		{"for a good part of the run", unsure, "presence was off", comesBack(10)},
		{"for a moment", pass, "2,000 of 2,002", comesBack(1000)},
		{"for one device throughout", unsure, "presence was off", func(h *history) {
			h.reaches(2000)
			h.refusedAsOff(bob)
		}},
		{"by agreeing only to version 1", unsure, "presence was off", func(h *history) {
			h.reaches(1)
			emit(h, observe.Connected{Device: dan, Offered: wire.MaxVersion, Version: 1})
		}},
	})
	for arrivals, want := range map[int]int{0: 0, 10: 1, 1000: 0} {
		h := newHistory(nil)
		comesBack(arrivals)(h)
		h.ends(traffic.Patience)
		if got := Doubts(h.measurements()); len(got) != want {
			t.Errorf("with %d beats after the refusal, the run's doubts are %q", arrivals, got)
		}
	}
}
