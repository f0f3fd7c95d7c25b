package forecast

import (
	"cmp"
	"slices"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/members"
	"wealdsim/sim/internal/plan"
	"wealdsim/sim/internal/wire"
)

const (
	// These are in bytes: an ordinary claim, a frame of a voice, and what goes with any frame, from its fields to its TCP/IP headers.
	claimSize, voiceSize, overhead = 190, 60, 110
	envelopeFields                 = 55

	voiceRate = 50
	// beatBudget is what release 0.1.27 lets one connection send each second.
	beatBudget = 900.0 / 60
)

// shape stands for all the workspaces of one size. Its figures are for all of them together.
type shape struct {
	*plan.Plan
	groups                   *members.Groups
	copies, devices, writers float64
	// subscriptions counts every pair of a device and one of its groups, and pairs every pair of a sender and a reader in a group.
	subscriptions, pairs float64
	// writeFanOut and pointFanOut are how many read the average envelope, and the average cursor.
	writeFanOut, pointFanOut float64
}

func shapes(p *plan.Plan, workspaces []plan.Workspace) (all []shape) {
	population := slices.DeleteFunc(slices.Clone(workspaces), func(w plan.Workspace) bool { return w.Probe != nil })
	slices.SortStableFunc(population, func(a, b plan.Workspace) int { return cmp.Compare(a.Size, b.Size) })
	first := 0
	for i, w := range population {
		if i == len(population)-1 || population[i+1].Size != w.Size {
			all, first = append(all, newShape(p, population[first], float64(i+1-first))), i+1
		}
	}
	return all
}

func newShape(p *plan.Plan, w plan.Workspace, copies float64) shape {
	size, popularity := float64(w.Size), p.Popularity(w)
	s := shape{Plan: p, groups: p.Members(w), copies: copies, devices: copies * size, writers: copies * float64(p.Writers(w))}
	fanOuts := make([]float64, w.Groups)
	for g := range fanOuts {
		fanOuts[g] = s.fanOut(g)
		s.subscriptions, s.pairs = s.subscriptions+copies*(fanOuts[g]+1), s.pairs+copies*(fanOuts[g]+1)*fanOuts[g]
	}
	for device := range w.Size {
		own := s.groups.Of(device)
		written, pointed := size-1, size-1
		if popularity != nil && len(own) > 1 {
			var weight float64
			written, pointed = 0, 0
			for _, g := range own[1:] {
				weight, written, pointed = weight+popularity[g], written+popularity[g]*fanOuts[g], pointed+fanOuts[g]
			}
			written, pointed = written/weight, pointed/float64(len(own)-1)
		}
		s.writeFanOut, s.pointFanOut = s.writeFanOut+written/size, s.pointFanOut+pointed/size
	}
	return s
}

func (w shape) fanOut(g int) float64 { return float64(w.groups.Readers(g).Len() - 1) }

// aim returns how many devices an event hits, and how many read what one of them sends for it.
func (w shape) aim(e scenarios.Event) (hit, fanOut float64) {
	if e.Channel == "" {
		return w.devices * float64(e.Devices), w.fanOut(0)
	}
	var seats float64
	for g, end := w.Channel(e.Channel); g < end; g++ {
		seats, fanOut = seats+w.fanOut(g)+1, fanOut+(w.fanOut(g)+1)*w.fanOut(g)
	}
	return min(w.copies*seats, w.devices) * float64(e.Devices), fanOut / max(seats, 1)
}

func carried(work results.Work, sends, deliveries, size float64) Stretch {
	return Stretch{Work: work, BytesIn: sends * (size + overhead), BytesOut: deliveries * (size + overhead)}
}

func (w shape) beats(n, fanOut, size float64) Stretch {
	if !w.Scenario.Relay.Presence {
		return Stretch{}
	}
	speaking := 1 - float64(w.Scenario.Population.Version1)
	n, fanOut = n*speaking, fanOut*speaking
	return carried(results.Work{Beats: n, Deliveries: n * fanOut}, n, n*fanOut, max(size, claimSize))
}

func (w shape) envelopes(n, fanOut float64, size scenarios.Size) Stretch {
	bytes := float64(cmp.Or(size, w.Scenario.Writers.Size)) + envelopeFields
	s := carried(results.Work{Envelopes: n, Deliveries: n * fanOut}, n, n*fanOut, bytes)
	s.BytesOut += n * overhead // the ack
	return s
}

func (w shape) commits(n, fanOut float64, size scenarios.Size) Stretch {
	return carried(results.Work{Commits: n, Deliveries: n * fanOut}, n, n*(fanOut+1), float64(cmp.Or(int(size), w.Scenario.CommitSize())))
}

// round is one beat from every device.
func (w shape) round() Stretch {
	if w.Scenario.Beats.In == scenarios.InAll {
		return w.beats(w.subscriptions, w.pairs/w.subscriptions, 0)
	}
	return w.beats(w.devices, w.fanOut(0), 0)
}

// steady is the ordinary traffic while that share of the devices is connected.
func (w shape) steady(online float64) Stretch {
	s, sc := Stretch{}, &w.Scenario
	s.add(w.round(), 1/sc.Beats.Every.D().Seconds())
	s.add(w.envelopes(w.writers*float64(sc.Writers.Rate), w.writeFanOut, 0), 1)
	if c, groups := sc.Commits, w.copies*float64(w.groups.Len()); c != nil {
		s.add(w.commits(groups*float64(c.Rate), w.subscriptions/groups-1, 0), 1)
	}
	if c := sc.Cursors; c != nil {
		s.add(w.beats(w.devices*float64(c.Share)*min(float64(c.Rate), beatBudget), w.pointFanOut, 0), 1)
	}
	if c := sc.Calls; c != nil {
		least, most := cmp.Or(int(c.People), 2), cmp.Or(int(c.People), wire.MaxParticipants)
		rate := voiceRate * float64(c.AtOnce) * w.devices / float64(sc.Population.Devices) / float64(most-least+1)
		for people := least; people <= most; people++ {
			n := float64(people)
			s.add(carried(results.Work{Media: n * (n - 1)}, n, n*(n-1), voiceSize), rate)
		}
	}
	// Fewer senders each have fewer readers. What a writer could not send it sends on its return.
	s.Beats, s.Deliveries, s.BytesOut = s.Beats*online, s.Deliveries*online*online, s.BytesOut*online*online
	s.Connections = w.devices * online
	return s
}

// connecting is all the work of connecting every device. Each beats at once, and on average half of its colleagues are there to hear it.
func (w shape) connecting() Stretch {
	s := w.round()
	s.Deliveries, s.BytesOut = s.Deliveries/2, s.BytesOut/2
	s.Handshakes, s.Subscriptions = w.devices, w.subscriptions
	s.Replays = w.subscriptions * float64(w.Scenario.CommitHistory())
	s.BytesOut += s.Replays * (float64(w.Scenario.CommitSize()) + overhead)
	return s
}
