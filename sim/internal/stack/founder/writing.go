package founder

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"wealdsim/internal/words"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/traffic/commits"
	"wealdsim/sim/internal/load/traffic/envelopes"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

const (
	// scribes is how many extra devices write a history, so that the run's own begin with their budgets unspent. They take turns,
	// and each spends a minute's budgets in its turn. This many can send faster than a relay stores for one workspace.
	scribes = 16
	// inFlight is how many envelopes are sent before their answers are read.
	inFlight = 64
	// sendOverhead is more than a SEND adds to its ciphertext.
	sendOverhead = 128
	// AssumedRate is how many envelopes a second a relay is taken to store from one connection.
	AssumedRate = 500
	// stuckAfter is how long writing is tried again while nothing is stored. A spent budget is back well within it.
	stuckAfter = 3 * time.Minute
)

// Missing is what a relay lacks of a run's history.
type Missing struct {
	Envelopes, Commits int
	Bytes              int64
}

// Rows counts envelopes and commits.
func (m Missing) Rows() int { return m.Envelopes + m.Commits }

// Takes estimates how long it takes to write: what the relay needs at AssumedRate, or what the scribes must wait for their budgets.
func (m Missing) Takes() time.Duration {
	turns := max(int64(m.Envelopes/wire.DefaultSendBudget), int64(m.Commits/wire.CommitBudget), m.Bytes/wire.DefaultSendBytes)
	return max(time.Duration(m.Rows())*time.Second/AssumedRate, time.Duration(turns/scribes)*time.Minute)
}

// writing puts a run's history on the relay, over the protocol.
type writing struct {
	key     Key
	dial    Dial
	groups  []*agedGroup
	scribes [scribes]scribe
	// filler seeds the ciphertexts that only have to be unique, and filled counts how many have been made.
	filler wire.ID
	filled uint64
	// stored is called when the relay has acknowledged more.
	stored func()
}

type scribe struct {
	key presence.Key
	// rested is when its budgets are whole again.
	rested time.Time
}

// budget is what a scribe may still send in its turn.
type budget struct{ envelopes, bytes, commits int }

func newWriting(key Key, dial Dial) *writing {
	w := &writing{key: key, dial: dial}
	rand.Read(w.filler[:])
	for i := range w.scribes {
		var seed wire.ID
		rand.Read(seed[:])
		w.scribes[i].key = presence.Ed25519{}.Key(seed)
	}
	return w
}

func (w *writing) publicKeys() (keys []wire.ID) {
	for i := range w.scribes {
		keys = append(keys, w.scribes[i].key.Public())
	}
	return keys
}

func (w *writing) missing() (m Missing) {
	for _, g := range w.groups {
		left := g.missing()
		m = Missing{m.Envelopes + left.Envelopes(), m.Commits + left.Commits, m.Bytes + left.Bytes()}
	}
	return m
}

// survey finds out how far each group has come, and makes those that are new.
func (w *writing) survey(ctx context.Context) error {
	for batch := range slices.Chunk(w.groups, headsAtOnce) {
		ids := make([]wire.ID, len(batch))
		for i, g := range batch {
			ids[i] = g.id
		}
		if err := w.surveyBatch(ctx, batch, ids); err != nil {
			return err
		}
	}
	return nil
}

func (w *writing) surveyBatch(ctx context.Context, batch []*agedGroup, ids []wire.ID) error {
	s, err := signIn(ctx, w.dial, w.key, ids...)
	if err != nil {
		return err
	}
	defer s.Close()
	heads, err := s.heads(ctx, ids)
	if err != nil {
		return err
	}
	for i, g := range batch {
		// What a relay has lost is not written again, so that the audit finds it.
		g.head = max(heads[i], g.KnownEnvelopes)
		g.held = g.head
		if g.head > g.KnownEnvelopes && g.head <= g.Envelopes {
			if err := g.recognise(ctx, s); err != nil {
				return err
			}
		}
	}
	return nil
}

// recognise finds seeded envelopes that the relay stored but the ledger never noted, because their writer was cut off. They are sent
// inFlight at a time, and only while all earlier ones are right. So if the last 2*inFlight are right, all are.
func (g *agedGroup) recognise(ctx context.Context, s *session) error {
	lower := g.head + 1 - min(g.head, 2*inFlight)
	end := envelopes.NewSeeded(g.id, g.want.Mix).Items(lower, g.head+1)
	question := []wire.Range{{Upper: lower}, {Upper: g.head + 1, Mode: wire.Fingerprinted, Fingerprint: end.Fingerprint()}, {Upper: wire.EndOfLog}}
	if err := s.send(ctx, wire.Recon{Group: g.id, Payload: wire.EncodeRanges(question)}); err != nil {
		return err
	}
	answer, err := s.ranges(ctx, g.id)
	if err == nil && wire.Settled(answer) {
		g.KnownEnvelopes = g.head
	}
	return err
}

// write has the scribes take turns until nothing is missing. It calls tell with what is missing, at the start and whenever that shrinks.
func (w *writing) write(ctx context.Context, tell func(Missing)) error {
	storedAt := time.Now()
	w.stored = func() {
		storedAt = time.Now()
		tell(w.missing())
	}
	w.stored()
	var trouble error
	for turn := 0; w.missing().Rows() > 0; turn++ {
		next := &w.scribes[turn%scribes]
		wait := time.Until(next.rested)
		if trouble != nil {
			wait = max(wait, time.Second)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait):
		}
		trouble = w.takeTurn(ctx, &next.key, trouble != nil)
		next.rested = time.Now().Add(time.Minute)
		if trouble != nil && (ctx.Err() != nil || !passing(trouble) || time.Since(storedAt) > stuckAfter) {
			return fmt.Errorf("%s envelopes and commits of the history are still to be written, and the next run goes on from there: %w",
				words.Count(w.missing().Rows()), trouble)
		}
	}
	return nil
}

// passing reports whether an error may be gone by a later turn. That includes a spent budget, since a relay's may be smaller than the default.
func passing(err error) bool {
	_, refused := errors.AsType[refusal](err)
	return !errors.Is(err, device.ErrNotARelay) && (!refused || refusedAs(err, wire.RateLimited) || refusedAs(err, wire.Backpressure))
}

// takeTurn spends one scribe's budgets. If the last turn failed, the relay may hold more than it was heard to acknowledge.
func (w *writing) takeTurn(ctx context.Context, key *presence.Key, lastFailed bool) error {
	if lastFailed {
		if err := w.survey(ctx); err != nil {
			return err
		}
	}
	s, err := signInAs(ctx, w.dial, key, []wire.ID{w.key.ledgerGroup()})
	if err != nil {
		return err
	}
	defer s.Close()
	left := budget{wire.DefaultSendBudget, wire.DefaultSendBytes, wire.CommitBudget}
	for _, g := range w.groups {
		if err := w.sendCommits(ctx, s, g, &left); err != nil {
			return err
		}
		for batch := w.nextEnvelopes(g, &left); len(batch) > 0; batch = w.nextEnvelopes(g, &left) {
			if err := w.sendEnvelopes(ctx, s, g, batch); err != nil {
				return err
			}
		}
	}
	return nil
}

// sendCommits sends a group's missing commits, within the budget. Sending one again is harmless, since the relay keeps its first seq.
func (w *writing) sendCommits(ctx context.Context, s *session, g *agedGroup, left *budget) error {
	for ; g.SentCommits < g.Commits && left.commits > 0; left.commits-- {
		echo, err := ask[wire.Handshake](ctx, s, wire.Handshake{Group: g.id, Message: commits.Old(g.id, g.SentCommits, g.want.CommitSize)})
		if err != nil {
			return err
		}
		if g.KnownCommits == g.SentCommits && echo.Seq == uint64(g.SentCommits) {
			g.KnownCommits++
		}
		g.SentCommits++
		w.stored()
	}
	return nil
}

// nextEnvelopes makes the next batch for a group, and charges it to the budget. It continues the seeded history,
// whose hashes a run can derive, unless the group already holds other envelopes. Then it uses filler.
func (w *writing) nextEnvelopes(g *agedGroup, left *budget) (batch []wire.Envelope) {
	seeded, filler := envelopes.NewSeeded(g.id, g.want.Mix), envelopes.NewSeeded(w.filler, g.want.Mix)
	for len(batch) < min(inFlight, g.missing().Envelopes()) && left.envelopes > 0 {
		source, n := seeded, g.head+uint64(len(batch))+1
		if g.head > g.KnownEnvelopes {
			w.filled++
			source, n = filler, w.filled
		}
		cost := g.want.SizeOf(n) + sendOverhead
		if cost > left.bytes {
			break
		}
		left.envelopes, left.bytes = left.envelopes-1, left.bytes-cost
		batch = append(batch, wire.NewEnvelope(g.id, source.Envelope(n).CT))
	}
	return batch
}

// sendEnvelopes sends a batch and reads its answers, which come in its order. It returns the first refusal among them.
func (w *writing) sendEnvelopes(ctx context.Context, s *session, g *agedGroup, batch []wire.Envelope) (refused error) {
	for _, e := range batch {
		if err := s.send(ctx, wire.Send{Envelope: wire.Marshal(e)}); err != nil {
			return err
		}
	}
	seeded, before := envelopes.NewSeeded(g.id, g.want.Mix), g.held
	for range batch {
		ack, err := await[wire.SendAck](ctx, s)
		if _, is := errors.AsType[refusal](err); is {
			refused = cmp.Or(refused, err)
			continue
		} else if err != nil {
			return cmp.Or(refused, err)
		}
		if ack.Seq == g.KnownEnvelopes+1 && ack.Hash == seeded.Hash(ack.Seq) {
			g.KnownEnvelopes++
		}
		g.head, g.held = max(g.head, ack.Seq), g.held+1
	}
	if g.held > before {
		w.stored()
	}
	return refused
}
