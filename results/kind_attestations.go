package results

// AttestationsWritten is the counter of attestations.
const AttestationsWritten Counter = "attestations_written"

// To a relay an attestation is an envelope, so it has no debts and no cost of its own.
var attestations = Kind{
	Name: "attestations", Stored: true,
	Counters: []CounterSpec{{Counter: AttestationsWritten, Means: "Attestations that devices wrote. They count among the envelopes too."}},
	Line:     "%s written, among the envelopes",
	Readings: []Reading{{Counter: AttestationsWritten}},
	Chart: Chart{
		Title:   "Attestations",
		Caption: "A device attests when it has connected, so a wave of connections is a wave of writes to everyone.",
		Panels:  []Panel{{Title: "To the relay", Unit: "attestations", Rates: []Curve{{"written", blue, AttestationsWritten}}}},
	},
}
