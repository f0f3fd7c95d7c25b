package stack

import (
	"runtime"
	"slices"
	"testing"

	"wealdsim/sim/internal/stack/child"
)

func TestThreadsGetTheirOwnProcessorsBackAfterTheLastRun(t *testing.T) {
	all := child.Processors()
	if len(all) < 2 {
		t.Skip("this needs Linux and two processors")
	}
	// This thread stands for one that the caller has pinned for reasons of its own.
	pinned, ask, answer := all[:1], make(chan struct{}), make(chan []int)
	defer close(ask)
	go func() {
		runtime.LockOSThread()
		_ = child.Pin(0, pinned)
		for range ask {
			answer <- child.Processors()
		}
	}()
	where := func() []int { ask <- struct{}{}; return <-answer }
	where()

	relay := &Target{cpus: all[:1]}
	first, second := relay.KeepOff(), relay.KeepOff()
	first()
	if got := child.Processors(); !slices.Equal(got, all[1:]) {
		t.Errorf("while a run goes on, the process has %v of %v", got, all)
	}
	second()
	if got, own := child.Processors(), where(); !slices.Equal(got, all) || !slices.Equal(own, pinned) {
		t.Errorf("afterwards the process has %v of %v, and the thread that was held to %v has %v", got, all, pinned, own)
	}
}
