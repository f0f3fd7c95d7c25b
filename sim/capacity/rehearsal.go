package capacity

import (
	"cmp"
	"math"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/clock"
	"wealdsim/sim/internal/demand"
	"wealdsim/sim/internal/excuse"
	"wealdsim/sim/internal/forecast"
	"wealdsim/sim/internal/machine"
)

// This file plays a forecast through the model of a machine, to see whether that meets the service level at every moment.
// It is what virtual time does, without the devices: one job stands for a frame, and for several if there are very many.

const (
	// mostRehearsed is the largest fleet that is played. A larger one is judged by its busiest second alone.
	mostRehearsed = 30_000
	// A stream has from fewestJobs to mostJobs a second, and a burst has mostVisits, with mostSteps for each part of one.
	fewestJobs, mostJobs, mostVisits, mostSteps = 4, 1000, 2000, 64
	// longestPlayed is how much of one stretch is played. A stretch that has been calm for calmAfter is not played further.
	longestPlayed, calmAfter = 2 * time.Minute, 2 * time.Second
	// ordinaryBeat is the bytes of one, which tells the bytes of beats from those of writes.
	ordinaryBeat = 200
)

// level is how quickly a fleet must be served.
type level struct {
	// usual holds 99% of the writes, worst all of them, and back the return of a device.
	usual, worst, back time.Duration
}

// levelOf is the scenario's service level, or its own thresholds on the p99 of acks and deliveries where those are tighter.
func levelOf(s scenarios.Scenario) level {
	service := s.Levels()
	l := level{min(service.Ack, service.Delivery).D(), service.Worst.D(), service.Return.D()}
	for _, t := range s.Thresholds {
		if f := t.Figure; (f.Measure == results.Ack || f.Measure == results.Delivery) && f.Percentile >= 99 && t.Max != nil && t.During == "" {
			l.usual = min(l.usual, time.Duration(t.Max.Value))
		}
	}
	return l
}

// rehearsal is one fleet on one machine.
type rehearsal struct {
	described
	level
	// anyJoin leaves a new device all the time that it needs.
	anyJoin bool

	machine *machine.Machine
	clock   clock.Clock
	// busy counts the jobs that are not done, visits the bursts' devices that are not, and away those that a run would not time yet.
	busy, visits int
	away         float64
	// timed and late are writes of devices that were under no fault.
	timed, late float64
	missed      bool
	// slowestReturn is the longest that a device took to connect and catch up.
	slowestReturn time.Duration
}

// holds reports whether the machine meets the level.
func (r rehearsal) holds(spec machine.Spec) bool {
	if overloads(spec, r.all.Steady, r.inLargest.Steady) {
		return false
	}
	if r.all.Steady.Connections > mostRehearsed {
		busy := func(s demand.Stretch) float64 { return spec.Takes(s.Work) }
		return !overloads(spec, r.all.Peak(busy), r.inLargest.Peak(demand.Stretch.Writes))
	}
	r.play(spec)
	return !r.missed && 100*r.late <= r.timed
}

// overloads reports whether a second's work takes more than a second.
func overloads(spec machine.Spec, all, inLargest demand.Stretch) bool {
	return spec.Takes(all.Work) >= 1 || (!spec.NoLock && spec.Locked(all.Work) >= 1) || (!spec.NoRow && spec.AtRow(inLargest.Work) >= 1)
}

func (r *rehearsal) play(spec machine.Spec) {
	r.machine = machine.New(spec, &r.clock)
	r.machine.Connections = r.all.Steady.Connections
	var at time.Duration
	// The ordinary load follows the timeline, for the sake of what its last events leave to be done.
	for i, s := range append(slices.Clip(r.all.Stretches), r.all.Steady) {
		length := time.Duration(math.Round(s.Seconds*1e3)) * time.Millisecond
		if i == len(r.all.Stretches) {
			length = time.Hour
		}
		for _, b := range r.all.Bursts {
			if b.At >= at && b.At < at+length {
				r.begin(b)
			}
		}
		r.playStretch(s, length, i == len(r.all.Stretches))
		at += length
	}
}

// playStretch plays a stretch until it is over or calm. The writes of what is left are taken to be as those before them.
func (r *rehearsal) playStretch(s demand.Stretch, length time.Duration, last bool) {
	began, over := r.clock.Now, new(false)
	defer func() { *over = true }()
	r.startStreams(s, over)
	for r.clock.Now-began < length && !r.missed {
		timed, late := r.timed, r.late
		step := min(time.Second, began+length-r.clock.Now)
		r.clock.RunUntil(r.clock.Now + step)
		played, strained := r.clock.Now-began, overloads(r.machine.Spec, s, demand.Stretch{})
		if calm := r.visits == 0 && r.late == late && !strained && r.busy <= 16; calm && played >= calmAfter || played >= longestPlayed && !last {
			if left := float64(length-played) / float64(step); !last {
				r.timed, r.late = r.timed+left*(r.timed-timed), r.late+left*(r.late-late)
			}
			r.missed = r.missed || (strained && played < length)
			return
		}
		if last && r.visits == 0 && played > r.worst {
			return
		}
	}
}

func (r *rehearsal) startStreams(s demand.Stretch, over *bool) {
	const inPieces = 20 // a second
	beats, writes, rest := split(s.Work)
	r.stream(machine.Checked, beats, beats.own.Beats, s, over)
	r.stream(machine.Stored, writes, writes.own.Writes(), s, over)
	if rest.ReconRows > 0 {
		r.stream(machine.Streamed, frames{own: rest}, rest.ReconRows/r.all.LongestLog, s, over)
	} else {
		r.stream(machine.Forwarded, frames{own: rest}, inPieces, s, over)
	}
}

// frames is some frames' own work, and that of their fan-outs.
type frames struct{ own, fanOut results.Work }

func (f frames) times(n float64) frames {
	return frames{results.Work{}.Plus(f.own, n), results.Work{}.Plus(f.fanOut, n)}
}

// split divides work among its beats, its writes, and what is neither. Every frame is taken to have as many readers.
func split(w results.Work) (beats, writes frames, rest results.Work) {
	for _, p := range results.Parts() {
		if p.Write {
			*p.Rate(&writes.own) = *p.Rate(&w)
		}
	}
	if n := w.Beats + w.Writes(); n > 0 {
		heard := w.Deliveries * w.Beats / n
		beats = frames{results.Work{Beats: w.Beats}, results.Work{Deliveries: heard, BytesOut: min(heard*ordinaryBeat, w.BytesOut)}}
	}
	if w.Writes() > 0 {
		writes.own.BytesIn = w.BytesIn
		writes.fanOut = results.Work{Deliveries: w.Deliveries - beats.fanOut.Deliveries, BytesOut: w.BytesOut - beats.fanOut.BytesOut}
	}
	w.Connections = 0
	for _, taken := range []results.Work{beats.own, beats.fanOut, writes.own, writes.fanOut} {
		w = w.Plus(taken, -1)
	}
	return beats, writes, w.Most(results.Work{})
}

// stream gives the machine a second's frames, evenly spaced, every second until the stretch is over.
func (r *rehearsal) stream(route machine.Route, second frames, count float64, s demand.Stretch, over *bool) {
	rate := min(max(count, fewestJobs), mostJobs)
	each := second.times(1 / rate)
	job, n := r.machine.Price(route, each.own, each.fanOut), 0
	var next func()
	next = func() {
		if *over || r.missed {
			return
		}
		due, healthy := r.clock.Now, max(s.Connections-r.away, 0)/r.all.Steady.Connections
		job.Workspace, n = n%r.workspaces, n+1
		r.do(job, func() {
			if route == machine.Stored && healthy > 0 {
				r.time(r.clock.Now-due, healthy*max(count, 0.01)/rate)
			}
		})
		r.clock.After(time.Duration(float64(time.Second)/rate), next)
	}
	r.clock.After(time.Duration(route)*time.Millisecond, next)
}

func (r *rehearsal) do(job machine.Job, then func()) {
	r.busy++
	r.missed = r.missed || (r.busy > 20*mostJobs && !r.machine.Patient)
	r.machine.Do(job, func(served bool) {
		r.busy--
		r.missed = r.missed || !served
		then()
	})
}

func (r *rehearsal) time(took time.Duration, writes float64) {
	r.timed, r.missed = r.timed+writes, r.missed || took > r.worst
	if took > r.usual {
		r.late += writes
	}
}

// begin starts a burst. Each device that connects for it visits the relay with one frame after another, and ends with its writes.
func (r *rehearsal) begin(b forecast.Burst) {
	count := cmp.Or(b.Handshakes, b.Beats+b.Writes())
	visits := min(max(math.Round(count), 1), mostVisits)
	beats, writes, rest := split(results.Work{}.Plus(b.Work, 1/visits))
	devices, price := b.Handshakes/visits, func(route machine.Route, f frames) machine.Job { return r.machine.Price(route, f.own, f.fanOut) }
	// steps divides work into as many jobs as one device has frames for it, since a queue lets others in between those.
	steps := func(route machine.Route, w results.Work, n float64) []machine.Job {
		n = min(max(math.Round(n), 1), mostSteps)
		return slices.Repeat([]machine.Job{price(route, frames{own: results.Work{}.Plus(w, 1/n)})}, int(n))
	}
	groups, asking := rest.Subscriptions/cmp.Or(devices, 1), results.Work{Subscriptions: rest.Subscriptions / 2}
	reading := results.Work{Subscriptions: asking.Subscriptions, ReconRows: rest.ReconRows}
	greeting := results.Work{Handshakes: rest.Handshakes}
	rest.Handshakes, rest.Subscriptions, rest.ReconRows = 0, 0, 0
	jobs := slices.Concat(steps(machine.Checked, greeting, 2), steps(machine.Checked, asking, groups),
		[]machine.Job{price(machine.Checked, beats)}, steps(machine.Forwarded, rest, 1),
		steps(machine.Streamed, reading, max(groups, reading.ReconRows/max(r.all.LongestLog*devices, 1))),
		[]machine.Job{price(machine.Stored, writes)})
	within := r.back
	switch {
	case b.Within > 0 && r.anyJoin:
		return
	case b.Within > 0:
		within, devices = time.Duration(b.Within*float64(time.Second)), 0
	case devices == 0:
		within = time.Hour // a file has no level of its own
	}
	for i := range int(visits) {
		if after := time.Duration(float64(b.Over) * float64(i) / visits); after < longestPlayed {
			r.visits++
			r.clock.After(after, func() { r.visit(jobs, i%r.workspaces, devices, within) })
		}
	}
}

func (r *rehearsal) visit(jobs []machine.Job, workspace int, devices float64, within time.Duration) {
	began, done := r.clock.Now, false
	r.away += devices
	r.clock.After(within, func() { r.missed = r.missed || !done })
	var next func()
	next = func() {
		if len(jobs) == 1 {
			done, r.slowestReturn = true, max(r.slowestReturn, r.clock.Now-began)
			r.clock.After(excuse.Settling, func() { r.away -= devices })
		}
		if len(jobs) == 0 {
			r.visits--
			return
		}
		job := jobs[0]
		job.Workspace, jobs = workspace, jobs[1:]
		r.do(job, next)
	}
	next()
}

// storm is how long a fleet takes to be back on a machine, when all of it connects at once.
func storm(fleet described, spec machine.Spec) time.Duration {
	const forever = 1000 * time.Hour
	spec.Patient, spec.Headroom = true, 0
	n := fleet.all.Steady.Connections
	if n > mostRehearsed {
		return time.Duration(float64(time.Second) * (spec.Costs.DisconnectWalk*n*n/2 + spec.Takes(fleet.all.Storm.Work)))
	}
	// Devices that are not back yet send nothing, so on average there is half of the ordinary load.
	var half demand.Stretch
	half.Add(fleet.all.Steady, 0.5)
	half.Connections = n
	r := rehearsal{described: fleet, level: level{forever, forever, forever}}
	r.machine = machine.New(spec, &r.clock)
	r.begin(forecast.Burst{Stretch: fleet.all.Storm})
	over := new(false)
	r.startStreams(half, over)
	for r.visits > 0 && r.clock.Now < longestPlayed {
		r.clock.RunUntil(r.clock.Now + time.Second)
	}
	// One that takes minutes is played on without that load.
	for *over = true; r.visits > 0; {
		r.clock.Fire()
	}
	return r.slowestReturn
}
