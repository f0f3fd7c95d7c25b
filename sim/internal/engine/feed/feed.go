// Package feed keeps the shards of one workspace informed of each other.
//
// A shard holds some of the workspace's devices, and judges what the relay owes to them. For that it needs facts about
// the others: what they sent, what was acknowledged or refused, and which are under a fault. Each shard tells such facts
// before the frames that they concern can reach the relay, and every other shard takes them in that order.
package feed

import (
	"time"

	"github.com/fxamacker/cbor/v2"

	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/load/plan"
)

// Fact is one thing that a shard tells the others. Nobody may change it afterwards.
type Fact struct {
	_ struct{} `cbor:",toarray"`
	// Workspace is the index of the workspace. The teller holds its devices from From up to To.
	Workspace, From, To int
	Topic               int
	When                When
	Body                []byte
}

// When is the time of a fact, on the clock of whoever has it.
type When struct {
	// It happened between Earliest and Latest. A rule takes whichever of the two favours the relay.
	Earliest, Latest time.Duration
	// Afar says that it was told on another clock, so that no latency can be measured from it.
	Afar bool
}

// At is a moment on one's own clock.
func At(now time.Duration) When { return When{Earliest: now, Latest: now} }

// Feed is one shard's end of its workspace's feed. It does nothing if the workspace is not cut into shards. It is not safe for concurrent use.
type Feed struct {
	layout  plan.Workspace
	clock   *clock.Clock
	publish func(Fact)
	topics  []func(Fact)

	// startedAt is clock.Never until the shards are known to be listening. Nothing is told before that.
	startedAt time.Duration
	peers     []*peer
	polling
	tellStatus func(status)
}

// peer is what is known of another shard.
type peer struct {
	from, to int
	// through is the time up to which all of its facts have been taken, and clock.Never once it has left.
	through time.Duration
	afar    bool
	ballots []Ballot
}

// status is a fact about the feed itself. With neither field set, it says only that there is nothing to tell.
type status struct {
	Ballot *Ballot
	Left   bool
}

// New returns the feed of one shard. Every shard must then open the same topics, in the same order.
func New(layout plan.Workspace, c *clock.Clock) *Feed {
	f := &Feed{layout: layout, clock: c, startedAt: clock.Never}
	f.tellStatus = func(status) {}
	if !layout.Whole() {
		f.tellStatus = open(f, f.takeStatus)
	}
	return f
}

// Connect gives the feed its way to the other shards.
func (f *Feed) Connect(publish func(Fact)) { f.publish = publish }

// Open adds a topic, and returns the function that tells the other shards one of its facts. There, take is called with it.
func Open[T any](f *Feed, take func(T, When)) (tell func(T)) {
	if f.layout.Whole() {
		return func(T) {}
	}
	return open(f, func(body T, fact Fact) { take(body, fact.When) })
}

func open[T any](f *Feed, take func(T, Fact)) func(T) {
	topic := len(f.topics)
	f.topics = append(f.topics, func(fact Fact) {
		var body T
		if err := cbor.Unmarshal(fact.Body, &body); err != nil {
			panic(err) // every shard is the same build
		}
		take(body, fact)
	})
	from, to := f.layout.Held()
	return func(body T) {
		if f.startedAt == clock.Never || f.left {
			return
		}
		encoded, err := cbor.Marshal(body)
		if err != nil {
			panic(err) // these are our own types
		}
		f.publish(Fact{Workspace: f.layout.Index, From: from, To: to, Topic: topic, When: At(f.clock.Now), Body: encoded})
	}
}

// Start says that every shard is listening.
func (f *Feed) Start() { f.startedAt = min(f.startedAt, f.clock.Now) }

// Take hands a fact of this workspace to its topic, unless this shard told it.
func (f *Feed) Take(fact Fact) {
	if f.layout.Holds(fact.From) || f.left {
		return
	}
	f.Start()
	f.topics[fact.Topic](fact)
}

// Pulse tells the other shards that they have had all of this one's facts up to now.
func (f *Feed) Pulse() { f.tellStatus(status{}) }

// Leave tells them that no more will come.
func (f *Feed) Leave() {
	f.tellStatus(status{Left: true})
	f.left = true
}

func (f *Feed) takeStatus(s status, fact Fact) {
	p := f.peerOf(fact.From)
	if p == nil {
		p = &peer{from: fact.From, to: fact.To, afar: fact.When.Afar}
		f.peers = append(f.peers, p)
	}
	p.through = max(p.through, fact.When.Earliest)
	if s.Left {
		p.through = clock.Never
	}
	if s.Ballot != nil {
		p.ballots = append(p.ballots, *s.Ballot)
	}
	if f.cast && f.Decided != nil && f.allHaveVoted() {
		f.Decided()
	}
}

func (f *Feed) peerOf(device int) *peer {
	for _, p := range f.peers {
		if device >= p.from && device < p.to {
			return p
		}
	}
	return nil
}

// complete reports whether every other shard has been heard from.
func (f *Feed) complete() bool {
	from, to := f.layout.Held()
	known := to - from
	for _, p := range f.peers {
		known += p.to - p.from
	}
	return known == f.layout.Size
}

// Through is the time up to which every shard's facts have been taken. It is clock.Never if there is nothing to wait for.
func (f *Feed) Through() time.Duration { return f.through(false) }

// ThroughFromAfar is like Through, but waits only for the shards of other processes. Facts from within this process never arrive after their frames.
func (f *Feed) ThroughFromAfar() time.Duration { return f.through(true) }

func (f *Feed) through(onlyAfar bool) time.Duration {
	if !f.complete() {
		return f.startedAt
	}
	through := clock.Never
	for _, p := range f.peers {
		if p.afar || !onlyAfar {
			through = min(through, p.through)
		}
	}
	return through
}
