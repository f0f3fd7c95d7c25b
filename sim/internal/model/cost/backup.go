package cost

// Linear is a figure that grows with the rows of a database, and with the bytes of their ciphertexts.
type Linear struct{ Row, Byte float64 }

// Of is the figure for so many of each.
func (l Linear) Of(rows, bytes float64) float64 { return l.Row*rows + l.Byte*bytes }

// These were measured on release 0.1.27 and PostgreSQL 15, with 100,000 envelopes of 256 bytes and then of 2 KiB.
var (
	// DumpBytes is the size of what pg_dump -Fc writes, and TarballBytes that of the tables in the relay's own backup, which are in hex.
	DumpBytes, TarballBytes = Linear{50, 1.15}, Linear{170, 2}
	// DumpCPU and LoadCPU are the seconds that pg_dump and pg_restore take, with the database's own.
	DumpCPU, LoadCPU = Linear{5.5e-6, 87e-9}, Linear{6.6e-6, 28e-9}
	// RestoreStatementCPU is the seconds of the one statement in which the relay's own command restores the envelopes.
	RestoreStatementCPU = Linear{6e-6, 25e-9}
)

// RestoreMemory is how many times the size of its backup the relay's own command holds to restore that. To take it, it holds it once.
const RestoreMemory = 6
