package plan

import (
	"math"
	"slices"
)

// Writers is how many devices of a workspace write.
func (p *Plan) Writers(w Workspace) int {
	if p.Scenario.Writers.Share == 0 {
		return 0
	}
	return max(1, int(math.Round(float64(p.Scenario.Writers.Share)*float64(w.Founding()))))
}

// WhoWrites lists the devices of a workspace that write.
func (p *Plan) WhoWrites(w Workspace) []int {
	random := p.Rand(w.Index)
	random.Uint64() // a workspace's first draw seeds its devices
	return random.Perm(w.Founding())[:p.Writers(w)]
}

// ChannelRates is, for each of a workspace's groups, the envelopes a second that its own rate asks for. It is 0 where there is none.
func (p *Plan) ChannelRates(w Workspace) []float64 {
	if w.Probe != nil {
		return make([]float64, w.Groups)
	}
	rates := make([]float64, p.Scenario.Population.Groups, w.Groups)
	for _, c := range p.Scenario.Population.Channels {
		rates = append(rates, slices.Repeat([]float64{float64(c.Rate)}, max(int(c.Count), 1))...)
	}
	return rates
}

// Popularity weighs each of a workspace's groups for a writer that picks among the groups that it is in. The seed ranks them, and by Zipf's
// law the nth weighs 1/n. A channel with a rate of its own weighs nothing, and so does the root group, which a writer uses only if it has
// no other. The result is nil if there are no channels, and a writer then takes its groups in turn.
func (p *Plan) Popularity(w Workspace) []float64 {
	if len(p.Scenario.Population.Channels) == 0 || w.Probe != nil {
		return nil
	}
	weights, rates := make([]float64, w.Groups), p.ChannelRates(w)
	for i, rank := range p.Rand(-popularityStream - w.Index).Perm(w.Groups - 1) {
		if rates[i+1] == 0 {
			weights[i+1] = 1 / float64(rank+1)
		}
	}
	return weights
}

// WriteRates is how many envelopes a second are expected in each of a workspace's groups, from writers and from channels' own rates.
// It leaves out events, and attestations.
func (p *Plan) WriteRates(w Workspace) []float64 {
	rates, popularity, each := p.ChannelRates(w), p.Popularity(w), float64(p.Scenario.Writers.Rate)
	switch {
	case w.Probe != nil:
		return rates
	case popularity == nil:
		return slices.Repeat([]float64{each * float64(p.Writers(w)) / float64(w.Groups)}, w.Groups)
	}
	groups := p.Members(w)
	for _, writer := range p.WhoWrites(w) {
		var total float64
		for _, g := range groups.Of(writer) {
			total += popularity[g]
		}
		if total == 0 {
			rates[0] += each
			continue
		}
		for _, g := range groups.Of(writer) {
			rates[g] += each * popularity[g] / total
		}
	}
	return rates
}

// Shuffle puts a group's members in the order in which they take turns to write there.
func (p *Plan) Shuffle(w Workspace, g int, authors []int) {
	p.Rand(-turnsStream-w.First*w.Groups-g).Shuffle(len(authors), func(i, j int) { authors[i], authors[j] = authors[j], authors[i] })
}
