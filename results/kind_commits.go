package results

// The debts, the counters and the measure of commits.
const (
	OwedEchoes  Debt = "echoes"
	OwedCommits Debt = "commits"
	OwedReplays Debt = "replays"

	CommitsSent      Counter = "commits_sent"
	CommitsStored    Counter = "commits_stored"
	CommitsRefused   Counter = "commits_refused"
	CommitsDelivered Counter = "commits_delivered"
	CommitsReplayed  Counter = "commits_replayed"

	Commit Measure = "commit" // a commit, until a reader has it
)

var (
	commitSent = Occasion{[]Counter{CommitsSent}, "no commit was sent"}

	commitWork = &Part{
		Of: "a commit", Write: true, Trips: 10, Making: envelopeWork.Making, Like: envelopeWork, Guess: "commits, each taken as an envelope",
		Task: Task{Unit: "commit", Subject: "a commit"},
		Rate: func(w *Work) *float64 { return &w.Commits }, Cost: func(c *ProcessCosts) *float64 { return &c.Commit },
	}
	replayWork = &Part{
		Of: "a replayed commit", Connecting: true, Frames: 1, Like: deliveryWork, Guess: "replayed commits, each taken as a delivery",
		Rate: func(w *Work) *float64 { return &w.Replays }, Cost: func(c *ProcessCosts) *float64 { return &c.Replay },
	}
)

var commits = Kind{
	Name: "commits", Stored: true,
	Debts: []DebtSpec{
		{OwedEchoes, "A commit comes back to its author."},
		{OwedCommits, "Each reader gets a copy of a commit."},
		{OwedReplays, "Each SUB of a group that has commits brings all of them."},
	},
	Counters: []CounterSpec{
		{Counter: CommitsSent, Means: "Commits that authors sent.", Role: OfferedFrames},
		{Counter: CommitsStored, Means: "Commits that came back to their author.", Whole: commitSent.Counters, Occasion: commitSent, Role: Queries, makes: commitWork},
		{Counter: CommitsRefused, Means: "Commits that the relay refused.", Whole: commitSent.Counters, Occasion: commitSent, Role: RefusedWrites},
		{Counter: CommitsDelivered, Means: "Arrivals of commits by fan-out.", Occasion: commitSent, makes: deliveryWork},
		{Counter: CommitsReplayed, Means: "Arrivals of commits after a subscription."},
	},
	Latencies: []LatencySpec{{Measure: Commit, Level: DeliveryLevel, Done: "commits reached their readers", Label: "Commit", Metric: "commit_latency", Phased: true}},
	Parts:     []*Part{replayWork, commitWork},

	Line:     "%s stored, %s delivered, %s replayed",
	Readings: []Reading{{Counter: CommitsStored}, {Counter: CommitsDelivered}, {Counter: CommitsReplayed}},
	Chart: Chart{
		Title:   "Commits",
		Caption: "Every subscription replays its group's whole log, so replays come with each wave of connections.",
		Panels: []Panel{
			{Title: "To the relay", Unit: "commits", Rates: []Curve{{"sent", blue, CommitsSent}, {"refused", purple, CommitsRefused}}},
			{Title: "To readers", Unit: "commits", Rates: []Curve{{"delivered", green, CommitsDelivered}, {"replayed", orange, CommitsReplayed}}},
			{Title: "Delay", Latency: Commit},
		},
	},
}
