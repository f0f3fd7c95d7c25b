package watch

import (
	"time"

	"wealdsim/results"
)

// Load is when the load is on, on an engine's clock. The zero value is a load that has no start yet.
type Load struct{ From, Until time.Duration }

// Charge adds the CPU of so many cores, busy from one moment to another, to a usage.
// What came before the load counts as connecting, and what came after it is left out.
func (l Load) Charge(u *results.Usage, cores float64, from, to time.Duration) {
	if l == (Load{}) {
		l = Load{to, to}
	}
	u.ConnectCPUSeconds += cores * max(min(to, l.From)-from, 0).Seconds()
	u.CPUSeconds += cores * l.within(from, to).Seconds()
}

// within is how much of a stretch of time the load was on for.
func (l Load) within(from, to time.Duration) time.Duration {
	return max(min(to, l.Until)-max(from, l.From), 0)
}

// endedBy reports whether the load was over at that moment.
func (l Load) endedBy(at time.Duration) bool { return l != Load{} && at >= l.Until }
