package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wealdsim/scenarios"
)

// Allowance is how far a figure may change and still be the same: by that share, or by that much in the figure's own unit.
// Spill, in that unit too, is what the changes of other figures could explain.
type Allowance struct{ Share, Floor, Spill float64 }

func (o Options) allowance(f figure) Allowance {
	a := Allowance{Share: o.Tolerance, Floor: f.floor}
	if share, set := o.Tolerances[f.name]; set {
		a.Share = share
	}
	if floor, set := o.Floors[f.name]; set {
		a.Floor = floor
	}
	return a
}

// SetTolerance reads a share for every figure, such as 5%, or for one, such as ack.p99=50%.
func (o *Options) SetTolerance(text string) error {
	var share scenarios.Share
	name, value, named := strings.Cut(text, "=")
	if !named {
		err := share.UnmarshalText([]byte(text))
		o.Tolerance = float64(share)
		return err
	}
	f, err := figureNamed(name)
	if o.Tolerances == nil {
		o.Tolerances = map[string]float64{}
	}
	err = cmp.Or(err, share.UnmarshalText([]byte(value)))
	o.Tolerances[f.name] = float64(share)
	return err
}

// SetFloor reads a change that is too small to count, such as relay_peak_memory=8MiB or ack.p50=1ms.
func (o *Options) SetFloor(text string) error {
	name, value, _ := strings.Cut(text, "=")
	f, err := figureNamed(name)
	if err != nil {
		return err
	}
	var size scenarios.Size
	var time scenarios.Duration
	floor := 0.0
	switch f.unit {
	case "MiB", "KiB":
		err = size.UnmarshalText([]byte(value))
		floor = float64(size) / benchmarkUnits[f.unit].scale
	case "ms", "µs":
		err = time.UnmarshalText([]byte(value))
		floor = float64(time) / benchmarkUnits[f.unit].scale
	default:
		err = fmt.Errorf("%s is a ratio, and takes only a tolerance", f.name)
	}
	if o.Floors == nil {
		o.Floors = map[string]float64{}
	}
	o.Floors[f.name] = max(floor, 0)
	return err
}

func figureNamed(name string) (figure, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	if err := CheckGates([]string{name}); err != nil {
		return figure{}, err
	}
	return figures[slices.Index(names(), name)], nil
}
