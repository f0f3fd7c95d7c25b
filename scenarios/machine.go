package scenarios

import "time"

// Machine is what the relay runs on, beside its cores. A part that is left out is as on one fast machine, with the memory that it needs.
type Machine struct {
	Flush       Duration `yaml:"flush,omitempty" doc:"How long the database's disk takes to flush a write."`
	DatabaseRTT Duration `yaml:"database_rtt,omitempty" doc:"The round trip from the relay to a database on another machine."`
	Memory      Size     `yaml:"memory,omitempty" doc:"The memory for the whole stack, or for the relay alone if there is a database_rtt."`
}

// LongestWait is the most that a flush or a round trip to the database may take. PostgreSQL can be given no slower flush.
const LongestWait = Duration(100 * time.Millisecond)

// Waits reports whether a write waits for the disk or the network.
func (m Machine) Waits() bool { return m.Flush+m.DatabaseRTT > 0 }

// MemoryLimit is the threshold that a machine's memory sets.
func (m Machine) MemoryLimit() Threshold {
	figure := "stack_peak_memory"
	if m.DatabaseRTT > 0 {
		figure = "relay_peak_memory"
	}
	return Threshold{Figure: Figure{Name: figure}, Max: &Limit{Value: int64(m.Memory), IsSize: true}}
}

func (s Scenario) validateMachine(p *problems) {
	p.note("machine.flush", within(s.Machine.Flush, 0, LongestWait))
	p.note("machine.database_rtt", within(s.Machine.DatabaseRTT, 0, LongestWait))
	p.note("machine.memory", optional(s.Machine.Memory, 1<<20, 1<<50))
	p.note("population.rtt", within(s.Population.RTT, 0, 2*second))
	l := s.Levels()
	p.when(s.Population.RTT >= min(l.Ack, l.Delivery), "population.rtt", "no relay could serve devices so far away; raise service.ack and service.delivery above it")
	p.when(s.Population.RTT >= l.Sound && s.CallsAtOnce() > 0, "population.rtt", "no relay could carry a call so far away; raise service.sound above it")
}
