package probe

import (
	"wealdsim/sim/internal/check"
	"wealdsim/sim/internal/device"
	"wealdsim/sim/internal/wire"
)

const overBudget = "a beat over budget"

// refusals sends each kind of beat that a relay refuses, and an envelope after each.
func (r *Rig) refusals() {
	unknown := r.Home.Keys.Root.Public() // random, and nobody's group
	for _, bad := range []struct {
		kind string
		beat device.Beat
	}{
		{"an oversize beat", device.Beat{Size: wire.MaxBeat + 1}},
		{"a beat into an unknown group", device.Beat{Into: &unknown}},
		{"a beat into another workspace", device.Beat{Into: &r.Foreign}},
	} {
		r.startWatch()
		r.Do(func() {
			r.probe.Beat(bad.beat, r.now())
			r.watch.Tell(r.probe.Record, "sends "+bad.kind)
		})
		r.outlive(bad.kind)
	}
	r.startWatch()
	r.exhaustBeats(new(0))
	r.outlive(overBudget)
}

// outlive adds the steps that see whether the connection still works.
func (r *Rig) outlive(kind string) {
	outcome := check.Refusal{Kind: kind, Flushed: true}
	r.barrier(&outcome.Flushed, r.probe)
	r.Do(func() {
		if !r.watch.Ended() {
			outcome.Envelope = r.probe.Write(0, smallEnvelope, r.now())
		}
	})
	r.barrier(&outcome.Flushed, r.probe)
	r.Do(func() {
		if len(r.watch.Refusals) > 0 && r.watch.Refusals[0].Is(wire.Unsupported) {
			outcome.Kind = "a beat while presence is off"
		}
		r.watch.JudgeRefusal(outcome)
	})
}
