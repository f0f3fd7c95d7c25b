package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"syscall"
)

// stdout is where every command writes its answer.
var stdout = &output{}

// output is the standard output, and remembers whether a write to it has failed. A reader that has gone, such as head, is no failure.
type output struct{ failed error }

func (o *output) Write(b []byte) (int, error) {
	n, err := os.Stdout.Write(b)
	if !errors.Is(err, syscall.EPIPE) {
		o.failed = cmp.Or(o.failed, err)
	}
	return n, err
}

// check keeps a command whose answer was lost from exiting 0. Any other outcome stands.
func (o *output) check(outcome error) error {
	if o.failed == nil || outcome != nil {
		return outcome
	}
	return exit{exitInconclusive, fmt.Errorf("the output could not be written: %w", o.failed)}
}
