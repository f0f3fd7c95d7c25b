package results

// MediaShares are what a listener would notice: the shares of the frames due to them that were lost, and that came too late to be played.
// ok is false if none was due.
func (s Summary) MediaShares() (lost, late float64, ok bool) {
	due := float64(s.Counters[MediaDelivered] + s.Counters[MediaLost])
	if due == 0 {
		return 0, 0, false
	}
	return float64(s.Counters[MediaLost]) / due, float64(s.Counters[MediaLate]) / due, true
}
