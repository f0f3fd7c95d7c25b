package founder

import (
	"context"
	"errors"
	"fmt"
	"time"

	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

// answerLimit is how long the relay may take over one answer.
const answerLimit = 30 * time.Second

// Conn is an open connection to the relay.
type Conn interface {
	Send(ctx context.Context, frame []byte) error
	Receive(ctx context.Context) ([]byte, error)
	Close()
}

// Dial opens one.
type Dial func(context.Context) (Conn, error)

// refusal is an ERROR frame that came in place of an answer.
type refusal struct{ frame wire.Error }

func (r refusal) Error() string { return "the relay answered " + r.frame.String() }

// refusedAs reports whether the relay refused with that class and code.
func refusedAs(err error, kind wire.Error) bool {
	r, refused := errors.AsType[refusal](err)
	return refused && r.frame.Is(kind)
}

// denied reports whether the relay does not know a key, or does not allow what it asked for.
func denied(err error) bool {
	return refusedAs(err, wire.NotAdmitted) || refusedAs(err, wire.GroupUnknown)
}

// session is one of the founder's connections. It subscribes to nothing, so all that arrives is an answer.
type session struct {
	Conn
	// now is the relay's clock at the handshake, in ms.
	now uint64
	// guarded says that the relay lets in only the keys of an access set.
	guarded bool
	// pushed are the envelopes that came ahead of an answer.
	pushed []wire.Envelope
}

// signIn connects as the founder. The relay makes those of the named groups that it does not know yet.
func signIn(ctx context.Context, dial Dial, key Key, groups ...wire.ID) (*session, error) {
	// The ledger's group picks the workspace.
	return signInAs(ctx, dial, key.root(), append([]wire.ID{key.ledgerGroup()}, groups...))
}

func signInAs(ctx context.Context, dial Dial, key *presence.Key, groups []wire.ID) (*session, error) {
	conn, err := dial(ctx)
	if err != nil {
		return nil, err
	}
	s := &session{Conn: conn}
	if err := s.shakeHands(ctx, key, groups); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *session) shakeHands(ctx context.Context, key *presence.Key, groups []wire.ID) error {
	// Every release speaks version 1, which has all that a founder needs.
	connect := wire.Connect{Version: 1, Groups: groups, Clock: uint64(time.Now().UnixMilli())}
	ack, err := ask[wire.ConnectAck](ctx, s, connect)
	if err != nil {
		return err
	}
	s.now = ack.Clock
	challenge, err := await[wire.AuthChallenge](ctx, s)
	if err != nil {
		return err
	}
	admitted, err := ask[wire.AuthAck](ctx, s, wire.Auth{Key: key.Public(), Signature: presence.Ed25519{}.Sign(key, challenge.Challenge)})
	s.guarded = admitted.Enforced != 0
	return err
}

func (s *session) send(ctx context.Context, f wire.Frame) error {
	ctx, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	return s.Send(ctx, wire.Encode(f))
}

func ask[Answer wire.Frame](ctx context.Context, s *session, question wire.Frame) (answer Answer, err error) {
	if err := s.send(ctx, question); err != nil {
		return answer, err
	}
	return await[Answer](ctx, s)
}

// await reads up to the next frame of that type, or the next refusal.
func await[Answer wire.Frame](ctx context.Context, s *session) (none Answer, err error) {
	limited, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	for {
		frame, err := s.Receive(limited)
		if err != nil && limited.Err() != nil && ctx.Err() == nil {
			return none, fmt.Errorf("the relay did not answer within %s", answerLimit)
		} else if err != nil {
			return none, err
		}
		if answer, ok := wire.As[Answer](frame); ok {
			return answer, nil
		}
		f, err := wire.Decode(frame)
		if err != nil {
			return none, fmt.Errorf("%w: it sent what is not a frame", device.ErrNotARelay)
		}
		switch f := f.(type) {
		case wire.Error:
			return none, refusal{f}
		case wire.Push:
			e, err := wire.DecodeEnvelope(f.Envelope)
			if err == nil && len(s.pushed) < mostPages {
				s.pushed = append(s.pushed, e)
			}
		}
	}
}

func (s *session) accessState(ctx context.Context) (state wire.AccessState, err error) {
	answer, err := ask[wire.Access](ctx, s, wire.Access{})
	if err != nil {
		return state, err
	}
	if wire.Unmarshal(answer.Body, &state) != nil {
		return state, fmt.Errorf("%w: its answer to ACCESS cannot be read", device.ErrNotARelay)
	}
	return state, nil
}

func (s *session) publish(ctx context.Context, set wire.AccessSet) error {
	_, err := ask[wire.Access](ctx, s, wire.Access{Body: wire.Marshal(set)})
	return err
}

// ranges reads the answer to a RECON about that group.
func (s *session) ranges(ctx context.Context, group wire.ID) ([]wire.Range, error) {
	answer, err := await[wire.Recon](ctx, s)
	if err != nil {
		return nil, err
	}
	ranges, err := wire.DecodeRanges(answer.Payload)
	if err != nil || answer.Group != group {
		return nil, fmt.Errorf("%w: its answer to RECON cannot be read", device.ErrNotARelay)
	}
	return ranges, nil
}
