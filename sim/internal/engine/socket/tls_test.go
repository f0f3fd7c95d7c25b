package socket

import (
	"slices"
	"testing"
)

func TestTLSIsNeverGivenBytesOfTwoRecordsAtOnce(t *testing.T) {
	stream := slices.Concat([]byte{23, 3, 3, 0, 2, 7, 7}, []byte{23, 3, 3, 0, 0}, []byte{23, 3, 3, 1, 0}, make([]byte, 256))
	for _, room := range []int{1, 3, 512} {
		for part := 1; part <= len(stream); part++ {
			var u underlay
			var ends []int
			given := 0
			for u.in = range slices.Chunk(stream, part) {
				for len(u.in) > 0 {
					n, _ := u.Read(make([]byte, room))
					if given += n; u.filled == 0 && u.left == 0 {
						ends = append(ends, given)
					}
				}
			}
			if !slices.Equal(ends, []int{7, 12, 273}) {
				t.Fatalf("in parts of %d with room for %d, records ended at %v", part, room, ends)
			}
		}
	}
}
