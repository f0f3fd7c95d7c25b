package learn

import (
	"fmt"
	"math"
	"slices"
	"time"

	"wealdsim/internal/words"
)

// Step is the time for which the week has one figure of each kind.
const Step = 5 * time.Minute

const (
	minute, step = 60_000, int64(Step / time.Millisecond)
	weekLength   = 7 * day
	// leadIn is read before the week, so that devices which were online at its start do not seem to arrive then.
	leadIn = 2 * hour
	// stale is the silence after which a database is taken for an old copy. A long weekend is shorter.
	stale = 4 * day
	// These are in minutes. A device attests once in each interval, and an absence shorter than dip is taken for a timer's jitter.
	interval, dip, longestArrival = usualInterval / 60, 45, 240
)

// endOfWeek is now, unless the rows ended long ago.
func endOfWeek(rows sample, now int64) int64 {
	if rows = rows.where(func(r row) bool { return r.at <= now }).byTime(); len(rows) >= few && now-rows[len(rows)-few].at > stale {
		now = rows[len(rows)-few].at + hour
	}
	return now / step * step
}

// shape is the last week, with a figure for each minute.
type shape struct {
	start time.Time
	// first is the first minute that the database shows. Before it the relay did not exist, or its envelopes are gone.
	first                               int
	envelopes, writes, online, arrivals []float64
	// returning marks the minutes in which many devices that were online had just connected again.
	returning []bool
	// So many devices arrived in the steepest arrival. It is 0 if none was seen.
	arrived                    float64
	arrivalFrom, arrivalLength int
	busiestFrom                int
	busiestEnvelopes           float64
}

func (s *shape) at(minutes int) time.Time { return s.start.Add(time.Duration(minutes) * time.Minute) }

// when names a minute of the week.
func (s *shape) when(minutes int) string { return s.at(minutes).Format("Monday 15:04 MST") }

func sum(values []float64) (total float64) {
	for _, v := range values {
		total += v
	}
	return total
}

func newShape(u usage, end int64, zone *time.Location) *shape {
	const lead, all = leadIn / minute, (leadIn + weekLength) / minute
	byMinute := func(rows sample) []float64 {
		counts := make([]float64, all)
		for _, r := range rows {
			if since := r.at - (end - all*minute); since >= 0 && r.at < end {
				counts[since/minute] += r.weight
			}
		}
		return counts
	}
	attested, writes := byMinute(u.weekAttestations), byMinute(u.weekWrites)
	envelopes := byMinute(slices.Concat(u.weekAttestations, u.weekWrites))
	s := &shape{start: time.UnixMilli(end - weekLength).In(zone), envelopes: envelopes[lead:], writes: writes[lead:]}
	s.online, s.arrivals, s.returning = make([]float64, all), attested, make([]bool, all)
	if float64(u.devices)*online(u.kept) <= sparseInterval*u.attestations.count() {
		s.findPresence(attested, float64(u.devices))
	}
	s.online, s.arrivals, s.returning = s.online[lead:], s.arrivals[lead:], s.returning[lead:]
	older := slices.Concat(u.writes, u.attestations).where(func(r row) bool { return r.at != 0 && r.at < end-weekLength })
	if len(older) < few {
		s.first = max(slices.IndexFunc(s.envelopes, func(n float64) bool { return n > 0 }), 0)
		if u.removed {
			clear(s.arrivals[:min(s.first+2*interval, len(s.arrivals))]) // those devices were online already
		}
	}
	s.findBusiestHour()
	s.findArrival(max(few, float64(u.devices)/50))
	return s
}

// findPresence turns the attestations of each minute into the devices that were online, and those that arrived. Each online device attests once in an interval.
// When all connect again, as after a restart, one interval has two from each, so a count is believed only as far as a later interval bears it out.
func (s *shape) findPresence(attested []float64, devices float64) {
	counted := func(t int) float64 {
		if t >= len(attested) {
			return devices
		}
		return sum(attested[max(t+1-interval, 0) : t+1])
	}
	online, arrivals := s.online, make([]float64, len(attested))
	for t := 1; t < len(attested); t++ {
		online[t] = min(counted(t), max(counted(t+interval), counted(t+2*interval)), devices)
		arrivals[t] = max(online[t]-slices.Max(online[max(t-dip, 0):t]), 0)
		// Those that arrive may attest twice in their first interval too, so this takes a level that had lasted.
		if before := online[max(t-dip, 0):max(t-interval, 1)]; slices.Min(before) >= max(devices/10, 0.75*slices.Max(before), evidence) {
			s.returning[t] = counted(t) > 1.4*max(slices.Max(before), online[t])
		}
	}
	s.arrivals = arrivals
}

// findBusiestHour looks among the hours of the local clock.
func (s *shape) findBusiestHour() {
	for t := range s.envelopes {
		if n := sum(s.envelopes[t:min(t+60, len(s.envelopes))]); s.at(t).Minute() == 0 && n > s.busiestEnvelopes {
			s.busiestFrom, s.busiestEnvelopes = t, n
		}
	}
}

// findArrival looks for the steepest stretch in which at least so many devices came. By pace alone one lucky minute would win,
// and by count alone the whole morning, so the count is divided by a power of the length. An even arrival is then found whole.
func (s *shape) findArrival(least float64) {
	best := 0.0
	for t := range s.arrivals {
		count := 0.0
		for n := 1; s.arrivals[t] > 0 && n <= longestArrival && t+n <= len(s.arrivals); n++ {
			count += s.arrivals[t+n-1]
			if score := count / math.Cbrt(float64(n*n)); count >= least && score > best {
				best, s.arrivalFrom, s.arrivalLength, s.arrived = score, t, n, count
			}
		}
	}
}

// unseen says what the database did not show of the week.
func (s *shape) unseen(u usage, hasSizes bool) (lines []string) {
	const assumed = ", so the arrival was not seen, and half an hour is assumed."
	switch {
	case !hasSizes:
		lines = append(lines, "The role may not read the lengths that tell attestations from writes"+assumed)
	case len(u.attestations) == 0:
		lines = append(lines, "No envelopes stand out as attestations"+assumed)
	case s.arrived == 0:
		lines = append(lines, "Hardly any devices connected in that week"+assumed)
	}
	if t := slices.Index(s.returning, true); t >= 0 {
		lines = append(lines, "Many devices connected again at once on "+s.when(t)+", as after a restart. The CPU of such moments is left out of the peak, since a restart takes all that there is.")
	}
	switch {
	case s.busiestEnvelopes == 0:
		lines = append(lines, "That week has no envelopes.")
	case s.first >= day/minute:
		lines = append(lines, fmt.Sprintf("The envelopes go back only %s days, to %s, so a busier day may be missing.",
			words.Number(math.Round(float64(len(s.envelopes)-s.first)/144)/10), s.when(s.first)))
	}
	return lines
}

// sketch draws the envelopes of each hour, with a line for each day.
func (s *shape) sketch() (lines []string) {
	bars := []rune(" ▁▂▃▄▅▆▇█")
	lines = append(lines, "        0     3     6     9     12    15    18    21")
	for t := s.first; t < len(s.envelopes); {
		date, hours := s.at(t), [24]float64{}
		for ; t < len(s.envelopes) && s.at(t).Day() == date.Day(); t++ {
			hours[s.at(t).Hour()] += s.envelopes[t]
		}
		line := date.Format("Mon 02 |")
		for _, n := range hours {
			bar := string(bars[min(int(math.Ceil(8*n/s.busiestEnvelopes)), 8)])
			line += bar + bar
		}
		lines = append(lines, line+"|")
	}
	return lines
}
