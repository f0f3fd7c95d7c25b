package plots

import (
	"maps"
	"slices"
	"strconv"

	"gonum.org/v1/plot"

	"wealdsim/results"
)

func presencePlot(t timeline) picture {
	f := figure{
		name: "presence", title: "Presence as peers saw it",
		caption: "Each row is one of a sample of devices: blue where its peers show it as present, and orange or brown where they show it as gone. " +
			"Rosters start empty, and fill as first beats arrive.",
		absent: "no peer could tell who was present",
	}
	devices := t.devicesIn(func(s results.Sample) map[int]float64 { return s.Seen })
	if len(devices) == 0 {
		return f.picture()
	}
	heat := heatMap{rows: len(devices), key: [...]string{"0%", "50%", "100%", "no peer could tell"}}
	for _, s := range t.Points {
		// A reading is taken as the point's first second ends, and stands for the time around that.
		read, half := float64(s.Second+1), float64(t.Step)/2
		column := heatColumn{from: read - half, to: read + half, shares: make([]float64, len(devices))}
		for row, device := range devices {
			share, known := s.Seen[device]
			if !known {
				share = gap
			}
			column.shares[row] = share
		}
		heat.columns = append(heat.columns, column)
	}
	f.panels = []panel{{title: "Share of connected peers showing it as present", y: deviceAxis(devices), heat: &heat, height: 240}}
	return t.over(f).picture()
}

// devicesIn lists, in order, the devices that have a value in any of the points.
func (t timeline) devicesIn(values func(results.Sample) map[int]float64) []int {
	all := map[int]float64{}
	for _, s := range t.Points {
		maps.Copy(all, values(s))
	}
	return slices.Sorted(maps.Keys(all))
}

// deviceAxis has a row for each of those devices.
func deviceAxis(devices []int) axis {
	y := axis{label: "device number", min: -0.5, max: float64(len(devices)) - 0.5}
	for _, round := range (axis{max: float64(len(devices)), whole: true}).linearTicks(8) {
		row := int(round.Value)
		if row >= len(devices) {
			break
		}
		y.ticks = append(y.ticks, plot.Tick{Value: float64(row), Label: strconv.Itoa(devices[row])})
	}
	return y
}
