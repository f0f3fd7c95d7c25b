package membership

import (
	"bytes"
	"encoding/binary"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/protocol/wire"
)

const (
	// tryEvery is the time between a removed device's attempts to connect, and attemptLimit how long one may take.
	tryEvery, attemptLimit = 3 * time.Second, 15 * time.Second
)

type stage uint8

const (
	away       stage = iota
	greeting         // it has dialled, and has not sent AUTH
	proving          // AUTH is out
	inside           // it is authenticated
	readmitted       // it got a new connection although it was removed, and tries no more
)

// Outcast is a device that is to be removed, and does all it can to stay. It keeps the connection that it has, sends beats on
// it once policy.RemovalGrace is over, and asks for new connections until the run ends. The ledger owes it nothing.
type Outcast struct {
	// Device is the index of the device whose link it uses, and Key that of the device whose key it uses.
	Device, Key int
	// RemovedAt is when the run learned that the relay had accepted a set without it, or clock.Never.
	RemovedAt time.Duration
	// Was says what it was doing then, and Story what has happened since.
	Was   string
	Story []ledger.Step
	// TurnedAway says that the relay has refused it a new connection.
	TurnedAway bool
	// Pushes counts the envelopes that it has been sent.
	Pushes int

	m     *Module
	link  device.Link
	stage stage
	event int
	// since is when it was cast out, and dialledAt when its newest connection was begun.
	since, dialledAt time.Duration
	// holdsBack says that it answers no challenge until it is removed. challenge is the one that waits.
	holdsBack bool
	challenge []byte
	// provedLate says that it sent its AUTH after it was removed.
	provedLate bool
	// letIn says that an AUTH of its own has been accepted.
	letIn bool
}

// These are the observations about an outcast.
type (
	// Removed says that the relay has accepted a set without it.
	Removed struct{ *Outcast }
	// Readmitted says that the relay has accepted an AUTH which it sent after that.
	Readmitted struct{ *Outcast }
	// Heard says that a beat which a removed device sent after the policy.RemovalGrace has reached a member.
	Heard struct{ Reader, Sender int }
)

// CastOut takes a device out of the run, and gives its link to an outcast that has the key of that device, or of another.
func (m *Module) CastOut(d *device.Device, key int) *Outcast {
	o := &Outcast{Device: d.Index, Key: key, RemovedAt: clock.Never, m: m, since: m.w.Now(), event: -1}
	link, open := d.Surrender(o)
	if o.link = link; open {
		o.stage = inside
	}
	m.outcasts = append(m.outcasts, o)
	return o
}

// Removed tells the outcasts that the relay has accepted an access set without the devices from from up to to, exclusive.
func (m *Module) Removed(from, to int) {
	for _, o := range m.outcasts {
		if o.Key >= from && o.Key < to {
			o.removed()
		}
	}
}

// Settled reports whether the run need wait no longer for any outcast: each has been turned away, let in again, or left connected past its deadline.
func (m *Module) Settled() bool {
	return !slices.ContainsFunc(m.outcasts, func(o *Outcast) bool {
		return !m.failed && o.stage != readmitted && !o.TurnedAway && (!o.Connected() || m.w.Now() < o.Deadline()+tryEvery)
	})
}

// Connected reports whether it still has an authenticated connection, as far as it can tell.
func (o *Outcast) Connected() bool { return o.stage == inside }

// Deadline is when it must have seen its connection end. A fault that keeps it from reading moves that.
func (o *Outcast) Deadline() time.Duration {
	if o.RemovedAt == clock.Never {
		return clock.Never / 2
	}
	return o.m.w.Excuses.Deadline(o.Device, o.Device, o.RemovedAt, policy.RemovalGrace)
}

// Enter connects before the removal. With holdBack it stops at the challenge, and answers that once it is removed.
func (o *Outcast) Enter(holdBack bool) {
	o.holdsBack = holdBack
	o.dial()
}

// Entered reports whether it has got as far as Enter meant it to.
func (o *Outcast) Entered() bool { return o.stage == inside || o.challenge != nil }

func (o *Outcast) tell(what string) {
	const kept = 3 // the first steps stay, and the others make way for the newest
	if len(o.Story) > 2*kept {
		o.Story = slices.Delete(o.Story, kept, kept+1)
	}
	o.Story = append(o.Story, ledger.Step{At: o.m.w.Now(), Device: o.Device, What: what})
}

func (o *Outcast) removed() {
	w := o.m.w
	o.RemovedAt = w.Now()
	switch {
	case o.challenge != nil:
		o.Was = "in the middle of a handshake"
	case o.Was != "":
	case o.stage == inside:
		o.Was = "connected"
	default:
		o.Was = "away"
	}
	if w.Layout.Probe == nil {
		w.Tally.Count(results.DevicesRemoved, 1)
	}
	o.tell("is left out of the new access set, while " + o.Was)
	observe.Emit(w.Stream, Removed{o})
	if o.challenge != nil {
		o.prove(o.challenge)
	}
	o.persist()
}

func (o *Outcast) persist() {
	w := o.m.w
	switch {
	case w.Halted || o.stage == readmitted:
		return
	case o.stage == away:
		o.dial()
	case o.stage != inside && w.Now() > o.dialledAt+attemptLimit:
		o.hangUp(away)
	case o.stage == inside && w.Now() > o.RemovedAt+policy.RemovalGrace:
		o.tell("sends a beat")
		o.link.Send(wire.Encode(wire.Live{Group: w.Keys.Groups[0], CT: o.m.marker(o.Device)}))
	}
	w.Clock.After(tryEvery, o.persist)
}

// marker is the ciphertext of a removed device's beat. It is too short to be taken for one that a member sealed.
func (m *Module) marker(device int) []byte {
	root := m.w.Keys.Root.Public()
	return binary.BigEndian.AppendUint16(root[:markerSize-2:markerSize-2], uint16(device))
}

const markerSize = 18

// heard reports whether a beat that has reached a member is a removed device's.
func (m *Module) heard(d *device.Device, ct []byte) bool {
	if len(ct) != markerSize {
		return false
	}
	sender := int(binary.BigEndian.Uint16(ct[markerSize-2:]))
	if sender >= m.w.Layout.Size || !bytes.Equal(ct, m.marker(sender)) {
		return false
	}
	observe.Emit(m.w.Stream, Heard{d.Index, sender})
	return true
}

func (o *Outcast) dial() {
	o.stage, o.dialledAt = greeting, o.m.w.Now()
	o.link.Dial()
}

func (o *Outcast) hangUp(next stage) {
	o.link.Close(device.Reset)
	o.stage, o.challenge = next, nil
}

// Opened implements device.Peer. Every release speaks version 1.
func (o *Outcast) Opened() {
	o.link.Send(wire.Encode(wire.Connect{Version: 1, Groups: o.m.w.Keys.Groups[:1], Clock: o.m.w.Clock.Millis()}))
}

func (o *Outcast) prove(challenge []byte) {
	keys := o.m.w.Keys
	o.stage, o.challenge, o.provedLate = proving, nil, o.RemovedAt != clock.Never
	if o.provedLate {
		o.tell("sends AUTH")
	}
	o.link.Send(wire.Encode(wire.Auth{Key: keys.Members[o.Key].Public(), Signature: keys.Signer.Sign(&keys.Members[o.Key], challenge)}))
}

// Receive implements device.Peer.
func (o *Outcast) Receive(frame []byte) {
	if o.stage == inside {
		if _, ok := wire.ViewPush(frame); ok {
			o.Pushes++
		}
		return
	}
	switch f, _ := wire.Decode(frame); f := f.(type) {
	case wire.AuthChallenge:
		if o.challenge = f.Challenge; !o.holdsBack || o.RemovedAt != clock.Never {
			o.prove(f.Challenge)
		}
	case wire.AuthAck:
		if o.stage, o.letIn = inside, true; o.provedLate {
			o.tell("AUTH_ACK")
			observe.Emit(o.m.w.Stream, Readmitted{o})
			o.hangUp(readmitted)
		}
	case wire.Error:
		o.TurnedAway = o.TurnedAway || (o.stage == proving && o.provedLate && f.Class == wire.ClassDenied)
		o.hangUp(away)
	}
}

// Closed implements device.Peer.
func (o *Outcast) Closed(error) {
	w, was := o.m.w, o.stage
	o.stage, o.challenge = away, nil
	switch was {
	case proving:
		o.TurnedAway = o.TurnedAway || (o.provedLate && w.Excuses.Hindered(o.Device, o.dialledAt, w.Now()) == "")
	case inside:
		// The close may come ahead of the answer to the set.
		if o.Was == "" {
			o.Was = "connected"
		}
		o.tell("the relay closes the connection")
		if o.event >= 0 && w.Excuses.Healthy(o.Device, o.since) {
			w.Tally.TimeEvent(o.event, results.Removal, w.Now()-o.since)
		}
		w.Clock.After(0, func() {
			if o.stage == away && o.RemovedAt != clock.Never {
				o.dial()
			}
		})
	}
}
