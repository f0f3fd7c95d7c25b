// Package machine models how long a relay takes over its work. It has cores, a pool of database connections, a row for each workspace's writes and each group's, and
// one lock for every fan-out. Virtual time runs each frame through a Machine, and a size uses the same prices in closed form.
package machine

import (
	"cmp"
	"math"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/model/cost"
	"wealdsim/sim/internal/protocol/wire"
)

const (
	// LockedShare of the relay's CPU for a delivery is spent under its one lock. docs/reference/model.md says how that was measured.
	LockedShare = 0.052
	// DefaultPool is the relay's own.
	DefaultPool = 8
	// PoolPatience is how long a request waits for a connection before it is refused.
	PoolPatience = 5 * time.Second
	// rowWork is the seconds for which a write holds its workspace's row on a fast local disk, as in the search that is built in.
	rowWork = 1.0 / 1122
	// timeSlice is the seconds for which a scheduler lets one task keep a core.
	timeSlice = 0.004
	// spreadFrom is the seconds of a fan-out's work that are worth a core of their own.
	spreadFrom = 0.02
)

// Spec is a relay, its database, its proxy and its storage on shared cores.
type Spec struct {
	// Costs must have no gaps, as calibration.Costs returns them.
	Costs *cost.Model
	Cores float64
	// Pool is the number of database connections. With 0, it is the number that the search measured with.
	Pool int
	// On is the disk and the distance of the database.
	On scenarios.Machine
}

// Ideal is a stack whose only waits are for that machine's disk and network.
func Ideal(on scenarios.Machine) Spec {
	return Spec{Costs: &cost.Model{Costs: results.Costs{Usable: 1}}, Cores: 1, On: on}
}

// Route is a frame's way through the relay.
type Route uint8

// The routes.
const (
	Forwarded Route = iota // it needs no database
	Checked                // the database is read
	Stored                 // its workspace's row is written
	Streamed               // the relay takes in rows as the database sends them, so both hold the place in the pool
)

// Job is the work that one frame causes, as Price has divided it up.
type Job struct {
	Route     Route
	Workspace int
	Group     wire.ID
	// All are in seconds. pooled is the CPU that is spent while holding a database connection, own the rest of the CPU before the fan-out,
	// and fanOut the CPU for that. row and lock are how long the job holds its workspace's row and the relay's lock.
	pooled, own, fanOut, row, lock float64
	// away is the time for which it holds a database connection with no CPU and no row, as its queries cross the network.
	away float64
	// used is the time for which it occupies a core, by process, in the order of Costs.Processes.
	used [results.Processes]float64
}

// Price works out the job for a frame's own work, and that of its fan-out.
func (s Spec) Price(route Route, own, fanOut results.Work) Job {
	j := Job{Route: route}
	for i, p := range s.Costs.Processes() {
		before, after := cost.Cores(p, own), cost.Cores(p, fanOut)
		j.used[i], j.fanOut = (before+after)/s.fills(route), j.fanOut+after
		if route == Streamed || (route != Forwarded && p == &s.Costs.Database) {
			j.pooled += before
		} else {
			j.own += before
		}
	}
	if j.lock, j.away = s.Locked(fanOut), s.Away(own); route == Stored {
		j.row, j.away = s.AtRow(own.Writes(), 0), j.away-2*s.trip()
	}
	return j
}

// Locked is the seconds for which that work holds the lock.
func (s Spec) Locked(w results.Work) float64 {
	return w.Deliveries * s.Costs.Relay.Delivery * LockedShare
}

func (s Spec) trip() float64 { return s.On.DatabaseRTT.D().Seconds() }

// Away is the seconds that the queries of that work spend on the network.
func (s Spec) Away(w results.Work) float64 {
	return s.trip() * cost.Weigh(w, func(p *results.Part) float64 { return p.Trips })
}

// Pooled is the seconds for which that work holds a database connection and waits for the network or the disk.
func (s Spec) Pooled(w results.Work) float64 { return s.Away(w) + w.Writes()*s.On.Flush.D().Seconds() }

// AtRow is the seconds that so many writes of one workspace take, since they take turns. Of them, busiest are to one group.
//
// A write locks its group's row, then a round trip later its workspace's, and after another it commits and is flushed. Writes to
// different groups overlap in the first of those trips, so that one counts only as often as two in a row are to the same group.
func (s Spec) AtRow(writes, busiest float64) float64 {
	var each float64
	if s.Costs.WorkspaceWrites > 0 {
		each = 1 / s.Costs.WorkspaceWrites
	}
	if s.On.Waits() && writes > 0 {
		// The search may itself have been made on such a machine, so its figure is only a floor.
		each = max(each, min(each, rowWork)+s.On.Flush.D().Seconds()+s.trip()*(1+busiest*busiest/(writes*writes)))
	}
	return writes * each
}

// fills is the share of a core that such work can put to use. Small frames lose the rest to waking up,
// but a RECON reads its rows in one go, and was seen to fill the core.
func (s Spec) fills(route Route) float64 {
	if route == Streamed {
		return 1
	}
	return s.Costs.Usable
}

// Takes is how many cores it takes to do that much work in each second.
func (s Spec) Takes(w results.Work) float64 {
	rows := s.Costs.Busy(results.Work{ReconRows: w.ReconRows})
	return rows/s.fills(Streamed) + (s.Costs.Busy(w)-rows)/s.fills(Stored)
}

// Machine runs jobs on a Spec, in the time of a clock.
type Machine struct {
	Spec
	// Connections is how many are open. They take a little of the cores.
	Connections float64
	// Used is the seconds for which each process has occupied a core, in the order of Costs.Processes. Whoever reads it may reset it.
	Used [results.Processes]float64

	clock           *clock.Clock
	cpu, pool, lock queue
	rows            map[int]*queue // by workspace
	groups          map[wire.ID]*queue
	idleCost        float64 // cores for each connection
}

// New returns a machine with nothing to do.
func New(s Spec, c *clock.Clock) *Machine {
	return &Machine{
		Spec: s, clock: c, rows: map[int]*queue{}, groups: map[wire.ID]*queue{}, idleCost: s.Costs.Busy(results.Work{Connections: 1}),
		cpu: queue{places: int(math.Ceil(s.Cores))}, pool: queue{places: cmp.Or(s.Pool, s.Costs.PoolSize, DefaultPool)}, lock: queue{places: 1},
	}
}

// PoolUse is how many of the pool's connections are in use, and how many it has.
func (m *Machine) PoolUse() (inUse, size int) { return m.pool.taken, m.pool.places }

// Do calls done when the job is over, or with false when the relay refuses it because the pool stayed full.
func (m *Machine) Do(j Job, done func(served bool)) {
	finish := func() {
		m.spend(j.Route, j.own, func() {
			m.hold(&m.lock, j.lock, func() {
				m.spread(j.fanOut, func() {
					for i, seconds := range j.used {
						m.Used[i] += seconds
					}
					done(true)
				})
			})
		})
	}
	if j.pooled+j.row+j.away == 0 {
		finish()
		return
	}
	waiting := m.pool.enter(func() {
		// A write keeps its place in the pool while it waits for its rows.
		m.spend(j.Route, j.pooled, func() {
			m.wait(j.away, func() {
				m.write(j, func() {
					m.pool.leave()
					finish()
				})
			})
		})
	})
	if waiting != nil {
		m.clock.After(PoolPatience, func() {
			if waiting.giveUp() {
				done(false)
			}
		})
	}
}

// write takes a job through its group's row and its workspace's, if it stores anything, and calls then.
func (m *Machine) write(j Job, then func()) {
	if j.row == 0 {
		then()
		return
	}
	group := row(m.groups, j.Group)
	group.enter(func() {
		m.wait(m.trip(), func() {
			m.hold(row(m.rows, j.Workspace), j.row, func() {
				group.leave()
				then()
			})
		})
	})
}

func row[K comparable](rows map[K]*queue, key K) *queue {
	if rows[key] == nil {
		rows[key] = &queue{places: 1}
	}
	return rows[key]
}

func (m *Machine) wait(seconds float64, then func()) {
	if seconds <= 0 {
		then()
	} else {
		m.clock.After(duration(seconds), then)
	}
}

// Disconnect is the job of a connection's end, at which the relay looks through all the others under its lock.
func (m *Machine) Disconnect() Job {
	seconds := m.Costs.DisconnectWalk * m.Connections
	j := Job{fanOut: seconds, lock: seconds}
	j.used[0] = seconds / m.fills(Forwarded)
	return j
}

func duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

// hold waits for a place in a queue, keeps it for that long, and calls then. It takes no core meanwhile: the
// CPU is charged separately, since whoever holds a lock is seldom kept from a core.
func (m *Machine) hold(q *queue, seconds float64, then func()) {
	if seconds == 0 {
		then()
		return
	}
	q.enter(func() {
		m.clock.After(duration(seconds), func() {
			q.leave()
			then()
		})
	})
}

// spend uses that much CPU, one time slice after another, and calls then. The tasks that are running share the usable cores equally.
func (m *Machine) spend(route Route, seconds float64, then func()) {
	if seconds <= 0 {
		then()
		return
	}
	m.cpu.enter(func() {
		slice, usable := min(seconds, timeSlice), m.Cores*m.fills(route)
		if m.cpu.taken < m.cpu.places/2 {
			slice = min(seconds, 8*timeSlice) // nobody is about to wait for it
		}
		share := min(max(usable-m.idleCost*m.Connections, usable/20)/float64(m.cpu.taken), 1)
		m.clock.After(duration(slice/share), func() {
			m.cpu.leave()
			m.spend(route, seconds-slice, then)
		})
	})
}

// spread is spend for work that each reader's connection does for itself, and so on several cores at once.
func (m *Machine) spread(seconds float64, then func()) {
	parts := max(min(int(seconds/spreadFrom), m.cpu.places), 1)
	left := parts
	for range parts {
		m.spend(Forwarded, seconds/float64(parts), func() {
			if left--; left == 0 {
				then()
			}
		})
	}
}
