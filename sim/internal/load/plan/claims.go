package plan

import (
	"math"
	"slices"
	"time"

	"wealdsim/scenarios"
)

// FileRates is how many files each of a workspace's groups has gained for each second online.
// A device spreads its files evenly over its channels, or sends them to the root group if it has none.
func (p *Plan) FileRates(w Workspace) []float64 {
	s, rates := p.Scenario.Stated(), make([]float64, w.Groups)
	if s.Files == nil || w.Probe != nil {
		return rates
	}
	groups := p.Members(w)
	for d := range w.Founding() {
		first, _ := slices.BinarySearch(groups.Of(d), uint16(s.Population.Groups))
		channels := groups.Of(d)[first:]
		if len(channels) == 0 {
			channels = []uint16{0}
		}
		for _, g := range channels {
			rates[g] += float64(s.Files.Rate) / float64(len(channels))
		}
	}
	return rates
}

// FilesAt is how many files a group that gains them at that rate has been sent by that age, with files.history.
func FilesAt(s scenarios.Scenario, rate float64, age time.Duration) float64 {
	if s.Files == nil {
		return 0
	}
	return float64(s.Files.History) + rate*age.Seconds()*scenarios.OnlineShare
}

// MonthOfFiles is the month, counted from 1, in which such a group has been sent more than so many. It is 0 if that takes over a century.
func MonthOfFiles(s scenarios.Scenario, rate, files float64) int {
	const century = 1200
	left := files - FilesAt(s, 0, 0)
	months := left / (rate * scenarios.Month.D().Seconds() * scenarios.OnlineShare)
	switch {
	case left < 0:
		return 1
	case rate <= 0 || months >= century:
		return 0
	}
	return int(months) + 1
}

// OldFiles is how many files each of a workspace's groups has been sent before the run. A manifest may not hold them all.
func (p *Plan) OldFiles(w Workspace) []int {
	s, files := p.Scenario.Stated(), make([]int, w.Groups)
	if s.Files == nil || w.Probe != nil || (s.Aged() == 0 && s.Files.History == 0) {
		return files
	}
	for g, rate := range p.FileRates(w) {
		files[g] = int(math.Round(FilesAt(s, rate, s.Aged().D())))
	}
	return files
}
