package sim

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/engine/virtual"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
)

// corruptible has few enough beats that one missed is more than 0.1%. Its devices drop once, so that there is catching up to corrupt.
const corruptible = `
duration: 12s
population: {devices: 8, workspace_size: 4, groups: 2}
beats: {every: 2s}
writers: {share: 50%, rate: 1/s}
events: [{at: 5s, for: 1s, do: drop}]`

// The drop, as the hub's clock has it: from the moment that a frame can be caught by it, until it is no longer load.
const dropFrom, dropUntil = 5990 * time.Millisecond, 9 * time.Second

// corruption is one thing done to the nth frame of one type.
type corruption struct {
	action, frame string
	nth           int
	random        *rand.Rand

	// These are filled in when it happens.
	at            time.Duration
	before, after []byte
}

var (
	answers  = []string{"ConnectAck", "AuthChallenge", "AuthAck", "SubAck", "Recon", "SendAck", "Push", "Live"}
	requests = []string{"Sub", "Recon", "Send", "Live"}
	actions  = []string{"drop", "duplicate", "alter", "misroute", "delay", "close", "refuse"}
)

// corrupting is the reference hub with one corruption, which counts the frames of each type.
type corrupting struct {
	*tampered
	*corruption
	counts map[string]int
	open   []*relay.Conn
	// again is sent in place of a connection's next frame, and held is a connection that sends nothing for now.
	again map[*relay.Conn][]byte
	wake  map[*relay.Conn]func()
	held  *relay.Conn
}

func (c *corruption) into(counts map[string]int) func(*virtual.Config) {
	return func(cfg *virtual.Config) {
		cfg.Start = func(h *relay.Hub) relay.Rules {
			r := &corrupting{tampered: &tampered{Hub: h}, corruption: c, counts: counts}
			r.again, r.wake = map[*relay.Conn][]byte{}, map[*relay.Conn]func(){}
			r.in = func(_ *tampered, conn *relay.Conn, f wire.Frame) bool {
				refusals := []wire.Error{wire.Backpressure, wire.RateLimited.After(1), wire.NotAdmitted, wire.Unsupported, wire.Malformed}
				return !r.strikes("refuse", f) || refused(conn, refusals[c.random.IntN(len(refusals))])
			}
			return r
		}
	}
}

func typeName(f wire.Frame) string { return strings.TrimPrefix(fmt.Sprintf("%T", f), "wire.") }

func (r *corrupting) strikes(way string, f wire.Frame) bool {
	name := typeName(f)
	r.counts[way+name]++
	struck := (way == "refuse") == (r.action == "refuse") && name == r.frame && r.counts[way+name] == r.nth
	if struck {
		r.at = r.elapsed()
	}
	return struck
}

func (r *corrupting) Open(wake func()) *relay.Conn {
	c := r.Hub.Open(wake)
	r.open, r.wake[c] = append(r.open, c), wake
	return c
}

func (r *corrupting) Next(c *relay.Conn) []byte {
	if c == r.held {
		return nil
	}
	if frame := r.again[c]; frame != nil {
		delete(r.again, c)
		return frame
	}
	frame := r.Hub.Next(c)
	if f, err := decode(frame); err != nil || !r.strikes("", f) {
		return frame
	}
	r.before = frame
	switch r.action {
	case "duplicate":
		r.again[c] = frame
		return frame
	case "alter":
		r.corruption.after = bytes.Clone(frame)
		r.corruption.after[r.random.IntN(len(frame))] ^= 1 << r.random.IntN(8)
		return r.corruption.after
	case "misroute":
		others := slices.DeleteFunc(slices.Clone(r.open), func(o *relay.Conn) bool { return o == c || o.Ending() })
		if len(others) > 0 {
			other := others[r.random.IntN(len(others))]
			r.again[other] = frame
			r.wake[other]()
		}
	case "delay":
		r.delay(c, frame)
	case "close":
		c.End()
		return frame
	}
	return r.Next(c)
}

// delay holds a frame back for up to 5 s. Other frames overtake a beat, and wait behind any other kind.
func (r *corrupting) delay(c *relay.Conn, frame []byte) {
	if r.frame != "Live" {
		r.held = c
	}
	r.tampered.after(time.Duration(r.random.Int64N(int64(5*time.Second))), func() {
		r.held, r.again[c] = nil, frame
		r.wake[c]()
	})
}

// harmless says why a corruption breaks no promise, or nothing if it does break one.
func (c *corruption) harmless(s results.Summary) string {
	handshake := slices.Index(answers, c.frame) >= 0 && slices.Index(answers, c.frame) < 3
	inDrop, remarked := c.at >= dropFrom && c.at <= dropUntil, len(s.Remarks) > 0
	lost := c.action == "drop" || c.action == "misroute"
	switch {
	case c.action == "delay":
		return "the frame was late, and the service level was still met"
	case c.action == "duplicate" && (c.frame == "Push" || c.frame == "SendAck" || c.frame == "ConnectAck"):
		return "an envelope, an ack or a version may come twice"
	case c.action == "alter" && c.onlyUnpromised():
		return "the altered field is one that nothing is promised of, such as a time"
	case handshake && (remarked || inDrop):
		return "the handshake failed, and the device connected at its next try"
	case c.action == "refuse" && c.frame != "Live" && (remarked || inDrop):
		return "the request was refused in the open, and succeeded when it was made again"
	case inDrop && (c.frame == "Live" || c.action == "close" || len(s.Excused) > 0):
		return "it fell within the scenario's own fault"
	case c.frame == "Live" && lost && c.at < dropFrom && s.Excused[results.InjectedFault] > 0:
		return "the beat may still have been on its way when that fault began, and was counted as excused"
	case c.frame == "SendAck" && lost && c.at > dropFrom-2*time.Second && c.at < dropFrom:
		return "that fault cut off the wait for the ack, and the envelope was sent again and acknowledged"
	case c.frame == "Push" && lost && c.refetched(s):
		return "the envelope was asked for again, by catching up or by the audit, and came"
	}
	return ""
}

// refetched reports whether a lost push was one that a device had asked for, or was followed at once by the device's own drop.
func (c *corruption) refetched(s results.Summary) bool {
	afterLoad := c.at > time.Duration(s.Duration)*time.Second+990*time.Millisecond
	return afterLoad || (c.at > dropFrom-2*time.Second && c.at <= dropUntil)
}

// onlyUnpromised reports whether an altered frame still says all that a device relies on.
func (c *corruption) onlyUnpromised() bool {
	before, _ := wire.Decode(c.before)
	after, err := wire.Decode(c.after)
	if err != nil || typeName(before) != typeName(after) {
		return false
	}
	switch before := before.(type) {
	case wire.ConnectAck, wire.AuthAck:
		return true
	case wire.SubAck:
		return before.Group == after.(wire.SubAck).Group // a head that is too low is caught, and one too high costs a round trip
	case wire.Push:
		was, _ := wire.DecodeEnvelope(before.Envelope)
		is, err := wire.DecodeEnvelope(after.(wire.Push).Envelope)
		is.TS = was.TS
		return err == nil && bytes.Equal(wire.Marshal(is), before.Envelope)
	case wire.Recon:
		return before.Group == after.(wire.Recon).Group // a range's bound moved, and the next round or the audit's fetch settles it
	}
	return false
}

func TestOneRandomCorruptionIsCaughtUnlessItIsHarmless(t *testing.T) {
	t.Parallel()
	const seeds = 2000
	scenario, totals := must(scenarios.Parse("corruptible", []byte(corruptible))), map[string]int{}
	run := func(c *corruption, counts map[string]int) (*results.Result, error) {
		return Run(t.Context(), scenario, Options{Virtual: true, totalsOnly: true, tamper: c.into(counts)})
	}
	wantVerdict(t, must(run(&corruption{}, totals)), results.Pass)

	var mu sync.Mutex
	var running sync.WaitGroup
	outcomes := map[string]int{}
	try := func(seed uint64) {
		random := rand.New(rand.NewPCG(seed, 0))
		c, way, frames := &corruption{action: actions[random.IntN(len(actions))], random: random}, "", answers
		if c.action == "refuse" {
			way, frames = c.action, requests
		}
		c.frame = frames[random.IntN(len(frames))]
		c.nth = 1 + random.IntN(totals[way+c.frame])
		outcome := "caught: the devices could not connect"
		if r, _ := run(c, map[string]int{}); r != nil && r.Summary.Verdict != results.Pass {
			outcome = "caught: " + string(r.Summary.Verdict)
			if c.action == "delay" && r.Summary.Failure != results.TooSlow {
				t.Errorf("seed %d: a late %s gives %q", seed, c.frame, r.Summary.Reasons)
			}
		} else if r != nil {
			outcome = "harmless: " + c.harmless(r.Summary)
			if c.harmless(r.Summary) == "" {
				t.Errorf("seed %d: %s of %s %d, at %s, survives with the remarks %q", seed, c.action, c.frame, c.nth, c.at, r.Summary.Remarks)
			}
		}
		mu.Lock()
		defer mu.Unlock()
		outcomes[outcome]++
	}
	for half := range uint64(2) {
		running.Go(func() {
			for seed := half; seed < seeds; seed += 2 {
				try(seed)
			}
		})
	}
	running.Wait()
	for _, outcome := range slices.Sorted(maps.Keys(outcomes)) {
		t.Logf("%4d %s", outcomes[outcome], outcome)
	}
}
