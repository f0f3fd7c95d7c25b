package hub

import (
	"crypto/rand"
	"fmt"
	"strings"

	"wealdsim/sim/internal/relay"
	"wealdsim/sim/internal/store"
)

// openGate returns the store's gate, or a new one if the config asks for it, or nil.
func openGate(disk *store.Disk, cfg Config) (*relay.Gate, error) {
	gate, err := disk.Gate()
	if err != nil || (gate == nil && !cfg.InviteOnly) {
		return nil, err
	}
	if gate == nil {
		// The relay's codes are in Crockford's base 32, which lacks these four letters.
		code := strings.NewReplacer("I", "1", "L", "8", "O", "0", "U", "9").Replace(rand.Text())
		gate = &relay.Gate{Code: code[:4] + "-" + code[4:8] + "-" + code[8:12]}
		rand.Read(gate.Token[:])
		rand.Read(gate.Salt[:])
	}
	gate.Save = disk.SaveGate
	return gate, disk.SaveGate(*gate)
}

// invitation is the lines in which `wealdsim found` finds the invite, as it does in a real relay's log.
func invitation(gate *relay.Gate, address string) string {
	return fmt.Sprintf("This hub is waiting to be founded.\n  invite link  http://%s/join/%x\n  invite code  %s\n",
		address, gate.Token, gate.Code)
}
