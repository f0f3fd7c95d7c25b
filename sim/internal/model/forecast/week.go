package forecast

import "wealdsim/results"

// With is the work of a second in which only a share of the devices is online, and another share connects.
func (l Load) With(online, arriving float64) results.Work {
	s := l.Steady
	s.Work = results.Work{}.Plus(s.Work, online).Plus(l.Storm.Work, arriving)
	s.HeardBy(online)
	return s.Work
}
