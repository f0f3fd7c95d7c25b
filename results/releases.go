package results

// RaceCell is the cell of two things that the relay happened to be doing at the same time. No run can bring that about at will.
const RaceCell = "race"

// knownFaults are the cells in which each release of the relay was seen to break a promise, with the newest release first.
// docs/reference/releases.md describes them.
var knownFaults = []struct {
	name  CheckName
	cells cells
}{
	{"wealdrelay-0.1.27", join(ofAll, from18)},
	{"wealdrelay-0.1.18", join(ofAll, from18, upTo18, cells{StrangersStayOut: {"access/set-other-workspace-first"}})},
	{"wealdrelay-0.1.15", join(ofAll, upTo18, upTo15)},
	{"wealdrelay-0.1.6", join(ofAll, upTo18, upTo15, cells{
		LimitsHold:       {"send/budget", "send/budget-of-bytes"},
		DeadlinesAreKept: {"any-frame/trickled", "auth/never-sent", "connect/never-sent", "connect/sent-late", "silence/no-pong"},
	})},
}

// cells are patterns of cells, by check.
type cells = map[CheckName][]string

// These are the faults that several releases share.
var (
	ofAll = cells{
		RefusalKeepsOpen:  {"*/send-oversize-beat/disconnected"},
		NoDisplacement:    {"beats/receive-envelope/told", "beats/send-envelope/disconnected"},
		CallsNeverStarve:  {"media/receive-envelope/told", "media/send-envelope/disconnected"},
		HandshakesInOrder: {"stalled", RaceCell},
		DowngradeIsTold:   {"envelopes/quiet", "stalled"},
	}
	from18 = cells{HandshakesInOrder: {"*/receive-commit/untold"}, RemovedStayOut: {"probe"}}
	upTo18 = cells{
		LimitsHold:         {"access/budget", "invite/budget", "wrap/budget", "blob/budget-by-put"},
		WrongFramesRefused: {"access/read-only", "handshake/read-only", "wrap/read-only", "blob/aborted-upload"},
		AnswersAreTrue:     {"a-recon/wrong"},
		ClaimsAreKept:      {"unclaimed-stays"},
	}
	upTo15 = cells{
		SheddingNoDowngrade: {"*/receive-commit"},
		DowngradeIsTold:     {"*/receive-envelope"},
		HandshakesInOrder:   {"*/receive-commit/told"},
		ConnectionsStayUp:   {"catch-up"},
		RemovedStayOut:      {"held-up"},
		SlotsComeBack: {
			"a-device-says-bye-and-does-not-read-what-is-queued-for-it", "a-request-for-a-websocket-is-reset-before-its-answer", "unauthenticated-share",
		},
		LimitsHold: {
			"handshake/budget", "recon/budget", "sub/budget", "blob/budget-by-part", "call/participants", "call/share", "keys/oversize",
			"sub/refused-take-no-place", "any-frame/announced", "any-frame/announced-before-auth", "any-frame/fragments-before-auth",
		},
		AnswersAreTrue:     {"a-sub-from-seq-1/lacking", "a-handshake-that-offered-version-1000/lacking"},
		StrangersStayOut:   {"access/renamed", "auth/no-access-set", "auth/other-workspace-first"},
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
