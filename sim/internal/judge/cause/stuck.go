package cause

import (
	"errors"
	"fmt"

	"wealdsim/results"
)

// History is how the attempts of some devices have gone so far.
type History struct {
	// Failed counts attempts under the counters of their causes.
	Failed map[results.Counter]int64
	// Admitted says that the relay has authenticated at least one device.
	Admitted bool
}

// Count adds attempts that failed.
func (h *History) Count(c results.Counter, n int64) {
	if h.Failed == nil {
		h.Failed = map[results.Counter]int64{}
	}
	h.Failed[c] += n
}

// Add counts in the history of other devices.
func (h *History) Add(o History) {
	for c, n := range o.Failed {
		h.Count(c, n)
	}
	h.Admitted = h.Admitted || o.Admitted
}

// Blame is the cause of an error in the light of the history. A relay whose database fails during AUTH may deny a key that it holds.
// A run's keys are admitted together, so a denial is put down to the database once another key has got in, or the database has failed openly.
func (h History) Blame(err error) *Cause {
	if errors.Is(err, Denied) && (h.Admitted || h.Failed[Database.Counter] > 0) {
		return Database
	}
	return Of(err)
}

// DeniedInError explains a denial that is put down to the database.
const DeniedInError = "a relay also denies keys that it holds while its database is slow or down, so read the logs of both"

// Stuck is the error of devices that have stopped making progress in connecting.
type Stuck struct {
	// Last is why the newest attempt of one of them failed.
	Last error
	History
}

func (s *Stuck) Error() string {
	text := Advise(s.Last).Error()
	if s.Blame(s.Last) != Of(s.Last) {
		text += "; " + DeniedInError
	}
	if list := List(s.Failed); list != "" {
		text += fmt.Sprintf(". Of the attempts so far, %s", list)
	}
	return text
}

// Unwrap returns the cause that is to blame, with the kind of reason that Last carries.
func (s *Stuck) Unwrap() error { return Mark(KindOf(s.Last, ""), s.Blame(s.Last)) }
