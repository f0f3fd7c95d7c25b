package results

// The debt, the counters and the measure of what a restore takes away.
const (
	OwedAgain Debt = "restored"

	EnvelopesHealed Counter = "envelopes_healed"
	CommitsUndone   Counter = "commits_undone"
	FilesUndone     Counter = "files_undone"
	RemovedBackIn   Counter = "removed_devices_back_in"
	JoinedLockedOut Counter = "joined_devices_locked_out"

	Healed Measure = "healed" // the end of a restore, until the relay has acknowledged an envelope that the backup lacked
)

var restores = Kind{
	Name: "restores", Stored: true,
	Debts: []DebtSpec{{OwedAgain, "After a restore, each member is served each envelope that was acknowledged since the backup began."}},
	Counters: []CounterSpec{
		{Counter: EnvelopesHealed, Means: "Envelopes that a restore took away, and that the relay acknowledged when a device sent them again.", Role: Queries, makes: envelopeWork},
		{Counter: CommitsUndone, Means: "Commits that a restore took away for good."},
		{Counter: FilesUndone, Means: "Files that a restore took away for good."},
		{Counter: RemovedBackIn, Means: "Removed devices that a restored relay let in, until the access set was published again."},
		{Counter: JoinedLockedOut, Means: "New devices that a restored relay kept out, until the access set was published again."},
	},
	Latencies: []LatencySpec{{Measure: Healed, Label: "Stored again after a restore", Metric: "healed"}},

	Line: "%s envelopes came back by themselves, as promised; nothing is promised of the rest: %s commits and %s files are gone, " +
		"and until the access set was published again, %s removed devices got in and %s new ones did not",
	Readings: []Reading{{Counter: EnvelopesHealed}, {Counter: CommitsUndone}, {Counter: FilesUndone}, {Counter: RemovedBackIn}, {Counter: JoinedLockedOut}},
	Chart: Chart{
		Title:   "Healing after a restore",
		Caption: "Each device that is back fetches what the restored relay has, and sends again what it lacks.",
		Panels:  []Panel{{Title: "To the relay", Unit: "envelopes", Rates: []Curve{{"stored again", blue, EnvelopesHealed}}}},
	},
}
