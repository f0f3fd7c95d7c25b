package wire

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/zeebo/blake3"
)

type hexBytes []byte

func (h *hexBytes) UnmarshalText(text []byte) (err error) {
	var fill byte
	var n int
	if _, err := fmt.Sscanf(string(text), "fill:%x:%d", &fill, &n); err == nil {
		*h = bytes.Repeat([]byte{fill}, n)
		return nil
	}
	*h, err = hex.DecodeString(string(text))
	return err
}

// vectorFile reads a file of the relay's test vectors, which lie beside the checkout.
func vectorFile(t *testing.T, name string) []byte {
	t.Helper()
	b, err := os.ReadFile(filepath.Join("..", "..", "..", "..", "shared", "vectors", name))
	if errors.Is(err, os.ErrNotExist) {
		t.Skipf("the wire vectors are not beside the checkout: %v", err)
	}
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func vectors[T any](t *testing.T, name string) (v T) {
	t.Helper()
	if err := json.Unmarshal(vectorFile(t, name), &v); err != nil {
		t.Fatal(err)
	}
	return v
}

func TestContentAddressVectors(t *testing.T) {
	cases := vectors[struct {
		Cases []struct {
			Name        string
			V, Enc      uint8
			Group, Hash hexBytes
			Epoch       uint64
			Len         int      `json:"ct_len"`
			Byte        byte     `json:"ct_byte"`
			Encoded     hexBytes `json:"encoded_sha"`
		}
	}](t, "content-address.json").Cases
	if len(cases) == 0 {
		t.Fatal("no cases")
	}
	for _, c := range cases {
		e := Envelope{V: c.V, Enc: c.Enc, Group: ID(c.Group), Epoch: c.Epoch, CT: bytes.Repeat([]byte{c.Byte}, c.Len)}
		if e.Hash = e.Address(); e.Hash != ID(c.Hash) {
			t.Errorf("%s: address %x, want %x", c.Name, e.Hash, c.Hash)
		}
		if blake3.Sum256(Marshal(e)) != ID(c.Encoded) {
			t.Errorf("%s: the encoding differs", c.Name)
		}
	}
}

func numbered(seqs []uint64) Items {
	items := make(Items, len(seqs))
	for i, seq := range seqs {
		items[i].Seq = seq
		binary.BigEndian.PutUint64(items[i].Hash[:], seq)
	}
	return items
}

func TestReconVectors(t *testing.T) {
	cases := vectors[struct {
		Cases []struct {
			Name                                  string
			Held, Answering                       []uint64
			Fingerprint, Opening, Incoming, Reply hexBytes
			Want, Send                            []hexBytes
		}
	}](t, "recon.json").Cases
	same := func(id ID, h hexBytes) bool { return id == ID(h) }
	answered := 0
	for _, c := range cases {
		held := numbered(c.Held)
		if held.Fingerprint() != ID(c.Fingerprint) || !bytes.Equal(EncodeRanges(Opening(1, held)), c.Opening) {
			t.Errorf("%s: the fingerprint or the opening differs", c.Name)
		}
		if c.Incoming == nil {
			continue
		}
		answered++
		incoming, err := DecodeRanges(c.Incoming)
		if err != nil {
			t.Fatalf("%s: %v", c.Name, err)
		}
		reply, want, send := ClientAnswer(held, incoming)
		if Settled(reply) != (c.Reply == nil) || (c.Reply != nil && !bytes.Equal(EncodeRanges(reply), c.Reply)) {
			t.Errorf("%s: reply %x, want %x", c.Name, EncodeRanges(reply), c.Reply)
		}
		if !slices.EqualFunc(want, c.Want, same) || !slices.EqualFunc(send, c.Send, same) {
			t.Errorf("%s: wants %d and sends %d, expected %d and %d", c.Name, len(want), len(send), len(c.Want), len(c.Send))
		}
	}
	if answered == 0 {
		t.Fatal("no case has an incoming message")
	}
}

func TestAccessSetVectors(t *testing.T) {
	v := vectors[struct {
		Salt    hexBytes                        `json:"entry_hash_salt"`
		Example struct{ Pubkey, Hash hexBytes } `json:"entry_hash_example"`
		Cases   []struct {
			Name            string
			Entries         int
			Encoded, Digest hexBytes
		}
	}](t, "access-set.json")
	if EntryHash(ID(v.Example.Pubkey), ID(v.Salt)) != ID(v.Example.Hash) {
		t.Error("the entry hash differs")
	}
	for _, c := range v.Cases {
		var set AccessSet
		if err := Unmarshal(c.Encoded, &set); err != nil {
			t.Fatalf("%s: %v", c.Name, err)
		}
		if set.Digest() != ID(c.Digest) || len(set.Entries) != c.Entries || !slices.Equal(set.Entries, SortedIDs(set.Entries)) {
			t.Errorf("%s: digest %x with %d entries, want %x with %d", c.Name, set.Digest(), len(set.Entries), c.Digest, c.Entries)
		}
	}
}

func TestCallVectors(t *testing.T) {
	cases := vectors[struct {
		Cases []struct {
			ID      string
			Tag     uint8
			Encoded hexBytes
			Fields  struct {
				Call                    hexBytes `json:"call_id"`
				Group, Body, Stream, CT hexBytes
				Epoch, Seq              uint64
				Kind                    Signal
			}
		}
	}](t, "call-frames.json").Cases
	if len(cases) == 0 {
		t.Fatal("no cases")
	}
	for _, c := range cases {
		var want Frame
		if f := c.Fields; c.Tag == tagCall {
			want = Call{ID: CallID(f.Call), Group: ID(f.Group), Epoch: f.Epoch, Kind: f.Kind, Body: f.Body}
		} else {
			want = Media{Call: CallID(f.Call), Stream: [4]byte(f.Stream), Counter: f.Seq, CT: f.CT}
		}
		got, err := Decode(c.Encoded)
		if err != nil || !bytes.Equal(Encode(want), c.Encoded) || !bytes.Equal(Encode(got), c.Encoded) {
			t.Errorf("%s does not round-trip: %v", c.ID, err)
		}
		checkViews(t, c.Encoded)
	}
}

func TestRecordedFramesRoundTrip(t *testing.T) {
	for line := range bytes.Lines(slices.Concat(vectorFile(t, "relay-0.1.27-frames.jsonl"), vectorFile(t, "relay-0.1.27-more-frames.jsonl"))) {
		var rec struct{ Hex hexBytes }
		if err := json.Unmarshal(line, &rec); err != nil {
			t.Fatal(err)
		}
		f, err := Decode(rec.Hex)
		if bytes.HasPrefix(rec.Hex, []byte{0x82, 0x18, 99}) {
			if !errors.Is(err, ErrUnknownTag) {
				t.Errorf("tag 99: %v", err)
			}
			continue
		}
		if err != nil || !bytes.Equal(Encode(f), rec.Hex) {
			t.Errorf("%x: %v", rec.Hex, err)
		}
		checkViews(t, rec.Hex)
	}
}
