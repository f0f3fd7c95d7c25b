package scenarios

import (
	"errors"
	"slices"
	"strings"
)

// maxErrors is how many of a scenario's errors are reported at once.
const maxErrors = 20

// gather appends an error, or each of those that errors.Join has joined in it.
func gather(errs []error, err error) []error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return append(errs, joined.Unwrap()...)
	} else if err != nil {
		return append(errs, err)
	}
	return errs
}

// joinErrors puts each error on a line of its own, up to the limit.
func joinErrors(errs []error) error {
	if len(errs) > maxErrors {
		errs = append(errs[:maxErrors], errors.New("and there are more errors after these"))
	}
	return errors.Join(errs...)
}

// problem is an error in the setting at a dotted path.
type problem struct {
	path string
	err  error
}

// problems keeps the first error of each setting.
type problems []problem

func (p *problems) note(path string, err error) {
	if err != nil && len(*p) <= 10*maxErrors && !slices.ContainsFunc(*p, func(o problem) bool { return o.path == path }) {
		*p = append(*p, problem{path, err})
	}
}

func (p *problems) when(bad bool, path, message string) {
	if bad {
		p.note(path, errors.New(message))
	}
}

// restsOn returns the setting that the one at that path is checked against, or "". An error in the former makes one in the latter meaningless.
func restsOn(path string) string {
	switch {
	case strings.HasPrefix(path, "events.") && (strings.HasSuffix(path, ".at") || strings.HasSuffix(path, ".for")):
		return "duration"
	case strings.HasPrefix(path, "events.") && strings.HasSuffix(path, ".channel"):
		return "population.channels"
	case strings.HasPrefix(path, "population.channels"), strings.HasPrefix(path, "events.") && strings.HasSuffix(path, ".count"):
		return "population.devices"
	}
	return ""
}

// original keeps only the problems that are worth reporting. It leaves out those that follow from another, or from a setting that could not be read.
func (p problems) original(unread func(path string) bool) problems {
	return slices.DeleteFunc(slices.Clone(p), func(o problem) bool {
		base := restsOn(o.path)
		return unread(o.path) || (base != "" && (unread(base) || slices.ContainsFunc(p, func(b problem) bool { return b.path == base })))
	})
}
