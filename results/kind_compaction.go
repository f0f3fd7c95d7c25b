package results

// The debt, the counters and the measures of compaction.
const (
	OwedDrops Debt = "drops"

	GroupsCompacted    Counter = "groups_compacted"
	EnvelopesDropped   Counter = "envelopes_dropped"
	BytesDropped       Counter = "bytes_dropped"
	SnapshotBytes      Counter = "snapshot_bytes"
	DroppingMillis     Counter = "drop_time"
	DropsTimedOut      Counter = "drops_timed_out"
	EnvelopesUndropped Counter = "envelopes_undropped"

	Dropping      Measure = "drop"            // a rightful DROP, until it was carried out or timed out
	AckBesideDrop Measure = "ack_beside_drop" // the ack of another device's envelope that was due meanwhile
)

var compaction = Kind{
	Name: "compaction", Stored: true,
	Debts: []DebtSpec{{OwedDrops, "A DROP is answered, if only with a refusal."}},
	Counters: []CounterSpec{
		{Counter: GroupsCompacted, Means: "Groups whose DROP the relay carried out."},
		{Counter: EnvelopesDropped, Means: "Envelopes that it deleted for those."},
		{Counter: BytesDropped, Means: "Bytes that it freed by that."},
		{Counter: SnapshotBytes, Means: "Bytes of the snapshots that were written, which a relay keeps for good."},
		{Counter: DroppingMillis, Means: "The milliseconds that the relay spent on rightful DROPs."},
		{Counter: DropsTimedOut, Means: "Groups whose DROP the relay worked on for long, and gave up."},
		{Counter: EnvelopesUndropped, Means: "Envelopes that those groups were to lose."},
	},
	Latencies: []LatencySpec{{Measure: Dropping, Label: "DROP", Metric: "drop"}, {Measure: AckBesideDrop, Label: "Ack during a DROP"}},

	Line:     "%s groups, %s envelopes deleted, %s timed out",
	Readings: []Reading{{Counter: GroupsCompacted}, {Counter: EnvelopesDropped}, {Counter: DropsTimedOut}},
	Chart: Chart{
		Title:   "Compaction",
		Caption: "Groups are compacted one after another, and each is counted when its DROP is over.",
		Panels:  []Panel{{Title: "Groups", Unit: "groups", Rates: []Curve{{"compacted", green, GroupsCompacted}, {"timed out", red, DropsTimedOut}}}},
	},
}

// Compaction is what a run's compact events came to.
type Compaction struct {
	// Groups were compacted, which freed so many Envelopes and Bytes. Their snapshots stay for good.
	Groups        int64 `json:"groups"`
	Envelopes     int64 `json:"envelopes_freed"`
	Bytes         int64 `json:"bytes_freed"`
	SnapshotBytes int64 `json:"snapshot_bytes"`
	// TimedOut counts the groups whose DROP the relay gave up, and Left the envelopes that those were to lose.
	TimedOut int64 `json:"groups_timed_out"`
	Left     int64 `json:"envelopes_left"`
	// Seconds is the time of all the DROPs together, and Drop that of each.
	Seconds float64 `json:"took_s"`
	Drop    Latency `json:"drop"`
	// Ack is that of other devices' envelopes during a DROP, and CalmAck that with no event on.
	Ack     Latency `json:"ack"`
	CalmAck Latency `json:"calm_ack"`
}

// Compaction is nil if no DROP was carried out or timed out.
func (m Measurements) Compaction() *Compaction {
	n := m.Counters
	if n[GroupsCompacted]+n[DropsTimedOut] == 0 {
		return nil
	}
	return &Compaction{
		Groups: n[GroupsCompacted], Envelopes: n[EnvelopesDropped], Bytes: n[BytesDropped], SnapshotBytes: n[SnapshotBytes],
		TimedOut: n[DropsTimedOut], Left: n[EnvelopesUndropped], Seconds: float64(n[DroppingMillis]) / 1000,
		Drop: m.Histograms[Dropping].Latency(), Ack: m.Histograms[AckBesideDrop].Latency(), CalmAck: m.Histograms[Ack.In(Calm)].Latency(),
	}
}
