package stack

import (
	"os"
	"os/exec"
	"testing"

	"wealdsim/sim/internal/stack/child"
)

// noting is a way in that notes whether the relay still ran when it was removed.
type noting struct {
	openHub
	overSocket bool
	relay      *child.Process
	running    []bool
}

func (n *noting) needsRelay() bool { return n.overSocket }

func (n *noting) remove() error {
	n.running = append(n.running, !n.relay.Exited())
	return nil
}

func TestAWayInIsRemovedOnceAndHasTheRelayOnlyIfItNeedsIt(t *testing.T) {
	for _, overSocket := range []bool{true, false} {
		relay := idleProcess(t)
		wayIn := &noting{overSocket: overSocket, relay: relay}
		err := (&Target{relays: []*service{{process: relay}}, wayIn: wayIn}).Close()
		if err != nil || len(wayIn.running) != 1 || wayIn.running[0] != overSocket {
			t.Errorf("needing the relay is %v, and at each removal it ran: %v (%v)", overSocket, wayIn.running, err)
		}
	}
}

// idleProcess starts a process that waits on its standard input until the test ends.
func idleProcess(t *testing.T) *child.Process {
	t.Helper()
	p, err := child.Start("cat", exec.Command("cat"), child.Scheduling{}, os.Kill)
	if err != nil {
		t.Skip(err)
	}
	t.Cleanup(p.Stop)
	return p
}
