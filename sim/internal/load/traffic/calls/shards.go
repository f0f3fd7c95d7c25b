package calls

import (
	"wealdsim/sim/internal/engine/feed"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

// This file tells the other shards of each signal, which goes to a whole group. A call's participants are all in one shard, and so is its media.

// denial is the refusal of a signal.
type denial struct {
	Label presence.Label
	Error wire.Error
}

func sealed(frame []byte) ([]byte, bool) {
	f, ok := wire.As[wire.Call](frame)
	return f.Body, ok
}

func (d *debts) share() {
	tellSent := feed.Open(d.Feed, func(f wire.Call, when feed.When) {
		label, _ := presence.ReadLabel(f.Body)
		s := &Signal{Entry: ledger.Entry{Sender: label.Member}, Call: f}
		s.Heard(when, 0)
		d.Hear(label)
		d.openSignal(s)
	})
	observe.On(d.Stream, func(o Signalled) { tellSent(o.Call) })
	d.tellDenied = feed.Open(d.Feed, func(r denial, _ feed.When) {
		if e := d.Ledger.Find(r.Label); e != nil {
			deny(e, r.Error)
		}
	})
}
