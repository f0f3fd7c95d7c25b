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
)

// Question is what is asked of a sizing, beside the fleet.
type Question struct {
	// Stalled is the share of devices that have stopped reading at once in a bad moment, and Headroom that of the machine which is to stay free.
	Stalled, Headroom scenarios.Share
	// Grow, if set, also sizes a fleet that many times as large.
	Grow float64
	// Cores and Memory, if either is set, ask what a machine of that size holds.
	Cores  float64
	Memory scenarios.Size
}

// Answer is a sizing, with what else was asked.
type Answer struct {
	// now is the fleet as it was described. grown is nil unless growth was asked about.
	now, grown *sheet

	question Question
	// inOne is the fleet in as few workspaces as can hold it, if it was described as more.
	inOne *sheet
	// wall is the first that growth meets, and holds the first on the machine that was named. Either may be nil.
	wall, holds *wall
	savings     []saving
	lacks       []string
	sizer       sizer
}

// wall is a limit, and the most devices that stay within it.
type wall struct {
	Name    results.Bottleneck `json:"name"`
	Devices int                `json:"devices"`
	Says    string             `json:"says"`
}

// byWorkspaceSize is a wall that no run can meet, since no scenario may go past it.
const byWorkspaceSize results.Bottleneck = "workspace-size"

// saving is what one change would spare.
type saving struct {
	Change string `json:"change"`
	// Share is of the CPU in use, and Cores what the machine would then need.
	Share float64 `json:"share_of_cpu"`
	Cores int     `json:"cores"`
}

// SizeScenario works out what a scenario's population needs, from the costs that a search fitted. Its probes are left out.
func SizeScenario(from *results.Capacity, s scenarios.Scenario, q Question) (*Answer, error) {
	costs, lacks, err := usableCosts(from)
	if err = cmp.Or(err, validate(s), q.check(s)); err != nil {
		return nil, err
	}
	z := sizer{from, costs, q.Stalled, q.Headroom}
	a := &Answer{now: z.sheet(s), question: q, lacks: lacks, sizer: z}
	devices := a.now.devices
	if a.now.workspaces > fewestWorkspaces(s) {
		a.inOne = z.sheet(inWorkspaces(s, 1))
	}
	if q.Grow > 0 {
		a.grown = z.sheet(withDevices(s, int(math.Round(float64(devices)*q.Grow))))
		a.wall = z.firstWall(s, a.grown.devices, cmp.Or(q.Cores, float64(a.now.Cores)), float64(q.Memory))
	}
	if q.Cores > 0 || q.Memory > 0 {
		a.holds = z.firstWall(s, mostSized, q.Cores, float64(q.Memory))
	}
	a.savings = z.savings(a.now)
	return a, nil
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

// firstWall is the limit that the fleet meets first as it grows to that many devices, or nil. Cores or memory of 0 is no limit.
func (z sizer) firstWall(s scenarios.Scenario, upTo int, cores, memory float64) *wall {
	room := z.costs.WorkspaceWrites * (1 - float64(z.headroom))
	limit := func(devices int) *wall {
		if s.Population.OneWorkspace && devices > s.FullWorkspace() {
			return &wall{Name: byWorkspaceSize, Says: "the relay's limit of " + workspaceLimit(s) + " in a workspace"}
		}
		switch sheet := z.sheet(withDevices(s, devices)); {
		case cores > 0 && sheet.need > cores:
			return &wall{Name: results.ByRelayCPU, Says: "the cores (" + words.Number(cores) + ")"}
		case memory > 0 && sheet.provide() > memory:
			return &wall{Name: results.ByMemory, Says: "the memory (" + words.Bytes(memory) + ")"}
		case room > 0 && sheet.writes > room:
			return &wall{Name: results.ByWorkspaceRow, Says: "the one database row that a workspace's writes queue on, which more cores do not help"}
		}
		return nil
	}
	if limit(upTo) == nil {
		return nil
	}
	// A fleet has two devices at least.
	held := sort.Search(upTo-2, func(i int) bool { return limit(i+2) != nil })
	w := limit(held + 2)
	if held > 0 {
		w.Devices = held + 1
	}
	return w
}

// savings lists the changes that would spare some CPU, the best first.
func (z sizer) savings(now *sheet) (all []saving) {
	s := *now.scenario
	try := func(change string, changed scenarios.Scenario) {
		sheet := z.sheet(changed)
		if share := 1 - z.costs.CoresUsed(sheet.Peak)/z.costs.CoresUsed(now.Peak); share >= 0.01 {
			all = append(all, saving{change, share, sheet.Cores})
		}
	}
	// Rosters believe a beat for 120 s at most, and should survive the loss of one.
	if slower := min(2*s.Beats.Every, scenarios.Duration(time.Minute)); slower > s.Beats.Every {
		changed := s
		changed.Beats.Every = slower
		try(fmt.Sprintf("a beat every %s, which only the clients can choose", slower), changed)
	}
	try("presence off, with WEALD_RELAY_LIVE=off", withoutPresence(s))
	if now.workspaces == 1 && now.devices >= 4 {
		try("a second workspace, on a second relay, for half of the people", inWorkspaces(s, 2))
	}
	slices.SortStableFunc(all, func(a, b saving) int { return cmp.Compare(b.Share, a.Share) })
	return all
}
