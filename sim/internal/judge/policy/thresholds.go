// Package policy holds every threshold by which a run is judged, and every tolerance: each way in which a relay can misbehave
// and not fail a run. The manual's page on the policy is written from these two tables.
package policy

import "time"

// Threshold is one figure that the judge chose. The levels that a scenario sets are not among them.
type Threshold struct {
	Name string
	// Only one of these is set.
	Time   time.Duration
	Number float64
	Means  string
}

// Thresholds lists them all, in the order in which they are declared.
var Thresholds []Threshold

func duration(name string, d time.Duration, means string) time.Duration {
	Thresholds = append(Thresholds, Threshold{Name: name, Time: d, Means: means})
	return d
}

func number[N int32 | int | int64 | float64](name string, n N, means string) N {
	Thresholds = append(Thresholds, Threshold{Name: name, Number: float64(n), Means: means})
	return n
}

// When a frame is lost.
var (
	Patience = duration("patience", 10*time.Second,
		"How long a frame may be on its way through a relay that has answered later requests, if its service level is shorter. A relay may keep a queue for each kind of frame.")
	Horizon    = duration("horizon", 40*time.Second, "How long past its service level a beat, a signal or media is waited for, if nothing shows that it is lost.")
	Reordering = duration("reordering", 2*time.Second, "How much later a frame of the same kind must have been sent, to show by its arrival that an earlier one is not coming.")
	FanOut     = duration("fan-out", time.Second, "How long after its first reader had a frame the relay may still be offering it to the others.")
	Remembered = duration("memory", 10*time.Minute, "How long past faults and full queues are remembered. No debt stays open for longer.")
)

// When a queue could have been full.
var (
	Crowd = number("crowd", int32(48), "How many frames that did reach a reader must have been on their way at once, for its queue to count as full. "+
		"The published queue holds 256, a relay may keep half of that for other frames, and of any 128 that waited together the count finds 48.")
	Backlog    = number("backlog", int32(128), "How many stored frames a device must just have fetched, in several groups at once, for an answer to have found no room.")
	NoticeDue  = duration("notice-due", 25*time.Second, "How long a reader that has missed an envelope, and has read its backlog, may wait for its downgrade notice.")
	NoticeLife = duration("notice-life", 5*time.Second, "How long an envelope that fan-out missed can still justify a notice, once the reader has fetched it.")
)

// When an answer is wrong.
var (
	LeastBatch = number("least-batch", 32, "How many frames the answer to a SUB must hold before it may be cut short, if the reader's queue was empty. Each 32 KiB counts as a frame.")
	ClockSlack = duration("clock-slack", 2*time.Second, "How far the `ts` of an envelope may lie outside the time in which the relay, by its own clock, can have received it.")
)

// How a compaction is judged.
var (
	TimedOut    = duration("timed-out", 10*time.Second, "How long a relay must have worked on a DROP before it asks for a retry, for that to count as a time-out. After a quicker refusal the DROP is sent again.")
	RowOverhead = number("row-overhead", int64(2048), "How many bytes beyond its ciphertext a relay may count as freed for each envelope that it deletes.")
)

// What a fault touches.
var (
	FaultLead = duration("fault-lead", 250*time.Millisecond, "How long before its time a fault of the relay may strike, since the engine has timers of its own.")
	FaultTail = duration("fault-tail", 3*time.Second,
		"How long a relay has to recover after a pause or a fault of its database, and for how long a restart may go on ending connections.")
	Settling      = duration("settling", time.Second, "How long a device still counts as under a fault once it is back and has read its backlog.")
	HangUpsAFault = number("hang-ups", int64(2), "How many hang-ups one fault can account for: of the connection that it hit, and of one made while it lasted. More are inconclusive.")
	BudgetSpan    = duration("budget-span", 65*time.Second, "How long a frame counts against its sender's budget: a minute, and some time to reach the relay.")
	ClaimTime     = duration("claim-time", 10*time.Millisecond, "How much longer the answer to a manifest may take for each file that it lists.")
	RemovalGrace  = duration("removal-grace", 10*time.Second, "How long a relay may take to end the connections of a device that a new access set leaves out.")
)

// When a relay has no budget, or misses a deadline.
var (
	NoBudget      = number("no-budget", 4, "How many times the largest budget that a release has must pass at once, for a relay to count as having none.")
	DeadlineGrace = duration("deadline-grace", 3*time.Second, "How long past its deadline a connection may still be open.")
	EarlyShare    = number("early-share", 0.9, "The share of its deadline for which a connection must be left open.")
)

// When the generator or its host is to blame.
var (
	Delay      = duration("delay", time.Second, "How far behind the generator must fall for its devices to look like slow readers.")
	AfterDelay = duration("after-delay", 3*time.Second, "How long the generator then has to work through what piled up.")
	BehindAt   = duration("behind", 250*time.Millisecond, "The p99 of the generator's lag past which nothing fails for its latency, and no run passes.")
	FullDisk   = number("full-disk", 1<<20, "The free bytes below which the disk of a relay that wealdsim started counts as full, since a database can then open no more files of its log.")
	LagWeight  = number("lag-weight", 3, "How many of the generator's own delays one latency can hold: to wake, to write and to read.")
	Nearby     = duration("nearby", 2*time.Second, "How long before and after a frame was due other work on the host may have held it up.")
	BusyShare  = number("busy-share", 0.9, "The share of the slow frames that must lie that near a crowded second, for a busy host to explain them.")
)

// When growth is a leak.
var (
	ShortestRound = duration("shortest-round", 4*time.Second, "How long each of the five rounds of a load must last, for its growth to be judged.")
	MemoryGain    = number("memory-gain", float64(1<<20), "The bytes of memory that a relay may gain in every round, beside `gain-share`.")
	CountGain     = number("count-gain", 4.0, "How many descriptors or threads it may gain in every round, beside `gain-share`.")
	GainShare     = number("gain-share", 0.05, "The share of what it held in the second round that it may gain in every round.")
	LevellingOff  = number("levelling-off", 0.4, "A later gain that is less than this share of the first shows that the growth is levelling off.")
)

// Shares and samples.
var (
	LateShare = number("late-share", 0.01,
		"The share of acks, deliveries and media that may miss their level, of media that may be lost, and of devices or roster entries that a recovery need not wait for.")
	OffShare       = number("off-share", 0.001, "The share of beats that may be refused as if presence were off. More are inconclusive.")
	BudgetSlack    = number("budget-slack", 0.05, "By what share of a stated budget a paced probe may miss it.")
	LatencySlack   = duration("latency-slack", 50*time.Millisecond, "A p99 beside a burst or a probe may be twice the calm one, plus this.")
	LatencyCeiling = duration("latency-ceiling", time.Second, "That p99 may never be more than this.")
	MinSamples     = number("p99-samples", int64(100), "How many latencies a p99 needs before a check uses it.")
	FewestSamples  = number("fewest-samples", int64(20), "How many latencies a threshold on any percentile needs, the median too.")
)
