package wire

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
)

// checkViews holds the hand-written readers to the library's reading of the same bytes.
func checkViews(t *testing.T, b []byte) {
	t.Helper()
	f, _ := Decode(b)
	_, isLive := f.(Live)
	if live, ok := ViewLive(b); ok != isLive || (ok && !bytes.Equal(Encode(live), b)) {
		t.Fatalf("ViewLive(%x) = %v, the library says %v", b, ok, isLive)
	}
	push, isPush := f.(Push)
	if _, err := DecodeEnvelope(push.Envelope); err != nil {
		isPush = false
	}
	if e, ok := ViewPush(b); ok != isPush || (ok && !bytes.Equal(Marshal(e), push.Envelope)) {
		t.Fatalf("ViewPush(%x) = %v, the library says %v", b, ok, isPush)
	}
	_, isCommit := As[Handshake](b)
	if commit, ok := ViewHandshake(b); ok != isCommit || (ok && !bytes.Equal(commit.Encode(), b)) {
		t.Fatalf("the view of %x as a commit differs from the library's", b)
	}
	_, isMedia := As[Media](b)
	if media, ok := ViewMedia(b); ok != isMedia || (ok && !bytes.Equal(media.Encode(), b)) {
		t.Fatalf("the view of %x as media differs from the library's", b)
	}
}

func TestViewsAgreeWithTheLibrary(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		e := NewEnvelope(ID{1}, make([]byte, rng.IntN(300)))
		e.Seq, e.TS = rng.Uint64()>>rng.IntN(64), rng.Uint64()>>rng.IntN(64)
		for _, b := range [][]byte{Encode(Live{Epoch: e.Seq, CT: e.CT}), Encode(Push{Envelope: Marshal(e)})} {
			checkViews(t, b)
			checkViews(t, b[:rng.IntN(len(b))])
			b[rng.IntN(min(len(b), 100))] = byte(rng.Uint32())
			checkViews(t, b)
		}
	}
}

func TestDecodeRefusesOtherEncodings(t *testing.T) {
	for name, b := range map[string][]byte{
		"trailing byte":    append(Encode(Bye{}), 0),
		"long integer":     {0x82, 0x18, 14, 0x81, 0x40},
		"indefinite array": {0x82, 14, 0x9f, 0x40, 0xff},
		"text string":      {0x82, 14, 0x81, 0x60},
		"short group id":   {0x82, 7, 0x82, 0x41, 0, 1},
		"missing field":    {0x82, 14, 0x80},
		"nothing":          {},
	} {
		if _, err := Decode(b); !errors.Is(err, ErrNoncanonical) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestReconciliationFetchesExactlyWhatIsMissing(t *testing.T) {
	for seed := range uint64(40) {
		rng := rand.New(rand.NewPCG(seed, 2))
		var seqs []uint64
		for seq := range uint64(rng.IntN(3000)) {
			seqs = append(seqs, 2*seq+1)
		}
		log, loss := numbered(seqs), rng.Float64()
		held := slices.DeleteFunc(slices.Clone(log), func(Item) bool { return rng.Float64() < loss })
		missing, pushed := len(log)-len(held), 0
		for msg, round := Opening(1, held), 0; !Settled(msg); round++ {
			if round > 40 {
				t.Fatalf("seed %d does not settle", seed)
			}
			room := 255
			reply := RelayAnswer(msg, log.Between, func(id ID) bool {
				if room--; room < 0 {
					return false
				}
				item := log[slices.IndexFunc(log, func(i Item) bool { return i.Hash == id })]
				held = slices.Insert(held, held.Index(item.Seq), item)
				pushed++
				return true
			})
			reply, err := DecodeRanges(EncodeRanges(reply))
			if err != nil {
				t.Fatal(err)
			}
			msg, _, _ = ClientAnswer(held, reply)
		}
		if pushed != missing || !slices.Equal(held, log) {
			t.Fatalf("seed %d: %d pushed for %d missing", seed, pushed, missing)
		}
	}
}

func FuzzFrame(f *testing.F) {
	for _, frame := range []Frame{
		Connect{Version: 4, Groups: []ID{{1}}}, RateLimited.Stating(60), Live{CT: []byte("beat")},
		Push{Envelope: Marshal(NewEnvelope(ID{}, []byte("text")))},
		Handshake{Seq: 300, Message: []byte("commit")}, Call{Kind: Offer}, Media{Counter: 70_000, CT: []byte("sound")},
	} {
		f.Add(Encode(frame))
	}
	f.Fuzz(func(t *testing.T, b []byte) {
		if frame, err := Decode(b); err == nil && !bytes.Equal(Encode(frame), b) {
			t.Fatalf("%x does not encode back", b)
		}
		checkViews(t, b)
	})
}

func FuzzRanges(f *testing.F) {
	log := numbered([]uint64{1, 2, 3, 5, 8, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25})
	f.Add(EncodeRanges(Opening(1, log)))
	f.Add(EncodeRanges(Opening(5, log[3:6])))
	f.Fuzz(func(t *testing.T, b []byte) {
		ranges, err := DecodeRanges(b)
		if err != nil {
			return
		}
		client, _, _ := ClientAnswer(log, ranges)
		for _, reply := range [][]Range{client, RelayAnswer(ranges, log.Between, func(ID) bool { return true })} {
			if _, err := DecodeRanges(EncodeRanges(reply)); err != nil {
				t.Fatalf("the answer to %x is malformed: %v", b, err)
			}
		}
	})
}

func BenchmarkDecodeLive(b *testing.B) {
	frame := Encode(Live{CT: make([]byte, 200)})
	b.Run("library", func(b *testing.B) {
		for b.Loop() {
			_, _ = Decode(frame)
		}
	})
	b.Run("view", func(b *testing.B) {
		for b.Loop() {
			ViewLive(frame)
		}
	})
}
