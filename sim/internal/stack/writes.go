package stack

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"sync/atomic"

	"github.com/shirou/gopsutil/v4/disk"

	"wealdsim/internal/words"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic/envelopes"
	"wealdsim/sim/internal/model/demand"
	"wealdsim/sim/internal/model/forecast"
	"wealdsim/sim/internal/protocol/wire"
	"wealdsim/sim/internal/stack/scratch"
)

// This file estimates what a run will write, and refuses a run that has no room or no permission for that.

const (
	// DefaultMayWrite is what may be written without asking to a relay or database that wealdsim did not start.
	DefaultMayWrite = 256 << 20
	// A row takes its ciphertext and about rowOverhead more in PostgreSQL's tables and indexes. The log repeats that, up to mostLog.
	rowOverhead, mostLog = 1000, 2 << 30
	// emptyCluster is what a new PostgreSQL takes, with the relay's tables and the first files of its log.
	emptyCluster = 80 << 20
)

// ErrUsage marks an error in what was asked for, as against a run that could not be made.
var ErrUsage = errors.New("bad usage")

// tooMuch refuses a run before it has written anything.
type tooMuch struct{ error }

func (tooMuch) Is(target error) bool { return target == ErrUsage }

// Allowance limits what some runs may write, together, to a relay or database that wealdsim did not start.
type Allowance struct {
	Most  scenarios.Size
	taken atomic.Int64
}

// take counts those bytes against the allowance. history is the most that may follow them, and only informs the user.
func (a *Allowance) take(bytes, history float64) error {
	a = cmp.Or(a, &Allowance{Most: DefaultMayWrite})
	total := a.taken.Add(int64(bytes))
	if total <= int64(a.Most) {
		return nil
	}
	amount := words.Bytes(total)
	if history > 0 {
		amount += ", and up to " + words.Bytes(history) + " of history,"
	}
	return tooMuch{fmt.Errorf("this command would write about %s to a relay or database that wealdsim did not start, and --may-write allows %s; "+
		"if there is room for that, add --may-write %.0fGiB", amount, words.Bytes(int64(a.Most)), math.Ceil((float64(total)+history)/(1<<30)))}
}

// stored is some envelopes and commits: how many they are, and the sum of their sizes.
type stored struct{ rows, bytes float64 }

func (s stored) tables() float64 { return s.bytes*9/8 + s.rows*rowOverhead }

func (s stored) withLog() float64 { return s.tables() + min(s.tables(), mostLog) }

// loadOf estimates what the devices and probes of those workspaces store during a run, and the bytes of their files.
func loadOf(p *plan.Plan, workspaces []plan.Workspace) (load stored, files float64) {
	f := forecast.In(p.Scenario, demand.Among(workspaces)...)
	all := f.Storm
	all.Add(f.Mean(), f.Seconds)
	load = stored{all.Writes(), all.BytesStored}
	add := func(rows, size float64) { load = stored{load.rows + rows, load.bytes + rows*size} }
	for _, w := range workspaces {
		if w.Probe == nil {
			continue
		}
		if w.Probe.Event.Do == scenarios.ProbeRefusals && !w.Probe.Neighbour {
			add(1, float64(2*wire.MaxCiphertext+p.Scenario.Relay.BytesPerMinute)) // the largest frames, and a budget of bytes
		}
		add(float64(w.Probe.Event.Envelopes), envelopes.Small)
		if e := w.Probe.Event; e.Do == scenarios.ProbeAnswers {
			add(plan.LargeEnvelopes+plan.LargeCommits/2, float64(e.Size))
		}
		add(w.Probe.SteadyRate*f.Seconds, float64(p.Scenario.Writers.Size))
		for _, flood := range append([]plan.Stall{w.Probe.Flood}, w.Probe.Stalls...) {
			if flood.Among == scenarios.AmongEnvelopes {
				add(float64(flood.Sends), float64(flood.SendSize))
			}
		}
	}
	return load, all.FilesStored
}

// Writes is about how many bytes some runs write.
type Writes struct {
	// Here is in the temporary folder, and Elsewhere is in a relay or database that wealdsim did not start.
	Here, Elsewhere float64
	// History is the most that a founder's key adds to Elsewhere. Only the relay knows how much of it is there already.
	History float64
}

// Writes estimates what a run of those workspaces writes on this target.
func (s Spec) Writes(p *plan.Plan, workspaces []plan.Workspace) Writes {
	load, files := loadOf(p, workspaces)
	oldEnvelopes, oldCommits, oldBytes := p.Stored(workspaces)
	past := stored{float64(oldEnvelopes + oldCommits), float64(oldBytes)}
	database := stored{load.rows + past.rows, load.bytes + past.bytes}.withLog()
	// A backup holds everything once more, with bytes written in hex. A restore keeps the old tables until the new ones are whole.
	backups, restores := oneIf(p.Has(scenarios.BackUp)), oneIf(p.Has(scenarios.Restore))
	copies := backups*(2*stored{load.rows + past.rows, load.bytes + past.bytes}.tables()+files) + restores*database
	if s.Started() && s.RelayBin == "" {
		return Writes{Here: (1 + backups) * (load.tables() + files)} // The hub keeps no log, and makes each old envelope when it is asked for it.
	}
	// A relay holds a file that came in parts twice while it joins them.
	inParts := func(e scenarios.Event) bool { return e.Do == scenarios.FileBurst && e.Size > wire.FilePart }
	if p.Scenario.FileSize() > wire.FilePart || slices.ContainsFunc(p.Scenario.Events, inParts) {
		files *= 2
	}
	switch {
	case s.KeyFile != "":
		return Writes{Elsewhere: load.withLog() + files, History: past.withLog()}
	case !s.Started():
		return Writes{Elsewhere: database + files}
	case s.DatabaseURL != "":
		return Writes{Here: files, Elsewhere: database}
	}
	return Writes{Here: emptyCluster + database + files + copies}
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// Reserve refuses writes for which the temporary folder has no room, and counts the others against MayWrite. Its refusals are ErrUsage.
func (s Spec) Reserve(w Writes) error {
	if w.Here > 0 {
		scratch.Sweep()
		usage, err := disk.Usage(os.TempDir())
		if err != nil {
			return fmt.Errorf("the temporary folder %s: %w", os.TempDir(), err)
		}
		if w.Here > float64(usage.Free) {
			return tooMuch{fmt.Errorf("the relay would store about %s in the temporary folder, which has %s free; "+
				"point TMPDIR at a larger disk, or ask for less history, load or files", words.Bytes(w.Here), words.Bytes(int64(usage.Free)))}
		}
	}
	return s.MayWrite.take(w.Elsewhere, w.History)
}
