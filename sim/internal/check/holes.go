package check

import (
	"maps"
	"slices"

	"wealdsim/sim/internal/observe"
	"wealdsim/sim/internal/traffic/envelopes"
)

// maxHoles bounds what is kept for one reader. The first is enough to fail a check.
const maxHoles = 64

// hole is an acknowledged envelope that a later one overtook on its way to a reader.
type hole struct {
	*envelopes.Envelope
	reader int
	story  []step
}

// followHoles keeps a check's own list of holes. One that fan-out does fill, only out of order, is forgotten.
// Otherwise told is called when a notice follows it, and untold when the connection or the run ends without one.
func (e *evidence) followHoles(told, untold func(hole)) {
	var holes map[int][]hole // by reader
	take := func(reader int, which func(hole) bool, then func(hole)) {
		if len(holes[reader]) == 0 {
			return
		}
		holes[reader] = slices.DeleteFunc(holes[reader], func(h hole) bool {
			if which(h) {
				then(h)
			}
			return which(h)
		})
	}
	all := func(hole) bool { return true }
	observe.On(e.Stream, func(o envelopes.Overtaken) {
		if holes == nil {
			holes = map[int][]hole{}
		}
		if len(holes[o.Reader]) < maxHoles {
			sent := step{At: o.Later.SentAt, Device: o.Later.Author, What: "sends a later envelope"}
			story := append(o.Missed.Story(), sent, e.now(o.Reader, "gets that, but not the first"))
			holes[o.Reader] = append(holes[o.Reader], hole{o.Missed, o.Reader, story})
		}
	})
	observe.On(e.Stream, func(o envelopes.Arrived) {
		if holes != nil && !o.Fetched {
			take(o.Reader, func(h hole) bool { return h.Envelope == o.Envelope }, func(hole) {})
		}
	})
	observe.On(e.Stream, func(o observe.Notice) { take(o.Device, func(h hole) bool { return h.Group == o.Group }, told) })
	observe.On(e.Stream, func(o observe.Closed) { take(o.Device, all, untold) })
	observe.On(e.Stream, func(observe.Ended) {
		for _, reader := range slices.Sorted(maps.Keys(holes)) {
			take(reader, all, untold)
		}
	})
}
