package learn

import (
	"cmp"
	"math"
	"slices"
)

// Times are in milliseconds, as the relay keeps them.
const (
	hour = 3600_000
	day  = 24 * hour
	// lookBack is how far before the newest write the busiest hour is looked for.
	lookBack = 30 * day
	// earliest is the start of 2020, before which there was no relay.
	earliest = 1_577_836_800_000
)

// row is an envelope, a commit or a file. Its time is 0 if it cannot be true.
type row struct {
	at, size int64
	// weight is how many rows it stands for.
	weight float64
}

func (r row) dated(now int64) row {
	if r.at < earliest || r.at > now+day {
		r.at = 0
	}
	return r
}

// sample stands for some rows of a table. None of its figures depends much on any one row.
type sample []row

func (s sample) where(keep func(row) bool) sample {
	return slices.DeleteFunc(slices.Clone(s), func(r row) bool { return !keep(r) })
}

func (s sample) count() (n float64) {
	for _, r := range s {
		n += r.weight
	}
	return n
}

func (s sample) bySize() sample {
	return slices.SortedFunc(slices.Values(s), func(a, b row) int { return cmp.Compare(a.size, b.size) })
}

func (s sample) byTime() sample {
	s = s.where(func(r row) bool { return r.at != 0 })
	slices.SortFunc(s, func(a, b row) int { return cmp.Compare(a.at, b.at) })
	return s
}

// size is the mean, without the largest and the smallest thousandth of the rows, and at least one of each.
func (s sample) size() float64 {
	if len(s) < few {
		return 0
	}
	cut := 1 + len(s)/1000
	s = s.bySize()[cut : len(s)-cut]
	var bytes float64
	for _, r := range s {
		bytes += float64(r.size) * r.weight
	}
	return bytes / s.count()
}

// period is when the rows begin and end, or zeros if too few have a time.
// Two rows and a two-hundredth of the rest are left out at each end, and the mean gap between the others is added for each of them.
func (s sample) period() (first, last int64) {
	s = s.byTime()
	cut := 2 + len(s)/200
	if len(s) < 2*cut+few {
		return 0, 0
	}
	first, last = s[cut].at, s[len(s)-1-cut].at
	margin := (last - first) * int64(cut) / int64(len(s)-1-2*cut)
	return first - margin, last + margin
}

func (s sample) span() float64 {
	first, last := s.period()
	return float64(last - first)
}

// busiestHour is the most rows in any sixty minutes, less what the chance of sampling may have added.
func (s sample) busiestHour() (most float64) {
	var count, variance float64
	s, first := s.byTime(), 0
	for _, r := range s {
		count, variance = count+r.weight, variance+r.weight*(r.weight-1)
		for ; r.at-s[first].at >= hour; first++ {
			w := s[first].weight
			count, variance = count-w, variance-w*(w-1)
		}
		most = max(most, count-2*math.Sqrt(max(variance, 0)))
	}
	return most
}
