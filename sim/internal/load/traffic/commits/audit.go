package commits

import (
	"time"

	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/device"
)

// Audited says how the replay went that one member asked for at the end of a run. Found is how many
// commits came in order from the first, and Of how many there are. Finished is false if the audit was cut off.
type Audited struct {
	Auditor, Group int
	Found, Of      uint64
	Finished       bool
}

// auditing is the replays that have been asked for.
type auditing struct {
	groups     map[int]*Audited
	order      []*Audited
	progressAt time.Duration
	now        func() time.Duration
}

// takes counts a commit towards the audit, if one is on.
func (a *auditing) takes(reader, g int, seq uint64) {
	if a == nil {
		return
	}
	if audit := a.groups[g]; audit != nil && audit.Auditor == reader && audit.Found == seq {
		audit.Found, a.progressAt = seq+1, a.now()
	}
}

func (r *debts) audit(deadline time.Duration) (done bool) {
	if r.auditing == nil {
		r.beginAudit()
	}
	a, whole, answered := r.auditing, true, true
	for _, audit := range a.order {
		whole = whole && audit.Found >= audit.Of
		answered = answered && r.Devices[audit.Auditor].CaughtUp()
	}
	if !answered {
		a.progressAt = r.Now()
	}
	silent := r.Now()-a.progressAt >= policy.Patience
	if (!whole || !answered) && !silent && r.Now() < deadline {
		return false
	}
	for _, audit := range a.order {
		audit.Finished = silent || audit.Found >= audit.Of
		observe.Emit(r.Stream, *audit)
	}
	return true
}

func (r *debts) beginAudit() {
	r.auditing = &auditing{groups: map[int]*Audited{}, progressAt: r.Now(), now: r.Now}
	// Each device audits few groups, since a relay allows a connection only so many SUBs in a minute.
	const mostEach = 16
	load := map[int]int{}
	able := func(d *device.Device) bool { return d.Online() && load[d.Index] < mostEach }
	for g, l := range r.logs {
		if len(l.entries) == 0 || r.Auditor(g) == nil {
			continue
		}
		for _, d := range r.Draw(g, 1, able) {
			load[d.Index]++
			audit := &Audited{Auditor: d.Index, Group: g, Of: uint64(len(l.entries))}
			r.auditing.groups[g], r.auditing.order = audit, append(r.auditing.order, audit)
			d.Resubscribe(g)
		}
	}
}
