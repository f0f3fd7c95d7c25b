package host

import (
	"time"

	"github.com/prometheus/procfs"
)

// Times is how some processors have spent their time so far, added up over them.
type Times struct {
	Processors int
	// Work is the time of processes, with what a hypervisor gave to other guests.
	Work time.Duration
	// Interrupts are apart from Work because the run's own packets cause them, and a process's clock may leave them out.
	Interrupts time.Duration
	Idle       time.Duration
	// Pressure is how long some task has waited for a processor. It is 0 if the kernel does not say that of just these processors.
	Pressure time.Duration
}

// ReadTimes reads the times of those processors. It fails where there is no /proc.
func ReadTimes(processors []int) (Times, error) {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return Times{}, err
	}
	return readTimes(proc, processors)
}

func readTimes(proc procfs.FS, processors []int) (t Times, err error) {
	stat, err := proc.Stat()
	if err != nil {
		return t, err
	}
	for _, n := range processors {
		if cpu, online := stat.CPU[int64(n)]; online {
			t.Processors++
			t.Work += seconds(cpu.User + cpu.Nice + cpu.System + cpu.Steal)
			t.Interrupts += seconds(cpu.IRQ + cpu.SoftIRQ)
			t.Idle += seconds(cpu.Idle + cpu.Iowait)
		}
	}
	if pressure, _ := proc.PSIStatsForResource("cpu"); pressure.Some != nil && t.Processors == len(stat.CPU) {
		t.Pressure = time.Duration(pressure.Some.Total) * time.Microsecond
	}
	return t, nil
}

func seconds(s float64) time.Duration {
	return time.Duration(s * float64(time.Second)).Round(time.Millisecond)
}
