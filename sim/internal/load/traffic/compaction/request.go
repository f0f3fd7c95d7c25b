package compaction

import (
	"time"

	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/protocol/wire"
)

// request is one DROP, on one connection.
type request struct {
	*Module
	device *device.Device
	debt   *ledger.Entry
	// blocks says that the relay may take long over it, and so holds up all that the device sends meanwhile.
	blocks bool

	// Once it is over, settled says whether the relay gave a DROP or an ERROR for it before the connection ended.
	over, settled bool
	took          time.Duration
	done          *wire.Dropped
	refusal       wire.NotDropped
	failure       *wire.Error
}

func (m *Module) send(d *device.Device, g int, o wire.DropOrder, blocks bool) *request {
	r := &request{Module: m, device: d, blocks: blocks, debt: m.answers.Occasion(d.Index, g, "the answer to a DROP", "sends a DROP")}
	if blocks {
		// No time is promised for a deletion, and a relay takes a connection's frames in turn. So the run has hindered this one device.
		observe.Emit(m.w.Stream, observe.FaultBegan{Device: d.Index})
	}
	d.Send(wire.Encode(o.Frame()))
	return r
}

func (r *request) answered(f wire.Drop) {
	done, refusal, err := f.Answer()
	if err != nil {
		r.device.Malformed("a DROP that is " + err.Error())
		return
	}
	r.done, r.refusal, r.failure, r.took = done, refusal, nil, r.w.Now()-r.debt.SentAt
	r.end(true)
}

// refused takes an ERROR, which names no request. It was for the DROP if a later question is answered and the DROP is not.
func (r *request) refused(e wire.Error) {
	first := r.failure == nil
	if first || r.failure.Class != wire.ClassRetry {
		r.failure, r.took = &e, r.w.Now()-r.debt.SentAt
	}
	if !first {
		return
	}
	// The wait lets the device finish with this ERROR first, which it would otherwise take for the question's.
	r.w.Clock.After(0, func() {
		if !r.over {
			r.device.Confirm(func(answered bool) {
				if answered && !r.over {
					r.end(true)
				}
			})
		}
	})
}

func (r *request) end(settled bool) {
	if r.over, r.settled = true, settled; settled {
		r.answers.Receive(r.debt, r.device.Index, 0)
	}
	if r.blocks {
		observe.Emit(r.w.Stream, observe.FaultEnded{Device: r.device.Index})
	}
}
