package diagnose

import (
	"fmt"
	"strings"

	"wealdsim/results"
)

// throttledAt is the share of the load in which a quota of CPU must have run out to count as full. Bursts are throttled well below the mean.
const throttledAt = 0.25

// cores is the CPU that each side used, and the CPU that it could have used.
type cores struct {
	relay, database, proxy, generator float64
	// forRelay is for the parts of the stack that have no limit of their own.
	forRelay, forGenerator   float64
	relayFull, generatorFull bool
	// atLimit names the part of the stack that used up a limit of its own, if one did.
	atLimit string
}

// stackPart is the relay, its database or its proxy, with the cores that it used.
type stackPart struct {
	name string
	used float64
	results.Scope
}

// watched lists the parts that have figures.
func (c cores) watched(s results.Summary) (parts []stackPart) {
	for i, u := range []*results.Usage{s.Relay, s.Database, s.Proxy} {
		if u != nil {
			parts = append(parts, stackPart{[...]string{"relay", "database", "proxy"}[i], [...]float64{c.relay, c.database, c.proxy}[i], u.Scope})
		}
	}
	return parts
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
	for _, p := range c.watched(s) {
		if p.Remote || p.CPULimit > machine {
			stack -= p.used
		}
		throttled := p.ThrottledSeconds > 0 && p.ThrottledSeconds >= throttledAt*s.Duration
		if c.atLimit == "" && p.CPULimit > 0 && (p.used >= Full*p.CPULimit || throttled) {
			c.atLimit = p.name
		}
	}
	c.forRelay, c.forGenerator = machine-c.generator, machine-stack
	switch {
	case s.Modelled() && s.Relay != nil:
		c.forRelay = float64(s.Relay.Cores)
	case q.Pinned > 0 && q.Pinned < s.Machine.Cores:
		c.forRelay, c.forGenerator = float64(q.Pinned), max(machine-float64(q.Pinned), 0.1)
	}
	machineFull := s.Relay != nil && !s.Relay.Remote && stack > 0 && stack >= Full*c.forRelay
	c.relayFull = machineFull || c.atLimit != ""
	// On shared cores both are full together, and the larger user is the one that gave out.
	c.generatorFull = !s.Modelled() && c.generator > 0 && c.generator >= Full*c.forGenerator &&
		(!c.relayFull || (c.atLimit == "" && q.Pinned == 0 && c.generator > stack))
	return c
}

func (c cores) describeRelay(s results.Summary) string {
	var clauses, sharing []string
	if s.Relay == nil {
		clauses = append(clauses, "the relay's CPU and memory were not watched throughout")
	}
	for _, p := range c.watched(s) {
		used := fmt.Sprintf("the %s used %.2f cores", p.name, p.used)
		switch {
		case p.Remote && p.used == 0:
			clauses = append(clauses, "the "+p.name+"'s CPU is not known")
		case p.ThrottledSeconds > 0:
			clauses = append(clauses, fmt.Sprintf("%s, of the %.2f that it had, and was throttled for %.1f s", used, p.CPULimit, p.ThrottledSeconds))
		case p.CPULimit > 0:
			clauses = append(clauses, fmt.Sprintf("%s, of the %.2f that it had", used, p.CPULimit))
		case p.Remote:
			clauses = append(clauses, fmt.Sprintf("%s, of a number that is not known (give --query %s_cpu_limit=CORES)", used, p.name))
		case s.Relay == nil:
		case len(sharing) == 0:
			sharing = append(sharing, used)
		default:
			sharing = append(sharing, fmt.Sprintf("its %s %.2f", p.name, p.used))
		}
	}
	if last := len(sharing) - 1; last == 0 {
		clauses = append(clauses, fmt.Sprintf("%s, of the %.2f that it had", sharing[0], c.forRelay))
	} else if last > 0 {
		clauses = append(clauses, fmt.Sprintf("%s and %s, of the %.2f that they had", strings.Join(sharing[:last], ", "), sharing[last], c.forRelay))
	}
	return strings.Join(clauses, "; ")
}

// relayMemory is how much memory the relay could have used, or 0 if that is not known.
func relayMemory(s results.Summary) int64 {
	switch {
	case s.Relay == nil || s.Modelled():
		return 0
	case s.Relay.MemoryLimit > 0 || s.Relay.Remote:
		return s.Relay.MemoryLimit
	}
	return s.Machine.Memory
}

func (c cores) generatorIdle() bool { return c.generator < c.forGenerator/2 && c.generator < Full }
