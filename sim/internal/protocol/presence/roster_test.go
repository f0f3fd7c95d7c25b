package presence

import (
	"math"
	"testing"
	"time"
)

const s = time.Second

func available() *Roster {
	r := NewRoster(2)
	r.SetAvailable(true)
	return &r
}

func shows(t *testing.T, r *Roster, at time.Duration, want Status) {
	t.Helper()
	if got := r.Status(0, at); got != want {
		t.Errorf("at %s the status is %d, want %d", at, got, want)
	}
}

func TestTTLIsBelievedForTwoMinutesAtMost(t *testing.T) {
	for ttl, believed := range map[uint32]time.Duration{60: 60 * s, 120: 120 * s, 121: 120 * s, math.MaxUint32: 120 * s} {
		r := available()
		// The sender's clock is wildly wrong, which must not matter.
		r.Hear(0, &Claim{Kind: Presence, State: Idle, At: math.MaxInt64, TTL: ttl}, 10*s)
		shows(t, r, 10*s+believed-time.Millisecond, Idle)
		shows(t, r, 10*s+believed, Offline)
	}
}

func TestClaimsThatChangeNothing(t *testing.T) {
	for name, c := range map[string]Claim{
		"older":               {Kind: Presence, State: Away, At: 99, TTL: 60},
		"replayed":            {Kind: Presence, State: Away, At: 100, TTL: 60},
		"of an unknown kind":  {Kind: 9, State: Away, At: 500, TTL: 60},
		"in an unknown state": {Kind: Presence, State: Unavailable, At: 500, TTL: 60},
	} {
		r := available()
		r.Hear(0, &Claim{Kind: Presence, State: Active, At: 100, TTL: 60}, 0)
		if r.Hear(0, &c, 50*s) {
			t.Errorf("a claim %s was believed", name)
		}
		shows(t, r, 59*s, Active)
		shows(t, r, 60*s, Offline)
		if !r.Hear(0, &Claim{Kind: Presence, State: Idle, At: 101, TTL: 60}, 61*s) {
			t.Errorf("a claim %s kept out the next one", name)
		}
	}
}

func TestTypingIsNotPresence(t *testing.T) {
	r := available()
	if !r.Hear(0, &Claim{Kind: Typing, At: 1, TTL: 6}, s) {
		t.Error("a typing claim was not believed")
	}
	shows(t, r, 2*s, Offline)
}

func TestLastSeenComesFromEnvelopesOnly(t *testing.T) {
	r := available()
	r.Saw(0, 3*s)
	r.Hear(0, &Claim{Kind: Presence, State: Active, At: 1, TTL: 60}, 9*s)
	if r.LastSeen(0) != 3*s || r.LastSeen(1) != 0 {
		t.Errorf("got %s and %s", r.LastSeen(0), r.LastSeen(1))
	}
}

func TestUnavailableIsNotOffline(t *testing.T) {
	r, claim := NewRoster(1), &Claim{Kind: Presence, State: Active, At: 1, TTL: 60}
	shows(t, &r, 0, Unavailable)
	r.SetAvailable(true)
	shows(t, &r, 0, Offline)
	r.Hear(0, claim, 0)
	r.SetAvailable(false)
	shows(t, &r, s, Unavailable)
	r.SetAvailable(true)
	r.Hear(0, claim, s) // a replay on the next connection
	shows(t, &r, 2*s, Offline)
}
