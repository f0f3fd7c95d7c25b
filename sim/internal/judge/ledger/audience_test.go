package ledger

import (
	"slices"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/engine/feed"
	"wealdsim/sim/internal/judge/excuse"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/tally"
	"wealdsim/sim/internal/load/members"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/protocol/wire"
)

func TestLateNewsOfAFrameOwesItOnlyToThoseWhoListenedThroughout(t *testing.T) {
	c, s, layout := &clock.Clock{}, &observe.Stream{}, plan.Workspace{Size: 8}.Cut(2)[0]
	run := &excuse.Run{Tally: tally.New(c, func(time.Duration) results.Phase { return results.Calm })}
	groups := members.New(8, []members.Set{members.First(8)})
	l := New(Config{Stream: s, Excuses: run.Follow(s, 8), Groups: groups, Layout: layout, Feed: feed.New(layout, c)})
	const steady, dropped, newcomer, putOut, sender = 0, 1, 2, 3, 7
	for device := range 4 {
		observe.Emit(s, observe.Connected{Device: device, Version: wire.MaxVersion})
		if device != newcomer {
			observe.Emit(s, observe.Listening{Device: device})
			observe.Emit(s, observe.Ready{Device: device})
		}
	}
	c.Now = 10 * time.Second
	observe.Emit(s, observe.FaultBegan{Device: dropped})
	observe.Emit(s, observe.Closed{Device: dropped})
	observe.Emit(s, observe.Closed{Device: putOut, By: observe.ByRelay})
	observe.Emit(s, observe.Listening{Device: newcomer})
	c.Now -= 200 * time.Millisecond // the date of a frame that has only now been read

	owed, spare := l.Audience(&Entry{Sender: sender, SentAt: c.Now + 100*time.Millisecond}, wire.PresenceVersion)
	owed.Narrow(layout.Held())
	if got := slices.Collect(owed.All); !slices.Equal(got, []int{steady, putOut}) || !spare.Has(dropped) || !spare.Has(newcomer) {
		t.Errorf("it is owed to %v, and spare for %v", got, slices.Collect(spare.All))
	}
}
