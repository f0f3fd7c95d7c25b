package verdict

import (
	"fmt"
	"math"

	"wealdsim/internal/words"
	"wealdsim/results"
)

// offered returns the share of the load that was really sent, and says what was not. Envelopes are few
// beside the other frames, so the share is the lesser of the two kinds'.
func offered(n map[results.Counter]int64) (share float64, reasons []results.Reason) {
	others := sum(n, results.CountersOf(results.OfferedFrames))
	share = 1
	for _, kind := range []struct {
		name           string
		sent, withheld int64
		due            int64
	}{
		{"envelopes", n[results.EnvelopesSent], n[results.EnvelopesWithheld], n[results.EnvelopesAcked] + n[results.EnvelopesUnacked]},
		{"frames other than envelopes", others, n[results.FramesWithheld], others},
	} {
		due := max(kind.due, kind.sent) + kind.withheld
		if due == 0 {
			continue
		}
		share = min(share, float64(kind.sent)/float64(due))
		if kind.withheld > 0 {
			reasons = append(reasons, because(results.LoadWithheld, fmt.Sprintf("Only %g%% of the load was offered: %s of the %s %s that were due were sent. "+
				"The rest were held back, since too much was already waiting for the relay.",
				math.Floor(1000*float64(kind.sent)/float64(due))/10, words.Count(kind.sent), words.Count(due), kind.name)))
		}
	}
	return share, reasons
}
