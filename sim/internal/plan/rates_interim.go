package plan

// writeRates is how many envelopes a second the writers send to each of a workspace's groups.
func (p *Plan) writeRates(w Workspace) []float64 {
	rates, groups, popularity := make([]float64, w.Groups), p.Members(w), p.Popularity(w)
	each := float64(p.Writers(w)) * float64(p.Scenario.Writers.Rate) / float64(w.Size)
	for device := range w.Size {
		own, total := groups.Of(device), 0.0
		if popularity == nil {
			for _, g := range own {
				rates[g] += each / float64(len(own))
			}
			continue
		}
		for _, g := range own {
			total += popularity[g]
		}
		if total == 0 {
			rates[0] += each
			continue
		}
		for _, g := range own {
			rates[g] += each * popularity[g] / total
		}
	}
	return rates
}
