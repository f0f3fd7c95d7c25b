package files

import (
	"maps"

	"wealdsim/sim/internal/hub/relay"
)

// NewRestorable returns an empty store of files in memory, and a function that takes a backup of it and returns what puts that back.
func NewRestorable() (_ relay.FileStore, backUp func() (restore func())) {
	m := NewMemory().(*memory)
	return m, func() func() {
		kept := maps.Clone(m.parts) // a file never changes once it is published
		return func() { m.parts = maps.Clone(kept) }
	}
}
