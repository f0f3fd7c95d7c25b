package scenarios

import (
	"fmt"
	"slices"
)

// Flood is what fills a probe's queue.
type Flood string

// The floods.
const (
	AmongBeats     Flood = "beats"
	AmongEnvelopes Flood = "envelopes"
	AmongMedia     Flood = "media"
)

// Floods lists every flood. They are the rows of the table of probes.
func Floods() []Flood { return []Flood{AmongBeats, AmongEnvelopes, AmongMedia} }

// Action is what is tried on a probe whose queue is full. The empty one tries nothing.
type Action string

// The actions: a frame of each kind arrives, or the probe makes each kind of request.
const (
	ReceiveBeat     Action = "receive-beat"
	ReceiveEnvelope Action = "receive-envelope"
	ReceiveCommit   Action = "receive-commit"
	ReceiveSignal   Action = "receive-signal"
	ReceiveMedia    Action = "receive-media"

	SendBeat         Action = "send-beat"
	SendOversizeBeat Action = "send-oversize-beat"
	SendEnvelope     Action = "send-envelope"
	SendCommit       Action = "send-commit"
	SendSignal       Action = "send-signal"
	SendMedia        Action = "send-media"
	Subscribe        Action = "subscribe"
	Reconcile        Action = "reconcile"
	RequestFile      Action = "request-file"
)

// Actions lists every action, starting with the empty one. They are the columns of the table of probes.
func Actions() []Action {
	return []Action{
		"", ReceiveBeat, ReceiveEnvelope, ReceiveCommit, ReceiveSignal, ReceiveMedia,
		SendBeat, SendOversizeBeat, SendEnvelope, SendCommit, SendSignal, SendMedia, Subscribe, Reconcile, RequestFile,
	}
}

// Frames is the kind of frame whose limits, or whose traces, a probe looks for. The empty one is beats.
type Frames string

// The kinds of frame.
const (
	OfBeats   Frames = "beats"
	OfCommits Frames = "commits"
	OfSignals Frames = "signals"
	OfMedia   Frames = "media"
)

// UsesCommits reports whether the event sends commits.
func (e Event) UsesCommits() bool {
	return e.Do == CommitBurst || e.Do.Family() == Membership || e.Do == ProbeQueue || e.Of == OfCommits || e.Meanwhile == ReceiveCommit || e.Meanwhile == SendCommit
}

// UsesFiles reports whether the event is a probe that asks for a file.
func (e Event) UsesFiles() bool { return e.Do == ProbeQueue || e.Meanwhile == RequestFile }

// UsesCalls reports whether the event makes calls.
func (e Event) UsesCalls() bool {
	inCall := []Action{ReceiveSignal, ReceiveMedia, SendSignal, SendMedia}
	return slices.Contains([]Kind{ProbeQueue, ProbeCalls, ProbeSlots}, e.Do) ||
		e.Of == OfSignals || e.Of == OfMedia || e.Among == AmongMedia || slices.Contains(inCall, e.Meanwhile)
}

// Stalls lists the stalls that the event carries out: itself for a stall-probe, and each cell of the table for a probe-queue.
// A relay that carries no calls leaves out the cells that need one.
func (e Event) Stalls(r Relay) (stalls []Event) {
	if e.Do == StallProbe {
		return []Event{e}
	}
	if e.Do != ProbeQueue {
		return nil
	}
	turn := e.For / Duration(len(Actions()))
	for _, among := range Floods() {
		for i, action := range Actions() {
			// The rest of a turn is for draining, and for connecting again.
			stall := Event{At: e.At + Duration(i)*turn, For: turn / 2, Do: StallProbe, Among: among, Meanwhile: action, Volume: e.Volume}
			if !r.CallsOff() || !stall.UsesCalls() {
				stalls = append(stalls, stall)
			}
		}
	}
	return stalls
}

// shortestTable leaves each cell nearly two seconds of stalling, and as long again.
const shortestTable = 56 * second

func (e Event) validateProbe(p *problems, at string, s Scenario) {
	p.when(s.Relay.CallsOff() && e.UsesCalls() && e.Do != ProbeQueue && e.Do != ProbeSlots, at+"do", "needs calls, and relay.calls is off")
	switch e.Do {
	case SpendBudget:
		p.note(at+"envelopes", within(e.Envelopes, 1, 100_000))
	case ProbeAnswers:
		p.note(at+"envelopes", within(e.Envelopes, 20, 5000))
		p.note(at+"size", within(e.Size, 64, 1<<20))
	case StallProbe:
		p.note(at+"volume", within(e.Volume, 64<<10, maxFlood))
		p.when(e.For > 240*second, at+"for", "a relay drops a connection that is silent for 300 s, so a probe stalls for 4m at most")
		p.when(bool(e.Quiet) && e.Among != AmongEnvelopes, at+"quiet", "needs `among: envelopes`")
	case ProbeQueue:
		p.note(at+"volume", within(e.Volume, 64<<10, 64<<20))
		p.when(e.For < shortestTable, at+"for", fmt.Sprintf("the table of probes takes %s or more", shortestTable))
	case ProbeRemoval:
		p.note(at+"volume", within(e.Volume, 64<<10, 64<<20))
	case ProbeTrace:
		p.when(e.Of == OfCommits, at+"of", "a relay is meant to store commits; look for traces of beats, signals or media")
	case ProbeSlots:
		p.note(at+"connections", within(e.Connections, 16, 4000))
		p.when(len(s.Events) > 1 || s.CallsAtOnce() > 0, at+"do", "probe-slots fills the relay, so its scenario has no other event and no calls")
	}
}
