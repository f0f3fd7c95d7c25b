package conduct

import "time"

// meetings is how often partners wait for each other: before devices connect, and before the load.
const meetings = 2

// Partner keeps a run in step with another in the same process. A nil Partner stands for a run that is alone.
type Partner struct {
	pair string
	tell chan<- time.Time
	hear <-chan time.Time
}

// NewPartners returns the two ends of a pair with that name.
func NewPartners(pair string) [2]*Partner {
	there, back := make(chan time.Time, meetings), make(chan time.Time, meetings)
	return [2]*Partner{{pair, there, back}, {pair, back, there}}
}

// meet waits until the other run has come as far, and returns the moment at which the later one did.
func (p *Partner) meet() time.Time {
	now := time.Now()
	if p == nil {
		return now
	}
	p.tell <- now
	if theirs := <-p.hear; theirs.After(now) {
		return theirs
	}
	return now
}

// Leave lets the other run go on alone.
func (p *Partner) Leave() { close(p.tell) }
