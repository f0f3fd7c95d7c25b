package results

// The debts, the counters and the measures of calls.
const (
	OwedSignals Debt = "signals"
	OwedMedia   Debt = "media"

	CallsMade      Counter = "calls_made"
	CallsRefused   Counter = "calls_refused"
	MediaSent      Counter = "media_sent"
	MediaDelivered Counter = "media_delivered"
	MediaLate      Counter = "media_late"
	MediaLost      Counter = "media_lost"

	Media       Measure = "media"        // a frame of a call, until a listener has it
	MediaJitter Measure = "media_jitter" // how much that time differs from the one before it in the same stream
)

var (
	callMade = Occasion{[]Counter{CallsMade}, "no call was made"}
	mediaDue = Occasion{[]Counter{MediaDelivered, MediaLost}, "no media was due at a listener"}

	mediaWork = &Part{
		Of: "a frame of media, for each listener", Frames: 2, Like: deliveryWork, Guess: "frames of media, each taken as a delivery",
		Task: Task{Unit: "media_frame", Subject: "the sound of a call"},
		Rate: func(w *Work) *float64 { return &w.Media }, Cost: func(c *ProcessCosts) *float64 { return &c.Media },
	}
)

var calls = Kind{
	Name: "calls",
	Debts: []DebtSpec{
		{OwedSignals, "Each reader gets a copy of a call's signal, such as an offer."},
		{OwedMedia, "Each listener gets a frame of a call's sound."},
	},
	Counters: []CounterSpec{
		{Counter: CallsMade, Means: "Calls that were offered."},
		{Counter: CallsRefused, Means: "Calls that the relay had no room for.", Whole: callMade.Counters, Occasion: callMade},
		{Counter: MediaSent, Means: "Frames of sound that speakers sent.", Role: OfferedFrames},
		{
			Counter: MediaDelivered, Means: "Arrivals of sound at listeners.",
			Whole: mediaDue.Counters, Occasion: mediaDue, Live: Line{"media delivered", orange}, makes: mediaWork,
		},
		{Counter: MediaLate, Means: "Arrivals of sound that were too late for the jitter buffer.", Whole: mediaDue.Counters, Occasion: mediaDue},
		{Counter: MediaLost, Means: "Arrivals of sound that never came.", Whole: mediaDue.Counters, Occasion: mediaDue},
	},
	Latencies: []LatencySpec{
		{Measure: Media, Level: SoundLevel, Done: "the calls' sound arrived", Label: "Media, one way", Metric: "media_latency", Phased: true, Live: orange},
		{Measure: MediaJitter, Label: "Media jitter", Metric: "media_jitter"},
	},
	Parts: []*Part{mediaWork},

	Line:      "%s made, %s refused; %s of frames were lost, and %s too late for the jitter buffer",
	Readings:  []Reading{{Counter: CallsMade}, {Counter: CallsRefused}, {Counter: MediaLost, Share: true}, {Counter: MediaLate, Share: true}},
	Table:     []Reading{{"Calls made", CallsMade, false}, {"Frames lost", MediaLost, true}, {"Frames too late for the jitter buffer", MediaLate, true}},
	TableNote: "What a listener would have noticed, those under an injected fault included.",
	Chart: Chart{
		Title:   "Calls",
		Caption: "A listener notices frames that are lost, and those that come too late for the jitter buffer.",
		Panels: []Panel{
			{Title: "To listeners", Unit: "frames", Rates: []Curve{
				{"delivered", green, MediaDelivered}, {"too late", orange, MediaLate}, {"lost", red, MediaLost},
			}},
			{Title: "One-way delay", Latency: Media},
			{Title: "Jitter", Latency: MediaJitter},
		},
	},
}
