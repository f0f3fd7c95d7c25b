package kinds

import (
	"slices"

	"wealdsim/results"
	"wealdsim/sim/internal/load/traffic"
)

// Models has the model of every kind, in the order of results.Kinds. What a seed of explore invents depends on that order.
var Models = func() (models []traffic.Model) {
	all := All()
	for _, declared := range results.Kinds() {
		i := slices.IndexFunc(all, func(k traffic.Kind) bool { return k.Model.Name == declared.Name })
		if i < 0 {
			panic("no kind of traffic has the model of " + declared.Name)
		}
		models = append(models, all[i].Model)
	}
	return models
}()
