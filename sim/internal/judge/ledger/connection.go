package ledger

import (
	"slices"

	"wealdsim/results"
	"wealdsim/sim/internal/judge/observe"
)

// This file holds the debts that belong to no kind of traffic: the answers to a device's requests, and letting it back in.

// occasion is a debt to one device that no kind of traffic has a frame for, such as the answer to a SUB.
type occasion struct {
	Entry
	name, began string
}

func (o *occasion) String() string { return o.name }

func (o *occasion) Story() []Step { return []Step{{o.SentAt, o.Sender, o.began}} }

// Occasion has the relay owe a device something in a group from now on. name is what it owes, and began what the device did or saw.
func (a *Account) Occasion(device, g int, name, began string) *Entry {
	now := a.ledger.clock.Now
	o := &occasion{Entry{Sender: device, Group: g, Due: now, SentAt: now}, name, began}
	o.Frame = o
	a.OpenFor(&o.Entry)
	return &o.Entry
}

// followRequests has the relay owe an answer to each SUB and RECON. Those of connecting before the load, and of the audit after it,
// may fetch much, and are allowed as long as a device that returns. A relay takes a connection's requests in turn, so each answer
// restarts the wait for the others. The device's return is timed as a whole.
func (l *Ledger) followRequests() {
	answers := l.Account(Terms{Debt: results.OwedAnswers, Life: Answer, Limit: l.Levels.Worst})
	subs, recons := map[int][]*Entry{}, map[int][]*Entry{} // by device, oldest first
	ask := func(waiting map[int][]*Entry, device, g int, name, began string) {
		e := answers.Occasion(device, g, name, began)
		if !l.tally.Loading(l.clock.Now) {
			e.Allowed = max(l.Levels.Return, l.Levels.Worst).D()
		}
		waiting[device] = append(waiting[device], e)
	}
	answer := func(waiting map[int][]*Entry, device int) {
		if asked := waiting[device]; len(asked) > 0 {
			answers.Receive(asked[0], device, 0)
			if waiting[device] = slices.Delete(asked, 0, 1); len(asked) == 1 {
				delete(waiting, device)
			}
			for _, others := range [][]*Entry{subs[device], recons[device]} {
				for _, e := range others {
					e.Due = l.clock.Now
					e.Progressed(l.clock.Now)
				}
			}
		}
	}
	observe.On(l.Stream, func(o observe.Subscribing) { ask(subs, o.Device, o.Group, "the answer to a SUB", "sends a SUB") })
	observe.On(l.Stream, func(o observe.Subscribed) { answer(subs, o.Device) })
	observe.On(l.Stream, func(o observe.Asking) { ask(recons, o.Device, o.Group, "the answer to a RECON", "sends a RECON") })
	observe.On(l.Stream, func(o observe.Answered) { answer(recons, o.Device) })
	observe.On(l.Stream, func(o observe.Malformed) {
		if o.Unasked {
			answers.Receive(nil, o.Device, 0)
		}
	})
	observe.On(l.Stream, func(o observe.Closed) {
		// A device gives up its connection when a request is refused, and a refusal is an answer.
		for o.By == observe.ByDevice && len(subs[o.Device])+len(recons[o.Device]) > 0 {
			answer(subs, o.Device)
			answer(recons, o.Device)
		}
		delete(subs, o.Device)
		delete(recons, o.Device)
	})
}

// followReturns has the relay owe a working connection to each device of the population that has lost one, or wants its first during the load.
func (l *Ledger) followReturns() {
	returns := l.Account(Terms{Debt: results.OwedReturns, Life: Durable, Limit: l.Levels.Return})
	away := map[int]*Entry{}
	leave := func(device int, began string) {
		if away[device] == nil && !l.Probing {
			away[device] = returns.Occasion(device, 0, "a connection that has caught up", began)
		}
	}
	observe.On(l.Stream, func(o observe.Closed) { leave(o.Device, "loses its connection") })
	observe.On(l.Stream, func(o observe.Arriving) { leave(o.Device, "tries to connect for the first time") })
	observe.On(l.Stream, func(o observe.Refused) {
		if e := away[o.Device]; e != nil {
			e.Refusal = o.Error
		}
	})
	observe.On(l.Stream, func(o observe.Ready) {
		if e := away[o.Device]; e != nil {
			returns.pay(e, o.Device, returns.Level.D())
			delete(away, o.Device)
		}
	})
}
