package virtual

import (
	"strings"

	"wealdsim/results"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/load/traffic/kinds"
	"wealdsim/sim/internal/model/cost"
	"wealdsim/sim/internal/model/machine"
	"wealdsim/sim/internal/protocol/wire"
)

// Omissions is what the model leaves out, for reports.
var Omissions = func() string {
	var guesses []string
	for _, m := range kinds.Models {
		if m.Assumes != "" {
			guesses = append(guesses, m.Assumes)
		}
	}
	return "The model has cores, which the relay shares with its database, proxy and storage, a database pool, one lock for every fan-out, " +
		"and one row for each workspace's writes. It assumes that " + strings.Join(guesses, ", and that ") + ". " +
		"It leaves out reads from the disk, bandwidth, and the scheduling noise that makes a real p99."
}()

// work turns a hub's frames into a machine's jobs.
type work struct {
	*machine.Machine
	hub *relay.Hub
	// storedSize is what each stored frame is taken to hold.
	storedSize float64
}

// on calls done once the relay has spent its time on a frame, or has refused it. A nil frame is a disconnect.
func (w *work) on(c *relay.Conn, frame []byte, done func(served bool)) {
	w.Connections = float64(w.hub.Stats.Connections)
	j := w.job(frame)
	j.Workspace = c.Workspace()
	w.Do(j, done)
}

func (w *work) job(frame []byte) machine.Job {
	if frame == nil {
		return w.Disconnect()
	}
	size := float64(len(frame))
	for _, m := range kinds.Models {
		if m.Charge == nil {
			continue
		}
		if charge, ok := m.Charge(frame); ok {
			readers := float64(max(w.hub.Audience(charge.Group)-1, 0))
			charge.Work.BytesIn = size
			j := w.Price(charge.Route, charge.Work, results.Work{Deliveries: readers, BytesOut: readers * size})
			j.Group = charge.Group
			return j
		}
	}
	// CONNECT and AUTH make a handshake, and SUB and RECON a subscription.
	switch f, _ := wire.Decode(frame); f := f.(type) {
	case wire.Recon:
		return w.Price(machine.Streamed, results.Work{Subscriptions: 0.5, ReconRows: float64(w.hub.Reconciled(f.Group))}, results.Work{})
	case wire.Sub:
		return w.Price(machine.Checked, results.Work{Subscriptions: 0.5}, results.Work{})
	}
	return w.Price(machine.Checked, results.Work{Handshakes: 0.5}, results.Work{})
}

// fetch charges the relay for reading that many stored frames, and calls done when it has spent the time.
func (w *work) fetch(frames int, done func()) {
	n := float64(frames)
	w.Do(w.Price(machine.Forwarded, results.Work{Replays: n, BytesOut: n * w.storedSize}, results.Work{}), func(bool) { done() })
}

// move charges the relay's CPU for so many bytes of a file. The transfer does not wait for that.
func (w *work) move(bytes int64) {
	w.Do(w.Price(machine.Forwarded, results.Work{FileBytes: float64(bytes)}, results.Work{}), func(bool) {})
}

// read returns the gauges of the second since the last call. A relay at its edge reads as using all of its cores.
func (w *work) read() map[results.Gauge]float64 {
	gauges, open := map[results.Gauge]float64{}, float64(w.hub.Stats.Connections)
	for i, p := range w.Costs.Processes() {
		if *p != (results.ProcessCosts{}) {
			process := results.Stack()[i]
			gauges[process.CPU] = w.Used[i] + cost.Cores(p, results.Work{Connections: open})/w.Costs.Usable
			gauges[process.Memory] = cost.Memory(p, results.Footprint{Connections: open})
		}
	}
	if inUse, size := w.PoolUse(); w.Costs.Database != (results.ProcessCosts{}) || w.On.Waits() {
		gauges[results.PoolSize], gauges[results.PoolInUse] = float64(size), float64(inUse)
	}
	clear(w.Used[:])
	return gauges
}
