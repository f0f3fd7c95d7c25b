package learn

import (
	"math"
	"sort"
)

const (
	// usualInterval is how often the protocol has a device attest, in seconds.
	usualInterval = 900
	// sparseInterval is the mean time between a device's attestations if it is online for only a sixteenth of the time.
	// Fewer than that are taken to come on connecting alone, which a device does on at least every other working day.
	sparseInterval, longestInterval = 16 * usualInterval, 2 * workday
	// bandWidth is how many times the smallest attestation the largest may be. They differ with the groups that a device is in.
	bandWidth = 1.5
	// evidence is the least number of sampled rows from which a band of sizes, or its absence in other groups, is inferred.
	evidence = 10
)

// band is the sizes from least up to end, exclusive.
type band struct{ least, end float64 }

func (b band) holds(r row) bool { return float64(r.size) >= b.least && float64(r.size) < b.end }
func (b band) lacks(r row) bool { return !b.holds(r) }

// sizes counts the rows of a sample that are in a band.
type sizes struct {
	sorted sample
	// before[i] is the weight of sorted[:i].
	before []float64
}

func newSizes(s sample) sizes {
	z := sizes{s.bySize(), []float64{0}}
	for i, r := range z.sorted {
		z.before = append(z.before, z.before[i]+r.weight)
	}
	return z
}

func (z sizes) in(b band) (sampled int, count float64) {
	index := func(size float64) int {
		return sort.Search(len(z.sorted), func(i int) bool { return float64(z.sorted[i].size) >= size })
	}
	from, to := index(b.least), index(b.end)
	return to - from, z.before[to] - z.before[from]
}

// findAttestations looks for many envelopes of much the same size, which is common in the root group and rare in the others.
// Where the other groups hold too little to compare, the envelopes must come about as often as attestations do.
// deviceTime is the seconds that all devices together were online. The count is 0 if there are none.
func findAttestations(root, others sample, deviceTime float64) (best band, count float64) {
	here, there := newSizes(root), newSizes(others)
	all, allThere := root.count(), others.count()
	oddness := func(n float64) float64 { return math.Abs(math.Log(deviceTime / n / usualInterval)) }
	for i, r := range here.sorted {
		if i > 0 && r.size == here.sorted[i-1].size {
			continue
		}
		b := band{float64(r.size), float64(r.size) * bandWidth}
		sampled, n := here.in(b)
		_, below := here.in(band{b.least / bandWidth, b.least})
		_, above := here.in(band{b.end, b.end * bandWidth})
		every := deviceTime / n
		if sampled < evidence || n < 3*max(below, above) || every < 1 || every > longestInterval {
			continue
		}
		sampledThere, elsewhere := there.in(b)
		distinct := oddness(n) < math.Log(4) && len(root)+len(others)-sampled-sampledThere >= evidence
		if len(others) >= evidence && allThere >= all/100 {
			distinct = elsewhere/allThere < n/all/3
		}
		// Bands that overlap are the same envelopes, and the fuller one has more of them.
		if overlaps := b.least < best.end; distinct && (count == 0 || (overlaps && n > count) || (!overlaps && oddness(n) < oddness(count))) {
			best, count = b, n
		}
	}
	return best, count
}
