package fleet

import (
	"math"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/chaos"
	"wealdsim/sim/internal/check"
	"wealdsim/sim/internal/clock"
	"wealdsim/sim/internal/device"
	"wealdsim/sim/internal/plan"
	"wealdsim/sim/internal/probe"
	"wealdsim/sim/internal/wire"
)

// The streams of the seed that pick traits lie past those of any event.
const (
	version1Stream = 1000 + iota
	delegatedStream
	beatStream
)

type workspace struct {
	plan.Workspace
	fleet   *Fleet
	home    *device.Home
	devices []*device.Device
	members []member
	rig     *probe.Rig
	closed  bool
}

// member is what the fleet keeps for a device.
type member struct {
	link   chaos.Link
	absent int
	// lingers is set from when the device disconnects until no roster shows it.
	lingers bool
}

func (f *Fleet) build(layout plan.Workspace) *workspace {
	s := f.Plan.Scenario
	keys := f.Secret.Keyring(f.Signer, layout.Index, layout.Size, layout.Groups)
	w := &workspace{Workspace: layout, fleet: f, members: make([]member, layout.Size)}
	readers, history, connected := layout.Size, int(s.Population.History), results.DevicesConnected
	if layout.Rig != nil {
		readers, history, connected = plan.Writer, 0, results.ProbeDevicesConnected
	}
	w.home = &device.Home{
		Clock: f.Clock, Tally: f.tally, Keys: keys, Rand: f.Plan.Rand(layout.Index), TTL: s.Beats.TTL.D(), History: history,
		Ledger: check.NewLedger(layout.Name(), f.tally, keys, readers, history),
		Online: func(*device.Device) {
			f.tally.Count(connected, 1)
			f.joined()
		},
	}
	w.home.Ledger.PresenceOff = f.PresenceOff
	old, delegated := f.Plan.Choose(version1Stream, s.Population.Version1), f.Plan.Choose(delegatedStream, s.Population.Delegated)
	for i := range layout.Size {
		traits := device.Traits{Version: wire.MaxVersion, SendsOnly: i >= readers}
		if layout.Rig == nil {
			if _, chosen := old.Place(layout.First + i); chosen {
				traits.Version = 1
			}
			_, traits.Delegated = delegated.Place(layout.First + i)
		}
		d, link := device.New(w.home, i, traits), &w.members[i].link
		*link = chaos.NewLink(d, f.Clock, w.home.Rand)
		link.Transport = f.Transport(link, layout.Index, layout.Rig != nil && i == plan.Probe)
		d.Attach(link)
		w.devices = append(w.devices, d)
	}
	if layout.Rig != nil {
		w.rig = &probe.Rig{Rig: *layout.Rig, Home: w.home, Devices: w.devices, Link: &w.members[plan.Probe].link, Foreign: w.foreignGroup()}
		if f.Rows != nil {
			w.rig.Rows = func(done func(string)) { f.Rows(layout.Index, done) }
		}
		w.rig.Cast()
	}
	return w
}

// foreignGroup is a group of some other workspace. If the run has no other, it is a group that does not exist.
func (w *workspace) foreignGroup() wire.ID {
	// One of this fleet's own is sure to be on the relay, which another shard's is not.
	for _, other := range w.fleet.Workspaces {
		if other.Index != w.Index {
			return w.fleet.Secret.Group(other.Index, 0)
		}
	}
	return w.fleet.Secret.Group(w.Index^1, 0)
}

// spread gives neighbouring devices offsets that cover 0 to 1 evenly, however many there are.
func spread(device int, shift float64) float64 {
	_, offset := math.Modf(float64(device)*(math.Phi-1) + shift)
	return offset
}

func (w *workspace) begin(start, end time.Duration) {
	f, s := w.fleet, w.fleet.Plan.Scenario
	writes := make([]func(int, time.Duration), w.Size)
	if w.rig != nil {
		w.rig.Begin(start, end, int(s.Writers.Size))
	} else {
		w.startTraffic(start, end, writes)
	}
	for n, e := range s.Events {
		everyone := e.Do.Family() == scenarios.RelayFault
		if e.Do.Family() == scenarios.Probe || (w.rig != nil && !everyone) {
			continue
		}
		hit := chaos.Hit{Event: e, Home: w.home, Start: start + e.At.D(), Foreign: w.foreignGroup()}
		for i, d := range w.devices {
			if place, chosen := f.choices[n].Place(w.First + i); chosen || everyone {
				hit.Device, hit.Link, hit.Absent, hit.Write, hit.Place = d, &w.members[i].link, &w.members[i].absent, writes[i], place
				hit.Schedule()
			}
		}
	}
}

func (w *workspace) startTraffic(start, end time.Duration, writes []func(int, time.Duration)) {
	f, s := w.fleet, w.fleet.Plan.Scenario
	f.Clock.At(start, func() { w.home.Greets = true })
	shift := f.Plan.Rand(-beatStream).Float64()
	for i, d := range w.devices {
		beats := clock.Load{Start: start, End: end, Rate: 1 / s.Beats.Every.D().Seconds(), Offset: spread(w.First+i, shift)}
		f.Clock.Pace(beats, func(due time.Duration) bool {
			d.Beat(device.Beat{}, due)
			return !w.home.Halted
		})
	}
	writers := f.Plan.Writers(w.Workspace)
	for n, i := range w.home.Rand.Perm(w.Size)[:writers] {
		next := n
		writes[i] = func(size int, due time.Duration) {
			if size == 0 {
				size = int(s.Writers.Size)
			}
			if w.members[i].absent == 0 && !w.home.Halted {
				w.devices[i].Write(next%w.Groups, size, due)
				next++
			}
		}
		write := writes[i]
		load := clock.Load{Start: start, End: end, Rate: float64(s.Writers.Rate), Offset: spread(w.Index*writers+n, shift/2)}
		f.Clock.Pace(load, func(due time.Duration) bool {
			write(0, due)
			return !w.home.Halted
		})
	}
}
