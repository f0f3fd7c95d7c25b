package stack

import (
	"os"
	"os/exec"
	"slices"
	"testing"

	"wealdsim/sim/internal/stack/child"
)

// noting is a way in that notes whether the relay still ran when it was removed.
type noting struct {
	openHub
	relay   *child.Process
	running []bool
}

func (n *noting) remove() error {
	n.running = append(n.running, !n.relay.Exited())
	return nil
}

func TestAWayInIsRemovedOnceAndAfterTheRelayHasStopped(t *testing.T) {
	relay := idleProcess(t)
	wayIn := &noting{relay: relay}
	err := (&Target{relays: []*service{{process: relay}}, wayIn: wayIn}).Close()
	if err != nil || !slices.Equal(wayIn.running, []bool{false}) {
		t.Errorf("at each removal the relay ran: %v (%v)", wayIn.running, err)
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
