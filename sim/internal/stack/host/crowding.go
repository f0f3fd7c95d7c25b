package host

import "time"

// These are shares of all the processors' time, except for notablePressure, which is a share of the time that passed.
const (
	realShare = 0.125
	// A machine is saturated with less idle time than this.
	saturatedIdle = 0.1
	// Pressure counts only with less idle time than pressedIdle, since a container's own quota also makes tasks wait.
	notablePressure, pressedIdle = 0.25, 0.5
)

// shortestStretch keeps the kernel's ticks of 10 ms from passing for a share.
const shortestStretch = 200 * time.Millisecond

// Crowding is what other work did to some processors in a stretch of time.
type Crowding struct {
	// Other is the cores that it took.
	Other float64
	// Saturated and Pressed each say that it took a real share, and that the processors were hardly idle, or that tasks queued for them.
	Saturated, Pressed bool
}

// Between works out the crowding from one reading to another, given the CPU time that the run itself used meanwhile.
// It reports false if the stretch is too short to tell.
func Between(from, to Times, ours time.Duration) (Crowding, bool) {
	work, idle := to.Work-from.Work, to.Idle-from.Idle
	all := work + idle + to.Interrupts - from.Interrupts
	passed := all / time.Duration(max(to.Processors, 1))
	if passed < shortestStretch {
		return Crowding{}, false
	}
	c := Crowding{Other: max(work-ours, 0).Seconds() / passed.Seconds()}
	if IsRealShare(c.Other, to.Processors) {
		idleShare, pressure := idle.Seconds()/all.Seconds(), (to.Pressure-from.Pressure).Seconds()/passed.Seconds()
		c.Saturated, c.Pressed = idleShare < saturatedIdle, pressure >= notablePressure && idleShare < pressedIdle
	}
	return c, true
}

// IsRealShare reports whether other work of so many cores is enough to slow a run that contends with it for those processors.
func IsRealShare(cores float64, processors int) bool {
	return cores >= realShare*float64(max(processors, 1))
}
