package device

import (
	"fmt"
	"math"
	"time"

	"wealdsim/internal/words"
	"wealdsim/sim/internal/protocol/wire"
)

const transcriptLines = 10

// severalGroups is the group of a line whose frames were not all in one, and noGroup that of a line whose frames name none of the workspace's.
const severalGroups, noGroup = -2, -1

// transcript is a device's last requests and answers, for a witness to show. It outlasts the device's connections.
// It leaves out the beats and media that arrive, which answer nothing and are nearly all that a device receives.
type transcript struct {
	lines [transcriptLines]line
	// used is how many of the lines hold anything, and the newest of them is the last.
	used uint8
	// refusal is the newest ERROR, in words.
	refusal string
}

// line is one frame, or a run of frames of one type. With no frames it is the beginning or the end of a connection.
type line struct {
	at time.Duration // of its last frame
	// number is the wire.Gist's of the first frame, and rise is how much higher that of the last one is.
	number        uint64
	rise          int32
	frames, bytes uint32
	group         int16
	tag           uint8
	sent          bool
}

// flows reports whether frames of that type come in streams. One line stands for all of them since the last frame of any other
// type, so that steady traffic does not push a request and its answer out of the transcript.
func flows(tag uint8) bool {
	switch tag {
	case wire.Tag(wire.Push{}), wire.Tag(wire.Send{}), wire.Tag(wire.SendAck{}), wire.Tag(wire.Handshake{}), wire.Tag(wire.Error{}),
		wire.Tag(wire.Live{}), wire.Tag(wire.Call{}), wire.Tag(wire.Media{}):
		return true
	}
	return false
}

func (t *transcript) add(l line) {
	for i := int(t.used) - 1; i >= 0 && flows(l.tag) && flows(t.lines[i].tag); i-- {
		if run := &t.lines[i]; run.tag == l.tag && run.sent == l.sent && run.bytes < math.MaxUint32/2 {
			run.at, run.rise, run.frames, run.bytes = l.at, int32(l.number-run.number), run.frames+1, run.bytes+l.bytes
			if run.group != l.group {
				run.group = severalGroups
			}
			return
		}
	}
	if t.used == transcriptLines {
		t.used = uint8(copy(t.lines[:], t.lines[1:]))
	}
	t.lines[t.used] = l
	t.used++
}

// transcribe notes a frame. An ordinary handshake is left out, since mark says how it ended in one line.
func (d *Device) transcribe(frame []byte, sent bool) {
	if (d.state != online && d.heir == nil) || (!sent && wire.IsFleeting(frame)) {
		return
	}
	g := wire.GistOf(frame)
	if g.Tag == wire.Tag(wire.Error{}) {
		if e, ok := wire.As[wire.Error](frame); ok {
			d.transcript.refusal = e.String()
		}
	}
	d.transcript.add(line{
		at: d.home.Clock.Now, number: g.Number, frames: 1, bytes: uint32(len(frame)), group: int16(d.home.Keys.GroupIndex(g.Group)), tag: g.Tag, sent: sent,
	})
}

// mark notes that a connection of that protocol version has been authenticated, or with 0 that one has ended.
func (d *Device) mark(version uint16) {
	d.transcript.add(line{at: d.home.Clock.Now, number: uint64(version)})
}

// Transcript yields the device's last requests and answers in words, each with its time.
func (d *Device) Transcript(yield func(at time.Duration, what string) bool) {
	lines, newestRefusal := d.transcript.lines[:d.transcript.used], -1
	for i, l := range lines {
		if l.tag == wire.Tag(wire.Error{}) {
			newestRefusal = i
		}
	}
	for i, l := range lines {
		what := l.String()
		if i == newestRefusal {
			what += ", lastly " + d.transcript.refusal
		}
		if l.frames > 0 && l.group > noGroup && len(d.home.Keys.Groups) > 1 {
			what += ", in group " + d.home.Keys.Groups[l.group].Short()
		}
		if !yield(l.at, what) {
			return
		}
	}
}

func (l line) String() string {
	switch {
	case l.frames == 0 && l.number == 0:
		return "its connection ends"
	case l.frames == 0:
		return fmt.Sprintf("is connected, with protocol version %d", l.number)
	}
	what := "gets " + wire.TagName(l.tag)
	if l.sent {
		what = "sends " + wire.TagName(l.tag)
	}
	if l.frames > 1 {
		what += " × " + words.Count(int64(l.frames))
	}
	switch l.tag {
	case wire.Tag(wire.Connect{}), wire.Tag(wire.ConnectAck{}):
		return fmt.Sprintf("%s with version %d", what, l.number)
	case wire.Tag(wire.Sub{}):
		return fmt.Sprintf("%s from seq %d", what, l.number)
	case wire.Tag(wire.SubAck{}):
		return fmt.Sprintf("%s with head %d", what, l.number)
	case wire.Tag(wire.Recon{}):
		if l.number == 0 {
			return what + " that skips everything"
		}
		return fmt.Sprintf("%s with open ranges: %d", what, l.number)
	case wire.Tag(wire.Push{}), wire.Tag(wire.SendAck{}), wire.Tag(wire.Handshake{}):
		what += l.seqs()
	}
	if l.bytes >= 1<<10 {
		what += " (" + words.Bytes(int64(l.bytes)) + ")"
	}
	return what
}

func (l line) seqs() string {
	switch {
	case l.sent || l.group == severalGroups:
		return ""
	case l.frames == 1:
		return fmt.Sprintf(" with seq %d", l.number)
	}
	return fmt.Sprintf(", seq %d first and %d last", l.number, l.number+uint64(l.rise))
}
