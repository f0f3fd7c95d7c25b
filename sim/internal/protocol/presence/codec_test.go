package presence

import (
	"bytes"
	"reflect"
	"testing"

	"wealdsim/sim/internal/protocol/wire"
)

func FuzzAClaimIsReadAndWrittenAsTheLibraryWould(f *testing.F) {
	f.Add(wire.Marshal(Claim{Kind: Presence, State: Idle, At: 1 << 40, TTL: 60}))
	f.Add(wire.Marshal(Claim{Kind: Typing, Channel: new("general"), TTL: 1 << 31, Cert: new([]byte("certificate"))}))
	f.Add([]byte{0x88, 0xf6})
	f.Fuzz(func(t *testing.T, body []byte) {
		var want Claim
		got, err := decodeClaim(body)
		if refused := wire.Unmarshal(body, &want); (err == nil) != (refused == nil) {
			t.Fatalf("we say %v, and the library %v", err, refused)
		}
		if err == nil && (!reflect.DeepEqual(got, want) || !bytes.Equal(got.encode(), body)) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	})
}
