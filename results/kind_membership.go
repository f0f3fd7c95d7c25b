package results

// The debts, the counters and the measures of people who join and leave.
const (
	OwedAccess Debt = "access"
	OwedWraps  Debt = "wraps"
	OwedPast   Debt = "past"

	DevicesJoined  Counter = "devices_joined"
	DevicesRemoved Counter = "devices_removed"
	WrapsStored    Counter = "wraps_stored"
	WrapsUnsent    Counter = "wraps_unsent"

	JoinScreen Measure = "join_screen" // a new device's admission, until it has the newest page of each of its groups
	JoinMonth  Measure = "join_month"  // the same, until it has the last 30 days
	JoinAll    Measure = "join_all"    // the same, until it has 40,000 envelopes, or all if there are fewer
	Removal    Measure = "removal"     // asking for a set without a device, until its connection has ended
)

// Milestone is a point that a new device passes as it fetches its history.
type Milestone struct {
	Measure Measure
	What    string
}

// Milestones lists them in the order in which a device reaches them.
func Milestones() []Milestone {
	return []Milestone{{JoinScreen, "a usable screen"}, {JoinMonth, "the last 30 days"}, {JoinAll, "up to 40,000 envelopes"}}
}

var membership = Kind{
	Name: "membership", Stored: true,
	Debts: []DebtSpec{
		{OwedAccess, "A new access set is accepted."},
		{OwedWraps, "A recovery wrap is answered."},
		{OwedPast, "A new device gets a usable screen, the last 30 days and 40,000 envelopes, each within any threshold that the scenario sets for it."},
	},
	Counters: []CounterSpec{
		{Counter: DevicesJoined, Means: "Devices that a new access set let in."},
		{Counter: DevicesRemoved, Means: "Devices that a new access set left out."},
		{Counter: WrapsStored, Means: "Recovery wraps that the relay took.", Role: Queries},
		{Counter: WrapsUnsent, Means: "Recovery wraps that still waited for their budget of 30 a minute when the load ended."},
	},
	Latencies: []LatencySpec{
		{Measure: JoinScreen, Label: "New device, first screen", Metric: "join_screen"},
		{Measure: JoinMonth, Label: "New device, 30 days", Metric: "join_month"},
		{Measure: JoinAll, Label: "New device, 40,000 envelopes", Metric: "join_all"},
		{Measure: Removal, Label: "Removal", Metric: "removal"},
	},

	Line:     "%s devices joined, %s removed, %s wraps stored",
	Readings: []Reading{{Counter: DevicesJoined}, {Counter: DevicesRemoved}, {Counter: WrapsStored}},
	Chart: Chart{
		Title:   "Membership",
		Caption: "Each commit outside the root group calls for a recovery wrap for each person in it, and a device may send 30 a minute.",
		Panels: []Panel{
			{Title: "Access set", Unit: "devices", Rates: []Curve{{"joined", green, DevicesJoined}, {"removed", orange, DevicesRemoved}}},
			{Title: "To the relay", Unit: "wraps", Rates: []Curve{{"stored", blue, WrapsStored}}},
		},
	},
}
