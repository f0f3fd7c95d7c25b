package results

// The debt, the counters and the measure of cursors.
const (
	OwedCursors Debt = "cursors"

	CursorsSent      Counter = "cursors_sent"
	CursorsDelivered Counter = "cursors_delivered"
	CursorsShed      Counter = "cursors_shed"
	CursorsRefused   Counter = "cursors_refused"

	Cursor Measure = "cursor" // a cursor's claim, until a reader has it
)

var (
	cursorSent = Occasion{[]Counter{CursorsSent}, "no cursor was sent"}
	cursorsDue = []Counter{CursorsDelivered, CursorsShed}
)

// To a relay a cursor is a beat, so it has no cost of its own.
var cursors = Kind{
	Name:  "cursors",
	Debts: []DebtSpec{{OwedCursors, "Each reader gets a copy of a cursor's claim."}},
	Counters: []CounterSpec{
		{Counter: CursorsSent, Means: "Claims of cursors that devices sent.", Role: OfferedFrames | Queries, makes: beatWork},
		{Counter: CursorsDelivered, Means: "Arrivals of cursors at readers.", Whole: cursorsDue, Occasion: cursorSent, makes: deliveryWork},
		{Counter: CursorsShed, Means: "Arrivals of cursors that were due and never came.", Whole: cursorsDue, Occasion: cursorSent},
		{Counter: CursorsRefused, Means: "Claims of cursors that the relay refused.", Whole: cursorSent.Counters, Occasion: cursorSent, spares: beatWork},
	},
	Latencies: []LatencySpec{{Measure: Cursor, Level: BeatLevel, Done: "cursors reached their readers", Label: "Cursor", Metric: "cursor_latency", Phased: true}},

	Line:     "%s sent, %s delivered, %s shed, %s refused",
	Readings: []Reading{{Counter: CursorsSent}, {Counter: CursorsDelivered}, {Counter: CursorsShed}, {Counter: CursorsRefused}},
	Chart: Chart{
		Title:   "Cursors",
		Caption: "Cursors share the budget of beats. Once a device has spent it, the relay refuses both until its minute is over.",
		Panels: []Panel{
			{Title: "To the relay", Unit: "claims", Rates: []Curve{{"sent", blue, CursorsSent}, {"refused", purple, CursorsRefused}}},
			{Title: "Delay", Latency: Cursor},
		},
	},
}
