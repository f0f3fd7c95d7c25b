package traffic

import "time"

// Spending is an upper bound on what a device has sent that counts against a budget for each minute.
type Spending struct {
	since     time.Duration
	now, last int
}

// span is how long one counting window lasts. It is well over a minute, because the relay counts a frame when it arrives and we count it when it is sent.
const span = 90 * time.Second

// Add counts an amount that is sent at that time.
func (s *Spending) Add(at time.Duration, amount int) {
	if at-s.since > span {
		*s = Spending{since: at, last: s.now}
	}
	s.now += amount
}

// Over reports whether the device may have sent more than a budget.
func (s *Spending) Over(budget int) bool { return s.now+s.last > budget }
