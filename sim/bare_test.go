package sim

import (
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"sync/atomic"

	"github.com/coder/websocket"

	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

// readers are the yardsticks of the benchmarks. Each joins so many devices to a hub, in groups of a size, and adds what they read to a count of frames.
var readers = map[string]func(url string, devices, group int, frames *atomic.Int64){"bare": bareReader}

func bareBeat(group int) []byte {
	return wire.Encode(wire.Live{Group: presence.Secret{}.Group(group, 0), CT: make([]byte, 200)})
}

// joinHub makes a bare connection to a hub's group of that number.
func joinHub(url string, group int, subscribe bool, how *websocket.DialOptions) (*websocket.Conn, error) {
	ctx, signer := context.Background(), presence.Ed25519{}
	id := presence.Secret{}.Group(group, 0)
	key := signer.Key(id)
	ws, _, err := websocket.Dial(ctx, url, how)
	exchange := func(f wire.Frame, answers int) (last wire.Frame) {
		if err == nil {
			err = ws.Write(ctx, websocket.MessageBinary, wire.Encode(f))
		}
		for ; answers > 0 && err == nil; answers-- {
			var b []byte
			if _, b, err = ws.Read(ctx); err == nil {
				last, err = wire.Decode(b)
			}
		}
		return last
	}
	challenge, _ := exchange(wire.Connect{Version: wire.MaxVersion, Groups: []wire.ID{id}}, 2).(wire.AuthChallenge)
	if exchange(wire.Auth{Key: key.Public(), Signature: signer.Sign(&key, challenge.Challenge)}, 1); subscribe {
		exchange(wire.Sub{Group: id, From: 1}, 1)
	}
	return ws, err
}

// bareReader is the least that a client on coder/websocket can do: it sends nothing, and checks nothing.
func bareReader(url string, devices, group int, frames *atomic.Int64) {
	for i := range devices {
		ws := must(joinHub(url, i/group, true, nil))
		go func() {
			for buffer := make([]byte, 256); ; frames.Add(1) {
				_, r, err := ws.Reader(context.Background())
				if err != nil {
					return
				}
				for err == nil {
					_, err = r.Read(buffer)
				}
			}
		}()
	}
}

// readerProcess prints a line when the reader is ready, and its count of frames when its input ends.
func readerProcess(reader, url, devices, group string) error {
	var frames atomic.Int64
	readers[reader](url, must(strconv.Atoi(devices)), must(strconv.Atoi(group)), &frames)
	fmt.Println("ready")
	_, err := io.Copy(io.Discard, os.Stdin)
	fmt.Println(frames.Load())
	return err
}
