package size

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"wealdsim/internal/markdown"
	"wealdsim/plots"
	"wealdsim/results"
	"wealdsim/scenarios"
)

// Save writes report.html with its plots, size.md, size.json and docker-compose.override.yml into dir.
func (a *Answer) Save(dir string) error {
	described := a.describe()
	ticket := append(markdown.Of(described), "![Size against devices](plots/cores.png)\n"...)
	return errors.Join(
		results.WriteJSON(filepath.Join(dir, "size.json"), a.figures),
		os.WriteFile(filepath.Join(dir, "size.md"), ticket, 0o644),
		os.WriteFile(filepath.Join(dir, "docker-compose.override.yml"), composeOverride(a.Settings), 0o644),
		plots.Sizing(dir, described, a.byDevices(), a.byMonths()),
	)
}

func (s sheet) point(at float64) plots.Size {
	point := plots.Size{At: at, Cores: float64(s.Cores), InUse: s.CoresInUse, Memory: float64(s.Memory), Disk: float64(s.Disk), Transfer: float64(s.Transfer)}
	if !s.Held {
		point.Cores = math.NaN()
	}
	return point
}

// plotted is how many points a plot has, after its first.
const plotted = 48

// byDevices follows the company up to twice its size, or as far as it was asked to grow. It stops behind the first wall.
func (a *Answer) byDevices() plots.Sizes {
	f, sizes := a.fleet, plots.Sizes{Asked: a.point(float64(a.Devices))}
	most := max(2, f.Grow) * float64(a.Devices)
	for i := range plotted + 1 {
		devices := max(math.Round(most*float64(i)/plotted), 2)
		at := f.of(f.scenario.WithDevices(int(devices))).sheet()
		if sizes.Curve = append(sizes.Curve, at.point(devices)); !at.Held && at.Devices >= a.Devices {
			break
		}
	}
	for _, w := range a.Walls {
		sizes.Walls = append(sizes.Walls, plots.Wall{At: float64(w.Devices), Label: "wall: " + string(w.Name)})
	}
	return sizes
}

// byMonths follows the fleet to twice its age, and for two years at least.
func (a *Answer) byMonths() plots.Sizes {
	f, age := a.fleet, float64(a.After)/float64(scenarios.Month)
	sizes := plots.Sizes{Asked: a.point(age)}
	for i := range plotted + 1 {
		months := max(2*age, 24) * float64(i) / plotted
		sizes.Curve = append(sizes.Curve, f.of(aged(f.scenario, months)).sheet().point(months))
	}
	if l := a.Lasts; l != nil && l.Month != nil {
		sizes.Walls = []plots.Wall{{At: float64(*l.Month), Label: fmt.Sprintf("your machine, month %d", *l.Month)}}
	}
	return sizes
}
