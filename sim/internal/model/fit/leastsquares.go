package fit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// maxCondition is the condition number past which some counts grow so nearly in step that their costs cannot be told apart.
const maxCondition = 1e8

// observation is one measured total, with the count of each thing that contributed to it.
type observation struct {
	counts []float64
	total  float64
}

// leastSquares returns the costs, none negative, with the least squared relative error. At that optimum some costs are zero and the rest are the
// ordinary least-squares fit without them. There are only about ten costs, so it fits every subset and keeps the best fit that has no negative cost.
func leastSquares(all []observation) []float64 {
	n := len(all[0].counts)
	all = slices.DeleteFunc(slices.Clone(all), func(o observation) bool { return o.total <= 0 })
	best, least := make([]float64, n), math.Inf(1)
	for subset := 1; subset < 1<<n; subset++ {
		var columns []int
		for j := range n {
			if subset&(1<<j) != 0 {
				columns = append(columns, j)
			}
		}
		costs, miss, ok := fitColumns(all, columns)
		// A fit that is better only by a rounding error does not displace an earlier one.
		if ok && slices.Min(costs) >= 0 && miss < least-1e-9 {
			best, least = costs, miss
		}
	}
	return best
}

// fitColumns fits the costs of those counts with all others held at zero, and returns the norm of the relative errors.
// It is not ok if the observations do not determine those costs.
func fitColumns(all []observation, columns []int) (costs []float64, miss float64, ok bool) {
	if len(all) < len(columns) {
		return nil, 0, false
	}
	// Each row is divided by its total, which makes errors relative. Each column is scaled
	// to length 1, so that the condition number does not depend on the units.
	a, lengths := mat.NewDense(len(all), len(columns), nil), make([]float64, len(columns))
	for k, j := range columns {
		column := mat.NewVecDense(len(all), nil)
		for i, o := range all {
			column.SetVec(i, o.counts[j]/o.total)
		}
		lengths[k] = column.Norm(2)
		if lengths[k] == 0 {
			return nil, 0, false
		}
		column.ScaleVec(1/lengths[k], column)
		a.SetCol(k, column.RawVector().Data)
	}
	ones := mat.NewVecDense(len(all), slices.Repeat([]float64{1}, len(all)))
	var solution, residual mat.VecDense
	err := solution.SolveVec(a, ones)
	if err != nil || mat.Cond(a, 2) > maxCondition {
		return nil, 0, false
	}
	residual.MulVec(a, &solution)
	residual.SubVec(&residual, ones)
	costs = make([]float64, len(all[0].counts))
	for k, j := range columns {
		costs[j] = solution.AtVec(k) / lengths[k]
	}
	return costs, residual.Norm(2), true
}
