package cause

import (
	"errors"

	"wealdsim/results"
)

// Mark returns an error that reads as err does, and carries the kind of reason that a result gives for it.
func Mark(kind results.ReasonKind, err error) error { return marked{err, kind} }

type marked struct {
	error
	kind results.ReasonKind
}

func (m marked) Unwrap() error { return m.error }

// KindOf is the kind of reason that an error gives a run. It is otherwise if the error does not say.
func KindOf(err error, otherwise results.ReasonKind) results.ReasonKind {
	switch m, _ := errors.AsType[marked](err); {
	case m.kind != "":
		return m.kind
	case errors.Is(err, ErrWorkerLost):
		return results.WorkerLost
	case errors.Is(err, OwnLimit):
		return results.OwnFailure
	}
	return otherwise
}
