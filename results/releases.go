package results

// RaceCell is the cell of two things that the relay happened to be doing at the same time. No run can bring that about at will.
const RaceCell = "race"

// knownFaults are the cells in which each release of the relay was seen to break a promise, with the newest release first.
// docs/reference/releases.md describes them.
var knownFaults = []struct {
	name  CheckName
	cells cells
}{
	{"wealdrelay-0.1.27", join(ofOneQueue, ofALostCommit)},
	{"wealdrelay-0.1.18", join(ofOneQueue, ofALostCommit, cells{
		LimitsHold:         {"access/budget", "invite/budget", "wrap/budget", "blob/budget-by-put"},
		StrangersStayOut:   {"access/set-other-workspace-first"},
		WrongFramesRefused: {"blob/aborted-upload"},
		AnswersAreTrue:     {"a-recon/wrong"},
	})},
	{"wealdrelay-0.1.15", join(ofOneQueue, before16, cells{
		AnswersAreTrue: {"a-handshake-that-offered-version-1000/lacking"},
	})},
	{"wealdrelay-0.1.6", join(ofOneQueue, before16, cells{
		LimitsHold:       {"send/budget", "send/budget-of-bytes"},
		DeadlinesAreKept: {"any-frame/trickled", "auth/never-sent", "connect/never-sent", "connect/sent-late", "silence/no-pong"},
	})},
}

// cells are patterns of cells, by check.
type cells = map[CheckName][]string

// These are the faults that several releases share.
var (
	ofOneQueue = cells{
		RefusalKeepsOpen:  {"*/send-oversize-beat/disconnected"},
		NoDisplacement:    {"beats/receive-envelope/told", "beats/send-envelope/disconnected"},
		CallsNeverStarve:  {"media/receive-envelope/told", "media/send-envelope/disconnected"},
		HandshakesInOrder: {"stalled", RaceCell},
		DowngradeIsTold:   {"envelopes/quiet", "stalled"},
	}
	ofALostCommit = cells{HandshakesInOrder: {"*/receive-commit/untold"}, RemovedStayOut: {"probe"}}
	before16      = cells{
		SheddingNoDowngrade: {"*/receive-commit"},
		DowngradeIsTold:     {"*/receive-envelope"},
		HandshakesInOrder:   {"*/receive-commit/told"},
		ConnectionsStayUp:   {"catch-up"},
		SlotsComeBack:       {"a-device-says-bye-and-does-not-read-what-is-queued-for-it", "a-request-for-a-websocket-is-reset-before-its-answer"},
		LimitsHold: {
			"access/budget", "handshake/budget", "invite/budget", "recon/budget", "sub/budget", "wrap/budget",
			"call/participants", "call/share", "keys/oversize", "sub/refused-take-no-place",
		},
		AnswersAreTrue:     {"a-recon/wrong", "a-sub-from-seq-1/lacking"},
		StrangersStayOut:   {"access/renamed"},
		WrongFramesRefused: {"blob/wrong-part"},
	}
)

func join(some ...cells) cells {
	all := cells{}
	for _, faults := range some {
		for check, patterns := range faults {
			all[check] = append(all[check], patterns...)
		}
	}
	return all
}

// Releases lists the releases of the relay whose faults are known, as allowances name them.
func Releases() (names []CheckName) {
	for _, release := range knownFaults {
		names = append(names, release.name)
	}
	return names
}
