package diagnose

import (
	"fmt"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim/internal/model/machine"
)

// fanOutLock finds deliveries that were enough to fill the relay's one lock, while it had cores to spare.
// The lock cannot be seen from outside. Its share of the relay's CPU is known, where nearly all of that goes on deliveries.
func (q inquiry) fanOutLock(in Stretch, c cores) *results.Diagnosis {
	deliveries, sends := in.rate(results.BeatsDelivered, results.EnvelopesDelivered), in.rate(results.BeatsSent, results.EnvelopesSent)
	const wide = 100 // readers for each frame
	if held := c.relay * machine.LockedShare; held < Full || deliveries < wide*sends || !q.strained() || q.Summary.Database == nil {
		return nil
	}
	return &results.Diagnosis{
		Cause: results.ByFanOutLock, What: "Deliveries queued for the one lock under which the relay makes every fan-out.",
		Evidence: fmt.Sprintf("the relay made %s deliveries a second, and %.0f%% of the work of each is done under that lock, while %s; %s",
			words.Count(int64(deliveries)), 100*machine.LockedShare, c.describeRelay(q.Summary), q.reason()),
		Try:     "More cores will not help. Turn presence off with WEALD_RELAY_LIVE=off. This shows the same load without presence.",
		Command: q.again("--set relay.presence=off", "--set require=no-silent-loss"),
	}
}
