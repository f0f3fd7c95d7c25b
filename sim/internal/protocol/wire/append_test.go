package wire

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/zeebo/blake3"
)

func TestTheQuickEncodersAndViewsAgreeWithTheLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	number := func() uint64 { return random.Uint64() >> random.IntN(65) }
	for range 2000 {
		e := Envelope{V: uint8(number()), Enc: uint8(number()), Epoch: number(), Seq: number(), TS: number(), CT: make([]byte, 1<<17>>random.IntN(19))}
		e.Group[3], e.Hash[31] = byte(number()), byte(number())
		live, ack := Live{Group: e.Group, Epoch: e.Epoch, CT: e.CT}, SendAck{Hash: e.Hash, Seq: e.Seq}
		sent, isSend := ViewSend(e.SendFrame())
		acked, isAck := ViewSendAck(ack.Encode())
		switch {
		case !bytes.Equal(live.Encode(), Encode(live)), !bytes.Equal(ack.Encode(), Encode(ack)):
			t.Fatalf("a beat or an ack differs: %+v", ack)
		case !bytes.Equal(e.SendFrame(), Encode(Send{Envelope: Marshal(e)})), !bytes.Equal(e.PushFrame(), Encode(Push{Envelope: Marshal(e)})):
			t.Fatalf("an envelope of %d bytes differs", len(e.CT))
		case e.Address() != blake3.Sum256(Marshal([5]any{e.V, e.Enc, e.Group, e.Epoch, e.CT})[1:]):
			t.Fatalf("the address of an envelope of %d bytes differs", len(e.CT))
		case !isSend || !isAck || acked != ack || !reflect.DeepEqual(sent, e):
			t.Fatalf("a view differs: %+v", acked)
		}
	}
}
