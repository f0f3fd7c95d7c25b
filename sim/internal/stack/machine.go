package stack

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/Shopify/toxiproxy/v2/toxics"
	"github.com/rs/zerolog"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/stack/child"
)

// This file gives a stack that the run starts the disk and the distance of a scenario's machine. Neither needs any privilege.

// MachineNote says what the run cannot give this target of that machine, or returns "".
func (s Spec) MachineNote(m scenarios.Machine) string {
	switch {
	case m.Waits() && (!s.Started() || s.DatabaseURL != ""):
		return "wealdsim did not start the database, so it ran with its own disk and distance, whatever machine.flush and machine.database_rtt say."
	case m.DatabaseRTT > 0 && s.RelayBin == "":
		return "The embedded hub has no database, so machine.database_rtt did not slow it. Use --relay-bin, or --virtual."
	}
	return ""
}

// addedFlush is how much longer a flush must take than it does in that folder, to take as long as the machine's.
func addedFlush(m scenarios.Machine, dir string) (time.Duration, error) {
	if m.Flush == 0 {
		return 0, nil
	}
	file, err := os.CreateTemp(dir, "flush")
	if err != nil {
		return 0, err
	}
	took := make([]time.Duration, 9)
	for i := range took {
		began := time.Now()
		_, failed := file.WriteAt([]byte{byte(i)}, 0)
		err = errors.Join(err, failed, file.Sync())
		took[i] = time.Since(began)
	}
	return max(m.Flush.D()-slices.Min(took), 0), errors.Join(err, file.Close())
}

// distance holds back each of the database's answers. Toxiproxy's own latency counts in whole milliseconds, and a database in the same building is nearer.
type distance struct{ RoundTrip time.Duration }

func init() { toxics.Register("distance", new(distance)) }

// GetBufferSize lets a long answer stream, so that it is held back once and not for each chunk.
func (*distance) GetBufferSize() int { return 1024 }

func (d *distance) Pipe(stub *toxics.ToxicStub) {
	for {
		select {
		case <-stub.Interrupt:
			return
		case chunk := <-stub.Input:
			if chunk == nil {
				stub.Close()
				return
			}
			child.Doze(d.RoundTrip - time.Since(chunk.Timestamp))
			stub.Output <- chunk
		}
	}
}

// moveAway returns a URL that leads to the same database, with that round trip added.
func (t *Target) moveAway(databaseURL string, roundTrip time.Duration) (string, error) {
	u, err := url.Parse(databaseURL)
	if err != nil || roundTrip == 0 {
		return databaseURL, err
	}
	network := toxiproxy.NewProxy(toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop()), "database", "127.0.0.1:0", u.Host)
	if _, err = network.Toxics.AddToxicJson(strings.NewReader(fmt.Sprintf(`{"type": "distance", "attributes": {"RoundTrip": %d}}`, roundTrip))); err == nil {
		err = network.Start()
	}
	if err != nil {
		return "", err
	}
	t.network, u.Host = network, network.Listen
	return u.String(), nil
}
