package capacity

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/calibration"
	"wealdsim/sim/internal/plan"
)

// Question is what is asked of a sizing, beside the fleet.
type Question struct {
	// Stalled is the share of devices that have stopped reading at once in a bad moment, and Headroom that of the machine which is to stay free.
	Stalled, Headroom scenarios.Share
	// Grow, if set, also sizes a fleet that many times as large.
	Grow float64
	// Cores and Memory, if either is set, ask what a machine of that size holds, and for how long.
	Cores  float64
	Memory scenarios.Size
	// After, if set, is the relay's age. By default it is a year, unless the scenario states an age or a history.
	After *scenarios.Duration
}

const (
	defaultAge = 12 * scenarios.Month
	// mostMonths is how far ahead a machine is followed.
	mostMonths = 120
)

// Answer is a sizing, with what else was asked.
type Answer struct {
	// now is the fleet as it was described. grown is nil unless growth was asked about.
	now, grown *sheet

	question Question
	// inOne is the fleet in as few workspaces as can hold it, if it was described as more.
	inOne *sheet
	walls []wall
	// holds is the first limit on the machine that was named, and lasts how long that is enough. Both are nil if none was.
	holds *wall
	lasts *lifetime
	// savings are the changes that would help, and readings the answer if what is not published about clients is otherwise.
	savings, readings []variant
	lacks             []string
	// proof is nil unless the fleet was run.
	proof *proof
}

// variant is the answer for a fleet that differs in one way.
type variant struct {
	Change string `json:"change"`
	// Share is the part of the CPU in use that it spares, and Cores what the machine would then need.
	Share float64 `json:"share_of_cpu"`
	Cores int     `json:"cores"`
	Held  bool    `json:"held"`
}

// lifetime is how long a machine meets the service level.
type lifetime struct {
	// Month is the first in which it does not, counted from 1. It is 0 if it never does, and nil if it still does after ten years.
	Month *int   `json:"fails_in_month"`
	Why   string `json:"why,omitempty"`
	// Retention is the longest with which it lasts until RetainedUntil, which is as long as any retention makes it last. It is 0 if none helps.
	Retention     scenarios.Duration `json:"retention,omitempty"`
	RetainedUntil int                `json:"months_with_retention,omitempty"`
}

// SizeScenario works out what a scenario's population needs, from the costs that a search fitted. Its probes are left out.
func SizeScenario(from *results.Capacity, s scenarios.Scenario, q Question) (*Answer, error) {
	if q.After != nil {
		s = aged(s, *q.After)
	} else if s.Age == nil && !plan.HasPast(s) {
		s = aged(s, defaultAge)
	}
	s.Slow = 0
	costs, lacks, err := calibration.Costs(from)
	if err = cmp.Or(err, validate(s), q.check(s)); err != nil {
		return nil, err
	}
	return (&sizer{from, costs, q.Stalled, q.Headroom}).answer(s, q, lacks), nil
}

func (z *sizer) answer(s scenarios.Scenario, q Question, lacks []string) *Answer {
	a := &Answer{now: z.sheet(s), question: q, lacks: lacks}
	if a.now.fleet.workspaces > fewestWorkspaces(s) {
		a.inOne = z.sheet(inWorkspaces(s, 1))
	}
	if q.Grow > 0 {
		a.grown = z.sheet(withDevices(s, int(math.Round(float64(a.now.devices)*q.Grow))))
	}
	a.walls = a.now.walls(a.now, a.grown)
	if q.Cores > 0 || q.Memory > 0 {
		a.holds, a.lasts = a.mostOnMachine(), a.lifetime()
	}
	a.savings, a.readings = a.findSavings(), a.otherReadings()
	return a
}

func (q Question) check(s scenarios.Scenario) error {
	switch {
	case !(q.Headroom >= 0 && q.Headroom < 1 && q.Stalled >= 0 && q.Stalled <= 1):
		return errors.New("--headroom must be below 100%, and --stalled 100% at most")
	case q.Grow != 0 && !(q.Grow > 1 && q.Grow*float64(s.Population.Devices) <= mostSized):
		return errors.New("--grow must be above 1, and lead to 100,000,000 devices at most")
	case !(q.Cores >= 0 && q.Cores <= 100_000):
		return errors.New("--cores must be above zero, and 100,000 at most")
	case q.Memory != 0 && q.Memory < 1<<20:
		return fmt.Errorf("--memory is %s; write it with its unit, like 4GiB", q.Memory)
	}
	return nil
}

// outgrows says in what way a fleet is too much for the machine that was named, or returns nil.
func (a *Answer) outgrows(s scenarios.Scenario) *wall {
	q, at := a.question, a.now.outline(s)
	at.Cores = int(math.Ceil(cmp.Or(q.Cores, float64(a.now.Cores))))
	switch {
	case q.Memory > 0 && at.provide() > float64(q.Memory):
		return &wall{Name: results.ByMemory, Says: "the memory (" + words.Bytes(int64(q.Memory)) + ")"}
	case !at.pastCeiling() && at.holdsOn(at.machine(cmp.Or(q.Cores, at.ample()))):
		return nil
	case at.pastCeiling() || !at.holdsOn(at.machine(at.ample())):
		return &wall{Says: "a wall, which no machine moves"}
	}
	return &wall{Name: results.ByRelayCPU, Says: "the cores (" + words.Number(q.Cores) + ")"}
}

// mostOnMachine is the limit that the fleet meets first as it grows on the machine that was named, or nil.
func (a *Answer) mostOnMachine() *wall {
	s, upTo := *a.now.scenario, mostSized
	if ceilings := a.now.ceilings(); len(ceilings) > 0 {
		upTo = ceilings[0].Devices + 1
	}
	var limit *wall
	held := mostDevices(upTo, func(devices int) bool {
		met := a.outgrows(withDevices(s, devices))
		limit = cmp.Or(met, limit)
		return met == nil
	})
	switch {
	case limit == nil:
		return nil
	case limit.Name == "" && len(a.walls) > 0:
		limit = new(a.walls[0])
		if float64(limit.Devices) < precise*float64(held+1) {
			return limit
		}
	}
	limit.Devices = held
	return limit
}

func (a *Answer) lifetime() *lifetime {
	// failsAt is the first age, in months, at which the machine is not enough. It is past mostMonths if there is none.
	failsAt := func(s scenarios.Scenario) int {
		return sort.Search(mostMonths+1, func(months int) bool { return a.outgrows(aged(s, scenarios.Duration(months)*scenarios.Month)) != nil })
	}
	s := *a.now.scenario
	month := failsAt(s)
	if month > mostMonths {
		return &lifetime{}
	}
	then := aged(s, scenarios.Duration(month)*scenarios.Month)
	l := &lifetime{Month: &month, Why: "the limit is " + a.outgrows(then).Says}
	if month == 0 {
		return l
	}
	if load := describe(then).all; a.outgrows(withoutJoins(then)) == nil {
		l.Why += ", since a new device then misses the vendor's target for fetching the history"
	} else if a.now.costs.Busy(results.Work{Replays: load.Storm.Replays}) > a.now.costs.Busy(results.Work{ReconRows: load.Storm.ReconRows}) {
		l.Why += fmt.Sprintf(", since each device that connects is replayed %s commits", words.Count(int(load.Storm.Replays/load.Storm.Handshakes)))
	} else {
		l.Why += fmt.Sprintf(", since the relay reads %s rows for each device that connects", words.Count(int(load.Storm.ReconRows/load.Storm.Handshakes)))
	}
	s.Retention = scenarios.Day
	if until := failsAt(s) - 1; until >= month {
		s.Retention = a.now.scenario.Retention
		l.RetainedUntil = until
		l.Retention = longestRetention(aged(s, scenarios.Duration(until)*scenarios.Month), func(s scenarios.Scenario) bool { return a.outgrows(s) == nil })
	}
	return l
}

func (a *Answer) variant(change string, changed scenarios.Scenario, times int) variant {
	now, then := a.now, a.now.sheet(changed)
	return variant{change, 1 - float64(times)*now.costs.CoresUsed(then.Peak)/now.costs.CoresUsed(now.Peak), then.Cores, then.Held}
}

// findSavings lists the changes that would spare some CPU, the best first. If no machine holds the fleet, it lists those with which one would.
func (a *Answer) findSavings() (all []variant) {
	now, s := a.now, *a.now.scenario
	try := func(change string, changed scenarios.Scenario, relays int) {
		if v := a.variant(change, changed, relays); v.Held && (v.Share >= 0.01 || !now.Held) {
			if now.Held {
				v.Cores = min(v.Cores, now.Cores) // one rehearsal's queues can differ from another's by a core, and less work needs no more
			}
			all = append(all, v)
		}
	}
	// Rosters believe a beat for 120 s at most, and should survive the loss of one.
	if slower := min(2*s.Beats.Every, scenarios.Duration(time.Minute)); slower > s.Beats.Every {
		changed := s
		changed.Beats.Every = slower
		try(fmt.Sprintf("a beat every %s, which only the clients can choose", slower), changed, 1)
	}
	try("presence off, with WEALD_RELAY_LIVE=off", withoutPresence(s), 1)
	anyMachine := func(s scenarios.Scenario) bool {
		at := now.outline(s)
		return !at.pastCeiling() && at.holdsOn(at.machine(at.ample()))
	}
	kept, relays := s, 2
	if kept.Retention = 7 * scenarios.Day; !now.Held {
		kept.Retention = longestRetention(s, anyMachine)
		each := mostDevices(now.devices, func(devices int) bool { return anyMachine(withDevices(s, devices)) })
		relays = max((now.devices+max(each, 1)-1)/max(each, 1), 2)
	}
	if kept.Retention > 0 && kept.Retention < min(s.Aged(), cmp.Or(s.Retention, s.Aged())) {
		try(fmt.Sprintf("a retention policy of %d days", kept.Retention/scenarios.Day), kept, 1)
	}
	if (now.fleet.workspaces == 1 || !now.Held) && now.devices >= 2*relays {
		each := (now.devices + relays - 1) / relays
		try(fmt.Sprintf("%s relays, each with %s of the devices and that many cores", words.Count(relays), words.Count(each)), withDevices(s, each), relays)
	}
	slices.SortStableFunc(all, func(a, b variant) int { return cmp.Compare(b.Share, a.Share) })
	return all
}

// otherReadings sizes the fleet under the other reading of each thing that the vendor has not published about its clients.
func (a *Answer) otherReadings() (all []variant) {
	s := *a.now.scenario
	load := a.now.fleet.all.Storm
	groups := load.Subscriptions / load.Handshakes
	if changed := s; s.Beats.In != scenarios.InAll && s.Relay.Presence {
		if changed.Beats.In = scenarios.InAll; groups > 1 {
			all = append(all, a.variant("a device beats in every one of its groups", changed, 1))
		}
		const open = 10
		if more := open + 1 - changed.Population.SharedGroups(); more > 0 {
			changed.Population.Channels = append(slices.Clip(s.Population.Channels), scenarios.Channel{Count: more, Open: true})
			all = append(all, a.variant("a device beats in every one of its groups, and there are ten open channels", changed, 1))
		}
	}
	if changed := s; s.Attestations != nil {
		// An attestation names the newest envelope of each author in each of the device's groups.
		const entry = 72
		size := scenarios.Size(min(max(entry*a.now.fleet.all.Pairs/load.Handshakes, 140), 1<<20))
		changed.Attestations = &scenarios.Attestations{Every: s.Attestations.Every, Size: size}
		all = append(all, a.variant(fmt.Sprintf("an attestation takes %d bytes for each colleague in each group, or %s", entry, words.Bytes(int64(size))), changed, 1))
	}
	return all
}
