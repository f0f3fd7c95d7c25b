package cluster

import (
	"context"
	"net"
	"testing"
)

func TestAWorkerNeedsNoLog(t *testing.T) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := l.Addr().String()
	_ = l.Close()
	// The worker finds no server there, has that to say, and is stopped while it waits.
	ctx, cancel := context.WithTimeout(t.Context(), retryEvery)
	defer cancel()
	if err := (Worker{NATS: NATS{URL: "nats://" + address}}).Serve(ctx); err != nil {
		t.Error(err)
	}
}
