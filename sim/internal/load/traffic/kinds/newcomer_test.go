package kinds

import (
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/hub/store"
	"wealdsim/sim/internal/judge/check"
	"wealdsim/sim/internal/judge/excuse"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/tally"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/load/traffic/envelopes"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

const day = 24 * time.Hour

// office is a colleague and a newcomer in two groups with the same past, on a hub that is a millisecond away.
type office struct {
	*traffic.Workspace
	hub      *relay.Hub
	store    relay.Store
	reached  map[envelopes.Milestone]envelopes.Reached
	withheld []envelopes.Withheld
	// seqs are those of the first group that the newcomer was pushed, in order.
	seqs              []uint64
	requests, strange int
}

type line struct {
	*office
	device *device.Device
	conn   *relay.Conn
}

func (l *line) Dial() {
	l.conn = l.hub.Open(func() { l.Clock.After(time.Millisecond, l.read) })
	l.Clock.After(0, l.device.Opened)
}

func (l *line) read() {
	for frame := l.hub.Next(l.conn); frame != nil; frame = l.hub.Next(l.conn) {
		l.device.Receive(frame)
	}
}

func (l *line) Close(device.Ending) { l.hub.Close(l.conn) }

func (l *line) Send(frame []byte) {
	conn := l.conn
	l.Clock.After(time.Millisecond, func() {
		if w := l.hub.Receive(conn, frame, l.Clock.Wall()); w != nil {
			l.hub.Stored(w, l.store.Append([]*relay.Write{w}))
		}
	})
}

// hire has the colleague write 30 envelopes, and the newcomer then join. wrap may change the hub's store.
func hire(t *testing.T, past plan.Past, wrap func(relay.Store) relay.Store) *office {
	past.Size = 16
	counts := tally.New(&clock.Clock{Epoch: time.Unix(1_800_000_000, 0)}, func(time.Duration) results.Phase { return results.Calm })
	p, keys, layout := &plan.Plan{}, presence.Secret{1}.Keyring(presence.Checksum{}, 0, 2, 2), plan.Workspace{Size: 2, Groups: 2}
	p.Scenario.Population.Devices, p.Scenario.Population.Groups = 2, 2
	w := traffic.NewWorkspace(p, layout, keys, p.Members(layout), []uint64{past.Last, past.Last}, &excuse.Run{Tally: counts})
	w.Pasts, w.Loading = []plan.Past{past, past}, true
	w.Add(All()...)
	check.Watch(w)
	memory := store.NewMemory()
	if err := memory.Age([]store.Past{{Group: keys.Groups[0], Held: past}, {Group: keys.Groups[1], Held: past}}); err != nil {
		t.Fatal(err)
	}
	o := &office{Workspace: w, store: memory, reached: map[envelopes.Milestone]envelopes.Reached{}}
	if wrap != nil {
		o.store = wrap(memory)
	}
	o.hub = Hub(relay.Config{Profile: relay.Wealdrelay{}, Store: o.store, Signer: presence.Checksum{}, Challenge: func() []byte { return make([]byte, 32) }})
	for i := range 2 {
		d := device.New(&w.Home, i, wire.MaxVersion)
		d.Attach(&line{office: o, device: d})
		w.Devices = append(w.Devices, d)
	}
	observe.On(w.Stream, func(r envelopes.Reached) { o.reached[r.Milestone] = r })
	observe.On(w.Stream, func(lost envelopes.Withheld) { o.withheld = append(o.withheld, lost) })
	observe.On(w.Stream, func(envelopes.Strange) { o.strange++ })
	observe.On(w.Stream, func(observe.Asking) { o.requests++ })
	observe.On(w.Stream, func(r observe.Refused) { t.Errorf("refused with %s", r.Error) })
	observe.On(w.Stream, func(odd observe.Odd) { t.Error(odd.What) })
	observe.On(w.Stream, func(r envelopes.Received) {
		if r.Reader == 1 && r.Frame.Group == keys.Groups[0] {
			o.seqs = append(o.seqs, r.Frame.Seq)
		}
	})
	w.Devices[0].Start()
	for range 30 {
		envelopes.Of(w).Write(w.Devices[0], 0, 200, 0)
	}
	o.wait(s)
	envelopes.Of(w).Join(w.Devices[1])
	w.Devices[1].Start()
	return o
}

func (o *office) wait(d time.Duration) { o.Clock.RunUntil(o.Clock.Now + d) }

func (o *office) fetched() [3]int {
	return [3]int{o.reached[envelopes.Screen].Fetched, o.reached[envelopes.Month].Fetched, o.reached[envelopes.Bulk].Fetched}
}

func TestANewcomerFetchesNewestFirstToEachMilestone(t *testing.T) {
	for name, c := range map[string]struct {
		past plan.Past
		want [3]int
	}{
		"no past":           {plan.Past{}, [3]int{30, 30, 30}},
		"after retention":   {plan.Past{Removed: 5000, Last: 8000, Span: 300 * day}, [3]int{100, 630, 6030}},
		"more than 40,000":  {plan.Past{Last: 30_000, Span: 300 * day}, [3]int{100, 6030, 40_030}},
		"beyond the window": {plan.Past{Last: 1_300_000, Span: 300 * day}, [3]int{100, 260_030, 40_100}},
	} {
		o := hire(t, c.past, nil)
		o.wait(10 * time.Minute)
		owed := o.Tally.Measurements().Ledger[results.OwedEnvelopes]
		if got := o.fetched(); got != c.want || len(o.withheld)+o.strange > 0 || owed.Open()+owed.Broken > 0 {
			t.Errorf("%s: fetched %v, and %d were strange; owed: %+v; withheld: %v", name, got, o.strange, owed, o.withheld)
		}
		if o.seqs[0]+50 <= c.past.Last+30 {
			t.Errorf("%s: the first to come was %d", name, o.seqs[0])
		}
	}
}

// spoiling is a store that changes the frame of one seq.
type spoiling struct {
	relay.Store
	seq   uint64
	spoil func(wire.Envelope) []byte
}

func (s spoiling) Frame(group wire.ID, seq uint64) []byte {
	frame := s.Store.Frame(group, seq)
	if e, _ := wire.ViewPush(frame); seq == s.seq {
		return s.spoil(e)
	}
	return frame
}

func TestANewcomerReportsWhatItIsNotGiven(t *testing.T) {
	for name, spoil := range map[string]func(wire.Envelope) []byte{
		"unserved": func(wire.Envelope) []byte { return nil },
		"rotted":   func(e wire.Envelope) []byte { e.CT = make([]byte, 16); return e.PushFrame() },
		"replaced": func(e wire.Envelope) []byte { e.CT = make([]byte, 16); e.Hash = e.Address(); return e.PushFrame() },
	} {
		o := hire(t, plan.Past{Last: 1000, Span: 300 * day}, func(s relay.Store) relay.Store { return spoiling{s, 500, spoil} })
		o.wait(time.Minute)
		want := envelopes.Withheld{Device: 1, Group: 1, From: 500, To: 500, Envelopes: 1, Altered: name != "unserved"}
		if r := o.reached[envelopes.Bulk]; len(o.withheld) != 2 || (o.withheld[0] != want && o.withheld[1] != want) || r.Fetched != 2028 || r.Missing != 2 {
			t.Errorf("%s: %+v, with %+v", name, r, o.withheld)
		}
	}
}

func TestANewcomerGoesOnAfterADropAndStopsWithTheLoad(t *testing.T) {
	o := hire(t, plan.Past{Last: 30_000, Span: 300 * day}, nil)
	o.wait(15 * time.Millisecond)
	o.Devices[1].Reconnect(device.Reset)
	for o.reached[envelopes.Month].Fetched == 0 && o.Now() < time.Minute {
		o.wait(time.Millisecond)
	}
	o.Loading = false
	asked := o.requests
	o.wait(time.Minute)
	if got := o.fetched(); got != [3]int{100, 6030, 0} || o.requests != asked || !o.Idle(o.Devices[1]) || o.strange > 0 {
		t.Errorf("fetched %v, and made %d requests after the load", got, o.requests-asked)
	}
}
