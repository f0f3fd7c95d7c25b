package device

import (
	"io"
	"slices"
	"testing"
	"unsafe"

	"wealdsim/sim/internal/protocol/wire"
)

func (c *client) pushOf(seq uint64) []byte {
	e := wire.NewEnvelope(c.group, make([]byte, 1000))
	e.Seq = seq
	return e.PushFrame()
}

func TestATranscriptKeepsTheLastRequestsAndAnswersThroughSteadyTraffic(t *testing.T) {
	c := connected(t)
	c.Ask(0, wire.Requesting(5, 9000, nil), func([]wire.Range) {})
	for seq := range uint64(300) {
		c.Receive(c.pushOf(5 + seq))
		c.gets(wire.Live{Group: c.group})
		c.send(wire.Live{Group: c.group})
	}
	c.gets(wire.TooLarge)
	c.Closed(io.EOF)
	var got []string
	for _, what := range c.Transcript {
		got = append(got, what)
	}
	want := []string{
		"is connected, with protocol version 4", "sends SUB from seq 1", "gets SUB_ACK with head 1", "sends RECON with open ranges: 1",
		"gets RECON that skips everything", "sends RECON with open ranges: 1", "gets PUSH × 300, seq 5 first and 304 last (318 KiB)",
		"sends LIVE × 300 (11 KiB)", `gets ERROR, lastly "reject/envelope_too_large"`, "its connection ends",
	}
	if !slices.Equal(got, want) {
		t.Errorf("the transcript is %q", got)
	}
	c.Hurry()
	c.accept(2)
	if lines := c.transcript.lines; lines[0].tag != wire.Tag(wire.Recon{}) || lines[5].number != 2 {
		t.Errorf("after another connection it is %v", lines)
	}
}

func TestATranscriptIsSmallAndAllocatesNothing(t *testing.T) {
	c := connected(t)
	push, recon := c.pushOf(1), wire.Encode(wire.Recon{Group: c.group, Payload: wire.EncodeRanges(wire.Opening(3, numbered(3, 100)))})
	allocations := testing.AllocsPerRun(100, func() {
		c.transcribe(push, false)
		c.transcribe(recon, true)
	})
	if size := unsafe.Sizeof(c.transcript); allocations > 0 || size > 350 {
		t.Errorf("%v allocations, and %d bytes", allocations, size)
	}
}
