package observe

import (
	"slices"
	"testing"
)

func TestAReaderGetsOnlyWhatItAskedForAndNothingIsAllocated(t *testing.T) {
	var s Stream
	var heard []int
	On(&s, func(o Listening) { heard = append(heard, o.Group) })
	On(&s, func(o Listening) { heard = append(heard, -o.Group) })
	Emit(&s, CaughtUp{Group: 1})
	Emit(&s, Listening{Group: 2})
	if !slices.Equal(heard, []int{2, -2}) {
		t.Errorf("heard %v", heard)
	}
	bytes := 0
	On(&s, func(o Bytes) { bytes += o.Received })
	if n := testing.AllocsPerRun(100, func() { Emit(&s, Bytes{Received: 1}) }); n != 0 || bytes != 101 {
		t.Errorf("%v allocations for each of %d observations", n, bytes)
	}
}
