package relay

import (
	"wealdsim/sim/internal/protocol/wire"
)

// Store keeps envelopes. Append may run at the same time as any other method, but no two of the others ever run at once.
type Store interface {
	// Append numbers the writes and returns once they would survive a crash. It stores all of them or none.
	Append([]*Write) error
	Head(group wire.ID) uint64
	// Removed is the seq up to which retention has removed a group's envelopes, or 0.
	Removed(group wire.ID) uint64
	// Seq finds an envelope by its hash, or returns 0.
	Seq(group, hash wire.ID) uint64
	// Items lists the envelopes from lower up to upper, exclusive.
	Items(group wire.ID, lower, upper uint64) wire.Items
	// Size counts those envelopes, and the bytes of their ciphertexts.
	Size(group wire.ID, lower, upper uint64) (rows, bytes uint64)
	// Frame returns an envelope as a PUSH frame, or nil.
	Frame(group wire.ID, seq uint64) []byte
}

// Write is an envelope on its way into the store.
type Write struct {
	// The store sets the envelope's Seq. It calls Number for a new envelope, and gives a duplicate the seq that it was first stored with.
	Envelope wire.Envelope
	// Deleted is the seq that it had until a compaction deleted it, or 0. That copy does not make it a duplicate.
	Deleted uint64
	// Frame is the PUSH of a new envelope, and nil for a duplicate.
	Frame []byte
	// From is the connection that sent it.
	From *Conn
	// Then is called once it is stored, to fan it out and answer its sender.
	Then func(*Write)
}

// Number gives a new envelope its seq.
func (w *Write) Number(seq uint64) {
	w.Envelope.Seq = seq
	w.Frame = w.Envelope.PushFrame()
}

// Stored implements Rules.
func (h *Hub) Stored(w *Write, err error) {
	if err != nil {
		w.From.Refuse(wire.Backpressure)
		return
	}
	w.Then(w)
}
