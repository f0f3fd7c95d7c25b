package sim

import (
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"sync/atomic"

	"github.com/coder/websocket"

	"wealdsim/sim/internal/presence"
	"wealdsim/sim/internal/wire"
)

const bareGroup = 25

// joinHub makes a bare connection to a hub's group of that number.
func joinHub(url string, group int, subscribe bool) (*websocket.Conn, error) {
	ctx, signer := context.Background(), presence.Ed25519{}
	id := presence.Secret{}.Group(group, 0)
	key := signer.Key(id)
	ws, _, err := websocket.Dial(ctx, url, nil)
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

// bareReaderProcess is the least that a client on coder/websocket can do: it
// sends nothing, and checks nothing. It prints a line when it is ready, and its count of frames when its input ends.
func bareReaderProcess(url, devices string) error {
	n, err := strconv.Atoi(devices)
	var frames atomic.Int64
	for i := 0; i < n && err == nil; i++ {
		var ws *websocket.Conn
		if ws, err = joinHub(url, i/bareGroup, true); err != nil {
			break
		}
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
	if err != nil {
		return err
	}
	fmt.Println("ready")
	_, err = io.Copy(io.Discard, os.Stdin)
	fmt.Println(frames.Load())
	return err
}
