package beats

import (
	"time"

	"wealdsim/sim/internal/engine/feed"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

// This file tells the other shards what each device sends and is refused, so that they pair the two off as its own shard does.

// sending is a beat that has been sent, Late after it was due.
type sending struct {
	Group                   int
	CT                      []byte
	Late                    time.Duration
	Stray, Reckless, Cursor bool
}

func sealed(frame []byte) ([]byte, bool) {
	f, ok := wire.ViewLive(frame)
	return f.CT, ok
}

func (d *debts) share() {
	tellSent := feed.Open(d.Feed, func(s sending, when feed.When) {
		label, _ := presence.ReadLabel(s.CT)
		b := &Beat{Entry: ledger.Entry{Sender: label.Member, Group: s.Group, CT: s.CT}, Stray: s.Stray, Reckless: s.Reckless, Cursor: s.Cursor}
		b.Heard(when, s.Late)
		d.Hear(label)
		d.open(b)
	})
	tellRefused := feed.Open(d.Feed, func(o Refused, when feed.When) { d.takeRefusal(o, when.Latest) })
	tellClosed := feed.Open(d.Feed, func(device int, _ feed.When) { d.disconnect(&d.senders[device]) })
	observe.On(d.Stream, func(o Sent) { tellSent(sending{o.Group, o.CT, d.Now() - o.Due, o.Stray, o.Reckless, o.Cursor}) })
	observe.On(d.Stream, tellRefused)
	observe.On(d.Stream, func(o observe.Closed) { tellClosed(o.Device) })
}
