// Package refusal is the table of all that a relay must refuse: each request, against each way of getting it wrong.
//
// A cell is a short script on bare connections of its own, since no device would send what it does. It aims only at the
// run's own workspaces. It records what came back beside what the protocol wants, and package check compares the two.
package refusal

import (
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/protocol/wire"
)

// Outcome is what one cell found.
type Outcome struct {
	// Cell has no verdict yet. If it was skipped, its Detail says why.
	Cell results.RefusalCell
	// Group is the one in its own workspace that it used.
	Group wire.ID
	Began time.Duration
	// RelayFault says that the run broke the relay meanwhile. Spoiled is any other reason why the cell did not get to its end.
	RelayFault bool
	Spoiled    string
	// Exchanges are those that were completed. Budget and Deadline are set for a cell that tries one.
	Exchanges []*Exchange
	Budget    *Budget
	Deadline  *Deadline
	Story     []traffic.Step
}

// Fate is what must become of a connection.
type Fate uint8

// The fates.
const (
	Stays Fate = iota
	Ends
	StaysOrEnds
)

// Want is what a relay must do about some frames.
type Want struct {
	// Refusals are the errors of which each frame must draw one. With none, the frames must be taken.
	// If such an error states a limit, the relay's must state the same. If it has a retry time, the relay's must have one too.
	Refusals []wire.Error
	Then     Fate
	// Tacit says that the end of the connection is answer enough, as when unread frames may make the relay's kernel reset it.
	Tacit bool
	// Reply is the tag of the answer to a frame that is taken, or 0 if it has none. Forwarded says that the listener must get the frame.
	Reply     uint8
	Forwarded bool
}

// Exchange is some frames and what became of them.
type Exchange struct {
	What string
	Want
	Sent int
	// Errors are the refusals that came. Replies counts the answers that Want.Reply names, and Served names the first frame of any other kind.
	Errors  []wire.Error
	Replies int
	Served  string
	// PassedOn counts the frames that reached the listener, and Stored those that were found only afterwards.
	PassedOn, Stored int
	// Closed says that the relay ended the connection, and Unanswered that it left the next request on it without an answer.
	Closed, Unanswered bool
}

// Budget is what a connection found by spending one of its budgets.
type Budget struct {
	Allowance
	// Burst is frames sent as fast as the relay handled them, until it refused one. That took Took.
	Burst *Exchange
	Took  time.Duration
	// Straddled says that a minute of the relay's clock ended during the burst, which may have renewed the budget.
	Straddled bool
	// Paced is frames at the budget's own rate for the rest of its window, sent only if the burst ended short of the budget.
	// Afterwards is one more, sent once the window is over. Both are nil if the run is too short for that.
	Paced, Afterwards *Exchange
}

// Allowance is what the protocol says of a budget.
type Allowance struct {
	// Of names what is counted. Figure is how many a relay must allow in a Window, and Cost how many of them one frame takes.
	Of           string
	Figure, Cost int
	Window       time.Duration
	// Declared says that the scenario gave the figure, so that the relay may not allow more either.
	Declared bool
	// Unstated says that the refusal need not state the figure, and Sparing that a relay refuses at most once a second.
	Unstated, Sparing bool
}

// Deadline is how a connection ended that the relay was meant to close.
type Deadline struct {
	// The relay must close it no sooner than Earliest, and by Latest.
	Earliest, Latest time.Duration
	// Lasted is how long it was open at most, or at least if it was not Closed.
	Lasted time.Duration
	// Assumed says that the scenario did not declare the deadline, so that the relay may have been given another.
	Assumed bool
	*Exchange
}
