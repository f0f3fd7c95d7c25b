package cluster

import (
	"bytes"
	"net/http"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"wealdsim/sim/internal/stack"
)

func TestNoJobIsLeftOnTheServerAfterARun(t *testing.T) {
	t.Setenv(TokenVariable, "token")
	n := NATS{URL: startServer(t, server.Options{JetStream: true, Authorization: "token"}).ClientURL()}
	js, err := n.connect("token")
	if err != nil {
		t.Fatal(err)
	}
	defer js.Conn().Close()
	c, err := Coordinate(t.Context(), Config{NATS: n, Remote: 2, Job: Job{Door: stack.Door{Header: http.Header{"X-Gate": {"hunter2"}}}}})
	if err != nil {
		t.Fatal(err)
	}
	// One job is delivered and never acknowledged, and nobody takes the other.
	_, queue, err := workQueue(t.Context(), js)
	if err != nil {
		t.Fatal(err)
	}
	if job, err := queue.Next(); err != nil || !bytes.Contains(job.Data(), []byte("hunter2")) {
		t.Errorf("a worker is not given the header: %v", err)
	}
	c.Close()
	for stream := range js.ListStreams(t.Context()).Info() {
		if stream.State.Msgs > 0 {
			t.Errorf("%s still holds %d messages", stream.Config.Name, stream.State.Msgs)
		}
	}
}
