package scenarios

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"wealdsim/internal/words"
	"wealdsim/results"
)

// Threshold bounds one figure.
type Threshold struct {
	Figure Figure `yaml:"figure" doc:"A counter, or a latency percentile such as ack.p99, delivery.p99.9 or beat.max."`
	Max    *Limit `yaml:"max,omitempty" doc:"The run fails above this."`
	Min    *Limit `yaml:"min,omitempty" doc:"The run fails below this."`
	Abort  Switch `yaml:"abort,omitempty" doc:"Stop the load as soon as max is passed, to spare a relay that is in use."`
}

// Figure is either a counter or a percentile of a latency.
type Figure struct {
	Counter    results.Counter
	Measure    results.Measure
	Percentile float64
}

var latencies = []results.Measure{
	results.Ack, results.Delivery, results.Beat, results.Connect, results.CatchUp, results.Health,
	results.Commit, results.Media, results.MediaJitter, results.Cursor,
}

// UnmarshalText reads a name such as beats_shed or ack.p99.
func (f *Figure) UnmarshalText(text []byte) error {
	name := keyName(string(text))
	if slices.Contains(results.CounterNames(), results.Counter(name)) {
		*f = Figure{Counter: results.Counter(name)}
		return nil
	}
	var valid []string
	for _, m := range latencies {
		valid = append(valid, string(m)+".p50", string(m)+".p99", string(m)+".max")
		rest, _ := strings.CutPrefix(name, string(m))
		if rest == name || len(rest) < 3 || (rest[0] != '.' && rest[0] != '_') {
			continue
		}
		digits, found := strings.CutPrefix(strings.Replace(rest[1:], "max", "p100", 1), "p")
		if p, err := strconv.ParseFloat(digits, 64); found && err == nil && p > 0 && p <= 100 {
			*f = Figure{Measure: m, Percentile: p}
			return nil
		}
	}
	for _, c := range results.CounterNames() {
		valid = append(valid, string(c))
	}
	return words.Unknown("figure", string(text), valid)
}

func (f Figure) String() string {
	switch {
	case f.Counter != "":
		return string(f.Counter)
	case f.Percentile == 100:
		return string(f.Measure) + ".max"
	}
	return string(f.Measure) + ".p" + decimal(f.Percentile)
}

// MarshalText writes what UnmarshalText reads.
func (f Figure) MarshalText() ([]byte, error) { return []byte(f.String()), nil }

// Limit is a count, or a duration in nanoseconds.
type Limit struct {
	Value  int64
	IsTime bool
}

// UnmarshalText reads a count or a duration. Validation holds it to its figure.
func (l *Limit) UnmarshalText(text []byte) error {
	var n Count
	if n.UnmarshalText(text) == nil {
		*l = Limit{Value: int64(n)}
		return nil
	}
	var d Duration
	err := d.UnmarshalText(text)
	*l = Limit{Value: int64(d), IsTime: true}
	return err
}

func (l Limit) String() string {
	if l.IsTime {
		return Duration(l.Value).String()
	}
	return strconv.FormatInt(l.Value, 10)
}

// MarshalText writes what UnmarshalText reads.
func (l Limit) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

func (t Threshold) validate() error {
	switch {
	case t.Figure == Figure{}:
		return errors.New("a threshold needs a figure")
	case t.Max == nil && t.Min == nil:
		return errors.New("a threshold needs a max or a min")
	case t.Max == nil && bool(t.Abort):
		return errors.New("abort needs a max: a min cannot be judged before the end")
	case t.Max != nil && t.Min != nil && t.Min.Value > t.Max.Value:
		return errors.New("min is above max")
	}
	for _, l := range []*Limit{t.Max, t.Min} {
		switch {
		case l == nil:
		case l.Value < 0:
			return errors.New("a limit cannot be negative")
		case t.Figure.Counter == "" && !l.IsTime:
			return fmt.Errorf("%s is a latency, and %s has no unit; write it like 250ms", t.Figure, l)
		case t.Figure.Counter != "" && l.IsTime:
			return fmt.Errorf("%s is a count, and %s is a time", t.Figure, l)
		}
	}
	return nil
}
