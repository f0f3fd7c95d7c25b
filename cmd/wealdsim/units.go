package main

import (
	"cmp"
	"encoding"
	"fmt"
	"reflect"
	"regexp"

	"wealdsim/scenarios"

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

// ageFlag is a duration in which a bare m would be ambiguous.
type ageFlag struct{ unitFlag }

func (f ageFlag) Set(text string) error {
	return cmp.Or(scenarios.CheckAge(text), f.unitFlag.Set(text))
}

// memoryFlag is a size that may also be spelled as Docker and Kubernetes do. Both 8g and 8Gi are 8 GiB.
type memoryFlag struct{ *scenarios.Size }

var containerUnit = regexp.MustCompile(`(?i)([0-9 ][kmgt])i?\s*$`)

func (f memoryFlag) Set(text string) error {
	return unit(f.Size).Set(containerUnit.ReplaceAllString(text, "${1}iB"))
}

func (memoryFlag) Type() string { return "value" }

func (f memoryFlag) String() string { return unit(f.Size).String() }
