package sim

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/virtual"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
)

// This file has hubs that keep their access sets in other ways than the reference hub does, some of them wrong.

const (
	leaving       = "{duration: 30s, population: {devices: 8, devices_per_person: 2, groups: 2}, events: [{at: 3s, do: leave}]}"
	leavingBefore = "{duration: 30s, population: {devices: 8}, events: [{at: 3s, do: leave}, {at: 10s, do: restart-relay}]}"
	joining       = "{duration: 20s, population: {devices: 8, groups: 2, history: 600}, events: [{at: 3s, do: join}]}"
	probedRemoval = "{duration: 25s, population: {devices: 4}, events: [{at: 0s, do: probe-removal}]}"
)

const slowlyJoining = "{duration: 80s, age: 1mo, population: {devices: 4}, writers: {share: 50%, rate: 20/h}, events: [{at: 1s, do: join}], "

// slowPages answers each RECON 2 s late, so that a new device takes over a minute for its history.
var slowPages = onInput(func(t *tampered, c *relay.Conn, f wire.Frame) bool {
	if _, asks := f.(wire.Recon); asks && t.elapsed() > 2*time.Second && t.elapsed() < 75*time.Second {
		t.after(2*time.Second, func() { t.Hub.Receive(c, wire.Encode(f), t.now) })
		return false
	}
	return true
})

func TestANewHiresTimeIsOnlyAFigureUnlessTheScenarioBoundsIt(t *testing.T) {
	t.Parallel()
	s := runText(t, Options{Virtual: true, tamper: slowPages}, slowlyJoining+"}").Summary
	if took := s.Latency[results.JoinMonth].Max; s.Verdict != results.Pass || took == nil || *took < 60_000 {
		t.Errorf("%s, after %v ms: %v", s.Verdict, took, s.Reasons)
	}
}

var brokenAtTheDoor = []brokenHub{
	{"a removed device keeps its connection", results.RemovedStayOut, leaving, door{ends: "none"}.install},
	{"a removed device keeps its connection for 15 s", results.RemovedStayOut, leaving, door{closeAfter: 15 * time.Second}.install},
	{"a removed device may connect again", results.RemovedStayOut, leaving, door{refuses: "never"}.install},
	{"a removed device may connect again for 2 s", results.RemovedStayOut, leaving, door{refuses: "after 2 s"}.install},
	{"a restart forgets a removal", results.RemovedStayOut, leavingBefore, door{refuses: "until a restart"}.install},
	{"a removal closes only one connection of a key", results.RemovedStayOut, probedRemoval, door{ends: "one for each key"}.install},
	{"a removal waits for room in the queue", results.RemovedStayOut, probedRemoval, door{ends: "once the queue is empty"}.install},
	{"a set's answer waits for room in a removed device's queue", results.RemovedStayOut, "{drain: 1m, " + probedRemoval[1:], door{ends: "once the queue is empty", answersOnceDrained: true}.install},
	{"the access set is read at CONNECT, and not at AUTH", results.RemovedStayOut, probedRemoval, door{refuses: "as of CONNECT"}.install},
	{"a new access set has no answer", results.ServiceIsTimely, joining, onInput(func(_ *tampered, _ *relay.Conn, f wire.Frame) bool {
		return wire.Tag(f) != wire.Tag(wire.Access{})
	})},
	{"a new access set is refused", results.ServiceIsTimely, leaving, onInput(func(_ *tampered, c *relay.Conn, f wire.Frame) bool {
		return wire.Tag(f) != wire.Tag(wire.Access{}) || refused(c, wire.NotAdmitted)
	})},
	{"a new device is not let in", results.ServiceIsTimely, joining, door{refuses: "all who join"}.install},
	{"a new device is given an altered envelope", results.HistoryIsKept, joining, onOutput(func() output {
		altered := false // only once, so that the audit finds it whole
		return func(_ *relay.Conn, f wire.Frame) wire.Frame {
			if e, ok := wire.ViewPush(wire.Encode(f)); ok && e.Seq == 300 && !altered {
				altered, e.CT[20] = true, e.CT[20]^1
				f, _ = wire.Decode(e.PushFrame())
			}
			return f
		}
	})},
	{"a new device waits longer for the last 30 days than the scenario allows", results.ServiceIsTimely,
		slowlyJoining + "thresholds: [{figure: join_month.max, max: 60s}]}", slowPages},
	{"a wrap is refused", results.ServiceIsTimely, leaving, onInput(func(_ *tampered, c *relay.Conn, f wire.Frame) bool {
		return wire.Tag(f) != wire.Tag(wire.Wrap{}) || refused(c, wire.Malformed)
	})},
}

// door is a way to enforce access sets. The zero value keeps the promise.
type door struct {
	closeAfter         time.Duration
	ends, refuses      string
	answersOnceDrained bool
}

// porter takes the access sets of a run in the hub's place, and keeps his own record of what he let removed devices do.
type porter struct {
	door
	*tampered
	// sets has each workspace's, by its first group. They outlive a hub.
	sets    map[wire.ID][]acceptedSet
	guests  []*guest
	started time.Time
	// readmitted says that he let in a key that the set of the moment left out, and lingered is the longest that such a key stayed in.
	readmitted bool
	lingered   time.Duration
}

type acceptedSet struct {
	wire.AccessSet
	at time.Time
}

type guest struct {
	conn          *relay.Conn
	home          wire.ID
	came, leftOut time.Time
}

func (d door) install(cfg *virtual.Config) { d.porter(cfg) }

func (d door) porter(cfg *virtual.Config) *porter {
	m := &porter{door: d, sets: map[wire.ID][]acceptedSet{}}
	cfg.Start = func(h *relay.Hub) relay.Rules {
		m.tampered, m.guests, m.started = &tampered{Hub: h}, nil, time.Time{}
		return m
	}
	return m
}

// lists reports whether the newest set that he had accepted by that time has the key.
func (m *porter) lists(home, key wire.ID, by time.Time) bool {
	for _, set := range slices.Backward(m.sets[home]) {
		if !set.at.After(by) {
			return slices.Contains(set.Entries, wire.EntryHash(key, wire.ID{}))
		}
	}
	return true
}

func (m *porter) Receive(c *relay.Conn, frame []byte, now time.Time) *relay.Write {
	if m.now = now; m.started.IsZero() {
		m.started = now
	}
	if f, ok := wire.As[wire.Connect](frame); ok {
		m.guests = append(m.guests, &guest{conn: c, home: f.Groups[0], came: now})
	}
	g := m.guests[slices.IndexFunc(m.guests, func(g *guest) bool { return g.conn == c })]
	if f, ok := wire.As[wire.Auth](frame); ok {
		if m.turnsAway(g, f.Key) {
			c.Expel(wire.NotAdmitted)
			return nil
		}
		m.readmitted = m.readmitted || !m.lists(g.home, f.Key, now)
	}
	if f, ok := wire.As[wire.Access](frame); ok && len(f.Body) > 0 {
		set := acceptedSet{at: now}
		_ = wire.Unmarshal(f.Body, &set.AccessSet) // the run's own
		m.sets[g.home] = append(m.sets[g.home], set)
		m.putOut(g.home)
		var answer func()
		answer = func() {
			if m.answersOnceDrained && slices.ContainsFunc(m.guests, func(g *guest) bool { return g.leftOut.Equal(now) && g.conn.Queued() > 0 }) {
				m.after(100*time.Millisecond, answer)
			} else {
				c.Reply(wire.Access{Body: make([]byte, 32)})
			}
		}
		answer()
		return nil
	}
	return m.Hub.Receive(c, frame, now)
}

func (m *porter) turnsAway(g *guest, key wire.ID) bool {
	sets := m.sets[g.home]
	switch m.refuses {
	case "never":
		return false
	case "after 2 s":
		return !m.lists(g.home, key, m.now.Add(-2*time.Second))
	case "as of CONNECT":
		return !m.lists(g.home, key, g.came)
	case "until a restart":
		return !m.lists(g.home, key, m.now) && sets[len(sets)-1].at.After(m.started)
	case "all who join":
		return len(sets) > 0 && !slices.ContainsFunc(m.guests, func(other *guest) bool { return other.conn.Key() == key })
	}
	return !m.lists(g.home, key, m.now)
}

func (m *porter) putOut(home wire.ID) {
	closed := map[wire.ID]bool{}
	for _, g := range m.guests {
		key := g.conn.Key()
		if g.home != home || !g.conn.Admitted() || g.conn.Ending() || m.lists(home, key, m.now) || !g.leftOut.IsZero() {
			continue
		}
		if g.leftOut = m.now; m.ends == "none" || (m.ends == "one for each key" && closed[key]) {
			continue
		}
		closed[key] = true
		var end func()
		end = func() {
			if m.ends == "once the queue is empty" && g.conn.Queued() > 0 {
				m.after(100*time.Millisecond, end)
			} else {
				g.conn.End()
			}
		}
		m.after(m.closeAfter, end)
	}
}

func (m *porter) Tick(now time.Time) {
	m.tampered.Tick(now)
	for _, g := range m.guests {
		if !g.leftOut.IsZero() && !g.conn.Ending() {
			m.lingered = max(m.lingered, now.Sub(g.leftOut))
		}
	}
}

// Each seed draws a door, and what the person who leaves is doing at the time. The truth is the porter's own record.
func TestLastingFaultsAtTheDoorAreCaught(t *testing.T) {
	t.Parallel()
	first, offences := numberFrom(t, "WEALDSIM_FIRST_SEED", 1), 0
	for seed := first; seed < first+120; seed++ {
		r := rand.New(rand.NewPCG(uint64(seed), 7))
		d := door{
			closeAfter: oneOf[time.Duration](r, 0, 0, 3, 8, 45) * time.Second, ends: oneOf(r, "", "", "", "none"),
			refuses: oneOf(r, "", "", "", "never", "after 2 s", "until a restart"),
		}
		meanwhile := oneOf(r, "do: stall, devices: 100%", "do: stall, direction: up, devices: 100%", "do: sleep, devices: 100%", "do: drop",
			"do: partition, devices: 100%", "do: blackhole, devices: 100%", "do: latency, delay: 300ms, devices: 100%", "do: restart-relay",
			"do: pause-relay", "do: reset, devices: 100%", "do: typing-burst")
		scenario := fmt.Sprintf("{seed: %d, duration: 50s, population: {devices: 6, devices_per_person: %d, groups: 2}, writers: {share: 50%%}, "+
			"events: [{at: 6s, do: leave}, {at: %ds, do: join}, {at: %dms, for: 4s, %s}]}", seed, 1+r.IntN(2), 1+r.IntN(20), 1000+r.IntN(12000), meanwhile)
		var m *porter
		result := runNamed(t, scenario, Options{Virtual: true, totalsOnly: true, tamper: sharded(1+r.IntN(2), 0, func(cfg *virtual.Config) { m = d.porter(cfg) })})
		got := checkNamed(result, results.RemovedStayOut)
		// A device that is cut off cannot see what becomes of its connection, and one that has abandoned it never does.
		abandoned := strings.Contains(meanwhile, "sleep") || strings.Contains(meanwhile, "blackhole")
		switch {
		case m.readmitted || (m.lingered > 35*time.Second && !abandoned):
			if offences++; got.Verdict != results.Fail {
				t.Errorf("%+v escaped in %s: %s", d, scenario, got.Detail)
			}
		case m.lingered <= 10*time.Second && result.Summary.Verdict != results.Pass:
			t.Errorf("%+v did no wrong in %s, and the run is %s: %v", d, scenario, result.Summary.Verdict, result.Summary.Reasons)
		}
	}
	if offences < 40 {
		t.Errorf("only %d doors did wrong", offences)
	}
}

func TestARemovalIsTriedInEveryState(t *testing.T) {
	t.Parallel()
	for _, tamper := range []func(*virtual.Config){nil, door{closeAfter: 8 * time.Second}.install} {
		r := runNamed(t, probedRemoval, Options{Virtual: true, tamper: narrowed(tamper)})
		wantVerdict(t, r, results.Pass)
		if got, want := checkNamed(r, results.RemovedStayOut).Detail, "1 away; 2 connected; 1 in the middle of a handshake; 1 not reading"; !strings.Contains(got, want) {
			t.Errorf("the check says %q, which lacks %q", got, want)
		}
	}
}

func TestARemovalUnderAFloodThatFillsNoQueueProvesNothing(t *testing.T) {
	t.Parallel()
	r := runNamed(t, strings.Replace(probedRemoval, "probe-removal", "probe-removal, volume: 64KiB", 1), Options{Virtual: true})
	wantVerdict(t, r, results.Inconclusive)
}

func TestJoiningAndLeavingMakeTheirCommitsWrapsAndAttestations(t *testing.T) {
	t.Parallel()
	const day = "{duration: 60s, attestations: {every: 20s}, writers: {share: 0%}, " +
		"population: {devices: 10, devices_per_person: 2, channels: [{name: general, open: yes}]}, " +
		"events: [{at: 5s, do: join}, {at: 25s, do: leave, count: 2}, {at: 50s, for: 1s, do: drop}]}"
	for _, shards := range []int{1, 3} {
		r := runNamed(t, day, Options{Virtual: true, tamper: sharded(shards, 0, narrowed(nil))})
		wantVerdict(t, r, results.Pass)
		// Each new device commits in both groups, and so does a member for each person who leaves. Six people get a wrap for each in general.
		for counter, want := range map[results.Counter]int64{results.DevicesJoined: 2, results.DevicesRemoved: 4, results.CommitsStored: 8} {
			if got := r.Summary.Counters[counter]; got != want {
				t.Errorf("on %d shards %s is %d, not %d", shards, counter, got, want)
			}
		}
		if c := r.Summary.Counters; c[results.WrapsStored]+c[results.WrapsUnsent] != 4*6 || c[results.WrapsStored] < 20 {
			t.Errorf("%d wraps were stored, and %d not sent", c[results.WrapsStored], c[results.WrapsUnsent])
		}
		// Devices are there for about 520 s in all, and connect 10 times under load.
		if n := r.Summary.Counters[results.AttestationsWritten]; n < 26+10-4 || n > 26+10+4 {
			t.Errorf("%d attestations were written", n)
		}
		if back := r.Summary.Events[2].Reconnected; back == nil || *back > 2 {
			t.Errorf("the drop's recovery waits for those who had left: %v", back)
		}
	}
}
