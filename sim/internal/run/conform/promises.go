package conform

import (
	"cmp"
	"fmt"
	"slices"

	"wealdsim/internal/words"
	"wealdsim/results"
)

func checkOf(s *results.Summary, name results.CheckName) results.Check {
	return s.Checks[slices.Index(results.CheckNames(), name)]
}

// annotate fills in the table of promises. second is the line for a second instance.
func (s *Suite) annotate(sum *results.Summary, second results.Promise) {
	off := results.Promise{Name: "P9", Says: "With presence off, every beat is refused.", Verdict: results.NotExercised, Evidence: needsOurOwn}
	for i, c := range sum.Checks {
		if c.Verdict != results.NotExercised || c.Required {
			continue
		}
		sum.Checks[i].Detail = cmp.Or(s.leftOut[c.Name], c.Detail)
		for _, part := range s.Parts {
			if ended := part.summary.Load(); ended != nil && part.Scenario.Requires(c.Name) {
				own := checkOf(ended, c.Name)
				sum.Checks[i].Verdict, sum.Checks[i].Detail = own.Verdict, own.Detail
			}
		}
	}
	if part := s.withPresenceOff(); part != nil {
		off.Evidence = "the run ended before it was probed"
		if ended := part.summary.Load(); ended != nil {
			c := checkOf(ended, results.UnavailableIsApart)
			off.Check, off.Verdict, off.Evidence = c.Name, c.Verdict, c.Detail
		}
	}
	if sum.Promises = promises(sum, off, second); s.relay.Key {
		sum.Promises = withOutOfReach(sum.Promises)
	}
}

// promises is the conformance table. off and second are the lines that the main run cannot fill in.
func promises(s *results.Summary, off, second results.Promise) []results.Promise {
	checked := func(name, says string, check results.CheckName) results.Promise {
		c := checkOf(s, check)
		return results.Promise{Name: name, Says: says, Check: check, Verdict: c.Verdict, Evidence: c.Detail}
	}
	// These are a receiver's promises. The probe shows that the claims crossed the relay and met wealdsim's own rosters.
	rostered := func(name, says string, counter results.Counter, what string) results.Promise {
		p := results.Promise{Name: name, Says: says, Verdict: results.NotExercised, Evidence: "no such beat was delivered"}
		if n := s.Counters[counter]; n > 0 {
			p.Verdict, p.Evidence = results.Pass, "wealdsim's own rosters "+fmt.Sprintf(what, words.Count(n))
		}
		return p
	}
	return []results.Promise{
		checked("P1", "The relay cannot make up or alter a claim.", results.PresenceIsAuthentic),
		rostered("P1", "Only a device's own key vouches for it.", results.BeatsRejected, "rejected %s forged or expired claims"),
		checked("P2", "Beats travel in LIVE, from version 2 on.", results.BeatsReachReaders),
		checked("P3", "A beat, a signal or media leaves nothing behind.", results.BeatsLeaveNoTrace),
		rostered("P4", "A replayed beat changes nothing.", results.BeatsStale, "ignored %s replays"),
		rostered("P5", "A ttl is believed for 120 s at most.", results.BeatsClamped, "cut %s claims of a year to 120 s"),
		checked("P6", "Each kind of frame has a size limit and a budget.", results.LimitsHold),
		checked("P6", "Presence cannot starve a durable write.", results.NoStarvation),
		checked("P7", "A refused beat costs only that frame.", results.RefusalKeepsOpen),
		checked("P8", "A full queue sheds beats, and never downgrades.", results.SheddingNoDowngrade),
		checked("P8", "A missed envelope is told, † promptly.", results.DowngradeIsTold),
		checked("P8", "A slow reader harms only itself.", results.SlowIsIsolated),
		checked("P8", "No envelope is lost in silence, or stored twice.", results.NoSilentLoss),
		off,
		second,
		checked("P10", "Unavailable is not shown as offline.", results.UnavailableIsApart),
		checked("P11", "Beats never take an envelope's place, † nor its ack's.", results.NoDisplacement),
		checked("P12", "Every commit arrives in order, or the connection ends.", results.HandshakesInOrder),
		checked("P13", "A call cannot starve chat, † nor take its place.", results.CallsNeverStarve),
		checked("P14", "Media reaches the call, and nobody else.", results.MediaStaysInCall),
		checked("P15", "A removed device is put out, and stays out.", results.RemovedStayOut),
		checked("P16", "Only an admitted key gets in, and only into its own workspace.", results.StrangersStayOut),
		checked("P17", "A stranger or a silent device is closed at its deadline.", results.DeadlinesAreKept),
		checked("P18", "Nothing is deleted without consent, and the checkpoint outlasts it.", results.CompactionKeeps),
		checked("P19", "After a restore, devices fill the gap.", results.RestoreHeals),
		checked("All", "A wrong frame is refused, and leaves nothing behind.", results.WrongFramesRefused),
		checked("All", "A healthy device stays connected.", results.ConnectionsStayUp),
		checked("All", "A slot comes back when its device has left.", results.SlotsComeBack),
		checked("All", "What was stored is still served, after a restart too.", results.HistoryIsKept),
		checked("All", "Each answer is true and whole by itself.", results.AnswersAreTrue),
		checked("All", "A file arrives as it was uploaded.", results.FilesArriveWhole),
		checked("All", "A claimed file is kept, and an unclaimed one goes.", results.ClaimsAreKept),
		checked("All", "† Nothing leaks.", results.NothingLeaks),
		checked("All", "It stops when it is asked to.", results.StopsWhenAsked),
	}
}

// withOutOfReach adds a line, below its check's, for each part of a promise that the founder's key cannot put to the test.
func withOutOfReach(table []results.Promise) (longer []results.Promise) {
	for _, line := range table {
		longer = append(longer, line)
		part := results.Promise{Name: line.Name, Verdict: results.NotExercised}
		switch line.Check {
		case results.BeatsLeaveNoTrace:
			part.Says, part.Evidence = "A beat changes no database row.", "it needs the database, and --key uses none"
		case results.RefusalKeepsOpen:
			part.Says, part.Evidence = "So does one into another workspace.", "it needs a second workspace, and with --key the relay has one"
		case results.StrangersStayOut:
			part.Says, part.Evidence = "No other workspace is reached, and only an authorizer admits.", "it needs workspaces of the run's own, and with --key the relay has one"
		default:
			continue
		}
		longer = append(longer, part)
	}
	return longer
}
