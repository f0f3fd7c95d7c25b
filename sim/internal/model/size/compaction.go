package size

import (
	"fmt"
	"sort"

	"wealdsim/internal/words"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/model/demand"
)

// This file is what a retention policy takes: the time of a first compaction, and the snapshots that stay for good.

const (
	// A DROP took so many seconds for each row and for each byte that it deleted, on release 0.1.27 with a local disk, in the largest logs that were tried. It uses one core.
	dropRow, dropByte = 3e-6, 8e-9
	// dropLimit is the seconds after which the relay's database gives a statement up.
	dropLimit = 15
	// A steward writes a checkpoint after so many envelopes, or after that long.
	checkpointEvery, checkpointWithin = 512, 7 * scenarios.Day
)

// checkpoint is the snapshots that go with each checkpoint. The vendor has not published their size, so it is that of a compact event.
var checkpoint = scenarios.NewEvent(scenarios.Compact)

// firstCompaction is the deletion of all that the fleet's busiest group holds.
type firstCompaction struct {
	Envelopes float64  `json:"envelopes"`
	Seconds   *float64 `json:"seconds"`
	// Month is the first, counted from 1, by whose end it would come within the headroom of the time-out. It is nil if that is over ten years away.
	Month *int `json:"begin_before_month"`
}

func (f *form) groups() []demand.Class {
	return demand.NewShape(&f.scenario, demand.Workspaces{Devices: f.largest, Copies: 1}).Classes
}

// logBytes adds up a group's ciphertexts, without its commits.
func logBytes(s scenarios.Scenario, c demand.Class) float64 {
	c.Commits = 0
	return c.Bytes(s)
}

// dropping is the seconds of one core that it takes to delete a group's log.
func (f *form) dropping(c demand.Class) float64 {
	return dropRow*c.Log() + dropByte*logBytes(f.scenario, c)
}

// deleting is the seconds that an event's DROPs take, one after another.
func (f *form) deleting(e scenarios.Event) (seconds float64) {
	if e.Do != scenarios.Compact {
		return 0
	}
	aimed := demand.Shape{Classes: f.groups()}.Target(e).Name
	for _, c := range f.groups() {
		if e.Channel == "" || c.Name == aimed {
			seconds += c.Groups * min(f.dropping(c), dropLimit)
		}
	}
	return seconds
}

// slowestDrop returns the envelopes of the group that takes longest to compact, and that time beside the working day on so many cores.
func (f *form) slowestDrop(cores float64) (envelopes, seconds float64) {
	for _, c := range f.groups() {
		if took := max(f.dropping(c), spared(f.dropping(c), cores, f.rates[0].cpu)); took > seconds {
			envelopes, seconds = c.Log(), took
		}
	}
	return envelopes, seconds
}

// firstCompaction is for a relay of the fleet's age that has had no policy so far.
func (f *form) firstCompaction(cores float64) (c firstCompaction) {
	s := f.scenario
	s.Retention = 0
	envelopes, seconds := f.of(s).slowestDrop(cores)
	c.Envelopes, c.Seconds = envelopes, tenths(seconds)
	month := 1 + sort.Search(mostMonths, func(before int) bool {
		_, seconds := f.of(aged(s, float64(before+1))).slowestDrop(cores)
		return seconds > dropLimit*(1-float64(f.Headroom))
	})
	if month <= mostMonths {
		c.Month = &month
	}
	return c
}

func (c firstCompaction) String() string {
	text := fmt.Sprintf("A first compaction of the busiest group's %s envelopes", words.Count(int64(c.Envelopes)))
	if c.Seconds == nil || *c.Seconds > dropLimit {
		text += fmt.Sprintf(" would pass the relay's time-out of %d s.", dropLimit)
	} else {
		text += fmt.Sprintf(" takes %s, and the relay gives up after %d s.", timeText(*c.Seconds), dropLimit)
	}
	if c.Month != nil {
		text += fmt.Sprintf(" A retention policy has to be begun before month %d, or sooner on a busy machine.", *c.Month)
	}
	return text
}

// withAnchors lengthens a scenario's retention by as much as makes up for the rows of its snapshots and checkpoints, which no compaction deletes.
func withAnchors(s scenarios.Scenario) scenarios.Scenario {
	if gone := s.Aged() - s.Retention; s.Retention > 0 && gone > 0 {
		s.Retention += gone / checkpointEvery * scenarios.Duration(checkpoint.Envelopes+1)
	}
	return s
}

// snapshots is the bytes of those that retention has left behind. They are taken to be no larger than what they replace.
func (f *form) snapshots() (bytes float64) {
	if f.scenario.Retention == 0 {
		return 0
	}
	whole, kept := f.scenario, withAnchors(f.scenario)
	whole.Retention = 0
	for _, w := range demand.Population(whole) {
		left := demand.NewShape(&kept, w).Classes
		for i, c := range demand.NewShape(&whole, w).Classes {
			checkpoints := max((c.Log()-left[i].Log())/checkpointEvery, float64(c.Span-left[i].Span)/float64(checkpointWithin))
			bytes += c.Groups * min(checkpoints*float64(checkpoint.Envelopes)*float64(checkpoint.Size), logBytes(whole, c)-logBytes(kept, left[i]))
		}
	}
	return bytes
}
