package virtual

import (
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

// admin is the connection on which one access set is published.
type admin struct {
	transport
	keys    *presence.Keyring
	outside []int
	sent    bool // the set is out
	done    func(presence.AccessOutcome)
}

func (e *Engine) changeAccess(c presence.AccessChange, done func(presence.AccessOutcome)) {
	w := e.cfg.Plan.Workspaces[c.Workspace]
	a := &admin{keys: Secret(e.cfg.Plan.Scenario.Seed).Keyring(presence.Checksum{}, w.Index, w.Size, 1), outside: c.Outside, done: done}
	a.transport = transport{engine: e, peer: a}
	a.Dial()
}

// Opened implements device.Peer.
func (a *admin) Opened() { a.Send(wire.Encode(wire.Connect{Version: 1, Groups: a.keys.Groups})) }

// Receive implements device.Peer.
func (a *admin) Receive(frame []byte) {
	if f, ok := wire.As[wire.AuthChallenge](frame); ok {
		a.Send(wire.Encode(wire.Auth{Key: a.keys.Root.Public(), Signature: a.keys.Signer.Sign(&a.keys.Root, f.Challenge)}))
		a.Send(wire.Encode(wire.Access{}))
	}
	if f, ok := wire.As[wire.Error](frame); ok {
		a.end("the relay answered " + f.String())
	}
	var state wire.AccessState
	switch f, ok := wire.As[wire.Access](frame); {
	case !ok:
	case a.sent:
		a.end("")
	case wire.Unmarshal(f.Body, &state) != nil:
		a.end("the relay's answer to ACCESS cannot be read")
	default:
		a.sent = true
		a.Send(wire.Encode(wire.Access{Body: wire.Marshal(a.keys.AccessSet(a.outside, state, a.engine.clock.Millis()))}))
	}
}

// Closed implements device.Peer.
func (a *admin) Closed(err error) { a.end(err.Error()) }

func (a *admin) end(failure string) {
	a.Close(device.Hangup)
	a.done(presence.AccessOutcome{Failure: failure})
}
