package size

import (
	"fmt"
	"sort"

	"wealdsim/internal/words"
	"wealdsim/sim/internal/model/cost"
)

// backup is what a backup and a restore take, in bytes and seconds. The times are for the database, with pg_dump and pg_restore.
type backup struct {
	Dump    float64  `json:"dump_bytes"`
	Takes   *float64 `json:"dump_seconds"`
	Restore *float64 `json:"restore_seconds"`
	// Tarball is the size of the relay's own backup, files included, and so the memory that its command needs.
	Tarball       float64 `json:"tarball_bytes"`
	RestoreMemory float64 `json:"tarball_restore_memory_bytes"`
	// Month is the first, counted from 1, by whose end the relay's own commands no longer do on this machine. It is nil if that is over ten years away.
	Month *int `json:"own_commands_fail_in_month"`
}

// dump is the size of one backup of the database.
func (f *form) dump() float64 { return cost.DumpBytes.Of(f.load.Rows, f.load.Bytes+f.snapshots()) }

func (f *form) tarball() float64 {
	return cost.TarballBytes.Of(f.load.Rows, f.load.Bytes+f.snapshots()) + f.files()
}

// backup is for that machine. Each program uses one core. A dump shares it with the working day, and a restore has the machine to itself.
func (f *form) backup(on offer) backup {
	work := func(f *form, l cost.Linear) float64 { return l.Of(f.load.Rows, f.load.Bytes+f.snapshots()) }
	dumping, core := work(f, cost.DumpCPU), min(on.Cores, 1)
	b := backup{
		Dump: f.dump(), Takes: tenths(max(dumping, spared(dumping, on.Cores, f.rates[0].cpu))), Restore: tenths(work(f, cost.LoadCPU) / core),
		Tarball: f.tarball(), RestoreMemory: cost.RestoreMemory * f.tarball(),
	}
	month := 1 + sort.Search(mostMonths, func(before int) bool {
		then := f.of(aged(f.scenario, float64(before+1)))
		return cost.RestoreMemory*then.tarball() > float64(on.Memory-systemMemory) || work(then, cost.RestoreStatementCPU)/core > dropLimit*(1-float64(f.Headroom))
	})
	if month <= mostMonths {
		b.Month = &month
	}
	return b
}

func (a *Answer) backupText() string {
	b := a.Backup
	text := fmt.Sprintf("A backup with pg_dump takes %s and %s of that disk, and a restore stops the relay for %s.", timeText(*b.Takes), diskText(b.Dump), timeText(*b.Restore))
	if a.Files > 0 {
		text += fmt.Sprintf(" Copy the %s of files straight to another machine.", diskText(a.Files))
	}
	text += fmt.Sprintf(" The relay's own backup and restore would need %s and %s of memory", words.Bytes(b.Tarball), words.Bytes(b.RestoreMemory))
	if b.Month != nil {
		text += fmt.Sprintf("; do not rely on them from month %d", *b.Month)
	}
	return text + "."
}
