package store

import (
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
)

// Size implements relay.Store.
func (m *Memory) Size(group wire.ID, lower, upper uint64) (rows, bytes uint64) {
	return m.log(group).past.size(m, group, lower, upper)
}

// Size implements relay.Store.
func (d *Disk) Size(group wire.ID, lower, upper uint64) (rows, bytes uint64) {
	return d.pasts[group].size(d, group, lower, upper)
}

// size works out the past's part without making its envelopes, and reads those that were written since.
func (d *derived) size(s relay.Store, group wire.ID, lower, upper uint64) (rows, bytes uint64) {
	if old := d.held(); max(lower, old.First()) < min(upper, old.Last+1) {
		old.Removed, old.Last, old.Commits = max(lower, old.First())-1, min(upper-1, old.Last), 0
		rows, bytes = uint64(old.Envelopes()), uint64(old.Bytes())
	}
	for _, item := range s.Items(group, max(lower, d.head()+1), upper) {
		e, _ := wire.ViewPush(s.Frame(group, item.Seq))
		rows, bytes = rows+1, bytes+uint64(len(e.CT))
	}
	return rows, bytes
}
