package founder

import (
	"os"
	"slices"
	"sync"

	"github.com/shirou/gopsutil/v4/process"

	"wealdsim/sim/internal/protocol/wire"
)

// tenant is one run's share of the workspace.
type tenant struct {
	_       struct{} `cbor:",toarray"`
	ID      [16]byte
	Entries []wire.ID
	// Groups are indexes into the pool.
	Groups []int
	// Machine and Process let a later run on the same machine see that this one has been killed.
	Machine wire.ID
	Process int32
	// Until is when the run must have ended, in ms of the relay's clock. From another machine, that is all there is to go by.
	Until uint64
}

// staying holds the ids of this process's own runs, from when they ask to be let in until they have tried to leave.
var staying sync.Map

// machine returns an id that is the same for processes which share their process ids. It is hashed, so that the relay learns nothing of the host.
func (k Key) machine() wire.ID {
	// The last two tell containers, and boots, of one Linux host apart.
	host, _ := os.Hostname()
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return k.derive("machine " + host + string(boot) + namespace)
}

// over reports whether the run is known to have ended. now is the relay's clock.
func (t tenant) over(here wire.ID, now uint64) bool {
	if t.Machine != here {
		return now > t.Until
	}
	if int(t.Process) == os.Getpid() {
		_, stays := staying.Load(t.ID)
		return !stays
	}
	exists, err := process.PidExists(t.Process)
	status, _ := (&process.Process{Pid: t.Process}).Status()
	// The time counts here too, since the id may have passed to another process.
	return (err == nil && !exists) || slices.Contains(status, process.Zombie) || now > t.Until
}
