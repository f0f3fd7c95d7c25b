package policy

// Tolerance is a way in which a relay can misbehave and not fail a run.
type Tolerance struct {
	Name string
	// Lets says what it lets through, and Because why the judge cannot do without it.
	Lets, Because string
}

// Tolerances lists them all.
var Tolerances = []Tolerance{
	{"within-one-percent", "1% of acks, deliveries and media may be late, and 1% of media lost.", "The levels are percentiles, and a codec hides so small a loss."},
	{"no-run", "A relay that keeps devices from connecting before the load exits 3.", "No run was made."},
	{
		"out-of-turn", "Requests may be handled, or answers sent, out of order, and a frame of a handshake may come twice, if all still comes in time. " +
			"The frames of one answer keep their order: a backfill ascends, and what a RECON pushes comes before its answer.",
		"A client cannot see the order in which a relay works, and a relay may have a queue for each kind of frame.",
	},
	{"slow-transfer", "A transfer may take any time while it keeps moving.", "Its speed depends on the generator's own link too."},
	{"retried", "A handshake, a request, a write or a transfer may be refused or fail, if the next try succeeds in time.", "A client is served all the same."},
	{"outside-the-load", "Before the load and in the audit, an answer may take as long as `return`.", "Those requests may fetch a long history."},
	{
		"cut-off", "A frame may be lost if a fault, or the device itself, ends its connection while it is within its level and has not been overtaken. " +
			"So may a beat, a signal or media if a fault of the relay begins by then, and the push of an envelope that was being stored when the database crashed.",
		"It could still have been on its way.",
	},
	{
		"queue-could-be-full", "A frame may be shed, or a reader downgraded, behind a `crowd` of frames rather than 256.",
		"A client cannot see the queue, and a relay may keep part of it for other frames.",
	},
	{
		"no-room-for-an-answer", "A relay may hang up on a device that has just fetched a `backlog`, but not in the middle of a replay. Its return is still timed.",
		"The protocol ends a connection whose answer does not fit its queue.",
	},
	{
		"touched-by-a-fault", "A device that is under a fault, or on its way back from one, may be served late, miss media and be hung up on. " +
			"Under a fault of the relay it may miss beats and signals too, and for a `fault-tail` after a restart it may be hung up on again.",
		"The fault could be the cause, and the relay that a device gets back to may be the one that is stopping.",
	},
	{"probe", "A probe's frames are not timed, and a probe that is spoiled is not exercised.", "Its floods are not ordinary traffic."},
	{"refusal-unmatched", "An ERROR that is lost, late or extra shows only by what else it harms.", "It names no request."},
	{"presence-starting", "A few beats may be refused as if presence were off, unless that silences a device.", "A relay may have no presence for a moment after it starts."},
	{"after-the-end", "What comes after a workspace's last request is not seen.", "The run is over."},
	{
		"body-not-fetched", "A stored body that is lost or altered while its hash stays, or lies past a group's newest 100,000, is found only if the audit fetches it.",
		"Requests are rationed. Beside each log's ends, the audit fetches about 16,000 new and as many old envelopes of a workspace, in 5 s, " +
			"or in a third of the remaining `drain` after a restart. The evidence gives the numbers.",
	},
	{
		"left-by-earlier-runs", "Of what earlier runs left, a loss before this run's devices connected is not seen, and commits are not audited.",
		"The audit knows only what the relay described then.",
	},
	{
		"notice-in-a-busy-group", "In a busy group, an envelope that is in flight can account for a notice that had no cause.",
		"A notice names no envelope. Probes' groups are quiet for that reason.",
	},
}
