package wire

import (
	"errors"
	"math"
	"slices"

	"github.com/fxamacker/cbor/v2"
)

// Limits of one reconciliation message, and of what a relay compares.
const (
	EndOfLog    = math.MaxUint64
	ReconWindow = 100_000
	MaxRanges   = 1024
	MaxListed   = 4096
	// WideRange is the size from which a range's fingerprint is worth keeping.
	WideRange = 512
)

// Limits of one connection: its requests in a minute, and its send queue.
const (
	SubBudget   = 300
	ReconBudget = 600
	QueueFrames = 256
	// LargeFrame is the size at which a queue is as short of bytes as of places.
	LargeFrame = 32 << 10
)

// Mode says how a range is described.
type Mode uint8

// The three descriptions of a range.
const (
	Skip Mode = iota
	Fingerprinted
	Listed
)

// Range describes the seq space from the previous range's Upper up to its own, exclusive.
type Range struct {
	Upper       uint64
	Mode        Mode
	Fingerprint ID
	Hashes      []ID
}

type rawRange struct {
	_     struct{} `cbor:",toarray"`
	Upper uint64
	Mode  Mode
	Body  cbor.RawMessage
}

type rawRanges struct {
	_       struct{} `cbor:",toarray"`
	Version uint8
	Ranges  []rawRange
}

var (
	errRanges = errors.New("malformed reconciliation message")
	null      = Marshal(nil)
)

// EncodeRanges returns the payload of a RECON frame.
func EncodeRanges(ranges []Range) []byte {
	msg := rawRanges{Version: 1, Ranges: make([]rawRange, len(ranges))}
	for i, r := range ranges {
		body := null
		switch r.Mode {
		case Fingerprinted:
			body = Marshal(r.Fingerprint)
		case Listed:
			body = Marshal(r.Hashes)
		}
		msg.Ranges[i] = rawRange{Upper: r.Upper, Mode: r.Mode, Body: body}
	}
	return Marshal(msg)
}

// DecodeRanges reads the payload of a RECON frame. The ranges ascend and cover the whole seq space.
func DecodeRanges(payload []byte) ([]Range, error) {
	var msg rawRanges
	if err := Unmarshal(payload, &msg); err != nil {
		return nil, err
	}
	n := len(msg.Ranges)
	if msg.Version != 1 || n == 0 || n > MaxRanges || msg.Ranges[n-1].Upper != EndOfLog {
		return nil, errRanges
	}
	ranges := make([]Range, n)
	for i, raw := range msg.Ranges {
		ranges[i] = Range{Upper: raw.Upper, Mode: raw.Mode}
		if (i > 0 && raw.Upper <= ranges[i-1].Upper) || !ranges[i].readBody(raw.Body) {
			return nil, errRanges
		}
	}
	return ranges, nil
}

func (r *Range) readBody(body []byte) bool {
	switch r.Mode {
	case Skip:
		return string(body) == string(null)
	case Fingerprinted:
		return Unmarshal(body, &r.Fingerprint) == nil
	case Listed:
		if Unmarshal(body, &r.Hashes) != nil || len(r.Hashes) > MaxListed {
			return false
		}
		for i := 1; i < len(r.Hashes); i++ {
			if compareIDs(r.Hashes[i-1], r.Hashes[i]) >= 0 {
				return false
			}
		}
		return true
	}
	return false
}

// Settled reports whether a message has nothing left to compare.
func Settled(ranges []Range) bool {
	return !slices.ContainsFunc(ranges, func(r Range) bool { return r.Mode != Skip })
}

// Beyond returns the message with all its ranges below from replaced by one skip.
func Beyond(from uint64, ranges []Range) []Range {
	if from <= 1 {
		return ranges
	}
	for len(ranges) > 0 && ranges[0].Upper <= from {
		ranges = ranges[1:]
	}
	return append([]Range{{Upper: from}}, ranges...)
}
