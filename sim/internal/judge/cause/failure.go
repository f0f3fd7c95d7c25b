package cause

import (
	"errors"
	"slices"

	"wealdsim/internal/words"
	"wealdsim/results"
)

// Failure is an error in a form that can be sent to another process.
type Failure struct {
	Text string
	// Cause is the counter of the cause that the error wraps.
	Cause results.Counter
	Kind  results.ReasonKind
	// Stuck says that the error was a Stuck, whose Last this is. Its History travels apart, to be added to that of other processes.
	Stuck bool
}

// Pack makes an error ready to be sent.
func Pack(err error) *Failure {
	stuck, isStuck := errors.AsType[*Stuck](err)
	if isStuck {
		err = stuck.Last
	}
	return &Failure{Text: err.Error(), Cause: Of(err).Counter, Kind: KindOf(err, ""), Stuck: isStuck}
}

// Unpack returns an error with the words and the cause of the one that was packed. If that was a Stuck, this is one with that history.
func (f Failure) Unpack(h History) error {
	err := unpacked{words.Plain(f.Text), Other}
	if i := slices.IndexFunc(All, func(c *Cause) bool { return c.Counter == f.Cause }); i >= 0 {
		err.cause = All[i]
	}
	if f.Stuck {
		return &Stuck{Last: Mark(f.Kind, err), History: h}
	}
	return Mark(f.Kind, err)
}

type unpacked struct {
	text  string
	cause *Cause
}

func (u unpacked) Error() string { return u.text }

func (u unpacked) Unwrap() error { return u.cause }
