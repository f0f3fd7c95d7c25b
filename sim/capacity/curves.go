package capacity

import (
	"fmt"
	"math"

	"wealdsim/plots"
	"wealdsim/scenarios"
)

// This file works out what the plots of a size show.

func (s *sheet) point(at float64) plots.Size {
	mean, peak := s.bandwidth()
	size := plots.Size{At: at, Cores: s.need, MeanCores: s.meanCores(), Memory: s.provide(), TypicalMemory: sum(s.typicalMemory()), Bandwidth: mean[1], PeakBandwidth: peak[1]}
	if !s.Held {
		size.Cores = math.NaN()
	}
	return size
}

// provedPoint is what the proof measured, scaled up by the slowdown. It is nil if there was none that passed.
func (a *Answer) provedPoint(at float64) *plots.Size {
	if cpu, _ := a.proof.bases(); cpu == modelled {
		return nil
	}
	seen, s := a.proof.stored(), a.proof.summary
	size := &plots.Size{At: at, MeanCores: seen["cores"].Measured, TypicalMemory: seen["memory_bytes"].Measured, Bandwidth: s.Work().BytesOut}
	if s.Scaled != nil && s.Scaled.Cores != nil {
		size.MeanCores, size.Bandwidth = *s.Scaled.Cores, s.Scaled.BytesOut
	}
	return size
}

// byDevices follows the fleet through sizes around its own. One workspace is followed up to where it is full.
func (a *Answer) byDevices() plots.Sizes {
	s, most := *a.now.scenario, 2*a.now.devices
	if a.grown != nil {
		most = max(most, a.grown.devices)
	}
	if s.Population.OneWorkspace {
		most = max(min(most, s.FullWorkspace()), a.now.devices)
	}
	sizes := plots.Sizes{Asked: a.now.point(float64(a.now.devices))}
	if sizes.Proved = a.provedPoint(sizes.Asked.At); sizes.Proved != nil && a.proof.cut {
		sizes.Proved = nil // it was of a younger relay, and belongs on the plot against age
	}
	const steps = 10
	for i := 1; i <= steps; i++ {
		devices := max(most*i/steps, 2)
		sizes.Curve = append(sizes.Curve, a.now.sheet(withDevices(s, devices)).point(float64(devices)))
	}
	for _, w := range a.walls {
		sizes.Walls = append(sizes.Walls, plots.Wall{At: float64(w.Devices), Label: "wall: " + string(w.Name)})
	}
	return sizes
}

// byMonths follows the fleet to twice its age, and for two years at least. The first months are closer together, since most changes then.
func (a *Answer) byMonths() plots.Sizes {
	months := func(d scenarios.Duration) float64 { return float64(d) / float64(scenarios.Month) }
	s := *a.now.scenario
	sizes, most := plots.Sizes{Asked: a.now.point(months(s.Aged()))}, max(2*months(s.Aged()), 24)
	if a.proof != nil {
		sizes.Proved = a.provedPoint(months(a.proof.run.Aged()))
	}
	for _, part := range []float64{0, 1, 2, 4, 8, 12, 24, 36, 48} {
		at := most * part / 48
		then := a.now.sheet(aged(s, scenarios.Duration(at*float64(scenarios.Month))))
		if sizes.Curve = append(sizes.Curve, then.point(at)); !then.Held && len(sizes.Walls) == 0 {
			sizes.Walls = []plots.Wall{{At: at, Label: "by now no machine holds it"}}
		}
	}
	if l := a.lasts; l != nil && l.Month != nil {
		sizes.Walls = append(sizes.Walls, plots.Wall{At: float64(*l.Month), Label: fmt.Sprintf("your machine, month %d", *l.Month)})
	}
	return sizes
}
