package results

// RaceCell is the cell of two things that the relay happened to be doing at the same time. No run can bring that about at will.
const RaceCell = "race"

// knownFaults are the cells in which each release of the relay was seen to break a promise, with the newest release first.
// docs/reference/releases.md describes them.
var knownFaults = []struct {
	name  CheckName
	cells map[CheckName][]string
}{
	{"wealdrelay-0.1.27", map[CheckName][]string{
		RefusalKeepsOpen:  {"*/send-oversize-beat/disconnected"},
		NoDisplacement:    {"beats/receive-envelope/told", "beats/send-envelope/disconnected"},
		CallsNeverStarve:  {"media/receive-envelope/told", "media/send-envelope/disconnected"},
		HandshakesInOrder: {"*/receive-commit/untold", "stalled", RaceCell},
		DowngradeIsTold:   {"envelopes/quiet", "stalled"},
		RemovedStayOut:    {"probe"},
	}},
}

// Releases lists the releases of the relay whose faults are known, as allowances name them.
func Releases() (names []CheckName) {
	for _, release := range knownFaults {
		names = append(names, release.name)
	}
	return names
}
