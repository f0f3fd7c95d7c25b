package check

import (
	"fmt"
	"maps"
	"strings"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim/internal/excuse"
	"wealdsim/sim/internal/observe"
	"wealdsim/sim/internal/plan"
	"wealdsim/sim/internal/traffic/beats"
	"wealdsim/sim/internal/wire"
)

// The evidence counts a beat once for each reader that it was due to.
const (
	seenReached    = "reached"     // when nothing would have excused its loss
	seenMissed     = "missed"      // with no excuse
	seenOff        = "off"         // refused as if presence were off, which nobody had declared
	seenAnyway     = "anyway"      // it arrived although its loss would have been excused
	seenHindered   = "hindered"    // lost, and excused by a fault or by the generator's delay
	seenShed       = "shed"        // lost, and excused by load
	seenSingledOut = "singled-out" // devices, or pairs of them, that missed far more than their share
	seenCutOff     = "cut-off"     // devices that the relay left without presence throughout, which nobody had declared
)

const (
	// inARow missed beats of one colleague make a roster show that colleague as gone.
	inARow = 3
	// maxRuns bounds the pairs that are followed. A relay that misses between so many has failed on its share.
	maxRuns  = 100_000
	declared = "if it is meant to be off, say so with `relay: {presence: off}`"
)

var beatsReachHealthyReaders = rule{
	name: results.BeatsReachReaders,
	says: "Outside bursts and faults, readers that keep up get 99.9% of their peers' beats, and no device is left out.",
	needs: func(p *plan.Plan) string {
		return unless(bool(p.Scenario.Relay.Presence) && p.TimeIn(results.Calm) > 0, "presence on, and some time clear of events")
	},
	loadSensitive: inAnyScenario,
	watch: func(e *evidence) {
		c := &reach{evidence: e, devices: make([]reachOf, e.Layout.Size), reached: e.counter(seenReached), anyway: e.counter(seenAnyway)}
		c.missed, c.off, c.hindered, c.shed = e.counter(seenMissed), e.counter(seenOff), e.counter(seenHindered), e.counter(seenShed)
		observe.On(e.Stream, c.arrived)
		observe.On(e.Stream, c.miss)
		observe.On(e.Stream, c.connected)
		observe.On(e.Stream, func(o beats.Sent) { c.devices[o.Sender].sent++ })
		observe.On(e.Stream, func(beats.Undecided) { e.doubt("some beats were still on their way when the run ended") })
		observe.On(e.Stream, c.forgetRuns)
		observe.On(e.Stream, c.ended)
	},
	weigh: weighReach,
	doubt: func(e results.Evidence) string {
		return unless(!presenceInDoubt(e), "The relay had presence off for some devices, or for part of the run; "+declared+".")
	},
}

// presenceInDoubt reports whether the relay carried some beats and said of too many others that it has no presence.
// It may have been switched off for a while, which breaks no promise. But then those beats were never put to the test.
func presenceInDoubt(e results.Evidence) bool {
	reached, lost := e.Seen[seenReached], e.Seen[seenMissed]+e.Seen[seenOff]
	return reached+e.Seen[seenAnyway] > 0 && (e.Seen[seenCutOff] > 0 || (e.Seen[seenOff] > 0 && lost*1000 > lost+reached))
}

func weighReach(e results.Evidence, m results.Measurements) (results.Verdict, string) {
	reached, missed, hindered, shed := e.Seen[seenReached], e.Seen[seenMissed], e.Seen[seenHindered], e.Seen[seenShed]
	judged := reached + missed + e.Seen[seenOff]
	figures := fmt.Sprintf("%s of %s beats due in calm arrived", words.Count(reached), words.Count(judged))
	failure := unless(missed*1000 <= judged, "only "+figures)
	if failure == "" && e.Seen[seenSingledOut] > 0 {
		failure = figures + ", but " + strings.Join(e.Notes[:min(len(e.Notes), 2)], ", and ")
	}
	switch {
	case failure != "" && excuse.Behind(m):
		return results.Inconclusive, failure + ", but the generator's readers were not keeping up"
	case failure != "":
		return results.Fail, failure
	case presenceInDoubt(e):
		return results.Inconclusive, figures + ", as the relay said that presence was off"
	case reached == 0 && e.Seen[seenOff]+e.Seen[seenCutOff] > 0:
		return results.NotExercised, "the relay has no presence; " + declared
	case judged > 0 && excuse.TooMuch(judged, hindered, shed, judged+e.Seen[seenAnyway]+hindered+shed):
		return results.Inconclusive, fmt.Sprintf("%s, but %s more were lost under an excuse, which is too many to judge by the rest",
			figures, words.Count(hindered+shed))
	}
	return exercised(reached, figures, "no beat was due in a calm phase")
}

type reach struct {
	*evidence
	reached, anyway, missed, off, hindered, shed *int
	devices                                      []reachOf
	runs                                         map[pair]run
	witnesses                                    int
}

// reachOf is one device's own share, which an average would hide.
type reachOf struct {
	// As a reader: the beats that it got, those that it missed with no excuse, and those that load excused.
	got, missed, shed uint32
	// As a sender: its beats, those that reached nobody and had no excuse, and the number of the last of those.
	sent, lost, lastLost uint32
	// heard says that some beat of its own has arrived. unheard says that one has not, and off that one was refused as off.
	heard, unheard, off bool
}

type pair struct{ sender, reader, group int32 }

// run is the beats of one sender that a reader has missed in a row.
type run struct {
	turn   uint64
	length int
	at     time.Duration
}

// population is false in a probe, whose many beats must not make up for the population's.
func (c *reach) population() bool { return c.Layout.Probe == nil }

func (c *reach) arrived(o beats.Arrived) {
	if !o.Awaited || !c.population() {
		return
	}
	c.devices[o.Reader].got++
	c.devices[o.Sender].heard = true
	if o.Clear {
		*c.reached++
	} else {
		*c.anyway++
	}
}

func (c *reach) connected(o observe.Connected) {
	if o.Offered >= wire.PresenceVersion && o.Version < wire.PresenceVersion && !c.Excuses.PresenceOff {
		c.seen(seenCutOff, 1)
	}
}

func (c *reach) miss(o beats.Missed) {
	sender, reader := &c.devices[o.Sender], &c.devices[o.Reader]
	switch {
	case o.Excuse == excuse.None && o.Refusal.Is(wire.Unsupported):
		*c.off++
		sender.off = true
	case o.Excuse == excuse.None:
		*c.missed++
		reader.missed++
		sender.unheard = true
		if !o.Delivered() && sender.lastLost != uint32(o.Number) {
			sender.lost, sender.lastLost = sender.lost+1, uint32(o.Number)
		}
		c.unexcused(o)
	case !c.population():
	case o.Excuse == results.InjectedLoad:
		*c.shed++
		reader.shed++
		sender.unheard = true
	case o.Excuse == results.InjectedFault || o.Excuse == results.GeneratorDelay:
		*c.hindered++
	}
}

func (c *reach) unexcused(o beats.Missed) {
	c.Tally.Odd("Beats that did not reach a healthy reader, with nothing to excuse it")
	if c.witnesses < 5 {
		c.witnesses++
		what := fmt.Sprintf("beat %d of %s never arrived", o.Number, c.Name(o.Sender))
		if o.Refusal.Class != "" {
			what += ", as it was refused with " + o.Refusal.String()
		}
		story := append(o.Story(), c.now(o.Reader, "has not had it"))
		c.Tally.Add(c.check, results.Evidence{Witnesses: c.witness(o.Reader, o.Group, what, story)})
	}
	if o.Cursor {
		return
	}
	if c.runs == nil {
		c.runs = map[pair]run{}
	}
	p := pair{int32(o.Sender), int32(o.Reader), int32(o.Group)}
	r, known := c.runs[p]
	if !known && len(c.runs) >= maxRuns {
		return
	}
	if r.turn+1 != o.Turn {
		r.length = 0
	}
	c.runs[p] = run{o.Turn, r.length + 1, c.Now()}
	if r.length+1 == inARow {
		c.singledOut("%s missed %d beats of %s in a row", c.Name(o.Reader), inARow, c.Name(o.Sender))
	}
}

func (c *reach) forgetRuns(observe.Tick) {
	if len(c.runs) > 0 && c.Now()/time.Second%60 == 0 {
		before := c.Now() - 2*c.Plan.Scenario.Beats.Every.D() - 2*time.Minute
		maps.DeleteFunc(c.runs, func(_ pair, r run) bool { return r.at < before })
	}
}

func (c *reach) singledOut(format, device string, n uint32, other string) {
	c.seen(seenSingledOut, 1)
	c.note(fmt.Sprintf(format, device, n, other))
}

// ended looks at each device by itself. The allowance is ten times the rule's, and a few beats more, so that chance alone stays within it.
func (c *reach) ended(observe.Ended) {
	for i, d := range c.devices {
		name := func() string { return c.Name(i) }
		switch due := d.got + d.missed; {
		case !c.population():
		case d.missed > 3+due/100 || (d.got == 0 && d.missed > 1):
			c.singledOut("%s missed %d of the %s due to it", name(), d.missed, words.Count(int(due)))
		case d.lost > 1+d.sent/100:
			c.singledOut("%s had %d of its %s beats reach nobody", name(), d.lost, words.Count(int(d.sent)))
		case d.got == 0 && d.missed+d.shed > 0:
			c.doubt(name() + " never got a beat, and too few were due to it in calm to tell why")
		case !d.heard && d.unheard:
			c.doubt("no beat of " + name() + " ever arrived, and it sent too few in calm to tell why")
		case !d.heard && d.off:
			c.seen(seenCutOff, 1)
		}
	}
}
