package plots

import (
	"maps"
	"slices"

	"wealdsim/internal/words"
)

// Size is what a fleet of so many devices needs: the cores to provide, and the range of those in use at its peak.
type Size struct{ Devices, Provide, Low, High float64 }

// Sizes are a fleet as it is, and at other sizes.
type Sizes struct {
	Now   Size
	Curve []Size
	// Walls has the devices at which each comes, by its name.
	Walls map[string]float64
}

// Draw writes plots/cores.png and .svg into dir.
func (s Sizes) Draw(dir string) error {
	g, err := newGallery(dir, true)
	if err != nil {
		return err
	}
	curves := []curve{
		{label: "to provide, before rounding up", pen: bluePen},
		{label: "in use, high estimate", pen: vermilionPen},
		{label: "in use, low estimate", pen: greenPen},
		{label: words.Number(s.Now.Devices) + " devices", pen: blackPen, scatter: true, points: []point{{s.Now.Devices, s.Now.Provide}}},
	}
	for _, size := range s.Curve {
		for i, cores := range []float64{size.Provide, size.High, size.Low} {
			curves[i].points = append(curves[i].points, point{size.Devices, cores})
		}
	}
	var walls []band
	for _, name := range slices.Sorted(maps.Keys(s.Walls)) {
		if at := s.Walls[name]; at <= s.Curve[len(s.Curve)-1].Devices {
			walls = append(walls, band{from: at, to: at, label: "wall: " + name, ink: vermilion})
		}
	}
	_, err = g.save(figure{
		name: "cores", title: "Cores against devices", x: axis{label: "devices"}, bands: walls,
		panels: []panel{{title: "Cores", y: axis{label: "cores"}, height: 2 * panelHeight, curves: curves}},
	}.picture())
	return err
}
