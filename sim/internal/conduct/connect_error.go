package conduct

import (
	"errors"
	"fmt"

	"wealdsim/internal/words"
	"wealdsim/sim/internal/device"
)

// ConnectError says that a run could not be made, because its devices could not all connect.
type ConnectError struct {
	// Connected and Of count probes too.
	Connected, Of int
	// AtCap says that the relay was at its connection cap, and OwnLimit that the generator ran out of a resource.
	AtCap, OwnLimit bool

	cause error
}

func (e ConnectError) Error() string { return e.cause.Error() }

func joinFailure(online, of int, err error) error {
	e := ConnectError{
		Connected: online, Of: of, AtCap: errors.Is(err, device.ErrFull), OwnLimit: errors.Is(err, device.ErrOwnLimit),
	}
	remedy := ""
	if e.AtCap {
		remedy = ", which means that it is at its connection cap; " +
			"raise WEALD_RELAY_MAX_CONNECTIONS on the relay (its default is 256)"
	} else if errors.Is(err, device.ErrNotAdmitted) {
		remedy = "; a real relay lets in only the keys in its database, so --database-url must name the one that it uses"
	}
	e.cause = fmt.Errorf("%s of %s devices connected: %w%s", words.Count(online), words.Count(of), err, remedy)
	return e
}
