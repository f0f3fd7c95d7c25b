package refusal

import (
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/protocol/wire"
)

// This file is the cells about what an operator has turned off. Each is in the table only if the scenario declares that setting.

func (c cell) with(setting func(scenarios.Relay) bool) cell {
	c.setting = setting
	return c
}

func turnedOff() []cell {
	forbidding := func(r request, name, tries string, with wire.Error, frame func(*trial) []byte) cell {
		return newCell(r.name, name, results.NotPermitted, results.WrongFramesRefused, r.name+" "+tries, func(t *trial) {
			t.listen(t.me, t.Group)
			t.ask(t.sender(), t.Cell.Tries, refused(with), frame(t))
		})
	}
	usual := func(r request) func(*trial) []byte { return func(t *trial) []byte { return r.frame(t, t.Group, 0) } }
	readOnly := func(r scenarios.Relay) bool { return bool(r.ReadOnly) }
	speaksCalls := func(t *Table) string {
		return unless(t.version >= wire.CallVersion, "the relay's protocol version has no calls")
	}
	all := []cell{
		forbidding(call, "calls-off", "while calls are off", wire.Unsupported, usual(call)).with(scenarios.Relay.CallsOff).needing(speaksCalls),
		forbidding(media, "calls-off", "while calls are off", wire.Unsupported, usual(media)).with(scenarios.Relay.CallsOff).needing(speaksCalls),
		forbidding(send, "plaintext", "that is not sealed, to a relay that demands MLS", wire.PlaintextRefused, func(t *trial) []byte {
			e := wire.Envelope{V: 1, Group: t.Group, CT: t.payload(0)}
			e.Hash = e.Address()
			return e.SendFrame()
		}).with(func(r scenarios.Relay) bool { return bool(r.DemandsMLS && !r.ReadOnly) }),
	}
	for _, r := range []request{send, commit, wrap} {
		all = append(all, forbidding(r, "read-only", "to a relay that is read-only", wire.ReadOnly, usual(r)).with(readOnly))
	}
	return append(all,
		forbidding(access, "read-only", "with a new set, to a relay that is read-only", wire.ReadOnly, func(t *trial) []byte {
			return setFrame(t.Keys.AccessSet(nil, wire.AccessState{}, t.Clock.Millis()))
		}).with(readOnly).needing(ownWorkspace))
}
