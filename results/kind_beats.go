package results

// The debt, the counters and the measure of beats.
const (
	OwedBeats Debt = "beats"

	BeatsSent        Counter = "beats_sent"
	BeatsDelivered   Counter = "beats_delivered"
	BeatsShed        Counter = "beats_shed"
	HealthyBeatsShed Counter = "healthy_beats_shed"
	BeatsRefused     Counter = "beats_refused"
	BeatsRejected    Counter = "beats_rejected_by_rosters"
	BeatsStale       Counter = "beats_ignored_as_stale"
	RostersKept      Counter = "rosters_kept"
	BeatsClamped     Counter = "beats_with_ttl_clamped"

	Beat Measure = "beat" // a beat, until a reader has it
)

var (
	beatSent      = Occasion{[]Counter{BeatsSent}, "no beat was sent"}
	beatDue       = Occasion{[]Counter{BeatsDelivered, BeatsShed}, "no beat was due at a reader"}
	beatDelivered = Occasion{[]Counter{BeatsDelivered}, "no beat was delivered"}

	beatWork = &Part{
		Of: "a beat", Trips: 3, Making: 60e-6, Task: Task{Unit: "beat", Subject: "a beat"},
		Rate: func(w *Work) *float64 { return &w.Beats }, Cost: func(c *ProcessCosts) *float64 { return &c.Beat },
	}
)

var beats = Kind{
	Name: "beats", Everyday: true,
	Debts: []DebtSpec{{OwedBeats, "Each reader gets a copy of a beat."}},
	Counters: []CounterSpec{
		{Counter: BeatsSent, Means: "Beats that devices sent.", Role: OfferedFrames | Queries, makes: beatWork},
		{
			Counter: BeatsDelivered, Means: "Arrivals of beats at readers.",
			Whole: beatDue.Counters, Occasion: beatSent, Live: Line{"beats delivered", purple}, makes: deliveryWork,
		},
		{
			Counter: BeatsShed, Means: "Arrivals of beats that were due and never came.",
			Whole: beatDue.Counters, Occasion: beatDue, Live: Line{"beats shed", red}, Inferred: true,
		},
		{Counter: HealthyBeatsShed, Means: "Beats that never came to healthy readers in the population.", Whole: beatDue.Counters, Occasion: beatDue},
		{Counter: BeatsRefused, Means: "Beats that the relay refused.", Whole: beatSent.Counters, Occasion: beatSent},
		{Counter: BeatsRejected, Means: "Arrivals that were forged or had a bad certificate.", Whole: beatDelivered.Counters, Occasion: beatDelivered},
		{Counter: BeatsStale, Means: "Arrivals that were no newer than the last.", Whole: beatDelivered.Counters, Occasion: beatDelivered},
		{Counter: RostersKept, Means: "Devices that kept a roster, which is the basis of the figures on presence."},
		{Counter: BeatsClamped, Means: "Arrivals that asked to be believed for over 120 s.", Whole: beatDelivered.Counters, Occasion: beatDelivered},
	},
	Latencies: []LatencySpec{{Measure: Beat, Level: BeatLevel, Done: "beats reached their readers", Label: "Beat", Metric: "beat_latency", Phased: true, Always: true, Live: purple}},
	Parts:     []*Part{beatWork},

	Line:     "%s sent, %s delivered, %s shed, %s refused",
	Readings: []Reading{{Counter: BeatsSent}, {Counter: BeatsDelivered}, {Counter: BeatsShed}, {Counter: BeatsRefused}},
	Chart: Chart{
		Title:   "Beats, shedding and downgrades",
		Caption: "Each beat goes to every peer. A relay may shed beats for a slow reader, but only a missed envelope may cause a downgrade.",
		Absent:  "no beats were sent",
		Panels: []Panel{
			{Title: "To the relay", Unit: "beats", Rates: []Curve{{"sent", blue, BeatsSent}, {"refused", purple, BeatsRefused}}},
			{Title: "To readers", Unit: "beats", Rates: []Curve{{"delivered", green, BeatsDelivered}, {"shed", red, BeatsShed}}},
			{Title: "Downgrades", Marks: Curve{"a reader is told that it missed envelopes", red, Downgrades}},
		},
	},
}
