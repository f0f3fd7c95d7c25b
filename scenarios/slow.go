package scenarios

import (
	"math"
	"slices"
)

// MostSlow is the greatest factor by which a scenario can be slowed.
const MostSlow = 100

// Slowed returns what is really run of a scenario that has Slow: the same devices, groups and time, with every rate divided by that.
// An event that makes devices act once, such as a drop, hits that many times fewer of them.
func (s Scenario) Slowed() Scenario {
	if s.Slow <= 1 || s.stated != nil {
		return s
	}
	s.stated = new(s)
	n := float64(s.Slow)
	fewer := func(c Count) Count { return Count(math.Ceil(float64(c) / n)) }
	s.Beats.Every, s.Writers.Rate = s.Beats.Every*Duration(n), s.Writers.Rate/Rate(n)
	s.Population.Channels, s.Events = slices.Clone(s.Population.Channels), slices.Clone(s.Events)
	for i := range s.Population.Channels {
		s.Population.Channels[i].Rate /= Rate(n)
	}
	change(&s.Attestations, func(a *Attestations) { a.Every *= Duration(n) })
	change(&s.Files, func(f *Files) { f.Rate /= Rate(n) })
	change(&s.Commits, func(c *Commits) { c.Rate /= Rate(n) })
	change(&s.Cursors, func(c *Cursors) { c.Rate /= Rate(n) })
	change(&s.Calls, func(c *Calls) { c.AtOnce = fewer(c.AtOnce) })
	for i := range s.Events {
		e := &s.Events[i]
		e.Rate, e.RampTo = e.Rate/Rate(n), e.RampTo/Rate(n)
		if e.Rate == 0 && slices.Contains([]Kind{Drop, Sleep, Blackhole, Reset, RampUp, BeatsAtOnce, FileBurst}, e.Do) {
			e.Devices, e.Count = e.Devices/Share(n), fewer(e.Count)
		}
	}
	return s
}

// Slowdown is the factor by which Slowed has divided the scenario's rates, which is 1 if it has not.
func (s Scenario) Slowdown() float64 {
	if s.stated == nil {
		return 1
	}
	return float64(s.Slow)
}

// change replaces a section that is there with a changed copy, since other scenarios may share it.
func change[Section any](section **Section, f func(*Section)) {
	if *section != nil {
		*section = new(**section)
		f(*section)
	}
}

// Stated undoes Slowed.
func (s Scenario) Stated() Scenario {
	if s.stated != nil {
		return *s.stated
	}
	return s
}
