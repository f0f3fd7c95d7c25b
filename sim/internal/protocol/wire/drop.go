package wire

import (
	"fmt"

	"github.com/zeebo/blake3"
)

const (
	tagDrop = 19
	// MaxSnapshots is the most that one DROP can name.
	MaxSnapshots = 4096
	// DropBefore is the kind of a Destruction that allows a compaction.
	DropBefore = "drop_before"
)

// Destruction is a workspace's consent to one deletion, from the second NotBefore on. Two of its authorizers sign it.
type Destruction struct {
	_             struct{} `cbor:",toarray"`
	Group         ID
	Kind          string
	Target        ID
	PolicyVersion *[8]byte
	NotBefore     uint64
	Authorizers   []ID
	Signatures    []Endorsement
}

// Endorsement is one authorizer's signature.
type Endorsement struct {
	_         struct{} `cbor:",toarray"`
	Key       ID
	Signature [64]byte
}

func (Destruction) blobTag() uint64 { return 9 }

// Signed returns the bytes that each signature covers.
func (d Destruction) Signed() []byte {
	return Marshal([6]any{d.Group, d.Kind, d.Target, d.PolicyVersion, d.NotBefore, d.Authorizers})
}

// Digest is what a relay answers when it has recorded the destruction.
func (d Destruction) Digest() ID { return blake3.Sum256(d.Signed()) }

// Drop carries a DropOrder, or the answer to one. An answer does not name its order.
type Drop struct {
	_       struct{} `cbor:",toarray"`
	Payload []byte
}

func (Drop) tag() uint64 { return tagDrop }

// DropOrder has a relay delete all of a group's envelopes below a checkpoint, but for the snapshots. The group's newest verifier signs it.
type DropOrder struct {
	_                 struct{} `cbor:",toarray"`
	Group, Checkpoint ID
	Snapshots         []ID
	Epoch             uint64
	// One of these names its authorization. Destruction is that record's Target.
	PolicyVersion *[8]byte
	Destruction   *ID
	Signature     [64]byte
}

// Signed returns the bytes that the signature covers.
func (o DropOrder) Signed() []byte {
	return Marshal([6]any{o.Group, o.Checkpoint, o.Snapshots, o.Epoch, o.PolicyVersion, o.Destruction})
}

// Dropped answers an order that was carried out. Deleted and Kept count the envelopes that lay below the checkpoint.
type Dropped struct {
	_                    struct{} `cbor:",toarray"`
	Deleted, Bytes, Kept uint64
}

// NotDropped answers an order that was refused.
type NotDropped struct {
	_      struct{} `cbor:",toarray"`
	Reason string
}

// Frame returns the DROP that carries the order.
func (o DropOrder) Frame() Drop { return Drop{Payload: Marshal([2]any{1, o})} }

// Frame returns the DROP that carries the answer.
func (d Dropped) Frame() Drop { return Drop{Payload: Marshal([2]any{1, d})} }

// Frame returns the DROP that carries the answer.
func (n NotDropped) Frame() Drop { return Drop{Payload: Marshal([2]any{2, n})} }

// Order reads a frame from a device.
func (d Drop) Order() (o DropOrder, ok bool) {
	var outer tagged
	ok = Unmarshal(d.Payload, &outer) == nil && outer.Tag == 1 && Unmarshal(outer.Fields, &o) == nil
	return o, ok && len(o.Snapshots) <= MaxSnapshots
}

// Answer reads a frame from a relay. done is nil if the order was refused.
func (d Drop) Answer() (done *Dropped, refusal NotDropped, err error) {
	var outer tagged
	switch err = Unmarshal(d.Payload, &outer); {
	case err != nil:
	case outer.Tag == 1:
		done = new(Dropped)
		err = Unmarshal(outer.Fields, done)
	case outer.Tag == 2:
		err = Unmarshal(outer.Fields, &refusal)
	default:
		err = fmt.Errorf("%w %d in a DROP", ErrUnknownTag, outer.Tag)
	}
	return done, refusal, err
}
