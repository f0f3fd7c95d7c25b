package sim

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/engine/virtual"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/judge/cause"
	"wealdsim/sim/internal/protocol/wire"
)

// doorman is a hub that ends a handshake with the error that turnAway returns for a CONNECT or an AUTH, if it returns one.
type doorman struct {
	*relay.Hub
	began    time.Time
	turnAway func(f wire.Frame, elapsed time.Duration) *wire.Error
}

func (d *doorman) Receive(c *relay.Conn, frame []byte, now time.Time) *relay.Write {
	if d.began.IsZero() {
		d.began = now
	}
	f, _ := wire.Decode(frame)
	if refusal := d.turnAway(f, now.Sub(d.began)); refusal != nil {
		c.Expel(*refusal)
		return nil
	}
	return d.Hub.Receive(c, frame, now)
}

func withDoorman(turnAway func(wire.Frame, time.Duration) *wire.Error) func(*virtual.Config) {
	return func(cfg *virtual.Config) {
		cfg.Start = func(h *relay.Hub) relay.Rules { return &doorman{Hub: h, turnAway: turnAway} }
	}
}

// refusingAbove is a hub that, like the early releases, refuses a version above its own rather than answer with that.
func refusingAbove(highest uint16) func(*virtual.Config) {
	return withDoorman(func(f wire.Frame, _ time.Duration) *wire.Error {
		if connect, ok := f.(wire.Connect); ok && connect.Version > highest {
			return &wire.Unsupported
		}
		return nil
	})
}

func atAuth(refusal func(elapsed time.Duration) *wire.Error) Options {
	return Options{Virtual: true, tamper: withDoorman(func(f wire.Frame, elapsed time.Duration) *wire.Error {
		if _, ok := f.(wire.Auth); ok {
			return refusal(elapsed)
		}
		return nil
	})}
}

func TestARelayThatRefusesOurVersionIsTestedAtItsOwn(t *testing.T) {
	for _, c := range []struct {
		scenario string
		highest  uint16
		counter  results.Counter
		check    results.CheckName
	}{
		{"smoke", 3, results.ConnectionsVersion3, results.BeatsReachReaders},
		{"presence-off", 1, results.ConnectionsVersion1, results.UnavailableIsApart},
	} {
		r := runNamed(t, c.scenario, Options{Virtual: true, tamper: refusingAbove(c.highest)})
		wantVerdict(t, r, results.Pass)
		s, n := r.Summary, r.Summary.Counters
		if n[c.counter] != int64(s.Devices) || n[results.VersionsRefused] == 0 || n[results.VersionsRefused] > 10 ||
			n[results.ConnectsFailed]+n[results.UnexpectedDisconnects]+n[results.Reconnects] > 0 {
			t.Errorf("version %d: %v", c.highest, n)
		}
		spoken := fmt.Sprintf("protocol version %d rather than 4", c.highest)
		if checkNamed(r, c.check).Verdict != results.Pass || !strings.Contains(strings.Join(s.Remarks, " "), spoken) {
			t.Errorf("version %d: %+v, with the remarks %q", c.highest, checkNamed(r, c.check), s.Remarks)
		}
	}
}

func TestALowerVersionIsFoundOnSockets(t *testing.T) {
	t.Parallel()
	_, opts := serve(t, refusingAbove(1))
	r := runNamed(t, "presence-off", opts, "duration=2s", "population.devices=10", "writers.rate=5/s")
	n := r.Summary.Counters
	if checkNamed(r, results.UnavailableIsApart).Verdict != results.Pass || n[results.ConnectionsVersion1] != 10 || n[results.ConnectsFailed] > 0 {
		t.Errorf("%q, with %v", r.Summary.Reasons, n)
	}
}

func TestSettlingOnVersion1ExcusesNoRelayFromCarryingBeats(t *testing.T) {
	for how, tamper := range map[string]func(*virtual.Config){
		"by refusing": refusingAbove(1), "by choosing": speaking(func(*wire.Connect) uint16 { return 1 }),
	} {
		s := runText(t, Options{Virtual: true, tamper: tamper}, "{duration: 20s, require: no-silent-loss}").Summary
		if s.Verdict != results.Inconclusive || !strings.Contains(strings.Join(s.Reasons, " "), "protocol version 1") {
			t.Errorf("%s: %s: %q", how, s.Verdict, s.Reasons)
		}
	}
}

func TestADatabaseThatFailsDuringAuthIsWaitedForAndCounted(t *testing.T) {
	for counter, refusal := range map[results.Counter]*wire.Error{
		results.ConnectsDenied: &wire.NotAdmitted, results.ConnectsDatabaseError: &wire.Backpressure,
	} {
		r := runNamed(t, "smoke", atAuth(func(elapsed time.Duration) *wire.Error {
			if elapsed < 3*time.Second {
				return refusal
			}
			return nil
		}))
		wantVerdict(t, r, results.Pass)
		n, remarks := r.Summary.Counters, strings.Join(r.Summary.Remarks, " ")
		if n[counter] == 0 || n[counter] != n[results.ConnectsFailed] || !strings.Contains(remarks, "database") {
			t.Errorf("%s: %v, with the remarks %s", counter, n, remarks)
		}
	}
}

func TestOnlyARelayThatDeniesEveryKeyIsBlamedOnTheDatabaseURL(t *testing.T) {
	afterTen := func(first, then *wire.Error) func(time.Duration) *wire.Error {
		n := 0
		return func(time.Duration) *wire.Error {
			n++
			if n <= 10 {
				return first
			}
			return then
		}
	}
	for name, c := range map[string]struct {
		refusal func(time.Duration) *wire.Error
		blamed  bool
	}{
		"every key is denied":       {afterTen(&wire.NotAdmitted, &wire.NotAdmitted), true},
		"backpressure":              {afterTen(&wire.Backpressure, &wire.Backpressure), false},
		"backpressure, then denial": {afterTen(&wire.Backpressure, &wire.NotAdmitted), false},
		"some got in":               {afterTen(nil, &wire.NotAdmitted), false},
	} {
		_, err := Run(t.Context(), must(scenarios.Parse("test", []byte("duration: 5s"))), atAuth(c.refusal))
		_, unconnected := errors.AsType[ConnectError](err)
		said := fmt.Sprint(err)
		if !unconnected || strings.Contains(said, "--database-url") != c.blamed || !strings.Contains(said, "database") ||
			!strings.Contains(said, "Of the attempts so far") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestTheCausesAddUpToTheFailedAttempts(t *testing.T) {
	r := runText(t, Options{Virtual: true}, `
duration: 60s
events:
  - {at: 5s, for: 5s, do: kill-relay}
  - {at: 7s, for: 20s, do: partition, devices: 20%}`)
	n, sum := r.Summary.Counters, int64(0)
	for _, c := range cause.All {
		sum += n[c.Counter]
	}
	if n[results.ConnectsNoListener] == 0 || n[results.ConnectsPartitioned] == 0 || n[results.ConnectsOther] > 0 ||
		sum != n[results.ConnectsFailed]+n[results.ConnectsRefused] {
		t.Errorf("the causes add up to %d in %v", sum, n)
	}
}
