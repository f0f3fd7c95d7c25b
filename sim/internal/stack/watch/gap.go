package watch

import (
	"fmt"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
)

// gap is the first stretch of time for which something that the user asked to watch gave no figure.
type gap struct {
	flag  string
	at    time.Duration
	cause error // nil while there is no gap
	// whole says that there were figures, but that none of them can be taken for the run's.
	whole bool
}

func unfit(flag string, cause error) gap { return gap{flag: flag, cause: cause, whole: true} }

func (g *gap) open(flag string, at time.Duration, cause error) {
	if g.cause == nil || at < g.at {
		*g = gap{flag: flag, at: at, cause: cause}
	}
}

// or returns g if it is a gap, and otherwise other.
func (g gap) or(other gap) gap {
	if g.cause == nil {
		return other
	}
	return g
}

// explain says where the gap is and why, followed by what that means for the result.
func (g gap) explain(load Load, consequence string) results.Reason {
	when := "before the load"
	if load != (Load{}) && g.at >= load.From {
		when = fmt.Sprintf("%d s after the load began", (g.at-load.From)/time.Second)
	}
	what := fmt.Sprintf("There is a gap in what %s measured, first %s", g.flag, when)
	if g.whole {
		what = fmt.Sprintf("What %s measured is not this run's", g.flag)
	}
	return results.Reason{Kind: results.NotMeasured, Text: words.Plain(fmt.Sprintf("%s: %v. %s", what, g.cause, consequence))}
}
