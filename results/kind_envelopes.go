package results

// The debts, the counters and the measures of envelopes.
const (
	OwedAcks      Debt = "acks"
	OwedEnvelopes Debt = "envelopes"

	EnvelopesSent       Counter = "envelopes_sent"
	EnvelopesAcked      Counter = "envelopes_acked"
	EnvelopesUnacked    Counter = "envelopes_unacked"
	EnvelopesResent     Counter = "envelopes_resent"
	EnvelopesRefused    Counter = "envelopes_refused"
	EnvelopesDelivered  Counter = "envelopes_delivered"
	EnvelopesDuplicated Counter = "envelopes_duplicated"
	EnvelopesLost       Counter = "envelopes_lost"

	Ack      Measure = "ack"      // an envelope, until its author has the ack
	Delivery Measure = "delivery" // an envelope, until a reader has it
)

var (
	envelopeSent = Occasion{[]Counter{EnvelopesSent}, "no envelope was sent"}

	envelopeWork = &Part{
		Of: "an envelope", Write: true, Trips: 12, Making: 35e-6, Task: Task{Unit: "write", Subject: "a write"},
		Rate: func(w *Work) *float64 { return &w.Envelopes }, Cost: func(c *ProcessCosts) *float64 { return &c.Envelope },
	}
)

var envelopes = Kind{
	Name: "envelopes", Everyday: true, Stored: true,
	Debts: []DebtSpec{
		{OwedAcks, "The author of an envelope gets its ack."},
		{OwedEnvelopes, "Each reader gets a copy of an envelope."},
	},
	Counters: []CounterSpec{
		{Counter: EnvelopesSent, Means: "Envelopes that authors sent."},
		{
			Counter: EnvelopesAcked, Means: "Envelopes whose author got an ack.",
			Whole: envelopeSent.Counters, Occasion: envelopeSent, Role: Queries, Live: Line{"envelopes acknowledged", blue}, makes: envelopeWork,
		},
		{Counter: EnvelopesUnacked, Means: "Envelopes whose author never got an ack.", Whole: envelopeSent.Counters, Occasion: envelopeSent},
		{Counter: EnvelopesResent, Means: "Envelopes that were sent again.", Whole: envelopeSent.Counters, Occasion: envelopeSent},
		{Counter: EnvelopesRefused, Means: "Envelopes that the relay refused.", Whole: envelopeSent.Counters, Occasion: envelopeSent, Role: RefusedWrites},
		{
			Counter: EnvelopesDelivered, Means: "First arrivals of envelopes at readers.",
			Occasion: envelopeSent, Live: Line{"envelopes delivered", green}, makes: deliveryWork,
		},
		{Counter: EnvelopesDuplicated, Means: "Further arrivals of an envelope at one reader.", Whole: []Counter{EnvelopesDelivered}, Occasion: envelopeSent},
		{Counter: EnvelopesLost, Means: "Arrivals of envelopes that never came.", Whole: envelopeSent.Counters, Occasion: envelopeSent},
	},
	Latencies: []LatencySpec{
		{Measure: Ack, Level: AckLevel, Done: "envelopes were acknowledged", Label: "Ack", Metric: "ack_latency", Phased: true, Always: true, Gates: true, Live: blue},
		{Measure: Delivery, Level: DeliveryLevel, Done: "envelopes reached their readers", Label: "Delivery", Metric: "delivery_latency", Phased: true, Always: true, Gates: true, Live: green},
	},
	Parts: []*Part{envelopeWork},

	Line:     "%s acknowledged, %s delivered; downgrades: %s",
	Readings: []Reading{{Counter: EnvelopesAcked}, {Counter: EnvelopesDelivered}, {Counter: Downgrades}},
	Chart: Chart{
		Title:   "Envelope throughput",
		Caption: "While the relay keeps up, acknowledged lies on top of sent. Each envelope is delivered once to every reader.",
		Absent:  "no envelopes were sent",
		Panels: []Panel{
			{Title: "To the relay", Unit: "envelopes", Rates: []Curve{
				{"sent", blue, EnvelopesSent}, {"acknowledged", orange, EnvelopesAcked}, {"resent", purple, EnvelopesResent},
			}},
			{Title: "To readers", Unit: "envelopes", Rates: []Curve{{"delivered", green, EnvelopesDelivered}}},
		},
	},
}
