package main

import (
	"encoding"
	"fmt"
	"reflect"

	"github.com/spf13/pflag"
)

type textual interface {
	encoding.TextUnmarshaler
	fmt.Stringer
}

// unitFlag reads a flag as a scenario file would read the same value.
type unitFlag struct{ value textual }

func unit(value textual) pflag.Value { return unitFlag{value} }

func (f unitFlag) Set(text string) error { return f.value.UnmarshalText([]byte(text)) }

func (f unitFlag) Type() string { return "value" }

// String is empty for zero, so that help shows no default.
func (f unitFlag) String() string {
	if reflect.ValueOf(f.value).Elem().IsZero() {
		return ""
	}
	return f.value.String()
}
