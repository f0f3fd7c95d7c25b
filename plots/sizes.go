package plots

import (
	"wealdsim/internal/display"
)

// Size is what a fleet needs at one place on an axis. A figure that is NaN is not known there, or no machine gives it.
type Size struct {
	At float64
	// Cores and Memory are those to provide. MeanCores and TypicalMemory are in use over the scenario. Memory is in bytes.
	Cores, MeanCores, Memory, TypicalMemory float64
	// Bandwidth is in bytes a second, out of the relay.
	Bandwidth, PeakBandwidth float64
}

// Wall is a limit at a place on an axis.
type Wall struct {
	At    float64
	Label string
}

// Sizes follows a fleet along one axis.
type Sizes struct {
	Curve []Size
	// Asked is the fleet that was asked about. Proved is the same as a run measured it, scaled to full speed, or nil.
	Asked  Size
	Proved *Size
	Walls  []Wall
}

// Sizing writes report.html into dir, with plots/cores and plots/months.
func Sizing(dir string, a display.Answer, byDevices, byMonths Sizes) error {
	return writeAnswer(dir, a,
		byDevices.picture("cores", "Size against devices", "devices"), byMonths.picture("months", "Size against age", "months since the first day"))
}

func (s Sizes) picture(name, title, unit string) picture {
	line := func(label string, p pen, y func(Size) float64) curve {
		cv := curve{label: label, pen: p}
		for _, size := range s.Curve {
			cv.points = append(cv.points, point{size.At, y(size)})
		}
		return cv
	}
	pair := func(title, unit, upper, lower string, provided, used func(Size) float64) panel {
		p := panel{title: title, y: axis{label: unit}, curves: []curve{
			line(upper, bluePen, provided), line(lower, greenPen, used),
			{label: "your fleet", pen: blackPoint, scatter: true, points: []point{{s.Asked.At, provided(s.Asked)}, {s.Asked.At, used(s.Asked)}}},
		}}
		if s.Proved != nil {
			p.curves = append(p.curves, curve{label: "measured, scaled to full speed", pen: purplePoint, scatter: true, points: []point{{s.Proved.At, used(*s.Proved)}}})
		}
		return p
	}
	const gibibyte, megabit = 1 << 30, 1e6 / 8
	f := figure{
		name: name, title: title, x: axis{label: unit, whole: true, max: 1.02 * s.Curve[len(s.Curve)-1].At},
		caption: "The cores to provide are not rounded up, and their line ends where no machine meets the service level.",
		panels: []panel{
			pair("Cores", "cores", "to provide", "in use", func(s Size) float64 { return s.Cores }, func(s Size) float64 { return s.MeanCores }),
			pair("Memory", "GiB", "to provide", "in use", func(s Size) float64 { return s.Memory / gibibyte }, func(s Size) float64 { return s.TypicalMemory / gibibyte }),
			pair("Bandwidth out", "Mbit/s", "peak", "mean", func(s Size) float64 { return s.PeakBandwidth / megabit }, func(s Size) float64 { return s.Bandwidth / megabit }),
		},
	}
	for _, w := range s.Walls {
		f.bands = append(f.bands, band{from: w.At, to: w.At, label: w.Label, ink: vermilion})
	}
	return f.picture()
}
