package membership

import (
	"bytes"
	"encoding/binary"
	"time"

	"github.com/zeebo/blake3"

	"wealdsim/results"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/load/traffic/commits"
	"wealdsim/sim/internal/protocol/wire"
)

// wrapEvery keeps a device within its budget, however a relay counts the minute.
const wrapEvery = time.Minute/wire.WrapBudget + 100*time.Millisecond

// wraps is the recovery wraps that follow a commit: the group's new keys, sealed once for each of its people.
type wraps struct {
	w       *traffic.Workspace
	answers *ledger.Account
	senders map[int]*wrapper // by device
}

// wrapper is one device's wraps. It sends one at a time.
type wrapper struct {
	// groups has an entry for each wrap that has no answer yet.
	groups []int
	made   uint64
	// newest is the wrap that was last sent. debt is nil once that is answered, and again says that it must be sent once more.
	newest wire.RecoveryWrap
	debt   *ledger.Entry
	again  bool
}

func newWraps(w *traffic.Workspace) *wraps {
	r := &wraps{w: w, senders: map[int]*wrapper{}}
	r.answers = w.Ledger.Account(ledger.Terms{Debt: results.OwedWraps, Life: ledger.Answer, Limit: w.Ledger.Levels.Worst})
	observe.On(w.Stream, func(observe.Ended) {
		for _, s := range r.senders {
			w.Tally.Count(results.WrapsUnsent, len(s.groups))
		}
	})
	return r
}

// renew has a device send a wrap for each person in a group.
func (r *wraps) renew(d *device.Device, g int) {
	s, each := r.senders[d.Index], max(int(r.w.Plan.Scenario.Population.DevicesPerPerson), 1)
	if s == nil {
		s = &wrapper{}
		r.senders[d.Index] = s
		r.w.Clock.After(0, func() { r.turn(d, s) })
	}
	for range (r.w.Groups.Readers(g).Len() + each - 1) / each {
		s.groups = append(s.groups, g)
	}
}

func (r *wraps) turn(d *device.Device, s *wrapper) {
	w := r.w
	switch {
	case w.Halted:
		return
	case s.again:
		s.again = false
		d.Send(wire.Encode(wire.Wrap{Body: wire.Marshal(s.newest)}))
	case s.debt == nil && len(s.groups) > 0 && d.Settled() && w.Loading:
		s.made++
		key := w.Keys.Members[d.Index].Public()
		tag := wire.ID(blake3.Sum256(binary.BigEndian.AppendUint64(key[:], s.made)))
		s.newest = wire.RecoveryWrap{Group: w.Keys.Groups[s.groups[0]], Epoch: 1, Tag: tag, CT: commits.Old(tag, 0, min(w.Plan.Scenario.CommitSize(), wire.MaxWrap))}
		s.debt = r.answers.Occasion(d.Index, s.groups[0], "the answer to a WRAP", "sends a WRAP")
		d.Send(wire.Encode(wire.Wrap{Body: wire.Marshal(s.newest)}))
	}
	w.Clock.After(wrapEvery, func() { r.turn(d, s) })
}

func (r *wraps) answered(d *device.Device, tag []byte) {
	s := r.senders[d.Index]
	switch {
	case s == nil || !bytes.Equal(tag, s.newest.Tag[:]):
		observe.Emit(r.w.Stream, observe.Malformed{Device: d.Index, Why: "the answer to a WRAP that the device had not sent", Unasked: true})
	case s.debt != nil:
		r.answers.Receive(s.debt, d.Index, 0)
		r.w.Tally.Count(results.WrapsStored, 1)
		s.groups, s.debt, s.again = s.groups[1:], nil, false
	}
}

// refused has the wrap in flight sent again after any refusal that asks for a wait. The refusal may be for another frame, but a resend does no harm.
func (r *wraps) refused(d *device.Device, refusal device.Refusal) {
	if s := r.senders[d.Index]; s != nil && s.debt != nil {
		s.again = s.again || refusal.Class == wire.ClassRetry || refusal.Class == wire.ClassQuota
	}
}

// cut forgets the wrap that a lost connection had in flight. The next one takes its place.
func (r *wraps) cut(d *device.Device) {
	if s := r.senders[d.Index]; s != nil {
		s.debt, s.again = nil, false
	}
}

func (r *wraps) idle(d *device.Device) bool {
	return r.senders[d.Index] == nil || r.senders[d.Index].debt == nil
}
