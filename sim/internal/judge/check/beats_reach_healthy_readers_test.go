package check

import (
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/protocol/wire"
)

// reaches is n beats that both of ann's colleagues get.
func (h *history) reaches(n int) {
	for range n {
		h.beats(ann, bob, cat)
	}
}

// piles is n beats of dan that everyone gets at once but one reader. That one gets them after meanwhile, so that they were all on their way.
func (h *history) piles(n, reader int, meanwhile func()) {
	var waiting []sentBeat
	for range n {
		waiting = append(waiting, h.beats(dan, (reader+1)%3, (reader+2)%3))
	}
	meanwhile()
	for _, b := range waiting {
		h.forwards(b, reader)
	}
}

func TestBeatsReachHealthyReaders(t *testing.T) {
	const never = "beat 1 of w0/d0 never arrived"
	missedBefore := func(fault func(h *history)) func(*history) {
		return func(h *history) {
			h.beats(ann, cat)
			h.wait(5 * time.Second)
			h.reaches(1)
			fault(h)
		}
	}
	behind := func(n, reader int) func(*history) {
		return func(h *history) { h.piles(n, reader, func() { h.beats(ann, cat) }) }
	}
	judge(t, results.BeatsReachReaders, []story{
		{"all arrive", pass, "20 of 20", func(h *history) { h.reaches(10) }},
		{"one in ten thousand does not", fail, never, func(h *history) {
			h.beats(ann, cat)
			h.reaches(5000)
		}},
		{"shed behind a crowd", pass, "the rest were released", behind(int(policy.Crowd), bob)},
		{"shed behind one frame fewer", fail, never, behind(int(policy.Crowd)-1, bob)},
		{"shed while another reader is crowded", fail, never, behind(int(policy.Crowd), cat)},
		{"shed some seconds after a crowd", fail, never, func(h *history) {
			h.piles(int(policy.Crowd), bob, func() {})
			h.wait(time.Second)
			h.beats(ann, cat)
		}},
		{"frames that never came make no crowd", fail, never, func(h *history) {
			for range 300 {
				h.beats(ann, cat)
			}
		}},
		{"many frames that each come at once make no crowd", fail, "never arrived", func(h *history) {
			h.reaches(300)
			h.beats(ann, cat)
			h.reaches(300)
		}},
		{"missed in a burst", fail, never, func(h *history) {
			h.enters(results.Burst)
			h.beats(ann, cat)
		}},
		{"missed under a stall that filled no queue", fail, never, func(h *history) {
			h.impairs(bob)
			h.beats(ann, cat)
			h.heals(bob)
		}},
		{"missed just after the generator's pause", fail, never, func(h *history) {
			h.pauses()
			h.beats(ann, cat)
			h.wait(5 * time.Second)
		}},
		{"in flight when our fault ended its reader's connection", pass, "1 of 2", func(h *history) {
			h.beats(ann, cat)
			h.impairs(bob)
			h.leaves(bob)
		}},
		{"in flight when our fault ended its sender's", pass, "2 of 4", func(h *history) {
			h.reaches(1)
			h.beats(ann)
			h.impairs(ann)
			h.leaves(ann)
		}},
		{"in flight when we killed the relay", pass, "1 of 2", func(h *history) {
			h.beats(ann, cat)
			emit(h, observe.FaultBegan{Device: bob, OfRelay: true})
			emit(h, observe.FaultEnded{Device: bob, OfRelay: true})
		}},
		{"overtaken before our fault ended the connection", fail, never, missedBefore(func(h *history) { h.leaves(bob) })},
		{"overtaken before we killed the relay", fail, never, missedBefore(func(h *history) { emit(h, observe.FaultBegan{Device: bob, OfRelay: true}) })},
		{"in flight when the relay hung up", fail, "its connection ended", func(h *history) {
			h.beats(ann, cat)
			h.cuts(bob)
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
		{"refused within budget", fail, "after a refusal", func(h *history) {
			h.reaches(10)
			h.beats(ann)
			h.refusesBeat(ann, wire.RateLimited.Stating(10))
		}},
		{"refused because the database is slow", fail, "after a refusal", func(h *history) {
			h.beats(ann)
			h.refusesBeat(ann, wire.Backpressure)
		}},
		{"the run could not wait", unsure, "still on their way", func(h *history) {
			h.beats(ann, cat)
			h.interrupted()
		}},
		{"missed for less than its service level", unsure, "still on their way", func(h *history) {
			h.beats(ann, cat)
			h.ends(19 * time.Second)
		}},
		{"four seconds behind envelopes", pass, "2 of 2", func(h *history) {
			late := h.beats(ann)
			h.writes(ann, 1, bob, cat)
			h.wait(4 * time.Second)
			h.ticks()
			h.forwards(late, bob, cat)
		}},
		{"missed by a reader that the relay put out", fail, never, func(h *history) {
			h.cuts(bob)
			h.beats(ann, cat)
		}},
		{"refused, and then its reader is dropped", fail, "after a refusal", func(h *history) {
			h.beats(ann)
			h.refusesBeat(ann, wire.Backpressure)
			h.leaves(bob)
			h.leaves(cat)
		}},
		{"most are shed from readers under no fault", unsure, "too many to judge", func(h *history) {
			h.piles(2*int(policy.Crowd), bob, func() {
				h.piles(2*int(policy.Crowd), cat, func() {
					for range 400 {
						h.beats(ann)
					}
				})
			})
		}},
	})
}

// refusedAsOff is a beat that the relay answers as if presence were off.
func (h *history) refusedAsOff(d int) {
	h.beats(d)
	h.refusesBeat(d, wire.Unsupported)
}

func TestPresenceThatIsOffWithoutBeingDeclared(t *testing.T) {
	judge(t, results.BeatsReachReaders, []story{
		{"for everyone", untested, "relay: {presence: off}", func(h *history) { h.refusedAsOff(ann) }},
		{"for a good part of the run", unsure, "had presence off", func(h *history) {
			h.refusedAsOff(ann)
			h.reaches(10)
		}},
		{"for a moment", pass, "2,000 of 2,002", func(h *history) {
			h.refusedAsOff(ann)
			h.reaches(1000)
		}},
		{"for one device throughout", unsure, "had presence off", func(h *history) {
			h.reaches(2000)
			h.refusedAsOff(bob)
		}},
		{"by agreeing only to version 1", unsure, "had presence off", func(h *history) {
			h.reaches(1)
			emit(h, observe.Connected{Device: dan, Offered: wire.MaxVersion, Version: 1})
		}},
	})
}
