package plots

import "wealdsim/internal/display"

// Size is the machine to rent for one number of devices, or one age, which is At. Its Cores are NaN where no machine holds the fleet.
type Size struct {
	At float64
	// InUse is the cores that the working day uses. The last three are in bytes.
	Cores, InUse, Memory, Disk, Transfer float64
}

// Wall is a limit at a place on an axis.
type Wall struct {
	At    float64
	Label string
}

// Sizes follows a fleet along one axis.
type Sizes struct {
	Curve []Size
	// Asked is the fleet that was asked about.
	Asked Size
	Walls []Wall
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
	rented := func(title, unit string, y func(Size) float64) panel {
		return panel{title: title, y: axis{label: unit}, curves: []curve{
			line("to rent", bluePen, y), {label: "your fleet", pen: blackPoint, scatter: true, points: []point{{s.Asked.At, y(s.Asked)}}},
		}}
	}
	cores := rented("vCPUs", "vCPUs", func(s Size) float64 { return s.Cores })
	cores.curves = append(cores.curves, line("cores in use", greenPen, func(s Size) float64 { return s.InUse }))
	f := figure{
		name: name, title: title, x: axis{label: unit, whole: true, max: 1.02 * s.Curve[len(s.Curve)-1].At},
		caption: "Each figure is rounded up, as in the answer. The line of vCPUs ends where no machine holds the fleet.",
		panels: []panel{
			cores, rented("Memory", "GiB", func(s Size) float64 { return s.Memory / (1 << 30) }),
			rented("Disk", "GB", func(s Size) float64 { return s.Disk / 1e9 }),
			rented("Transfer a month", "GB", func(s Size) float64 { return s.Transfer / 1e9 }),
		},
	}
	for _, w := range s.Walls {
		f.bands = append(f.bands, band{from: w.At, to: w.At, label: w.Label, ink: vermilion})
	}
	return f.picture()
}
