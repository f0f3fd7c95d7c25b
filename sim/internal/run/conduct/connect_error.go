package conduct

import (
	"errors"
	"fmt"

	"wealdsim/internal/words"
	"wealdsim/sim/internal/judge/cause"
	"wealdsim/sim/internal/load/device"
)

// ConnectError says that a run could not be made, because its devices could not all connect.
type ConnectError struct {
	// Connected and Of count probes too.
	Connected, Of int
	// AtCap says that the relay was at its connection cap, and OwnLimit that the generator ran out of a resource.
	AtCap, OwnLimit bool
	// AtFilter says that a filter, which is something in front of the relay, turned the devices away with HTTP 401, 403, 407 or 429.
	AtFilter bool

	cause error
}

func (e ConnectError) Error() string { return e.cause.Error() }

// Unwrap returns why the devices could not connect.
func (e ConnectError) Unwrap() error { return e.cause }

// ownLimit is the error of a run that this machine has too little of something for.
func ownLimit(err error) error { return ConnectError{OwnLimit: true, cause: ownLimitError{err}} }

type ownLimitError struct{ error }

func (ownLimitError) Is(target error) bool { return target == device.ErrOwnLimit }

func (e ownLimitError) Unwrap() error { return e.error }

func joinFailure(online, of int, err error) error {
	e := ConnectError{
		Connected: online, Of: of, AtCap: errors.Is(err, device.ErrFull), OwnLimit: errors.Is(err, device.ErrOwnLimit),
	}
	e.AtFilter = errors.Is(err, cause.Filter) || errors.Is(err, cause.RateLimited)
	remedy := ""
	if errors.Is(err, device.ErrNotAdmitted) {
		remedy = ". No device got in on any try: a real relay lets in only the keys in its database, " +
			"so --database-url must name the one that it uses, or --key must be its founder's"
	}
	e.cause = fmt.Errorf("%s of %s devices connected: %w%s", words.Count(online), words.Count(of), err, remedy)
	return e
}
