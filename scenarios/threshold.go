package scenarios

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"wealdsim/results"
)

// Threshold bounds one figure.
type Threshold struct {
	Figure Figure `yaml:"figure" doc:"A figure of the report, such as beats_shed, ack.p99, delivery/calm.p99, relay_cpu or reconnected_after."`
	During string `yaml:"during,omitempty" doc:"The name of an event. A latency or a recovery is then that event's alone."`
	Max    *Limit `yaml:"max,omitempty" doc:"The run fails above this count, time, size or share."`
	Min    *Limit `yaml:"min,omitempty" doc:"The run fails below this."`
	Abort  Switch `yaml:"abort,omitempty" doc:"Stop the load as soon as max is passed, to spare a relay that is in use."`
}

// Bound is the lowest max among the scenario's thresholds on that latency at p99 or above. It is 0 if there is none.
func (s Scenario) Bound(m results.Measure) (most time.Duration) {
	for _, t := range s.Thresholds {
		if t.Figure.Measure == m && t.Figure.Percentile >= 99 && t.Max != nil && (most == 0 || time.Duration(t.Max.Value) < most) {
			most = time.Duration(t.Max.Value)
		}
	}
	return most
}

// Limit is a count, a duration in nanoseconds, a size in bytes, or a share in parts of WholeShare.
type Limit struct {
	Value                   int64
	IsTime, IsSize, IsShare bool
}

// WholeShare is the Value of a Limit of 100%. Of CPU, that is one core.
const WholeShare = 1e9

// UnmarshalText reads a count, a duration, a size or a share. Validation holds it to its figure.
func (l *Limit) UnmarshalText(text []byte) error {
	var n Count
	if n.UnmarshalText(text) == nil {
		*l = Limit{Value: int64(n)}
		return nil
	}
	share, err := whole(tidy(text), map[string]float64{"%": WholeShare / 100, "core": WholeShare, "cores": WholeShare}, "")
	if _, unit, _, _ := quantity(tidy(text)); err == nil && unit != "" {
		*l = Limit{Value: int64(math.Round(share)), IsShare: true}
		return nil
	}
	var size Size
	if size.UnmarshalText(text) == nil {
		*l = Limit{Value: int64(size), IsSize: true}
		return nil
	}
	var d Duration
	if d.UnmarshalText(text) != nil {
		return fmt.Errorf("cannot read %.40q; write a limit like 100, 250ms, 512MiB, 1%% or 0.5 cores", text)
	}
	*l = Limit{Value: int64(d), IsTime: true}
	return nil
}

func (l Limit) String() string {
	switch l.dimension() {
	case times:
		return Duration(l.Value).String()
	case sizes:
		return Size(l.Value).String()
	case shares:
		return strconv.FormatFloat(float64(l.Value)/(WholeShare/100), 'f', -1, 64) + "%"
	}
	return strconv.FormatInt(l.Value, 10)
}

// MarshalText writes what UnmarshalText reads.
func (l Limit) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

func (l Limit) dimension() dimension {
	switch {
	case l.IsTime:
		return times
	case l.IsSize:
		return sizes
	case l.IsShare:
		return shares
	}
	return counts
}

func (t Threshold) validate() error {
	switch {
	case t.Figure == Figure{}:
		return errors.New("a threshold needs a figure")
	case t.Max == nil && t.Min == nil:
		return errors.New("a threshold needs a max or a min")
	case t.Max == nil && bool(t.Abort):
		return errors.New("abort needs a max: a min cannot be judged before the end")
	case bool(t.Abort) && (t.Figure.Name != "" || t.Max.IsShare):
		return errors.New("abort is for a count or a latency: other figures cannot be judged before the end")
	}
	for _, l := range []*Limit{t.Max, t.Min} {
		if err := t.Figure.takes(l); err != nil {
			return err
		}
	}
	switch {
	case t.Max == nil || t.Min == nil:
	case t.Min.dimension() != t.Max.dimension():
		return errors.New("min and max are in different units; give each a threshold of its own")
	case t.Min.Value > t.Max.Value:
		return errors.New("min is above max")
	}
	return nil
}

// takes says why a limit does not suit the figure. The limit may be nil.
func (f Figure) takes(l *Limit) error {
	switch {
	case l == nil:
		return nil
	case l.Value < 0:
		return errors.New("a limit cannot be negative")
	case f.dimensions()&l.dimension() != 0:
		return nil
	case f.Measure != "" && l.dimension() == counts:
		return fmt.Errorf("%s is a latency, and %s has no unit; write it like 250ms", f, l)
	case f.Counter != "" && l.IsTime:
		return fmt.Errorf("%s is a count, and %s is a time", f, l)
	case strings.HasSuffix(f.Name, "_cpu") && f.dimensions()&shares != 0:
		return fmt.Errorf("%s takes CPU time, like 30s, or a mean load, like 0.5 cores; %s is neither", f, l)
	}
	example := map[dimension]string{
		counts: "a count, like 100", counts | shares: "a count or a share, like 100 or 1%",
		times: "a time, like 5s", sizes: "a size, like 512MiB", shares: "a share, like 1%",
	}
	return fmt.Errorf("%s takes %s, and not %s", f, example[f.dimensions()], l)
}
