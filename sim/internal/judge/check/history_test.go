package check

import (
	"slices"
	"strings"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/judge/excuse"
	"wealdsim/sim/internal/judge/health"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/judge/tally"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/members"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/probe"
	"wealdsim/sim/internal/load/probe/refusal"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/load/traffic/beats"
	"wealdsim/sim/internal/load/traffic/calls"
	"wealdsim/sim/internal/load/traffic/commits"
	"wealdsim/sim/internal/load/traffic/envelopes"
	"wealdsim/sim/internal/load/traffic/kinds"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

const (
	pass      = results.Pass
	fail      = results.Fail
	unsure    = results.Inconclusive
	untested  = results.NotExercised
	ms        = time.Millisecond
	smallBeat = 256
)

// ann, bob and cat subscribe to both groups; dan only sends. In a probe, ann is the subject and bob the bystander.
const (
	ann = iota
	bob
	cat
	dan
)

var readers = []int{ann, bob, cat}

// history is one workspace whose observations a test writes out by hand. Each step takes a millisecond.
// Its devices emit into a stream that nobody reads. They are there to have a version, and to put the audit's questions.
type history struct {
	*traffic.Workspace
	links [4]link

	phase   results.Phase
	busy    map[int]float64 // as in results.Measurements
	lag     time.Duration   // the generator's own, in every phase
	episode *probe.Episode  // of ann's present connection
	flood   []*beats.Beat
	over    bool

	numbers map[presence.Label]uint64
	frames  map[wire.ID]wire.Envelope
	// stored is what an honest relay would hold in the first group, and second in the other.
	stored, second wire.Items
}

// link keeps the RECONs that a device has sent.
type link struct{ questions []wire.Recon }

func (*link) Dial()               {}
func (*link) Close(device.Ending) {}

func (l *link) Send(frame []byte) {
	if f, ok := wire.As[wire.Recon](frame); ok {
		l.questions = append(l.questions, f)
	}
}

// newHistory is of the population if p is nil.
func newHistory(p *plan.Probe) *history {
	h := &history{
		phase: results.Calm, numbers: map[presence.Label]uint64{}, frames: map[wire.ID]wire.Envelope{},
	}
	counts := tally.New(&clock.Clock{Epoch: time.Unix(1_800_000_000, 0)}, func(time.Duration) results.Phase { return h.phase })
	counts.Start = 0
	run := &excuse.Run{Tally: counts, WayBack: 15 * time.Second}
	laidOut := &plan.Plan{}
	laidOut.Scenario.Population.Devices = 4
	laidOut.Scenario.Commits, laidOut.Scenario.Calls = &scenarios.Commits{Size: 64}, &scenarios.Calls{AtOnce: 1, JitterBuffer: scenarios.Duration(60 * ms)}
	keys := presence.Secret{1}.Keyring(presence.Checksum{}, 0, 4, 2)
	groups := members.New(4, []members.Set{members.First(3), members.First(3)})
	h.Workspace = traffic.NewWorkspace(laidOut, plan.Workspace{Size: 4, Groups: 2, Probe: p}, keys, groups, []uint64{0, 0}, run)
	h.Add(kinds.All()...)
	Watch(h.Workspace)

	unheard := h.Home
	unheard.Stream, unheard.Traffic = &observe.Stream{}, nil
	for i := range h.links {
		h.Devices = append(h.Devices, device.New(&unheard, i, wire.MaxVersion))
		h.Devices[i].Attach(&h.links[i])
		h.joins(i, wire.MaxVersion)
	}
	return h
}

type observation interface {
	observe.Connected | observe.Ready | observe.Closed | observe.Refused | observe.FaultBegan | observe.FaultEnded |
		observe.Subscribing | observe.Subscribed | observe.Listening | observe.CatchingUp | observe.CaughtUp | observe.Notice |
		observe.Malformed | observe.Tick | observe.Report | observe.Ending | observe.Ended |
		beats.Sent | beats.Received | beats.Refused | beats.RosterRead |
		envelopes.Refused | envelopes.Written | envelopes.Sent | envelopes.Acknowledged | envelopes.Received |
		probe.Trace | refusal.Outcome | probe.Refusal | probe.SpentBudget | probe.Cell | probe.Call | probe.Slots |
		commits.Sent | commits.Received | calls.Asked | calls.Spoke | calls.Heard | calls.Signalled | calls.Rung
}

func emit[O observation](h *history, o O) { observe.Emit(h.Stream, o) }

func (h *history) wait(d time.Duration) { h.Clock.Now += d }

func (h *history) ticks() { emit(h, observe.Tick{}) }

// enters begins a phase in which the scenario adds load.
func (h *history) enters(phase results.Phase) { h.phase = phase }

func (h *history) hands(to int, frames ...wire.Frame) {
	for _, f := range frames {
		h.Devices[to].Receive(wire.Encode(f))
	}
}

var agreement = []wire.Range{{Upper: wire.EndOfLog}}

func (h *history) joins(d int, version uint16) {
	h.wait(ms)
	h.Devices[d].Return()
	h.Devices[d].Opened()
	h.hands(d, wire.ConnectAck{Version: version}, wire.AuthChallenge{Challenge: []byte("c")}, wire.AuthAck{})
	emit(h, observe.Connected{Device: d, Offered: version, Version: version})
	for g := range h.Groups.Of(d) {
		id := h.Keys.Groups[g]
		h.hands(d, wire.SubAck{Group: id, Head: 1}, wire.Recon{Group: id, Payload: wire.EncodeRanges(agreement)})
		emit(h, observe.Subscribing{Device: d, Group: g})
		emit(h, observe.Subscribed{Device: d, Group: g, Head: wire.EndOfLog})
		emit(h, observe.Listening{Device: d, Group: g})
	}
	h.links[d].questions = nil
	emit(h, observe.Ready{Device: d})
}

func (h *history) closes(d int, by observe.Closer) {
	h.Devices[d].Leave(device.Reset)
	emit(h, observe.Closed{Device: d, By: by})
	switch {
	case d != ann || h.episode == nil:
		return
	case by == observe.ByRelay:
		h.episode.Cut, h.episode.CutAt = true, h.Now()
	default:
		h.episode.Spoiled = "the probe itself had to reconnect"
	}
	h.episode = nil
}

func (h *history) cuts(d int)    { h.closes(d, observe.ByRelay) }
func (h *history) leaves(d int)  { h.closes(d, observe.ByRun) }
func (h *history) impairs(d int) { emit(h, observe.FaultBegan{Device: d}) }
func (h *history) heals(d int)   { emit(h, observe.FaultEnded{Device: d}) }

// pauses is a second in which the generator did not run.
func (h *history) pauses() {
	h.wait(time.Second)
	h.Excuses.Delayed(h.Now()-time.Second, h.Now())
}

func (h *history) rejoins(d int, version uint16) {
	h.leaves(d)
	h.joins(d, version)
}

func (h *history) refuses(d int, e wire.Error) {
	emit(h, observe.Refused{Device: d, Error: e})
	if d == ann && h.episode != nil {
		h.episode.Refusals = append(h.episode.Refusals, e)
	}
}

func (h *history) refusesBeat(d int, e wire.Error) {
	h.refuses(d, e)
	emit(h, beats.Refused{Sender: d, Error: e, Sure: e.Is(wire.Unsupported) || e.Class == wire.ClassQuota})
}

func (h *history) label(d int, holds presence.Content) presence.Label {
	l := presence.Label{Holds: holds, Member: d}
	h.numbers[l]++
	l.Number = h.numbers[l]
	return l
}

// letter is an envelope, as the record and as the wire know it.
type letter struct {
	*envelopes.Envelope
	frame wire.Envelope
}

// as is the letter under another seq.
func (l letter) as(seq uint64) letter {
	l.frame.Seq = seq
	return l
}

// sends has the author send an envelope to a group. The relay will number it seq.
func (h *history) sends(author, g int, seq uint64) letter {
	h.wait(ms)
	w := wire.NewEnvelope(h.Keys.Groups[g], h.Keys.Seal(g, h.label(author, presence.AnEnvelope), nil, envelopes.Small))
	l := letter{envelopes.New(author, g, w, h.Now()), w}.as(seq)
	h.frames[l.Hash] = l.frame
	emit(h, envelopes.Written{Envelope: l.Envelope})
	emit(h, envelopes.Sent{Envelope: l.Envelope})
	return l
}

func (h *history) acks(l letter) letter {
	h.wait(ms)
	item, log := wire.Item{Seq: l.frame.Seq, Hash: l.Hash}, &h.stored
	if l.Group != 0 {
		log = &h.second
	}
	*log = slices.Insert(*log, log.Index(item.Seq), item)
	emit(h, envelopes.Acknowledged{Device: l.Sender, Item: item})
	return l
}

func (h *history) rejects(l letter, e wire.Error) {
	emit(h, envelopes.Refused{Envelope: l.Envelope, Error: e})
}

func (h *history) acksAgain(author int, item wire.Item) {
	emit(h, envelopes.Acknowledged{Device: author, Item: item})
}

func (h *history) pushes(l letter, to ...int) {
	h.wait(ms)
	for _, d := range to {
		emit(h, envelopes.Received{Reader: d, Frame: l.frame})
	}
}

// writes is an envelope in the first group that is acknowledged and pushed to those readers.
func (h *history) writes(author int, seq uint64, to ...int) letter {
	l := h.acks(h.sends(author, 0, seq))
	h.pushes(l, to...)
	return l
}

// flows is n envelopes from ann, each of which takes about that long to be acknowledged and to arrive.
func (h *history) flows(n int, latency time.Duration) {
	for range n {
		l := h.sends(ann, 0, uint64(len(h.stored)+1))
		h.wait(latency - 2*ms)
		h.pushes(h.acks(l), bob, cat)
	}
}

// told is a downgrade notice that follows enough frames to have filled a queue.
func (h *history) told(d int) {
	h.wait(ms)
	for range int(policy.Crowd) {
		h.Ledger.Fetched(d, 0, 0)
	}
	h.toldIdle(d)
}

func (h *history) toldIdle(d int) {
	h.wait(ms)
	emit(h, observe.Notice{Device: d})
	if d == ann && h.episode != nil {
		h.episode.Notices++
	}
}

func (h *history) fetches(d int, missed ...letter) {
	emit(h, observe.CatchingUp{Device: d})
	for _, l := range missed {
		h.pushes(l, d)
	}
	emit(h, observe.CaughtUp{Device: d})
}

// sentBeat is a beat, as the record and as the wire know it.
type sentBeat struct {
	*beats.Beat
	frame wire.Live
}

func (h *history) claim(d int) []byte {
	return h.Keys.SignClaim(d, &presence.Claim{
		Kind: presence.Presence, Member: h.Keys.Members[d].Public(), State: presence.Active, At: h.Clock.Millis(), TTL: 60,
	})
}

func (h *history) seals(d int, body []byte, size int, stray bool) sentBeat {
	h.wait(ms)
	label := h.label(d, presence.ABeat)
	f := wire.Live{Group: h.Keys.Groups[0], CT: h.Keys.Seal(0, label, body, size)}
	b := &beats.Beat{Entry: ledger.Entry{Sender: d, CT: f.CT, Due: h.Now()}, Stray: stray}
	emit(h, beats.Sent{Beat: b})
	return sentBeat{b, f}
}

func (h *history) forwards(b sentBeat, to ...int) {
	h.wait(ms)
	for _, d := range to {
		emit(h, beats.Received{Reader: d, Frame: b.frame})
	}
}

// beats is an ordinary beat that reaches those readers.
func (h *history) beats(d int, to ...int) sentBeat {
	b := h.seals(d, h.claim(d), smallBeat, false)
	h.forwards(b, to...)
	return b
}

// answerer is a relay's side of a RECON. It returns nil to stay silent.
type answerer func(asker, g int, question []wire.Range) []wire.Range

// holding answers honestly, with those envelopes in the first group.
func (h *history) holding(stored wire.Items) answerer {
	return func(asker, g int, question []wire.Range) []wire.Range {
		return wire.RelayAnswer(question, []wire.Items{stored, h.second}[g].Between, func(hash wire.ID) bool {
			emit(h, envelopes.Received{Reader: asker, Frame: h.frames[hash]})
			return true
		})
	}
}

// audits has a relay that holds those envelopes answer the final audit.
func (h *history) audits(stored wire.Items) { h.auditedBy(h.holding(stored)) }

func (h *history) auditedBy(relay answerer) {
	deadline := h.Now() + time.Minute
	for !envelopes.Of(h.Workspace).Audit(deadline) {
		h.wait(20 * ms)
		for d := range h.links {
			asked := h.links[d].questions
			h.links[d].questions = nil
			for _, f := range asked {
				question, _ := wire.DecodeRanges(f.Payload)
				answer := relay(d, h.Keys.GroupIndex(f.Group), question)
				if answer != nil {
					h.hands(d, wire.Recon{Group: f.Group, Payload: wire.EncodeRanges(answer)})
				}
			}
		}
	}
}

// tries begins an episode of ann's connection.
func (h *history) tries() *probe.Episode {
	h.episode = &probe.Episode{Began: h.Now(), Story: []step{{At: h.Now(), Device: ann, What: "starts the episode"}}}
	return h.episode
}

// stalls makes ann a probe that has stopped reading, and bob its bystander.
func (h *history) stalls() *probe.Episode {
	h.Cast(ann, traffic.Probing, "probe")
	h.Cast(bob, traffic.Bystander, "bystander")
	h.impairs(ann)
	return h.tries()
}

// ends closes the history that long after every device has had an answer to a last request.
func (h *history) ends(after time.Duration) {
	h.wait(after)
	h.finish(observe.Ending{Flushed: true})
}

// interrupted closes it without waiting for the relay.
func (h *history) interrupted() { h.finish(observe.Ending{}) }

func (h *history) finish(ending observe.Ending) {
	emit(h, ending)
	emit(h, observe.Ended(ending))
	emit(h, observe.Report{})
	h.over = true
}

func (h *history) measurements() results.Measurements {
	h.Tally.Samples(0)
	m := h.Tally.Measurements()
	m.BusyHost = h.busy
	lag := results.Lag
	for _, name := range []results.Measure{lag, lag.In(results.Calm), lag.In(results.Burst), lag.In(results.Busy)} {
		m.Histograms[name] = results.Histogram{{h.lag.Microseconds(), 100}}
	}
	return m
}

// story is a history, the verdict that it must get, and part of the reason given.
type story struct {
	name string
	want results.Verdict
	says string
	tell func(h *history)
}

// judge tells the stories in a workspace of the population. It ends each once nothing can still be on its way, unless it has ended itself.
func judge(t *testing.T, check results.CheckName, stories []story) {
	t.Helper()
	judgeIn(t, nil, check, stories)
}

// judgeProbe is judge in a probe's workspace.
func judgeProbe(t *testing.T, check results.CheckName, stories []story) {
	t.Helper()
	judgeIn(t, &plan.Probe{Name: "w0", Event: scenarios.Event{Do: scenarios.ProbeQueue}}, check, stories)
}

func judgeIn(t *testing.T, p *plan.Probe, check results.CheckName, stories []story) {
	t.Helper()
	for _, s := range stories {
		t.Run(s.name, func(t *testing.T) {
			h := newHistory(p)
			s.tell(h)
			if !h.over {
				h.ends(h.Ledger.Levels.Beat.D())
			}
			c, _ := health.Of(h.measurements()).Review(func(m results.Measurements) results.Check { return Judge(check, m) })
			if c.Verdict != s.want || !strings.Contains(c.Detail, s.says) {
				t.Fatalf("got %s (%s), want %s (… %s …)", c.Verdict, c.Detail, s.want, s.says)
			}
			for debt, b := range h.measurements().Ledger {
				if b.Open() != 0 {
					t.Errorf("the ledger of %s does not balance: %+v", debt, b)
				}
			}
			if c.Verdict == fail {
				requireWitness(t, h, c)
			}
		})
	}
}

func requireWitness(t *testing.T, h *history, c results.Check) {
	t.Helper()
	if len(c.Witnesses) == 0 {
		t.Fatal("the failure has no witness")
	}
	w := c.Witnesses[0]
	if c.Violations == 0 && w.What == c.Detail {
		return // a percentile has no one frame to show
	}
	if !strings.HasPrefix(w.Device, "w0/") || w.Group != h.Keys.Groups[0].Short() || w.At <= 0 || len(w.Frames) == 0 {
		t.Fatalf("the witness lacks a device, a group, a time or frames: %+v", w)
	}
	for i, f := range w.Frames {
		if f.Device == "" || f.What == "" || f.At <= 0 || f.At > w.At || (i > 0 && f.At < w.Frames[i-1].At) {
			t.Errorf("frame %d is incomplete or out of order: %+v", i, w)
		}
	}
}
