package scenarios

import (
	"fmt"
	"time"
)

// The limits of the traffic that a scenario may add to beats and envelopes.
const (
	minCommit        = Size(64)
	maxCommit        = Size(512 << 10)
	maxCommitHistory = Size(256 << 20) // for one group, all of which each SUB replays
	maxCalls         = 10_000
	maxParticipants  = 5
)

// Commits are the MLS handshake messages that a group makes whenever a member joins, leaves or renews a key.
type Commits struct {
	Rate    Rate  `yaml:"rate" doc:"Commits in each group, from members chosen by the seed."`
	Size    Size  `yaml:"size" doc:"Bytes in each commit."`
	History Count `yaml:"history" doc:"Commits that each group holds before the load. The relay replays all of them for every subscription."`
}

// Calls are voice calls, in which everyone talks all the time.
type Calls struct {
	AtOnce       Count    `yaml:"at_once" doc:"Calls that are going on at any time, in the whole run."`
	People       Count    `yaml:"people,omitempty" doc:"Participants in each call, from 2 to 5. By default the seed chooses for each call."`
	Length       Duration `yaml:"length" doc:"How long a call lasts. Another then takes its place."`
	JitterBuffer Duration `yaml:"jitter_buffer" doc:"A frame is too late if it takes this much longer than the quickest of its stream."`
}

// Cursors are the claims that a device sends while its user moves a pointer. They travel as beats do, and on the same budget.
type Cursors struct {
	Share Share `yaml:"share" doc:"Share of devices whose pointer is moving."`
	Rate  Rate  `yaml:"rate" doc:"Claims from each of them."`
}

// preset is implemented by the sections that have defaults once a file mentions them.
type preset interface{ preset() }

const defaultCommitSize = Size(1 << 10)

func (c *Commits) preset() { *c = Commits{Rate: 1.0 / 60, Size: defaultCommitSize} }

func (c *Calls) preset() {
	*c = Calls{AtOnce: 1, Length: Duration(time.Minute), JitterBuffer: Duration(60 * time.Millisecond)}
}

func (c *Cursors) preset() { *c = Cursors{Share: 0.05, Rate: 10} }

// CommitSize is the size of a commit, also for a scenario that has them only in events.
func (s Scenario) CommitSize() int {
	if s.Commits == nil {
		return int(defaultCommitSize)
	}
	return int(s.Commits.Size)
}

// CommitHistory is how many commits each group of the population holds before the load.
func (s Scenario) CommitHistory() int {
	if s.Commits == nil {
		return 0
	}
	return int(s.Commits.History)
}

// CallSettings are those of the calls section, or its defaults for a scenario that has calls only in events.
func (s Scenario) CallSettings() (c Calls) {
	if s.Calls != nil {
		return *s.Calls
	}
	c.preset()
	return c
}

// CallsAtOnce is how many calls the population has going on.
func (s Scenario) CallsAtOnce() int {
	if s.Calls == nil {
		return 0
	}
	return int(s.Calls.AtOnce)
}

func (s Scenario) validateTraffic(p *problems) {
	p.when(s.Relay.CallsOff() && s.CallsAtOnce() > 0, "calls", "relay.calls is off, so every call would be refused")
	if c := s.Commits; c != nil {
		p.note("commits.rate", optional(c.Rate, minRate, maxRate))
		p.note("commits.size", within(c.Size, minCommit, maxCommit))
		p.note("commits.history", within(c.History, 0, maxHistory))
		p.when(Size(c.History)*c.Size > maxCommitHistory, "commits.history", fmt.Sprintf("a group's history is %s at most", maxCommitHistory))
	}
	if c := s.Calls; c != nil {
		p.note("calls.at_once", within(c.AtOnce, 0, maxCalls))
		if c.People != 0 {
			p.note("calls.people", ceiling(c.People, 2, maxParticipants, "participants in a call"))
		}
		p.when(c.AtOnce*max(c.People, 2) > s.Population.Devices, "calls.at_once", "so many calls need more devices than the population has")
		p.note("calls.length", within(c.Length, 2*second, 24*3600*second))
		p.note("calls.jitter_buffer", within(c.JitterBuffer, second/1000, 5*second))
	}
	if c := s.Cursors; c != nil {
		p.note("cursors.share", within(c.Share, 0, 1))
		p.note("cursors.rate", within(c.Rate, minRate, 50))
	}
}
