package hub

import (
	"crypto/rand"
	"fmt"
	"strings"

	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/hub/store"
)

// openAdmission returns the Admission that the store holds. If there is none, it makes one for an InviteOnly hub, and otherwise returns nil.
func openAdmission(disk *store.Disk, cfg Config) (*relay.Admission, error) {
	admission, err := disk.Admission()
	if err != nil || (admission == nil && !cfg.InviteOnly) {
		return nil, err
	}
	if admission == nil {
		// The relay's codes are in Crockford's base 32, which lacks these four letters.
		code := strings.NewReplacer("I", "1", "L", "8", "O", "0", "U", "9").Replace(rand.Text())
		admission = &relay.Admission{Code: code[:4] + "-" + code[4:8] + "-" + code[8:12]}
		rand.Read(admission.Token[:])
		rand.Read(admission.Salt[:])
	}
	admission.Save = disk.SaveAdmission
	return admission, disk.SaveAdmission(*admission)
}

// invitation is the lines in which `wealdsim found` finds the invite, as it does in a real relay's log.
func invitation(admission *relay.Admission, address string) string {
	return fmt.Sprintf("This hub is waiting to be founded.\n  invite link  http://%s/join/%x\n  invite code  %s\n",
		address, admission.Token, admission.Code)
}
