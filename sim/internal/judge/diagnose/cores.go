package diagnose

import (
	"fmt"
	"strings"

	"wealdsim/results"
)

// cores is the CPU that each side used in a stretch, and the CPU that it could have used.
type cores struct {
	relay, database, proxy, generator float64
	// forRelay is for the parts of the stack that have no limit of their own.
	forRelay, forGenerator   float64
	relayFull, generatorFull bool
	// parts are those that were watched, and atLimit names the one that used up a limit of its own, if any did.
	parts   []stackPart
	atLimit string
}

// stackPart is the relay, its database or its proxy, with the cores that it used.
type stackPart struct {
	name string
	used float64
	*results.Usage
}

func (q inquiry) cores(in Stretch) cores {
	s, machine := q.Summary, q.Summary.Machine.Usable()
	c := cores{
		relay: in.Mean(results.RelayCPU), database: in.Mean(results.DatabaseCPU),
		proxy: in.Mean(results.ProxyCPU), generator: in.Mean(results.GeneratorCPU),
	}
	stack := c.relay + c.database + c.proxy // reduced below to what the three used on the generator's own machine
	if s.Relay == nil {
		stack -= c.relay // The readings that there are may be of any machine.
	}
	for _, p := range []stackPart{{"relay", c.relay, s.Relay}, {"database", c.database, s.Database}, {"proxy", c.proxy, s.Proxy}} {
		if p.Usage == nil {
			continue
		}
		c.parts = append(c.parts, p)
		if p.Remote || p.CPULimit > machine {
			stack -= p.used
		}
		throttled := p.ThrottledSeconds > 0 && p.ThrottledSeconds >= throttledAt*s.Duration
		if c.atLimit == "" && p.CPULimit > 0 && (p.used >= full*p.CPULimit || throttled) {
			c.atLimit = p.name
		}
	}
	c.forRelay, c.forGenerator = machine-c.generator, machine-stack
	switch {
	case s.Modelled() && s.Relay != nil:
		c.forRelay = float64(s.Relay.Cores)
	case q.pinned():
		c.forRelay, c.forGenerator = float64(q.Pinned), max(machine-float64(q.Pinned), 0.1)
	}
	c.relayFull = c.atLimit != "" || (s.Relay != nil && !s.Relay.Remote && stack > 0 && stack >= full*c.forRelay)
	// On shared cores both are full together, and the larger user is the one that gave out.
	c.generatorFull = !s.Modelled() && c.generator > 0 && c.generator >= full*c.forGenerator &&
		(!c.relayFull || (c.atLimit == "" && q.Pinned == 0 && c.generator > stack))
	return c
}

func (q inquiry) pinned() bool { return q.Pinned > 0 && q.Pinned < q.Summary.Machine.Cores }

func (c cores) generatorIdle() bool { return c.generator < c.forGenerator/2 && c.generator < full }

// String says what each part of the stack used, and what it had.
func (c cores) String() string {
	var clauses []string
	for _, p := range c.parts {
		used := fmt.Sprintf("the %s used %.2f cores", p.name, p.used)
		switch {
		case p.Remote && p.used == 0:
			used = "the " + p.name + "'s CPU is not known"
		case p.ThrottledSeconds > 0:
			used += fmt.Sprintf(", of the %.2f that it had, and was throttled for %.1f s", p.CPULimit, p.ThrottledSeconds)
		case p.CPULimit > 0:
			used += fmt.Sprintf(", of the %.2f that it had", p.CPULimit)
		case p.Remote:
			used += ", of a number that is not known (give --query " + p.name + "_cpu_limit=CORES)"
		case p.name == "relay":
			used += fmt.Sprintf(", of the %.2f that its stack had", c.forRelay)
		}
		clauses = append(clauses, used)
	}
	if len(c.parts) == 0 || c.parts[0].name != "relay" {
		clauses = append(clauses, "the relay's CPU and memory were not watched throughout")
	}
	return strings.Join(clauses, "; ")
}
