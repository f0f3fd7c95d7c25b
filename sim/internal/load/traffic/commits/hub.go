package commits

import (
	"encoding/binary"
	"time"

	"github.com/zeebo/blake3"

	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
)

// hubRule is what the hub does with a commit: it is stored, then fanned out, then echoed to its author.
// The store keeps it as an envelope of a group that no device can name.
type hubRule struct {
	hub  *relay.Hub
	cfg  relay.Config
	logs map[*relay.Group]*hubLog
}

// hubLog is a group's commits, as frames, ready for the next replay.
type hubLog struct {
	frames [][]byte
	seqs   map[wire.ID]int // by the hash under which the store has each
}

func newHubRule(h *relay.Hub, cfg relay.Config) relay.Rule {
	return &hubRule{h, cfg, map[*relay.Group]*hubLog{}}
}

// shelf derives the id under which the store keeps a group's commits, apart from its envelopes.
func shelf(group wire.ID) wire.ID { return blake3.Sum256(append([]byte("commits of "), group[:]...)) }

// Write returns what a hub's store takes for one of a group's commits.
func Write(group wire.ID, message []byte) *relay.Write {
	return &relay.Write{Envelope: wire.NewEnvelope(shelf(group), message)}
}

// Old is the message of one commit in a group's history. Nobody opens it, so it need only be known and unlike the others.
func Old(group wire.ID, seq, size int) []byte {
	message := make([]byte, size)
	random := blake3.New()
	_, _ = random.Write(binary.BigEndian.AppendUint64(group[:], uint64(seq))) // writing to a hash never fails
	_, _ = random.Digest().Read(message)                                      // so that a database cannot compress it
	return message
}

// Age gives a group its history in a hub's store.
func Age(store relay.Store, group wire.ID, commits, size int) error {
	var batch []*relay.Write
	for seq := range commits {
		batch = append(batch, Write(group, Old(group, seq, size)))
		if len(batch) < 256 && seq < commits-1 {
			continue
		}
		if err := store.Append(batch); err != nil {
			return err
		}
		batch = nil
	}
	return nil
}

// log reads a group's commits from the store, the first time that they are needed. It is nil if there are none.
func (r *hubRule) log(g *relay.Group) *hubLog {
	l, known := r.logs[g]
	if known {
		return l
	}
	id := shelf(g.ID())
	for _, item := range r.cfg.Store.Items(id, 0, wire.EndOfLog) {
		if l == nil {
			l = &hubLog{}
		}
		e, _ := wire.ViewPush(r.cfg.Store.Frame(id, item.Seq))
		l.add(g, item.Hash, e.CT)
	}
	r.logs[g] = l
	return l
}

// add returns the frame of a commit, which keeps its first seq if the log has it already.
func (l *hubLog) add(g *relay.Group, hash wire.ID, message []byte) []byte {
	seq, known := l.seqs[hash]
	if !known {
		if l.seqs == nil {
			l.seqs = map[wire.ID]int{}
		}
		seq = len(l.frames)
		l.seqs[hash], l.frames = seq, append(l.frames, wire.Handshake{Group: g.ID(), Seq: uint64(seq), Message: message}.Encode())
	}
	return l.frames[seq]
}

// Replay implements relay.Replayer.
func (r *hubRule) Replay(c *relay.Conn, g *relay.Group) {
	if l := r.log(g); l != nil {
		c.Replay(l.frames)
	}
}

// Receive implements relay.Rule.
func (r *hubRule) Receive(c *relay.Conn, frame []byte, now time.Time) (_ *relay.Write, taken bool) {
	f, ok := wire.ViewHandshake(frame)
	switch {
	case !ok:
	case len(f.Message) == 0:
		c.Refuse(wire.Malformed)
	case len(f.Message) > wire.MaxCommit:
		c.Refuse(wire.TooLarge.Stating(wire.MaxCommit))
	case !c.Spend(wire.Handshake{}, wire.CommitBudget, now):
		c.Refuse(relay.OverBudget(wire.CommitBudget))
	default:
		return r.write(c, f), true
	}
	return nil, ok
}

func (r *hubRule) write(c *relay.Conn, f wire.Handshake) *relay.Write {
	g := r.hub.Authorize(c, f.Group)
	if g == nil {
		return nil
	}
	if r.log(g) == nil {
		r.logs[g] = &hubLog{}
	}
	w := Write(f.Group, f.Message)
	w.From, w.Then = c, func(w *relay.Write) { r.fanOut(c, g, r.logs[g].add(g, w.Envelope.Hash, f.Message)) }
	return w
}

func (r *hubRule) fanOut(from *relay.Conn, g *relay.Group, frame []byte) {
	var missed []*relay.Subscriber
	for _, s := range g.Subscribers() {
		if s.Conn != from && !r.cfg.Profile.OfferCommit(s, frame) {
			missed = append(missed, s)
		}
	}
	for _, s := range missed {
		r.cfg.Profile.MissedCommit(s)
	}
	from.ReplyWith(frame)
}
