package virtual

import (
	"cmp"
	"strings"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/clock"
	"wealdsim/sim/internal/relay"
	"wealdsim/sim/internal/traffic"
	"wealdsim/sim/internal/traffic/kinds"
	"wealdsim/sim/internal/wire"
)

const (
	// lockedShare of a delivery's cost is spent under the hub's one lock. That cannot be
	// measured on one core, so it is a guess: queueing a frame, against writing it to a socket.
	lockedShare = 0.1
	defaultPool = 8
	// timeSlice is the seconds for which a scheduler lets one task keep a core.
	timeSlice = 0.004
)

// Omissions is what the model leaves out, for reports.
var Omissions = func() string {
	var guesses []string
	for _, m := range kinds.Models {
		if m.Assumes != "" {
			guesses = append(guesses, m.Assumes)
		}
	}
	return "The model has cores, a database pool, one hub lock, one row for each workspace's writes, a read of the group's newest rows for each RECON, and a disconnect that walks every connection. " +
		"It assumes that " + strings.Join(guesses, ", and that ") + ". " +
		"It leaves out disk waits, the network, TLS and the proxy, replays, pool timeouts, the size of frames, the memory of those reads, and the scheduling noise that makes a real p99."
}()

// Machine is a relay and its database on shared cores.
type Machine struct {
	Costs results.Costs
	Cores int
}

// gate lets a fixed number through at once, and the rest in turn.
type gate struct {
	size, inUse int
	waiting     []func()
}

func (g *gate) enter(f func()) {
	if g.inUse == g.size {
		g.waiting = append(g.waiting, f)
		return
	}
	g.inUse++
	f()
}

func (g *gate) leave() {
	if len(g.waiting) == 0 {
		g.inUse--
		return
	}
	f := g.waiting[0]
	g.waiting[0], g.waiting = nil, g.waiting[1:]
	f()
}

// work is the time that frames take on a Machine.
type work struct {
	*Machine
	clock            *clock.Clock
	hub              *relay.Hub
	cpu, pool, lock  gate
	rows             map[int]*gate // by workspace
	relayed, queried float64       // seconds of CPU since the last reading
}

func newWork(m *Machine, c *clock.Clock, hub *relay.Hub) *work {
	return &work{Machine: m, clock: c, hub: hub, cpu: gate{size: m.Cores}, pool: gate{size: cmp.Or(m.Costs.PoolSize, defaultPool)}, lock: gate{size: 1}, rows: map[int]*gate{}}
}

func (w *work) idle() results.Work {
	return results.Work{Connections: float64(w.hub.Stats.Connections)}
}

// usable is the share of its cores that the calibration found a relay can fill before it breaks.
func (w *work) usable() float64 { return cmp.Or(w.Costs.Usable, 1) }

// spend takes a core. Work is stretched by what idle connections take, and by what cannot be used.
func (w *work) spend(seconds float64, account *float64, then func()) {
	if seconds == 0 {
		then()
		return
	}
	cores := float64(w.Cores)
	left := max(cores*w.usable()-w.Costs.Relay.Cores(w.idle())-w.Costs.Database.Cores(w.idle()), cores/20)
	w.cpu.enter(func() {
		w.clock.After(time.Duration(seconds*cores/left*float64(time.Second)), func() {
			*account += seconds
			w.cpu.leave()
			then()
		})
	})
}

// holding spends that time inside a gate.
func (w *work) holding(g *gate, seconds float64, account *float64, then func()) {
	g.enter(func() {
		w.spend(seconds, account, func() {
			g.leave()
			then()
		})
	})
}

// on calls done once the relay has spent its time on a frame. A nil frame is a disconnect.
func (w *work) on(c *relay.Conn, frame []byte, done func()) {
	if frame == nil {
		w.holding(&w.lock, w.Costs.DisconnectWalk*float64(w.hub.Stats.Connections), &w.relayed, done)
		return
	}
	for _, m := range kinds.Models {
		if m.Charge == nil {
			continue
		}
		if charge, ok := m.Charge(frame, &w.Costs); ok {
			w.carry(c, charge, done)
			return
		}
	}
	f, _ := wire.Decode(frame)
	relayed, queried := greeting(w.Costs.Relay, f), greeting(w.Costs.Database, f)
	if recon, ok := f.(wire.Recon); ok {
		w.reconcile(float64(w.hub.Reconciled(recon.Group)), relayed, queried, done)
		return
	}
	w.holding(&w.pool, queried, &w.queried, func() { w.spend(relayed, &w.relayed, done) })
}

// reconcile adds the reading of that many rows to the cost of a RECON. The relay takes them in as the database sends them,
// so both hold the place in the pool.
func (w *work) reconcile(rows, relayed, queried float64, done func()) {
	own, db := w.Costs.ReconRow()
	w.pool.enter(func() {
		w.share(queried+rows*db, &w.queried, func() {
			w.share(rows*own, &w.relayed, func() {
				w.pool.leave()
				w.spend(relayed, &w.relayed, done)
			})
		})
	})
}

// share is spend for long work, which takes turns at the cores with the rest.
func (w *work) share(seconds float64, account *float64, then func()) {
	if seconds <= timeSlice {
		w.spend(seconds, account, then)
		return
	}
	w.spend(timeSlice, account, func() { w.share(seconds-timeSlice, account, then) })
}

// carry takes a frame of some kind of traffic along its route.
func (w *work) carry(c *relay.Conn, charge traffic.Charge, done func()) {
	own, db := w.Costs.Relay.Delivery, w.Costs.Database.Delivery
	fanOut := func() {
		n := float64(max(w.hub.Audience(charge.Group)-1, 0))
		w.holding(&w.lock, n*own*lockedShare, &w.relayed, func() {
			w.spend(charge.Relay+n*(own*(1-lockedShare)+db), &w.relayed, done)
		})
	}
	switch charge.Route {
	case traffic.Forwarded:
		w.spend(charge.Relay, &w.relayed, done)
	case traffic.Checked:
		w.holding(&w.pool, charge.Database, &w.queried, fanOut)
	case traffic.Stored:
		if w.rows[c.Workspace()] == nil {
			w.rows[c.Workspace()] = &gate{size: 1}
		}
		// A write keeps its place in the pool while it waits for its workspace's row.
		w.pool.enter(func() {
			w.holding(w.rows[c.Workspace()], charge.Database, &w.queried, func() {
				w.pool.leave()
				fanOut()
			})
		})
	}
}

// greeting is the cost of one of the frames of connecting: CONNECT and AUTH make a handshake, and SUB and RECON a subscription.
func greeting(c results.ProcessCosts, f wire.Frame) float64 {
	if c.Subscription == 0 {
		return c.Handshake / 4 // an older search measured the two together
	}
	switch f.(type) {
	case wire.Sub, wire.Recon:
		return c.Subscription / 2
	}
	return c.Handshake / 2
}

// read returns the gauges of the second since the last call. A relay at its edge reads as using all of its cores.
func (w *work) read() map[results.Gauge]float64 {
	own, db := w.Costs.Relay, w.Costs.Database
	gauges := map[results.Gauge]float64{results.RelayCPU: (w.relayed + own.Cores(w.idle())) / w.usable(), results.RelayMemory: own.Memory(w.idle())}
	if db != (results.ProcessCosts{}) {
		gauges[results.DatabaseCPU], gauges[results.DatabaseMemory] = (w.queried+db.Cores(w.idle()))/w.usable(), db.Memory(w.idle())
		gauges[results.PoolSize], gauges[results.PoolInUse] = float64(w.pool.size), float64(w.pool.inUse)
	}
	w.relayed, w.queried = 0, 0
	return gauges
}
