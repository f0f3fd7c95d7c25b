package relay_test

import (
	"errors"
	"testing"

	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
)

// gated is a hub that device 1 has founded, with device 2 as its recovery key and device 3 in its set.
func gated(t *testing.T) (founder client, admission *relay.Admission) {
	admission = &relay.Admission{Code: "CODE"}
	b := newBench(t, relay.Config{Admission: admission})
	b.open().send(wire.Join{Body: wire.Marshal(wire.Reservation{Code: "CODE", Key: auth(1).Key})})
	founder = b.sender()
	founder.send(signed(nextSet(admission, 1, 2, 3), 1)).read()
	return founder, admission
}

func nextSet(admission *relay.Admission, devices ...int) wire.AccessSet {
	set := wire.AccessSet{Authorizers: []wire.ID{auth(1).Key}, Recovery: []wire.ID{auth(2).Key}, Signer: auth(1).Key}
	if admission.Set != nil {
		set.Version, set.Previous = admission.Set.Version+1, admission.Set.Digest()
	}
	for _, d := range devices {
		set.Entries = append(set.Entries, wire.EntryHash(auth(d).Key, admission.Salt))
	}
	set.Entries = wire.SortedIDs(set.Entries)
	return set
}

func signed(set wire.AccessSet, device int) wire.Access {
	set.Signature = keys.Signer.Sign(&keys.Members[device], set.Signed())
	return wire.Access{Body: wire.Marshal(set)}
}

func TestAGateLetsInTheSetAndPutsOutWhomANewOneLeavesOut(t *testing.T) {
	founder, admission := gated(t)
	stays, goes, stranger := founder.sender(), founder.sender(), founder.sender()
	if !stays.conn.Admitted() || !goes.conn.Admitted() || stranger.conn.Admitted() {
		t.Fatal("the wrong devices were let in")
	}
	founder.Close(stays.conn) // which moves another connection into its place
	founder.send(signed(nextSet(admission, 1, 2), 1))
	if founder.conn.Ending() || !goes.conn.Ending() {
		t.Error("the wrong connection was ended")
	}
}

func TestAGateRefusesASetThatMayNotFollow(t *testing.T) {
	for name, spoil := range map[string]func(*wire.AccessSet, *relay.Admission) (signer int){
		"a version ahead":    func(s *wire.AccessSet, _ *relay.Admission) int { s.Version++; return 1 },
		"another parent":     func(s *wire.AccessSet, _ *relay.Admission) int { s.Previous[0]++; return 1 },
		"another workspace":  func(s *wire.AccessSet, _ *relay.Admission) int { s.Workspace[0]++; return 1 },
		"a forged signature": func(*wire.AccessSet, *relay.Admission) int { return 3 },
		"a member as signer": func(s *wire.AccessSet, _ *relay.Admission) int { s.Signer = auth(3).Key; return 3 },
		"a repeated entry":   func(s *wire.AccessSet, g *relay.Admission) int { *s = nextSet(g, 1, 2, 2); return 1 },
		"no founder's entry": func(s *wire.AccessSet, g *relay.Admission) int { *s = nextSet(g, 2, 3); return 1 },
		"a disk that is full": func(_ *wire.AccessSet, g *relay.Admission) int {
			g.Save = func(relay.Admission) error { return errors.New("full") }
			return 1
		},
	} {
		founder, admission := gated(t)
		set := nextSet(admission, 1, 2, 3)
		signer := spoil(&set, admission)
		founder.send(signed(set, signer))
		if _, refused := wire.As[wire.Error](founder.Next(founder.conn)); !refused || admission.Set.Version != 0 {
			t.Errorf("%s was accepted", name)
		}
	}
}
