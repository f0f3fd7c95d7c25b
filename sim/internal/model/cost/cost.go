// Package cost works out the CPU and the memory that a load takes of a relay's stack, from the costs that a capacity search fitted.
package cost

import (
	"math"
	"slices"

	"wealdsim/results"
)

// Model is a search's costs, with the arithmetic on them.
type Model struct{ results.Costs }

// Weigh adds up the parts of w, each times its weight.
func Weigh(w results.Work, weight func(*results.Part) float64) (sum float64) {
	for _, p := range results.Parts() {
		sum += weight(p) * *p.Rate(&w)
	}
	return sum
}

// Connecting is the part of w that comes with connecting.
func Connecting(w results.Work) results.Work {
	for _, p := range results.Parts() {
		if !p.Connecting {
			*p.Rate(&w) = 0
		}
	}
	return w
}

// Cores is the CPU that one fully busy process needs for that work.
func Cores(process *results.ProcessCosts, w results.Work) float64 {
	return Weigh(w, func(p *results.Part) float64 { return *p.Cost(process) })
}

// Memory is the resident bytes that one process takes for that footprint.
func Memory(process *results.ProcessCosts, f results.Footprint) float64 {
	bytes := process.BaseMemory
	for _, h := range results.Holdings() {
		bytes += *h.Cost(process) * *h.Amount(&f)
	}
	return bytes
}

// Busy is the CPU that the stack needs for that work when it has none to spare.
func (m *Model) Busy(w results.Work) float64 {
	return Cores(&m.Relay, w) + Cores(&m.Database, w) + Cores(&m.Proxy, w) + Cores(&m.Storage, w)
}

// CoresUsed is the CPU that the stack would be measured to use for that work. It is more than Busy, by the curve, since a relay
// with time to spare wakes for each frame. Devices that connect keep it busy, so the curve does not apply to their work.
func (m *Model) CoresUsed(w results.Work) float64 {
	connecting, cores := m.Busy(Connecting(w)), float64(max(m.Cores, 1))
	steady := max(m.Busy(w)-connecting, 0)
	return connecting + max(steady, cores*math.Pow(steady/cores, m.Curve))
}

// IfBusy undoes the curve: it is the CPU that a busy stack would need for steady work which was measured to use that much.
func (m *Model) IfBusy(used float64) float64 {
	cores := float64(max(m.Cores, 1))
	return min(used, cores*math.Pow(used/cores, 1/m.Curve))
}

// Times returns the model of a processor that takes so many times as long for steady work, and for the work of connecting.
func (m Model) Times(steady, connecting float64) *Model {
	for _, p := range m.Processes() {
		for _, part := range results.Parts() {
			if part.Connecting {
				*part.Cost(p) *= connecting
			} else {
				*part.Cost(p) *= steady
			}
		}
	}
	m.DisconnectWalk *= steady
	return &m
}

// Extrapolates reports whether any steady part of w is clearly more than the search measured.
func (m *Model) Extrapolates(w results.Work) bool {
	const slack = 1.05
	return slices.ContainsFunc(results.Parts(), func(p *results.Part) bool {
		return !p.Connecting && !p.Apart && *p.Rate(&w) > slack**p.Rate(&m.Measured)
	})
}
