package founder

import (
	"context"
	"errors"

	"wealdsim/sim/internal/protocol/wire"
)

// One connection asks about headsAtOnce groups for mostRounds at most, and once more about each, within its 600 RECON a minute.
const (
	headsAtOnce = 48
	mostRounds  = 11
	// Each round divides what is left into this many ranges. A relay may answer each with 8 ranges, and a message holds 1,024.
	cuts = 64
)

var noEnvelopes = wire.Items{}.Fingerprint()

// headSearch narrows down a group's newest seq, which lies from lower up to upper, exclusive. A head of 0 is an empty group.
type headSearch struct{ lower, upper uint64 }

func (h headSearch) over() bool { return h.upper-h.lower <= 1 }

// question claims that each of some ranges is empty. The relay disputes those that are not, and pushes nothing.
func (h headSearch) question() (ranges []wire.Range) {
	empty := func(upper uint64) {
		ranges = append(ranges, wire.Range{Upper: upper, Mode: wire.Fingerprinted, Fingerprint: noEnvelopes})
	}
	if h.upper == wire.EndOfLog && h.lower == 0 {
		for bit := range cuts {
			empty(1 << bit)
		}
		empty(wire.EndOfLog)
		return ranges
	}
	ranges = append(ranges, wire.Range{Upper: h.lower})
	step := (h.upper-h.lower-1)/cuts + 1
	for at := h.lower; h.upper-at > step; at += step {
		empty(at + step)
	}
	empty(h.upper)
	if h.upper != wire.EndOfLog {
		ranges = append(ranges, wire.Range{Upper: wire.EndOfLog})
	}
	return ranges
}

// narrow moves to the last range of the answer that holds an envelope.
func (h *headSearch) narrow(answer []wire.Range) {
	*h = headSearch{h.lower, h.lower + 1}
	var lower uint64
	for _, r := range answer {
		if len(r.Hashes) > 0 || (r.Mode == wire.Fingerprinted && r.Fingerprint != noEnvelopes) {
			*h = headSearch{lower, r.Upper}
		}
		lower = r.Upper
	}
}

// heads finds the newest seq of each of up to headsAtOnce groups. A SUB would tell it too, but would bring the old envelopes with it.
func (s *session) heads(ctx context.Context, groups []wire.ID) ([]uint64, error) {
	heads, searches := make([]uint64, len(groups)), make([]headSearch, len(groups))
	for i := range searches {
		searches[i].upper = wire.EndOfLog
	}
	for range mostRounds {
		// All of a round's questions go out before any answer is read, so that a distant relay costs one round trip.
		var open []int
		for i, h := range searches {
			if h.over() {
				continue
			}
			open = append(open, i)
			if err := s.send(ctx, wire.Recon{Group: groups[i], Payload: wire.EncodeRanges(h.question())}); err != nil {
				return nil, err
			}
		}
		over := true
		for _, i := range open {
			answer, err := s.ranges(ctx, groups[i])
			if err != nil {
				return nil, err
			}
			searches[i].narrow(answer)
			heads[i], over = searches[i].lower, over && searches[i].over()
		}
		if over {
			return heads, nil
		}
	}
	return nil, errors.New("the relay's answers to RECON do not settle on the head of a group")
}
