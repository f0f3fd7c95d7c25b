package files

import (
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/protocol/wire"
)

// This file tests a relay's janitor. One device shares a file, and then uploads another and never claims it, as a client that crashed would.
// It asks for the second until that is gone. A pass has then seen both files past their grace, so it downloads the first.

// Abandoned says how things stand with the upload that was never claimed.
type Abandoned struct {
	Device, Group int
	Fate          Fate
	// Since is when the device set out to upload it.
	Since time.Duration
	Story []traffic.Step
}

// Fate is what became of that upload.
type Fate uint8

// The fates.
const (
	Unsettled Fate = iota // the run ended first
	Outlasted             // it was collected, and the claimed file was then served whole
	Early                 // it was gone before its grace was over
	Overdue               // it was still there when the janitor had had its time
)

// lookEvery spends less than half of a device's budget of requests.
const lookEvery = 3 * time.Second

type janitorTest struct {
	*client
	Abandoned
	claimed, orphan *File
	over            bool
}

func (m *Module) testJanitor(d *device.Device, start time.Duration) {
	const size = 1 << 10
	old := m.Plan.OldFiles(m.Layout)
	shortest := slices.MinFunc(m.Groups.Of(d.Index), func(a, b uint16) int { return old[a] - old[b] })
	t := &janitorTest{client: m.client(d), Abandoned: Abandoned{Device: d.Index, Group: int(shortest)}}
	observe.On(m.Stream, func(observe.Ending) { t.end(Unsettled) })
	m.Clock.At(start, func() {
		t.claimed = t.upload(Style{Group: t.Group, Size: size}, nil)
		t.orphan = t.upload(Style{Group: t.Group, Size: size}, func(began time.Duration) {
			t.Since = began
			t.tell("has uploaded " + t.orphan.String() + ", and never claims it")
			t.look(m.Now())
		})
	})
}

func (t *janitorTest) tell(what string) {
	t.Story = append(t.Story, traffic.Step{At: t.Now(), Device: t.Device, What: what})
}

func (t *janitorTest) end(f Fate) {
	if !t.over {
		t.over, t.Fate = true, f
		observe.Emit(t.Stream, t.Abandoned)
	}
}

// look asks for the upload. The janitor's time runs from calm, since a relay that is restarted sleeps anew before its first pass.
func (t *janitorTest) look(calm time.Duration) {
	relay, asked := t.Plan.Scenario.Relay, t.Now()
	again := func() { t.Clock.After(lookEvery, func() { t.look(calm) }) }
	if t.Halted || !t.Tally.Loading(asked) {
		return
	}
	if t.recent()+len(t.queue) >= wire.BlobBudget {
		again()
		return
	}
	t.Submit(t.device, t.Group, wire.GetFile{Group: t.Keys.Groups[t.Group], Hash: t.orphan.Hash}, func(r Reply) {
		if t.Excuses.RelayBroken(t.Device, calm, t.Now()) != "" {
			calm = t.Now()
		}
		switch r.Answer.(type) {
		case wire.NoSuchFile:
			t.tell("is told that there is no such file")
			t.gone()
		case wire.DownloadFrom:
			// Nothing bounds a pass over old files, and the next pass waits for it.
			if asked-calm > relay.JanitorTime()+policy.Patience && !t.Plan.Scenario.HasOldFiles() && !t.Reused {
				t.tell("is still given a URL for it")
				t.end(Overdue)
				return
			}
			again()
		default:
			again()
		}
	})
}

// gone makes sure with a second look, since a storage may fail to find a file for a moment.
func (t *janitorTest) gone() {
	early := t.Now()-t.Since < t.Plan.Scenario.Relay.Grace()
	t.Clock.After(time.Second, func() {
		if t.Halted || !t.Tally.Loading(t.Now()) {
			return
		}
		t.Submit(t.device, t.Group, wire.GetFile{Group: t.Keys.Groups[t.Group], Hash: t.orphan.Hash}, func(r Reply) {
			switch _, gone := r.Answer.(wire.NoSuchFile); {
			case !gone:
				t.look(t.Now())
			case early && !t.restores():
				t.end(Early)
			case !early && !t.claimed.Exposed:
				t.Tally.Count(results.UploadsCollected, 1)
				t.queue = append(t.queue, &job{File: t.claimed, due: t.Now(), whole: func() {
					t.Tally.Count(results.ClaimsOutlasted, 1)
					t.end(Outlasted)
				}})
			}
		})
	})
}
