package size

import (
	"fmt"
	"math"
	"sort"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
)

// rental is the smallest machine that holds a fleet, with each figure rounded up. Whatever shows one shows these very figures.
type rental struct {
	// Held is false if no machine holds the fleet. Cores is then only what the busiest rate takes.
	Held     bool  `json:"held"`
	Cores    int   `json:"cores"`
	Memory   int64 `json:"memory_bytes"`
	Disk     int64 `json:"disk_bytes"`
	Transfer int64 `json:"monthly_transfer_bytes"`
}

func (f *form) cores() (n int, held bool) {
	if f.wall() != nil {
		return int(min(math.Ceil(f.busiest(1e-9).cpu/(1-float64(f.Headroom))), math.MaxInt32)), false
	}
	return 1 + sort.Search(mostCores, func(fewer int) bool { return f.tooMuch(float64(fewer+1)) == "" }), true
}

func (f *form) rental() rental {
	cores, held := f.cores()
	return rental{held, cores, roundUp(f.memory(cores), 1<<30), roundUp(f.disk(), 10e9), roundUp(f.transfer(), 10e9)}
}

// roundUp rounds up to a whole number of units, and to two significant digits if there are over a hundred of them.
func roundUp(bytes, unit float64) int64 {
	for bytes > 100*unit {
		unit *= 10
	}
	return int64(min(max(math.Ceil(bytes/unit), 1)*unit, 1e18))
}

func vCPUs(n float64) string {
	if n == 1 {
		return "1 vCPU"
	}
	return words.Number(n) + " vCPUs"
}

func memoryText(bytes int64) string { return words.Number(float64(bytes)/(1<<30)) + " GiB" }

// diskText is in the decimal units in which disks and transfer are sold.
func diskText[N int64 | float64](bytes N) string {
	if bytes >= 1e12 {
		return words.Number(float64(bytes)/1e12) + " TB"
	}
	return words.Number(float64(bytes)/1e9) + " GB"
}

func (r rental) parts() [4]string {
	return [...]string{vCPUs(float64(r.Cores)), memoryText(r.Memory) + " of memory", diskText(r.Disk) + " of disk", diskText(r.Transfer) + " of transfer a month"}
}

func (r rental) String() string { return r.against(rental{}) }

// against words the parts of a rental that differ from another's.
func (r rental) against(other rental) string {
	var differs []string
	for i, part := range r.parts() {
		if !other.Held || part != other.parts()[i] {
			differs = append(differs, part)
		}
	}
	switch {
	case !r.Held:
		return "more than any machine has"
	case len(differs) == 0:
		return "the same machine"
	}
	return words.List(differs)
}

// offer is a machine that could be rented. A part that is 0 is as large as the fleet needs.
type offer struct {
	Cores  float64 `json:"cores"`
	Memory int64   `json:"memory_bytes"`
	Disk   int64   `json:"disk_bytes"`
}

// lacks says what the machine has too little of for a fleet, or returns nil.
func (o offer) lacks(f *form) *limit {
	cores, held := f.cores()
	switch {
	case !held:
		return f.wall()
	case o.Cores > 0 && f.tooMuch(o.Cores) != "":
		return &limit{Name: results.ByRelayCPU, Says: fmt.Sprintf("the CPU (%s), for %s", vCPUs(o.Cores), f.tooMuch(o.Cores))}
	case o.Memory > 0 && f.ownMemory(cores) > float64(o.Memory):
		return &limit{Name: results.ByMemory, Says: "the memory (" + memoryText(o.Memory) + ")"}
	case o.Disk > 0 && f.disk() > float64(o.Disk):
		return &limit{Name: results.ByDisk, Says: "the disk (" + diskText(o.Disk) + ")"}
	}
	return nil
}

// lifetime is how long a machine is enough.
type lifetime struct {
	// Month is the first month, counted from 1, by whose end the machine is too small. It is 0 if the machine
	// is too small from the start, and nil if it is still enough after ten years.
	Month *int               `json:"fails_in_month"`
	Limit results.Bottleneck `json:"runs_out_of,omitempty"`
	Why   string             `json:"why,omitempty"`
}

func (m model) lasts(s scenarios.Scenario, o offer) lifetime {
	lacks := func(months int) *limit { return o.lacks(m.of(aged(s, float64(months)))) }
	month := sort.Search(mostMonths+1, func(months int) bool { return lacks(months) != nil })
	if month > mostMonths {
		return lifetime{}
	}
	return lifetime{&month, lacks(month).Name, lacks(month).Says}
}

// months is Month as a number that can be compared.
func (l lifetime) months() int {
	if l.Month == nil {
		return mostMonths + 1
	}
	return *l.Month
}

// largest returns the greatest number of devices, from 2 to upTo, for which holds is true, or 0 if there is none.
func largest(upTo int, holds func(devices int) bool) int {
	if n := 1 + sort.Search(upTo-1, func(i int) bool { return !holds(i + 2) }); n > 1 {
		return n
	}
	return 0
}

// holds is the limit that a company meets first as it grows on a machine. It is nil if there is none.
func (m model) holds(s scenarios.Scenario, o offer) *limit {
	lacks := func(devices int) *limit { return o.lacks(m.of(s.WithDevices(devices))) }
	devices := largest(mostDevices, func(devices int) bool { return lacks(devices) == nil })
	met := lacks(max(devices+1, 2))
	if met != nil {
		met.Devices = devices
	}
	return met
}
