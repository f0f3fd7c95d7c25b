package main

import (
	"context"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"wealdsim/results"
)

func TestInterruptKeepsAWholePartialResultAndLeavesNoChild(t *testing.T) {
	t.Parallel()
	for name, more := range map[string][]string{"one process": nil, "workers": {"--workers", "2"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run := wealdsim(t, tiny, with("--duration", "10min"), more)
			run.underLoad()
			children := run.children()
			_ = run.cmd.Process.Signal(os.Interrupt)
			s := run.exits(3, "INCONCLUSIVE (partial)", "interrupted", "report.html").result().Summary
			if !s.Partial || s.Counters[results.EnvelopesAcked] == 0 {
				t.Errorf("%+v", s)
			}
			allEnd(t, children)
		})
	}
}

func TestAKilledGeneratorLeavesNoChildAndAResultThatCanBeDrawn(t *testing.T) {
	t.Parallel()
	run := wealdsim(t, tiny, with("--duration", "10min", "--workers", "2"))
	run.underLoad()
	children := run.children()
	_ = run.cmd.Process.Kill()
	allEnd(t, children)
	wealdsim(t, with("report", filepath.Join(run.cmd.Dir, "out"))).
		exits(0, "INCONCLUSIVE (partial)", "did not reach its end", "report.html")
}

func TestARelayThatDiesFailsAndCutsTheRunShort(t *testing.T) {
	t.Parallel()
	run := wealdsim(t, tiny, with("--duration", "10min", "--set", "thresholds=[]"))
	run.underLoad()
	_ = run.children()[0].Kill()
	run.exits(1, "the hub ended with signal: killed", "connections-stay-up failed")
}

func TestTooFewDescriptorsAreReportedBeforeStarting(t *testing.T) {
	t.Parallel()
	start(t, "sh", "-c", "ulimit -n 64; exec wealdsim run smoke --devices 200").exits(3, "needs 264 file descriptors", "ulimit -n 264")
}

func TestAFullDiskIsReportedAndTheVerdictStillPrinted(t *testing.T) {
	t.Parallel()
	_, address := startHub(t)
	onASmallDisk(t, "256k", `"$@" --out $small/out & until [ -s $small/out/summary.json ]; do sleep 0.1; done; cat /dev/zero > $small/filler; wait $!`,
		tiny, with("--duration", "10min", "--target", "ws://"+address)).exits(3, "cut short", "no space left", "no-silent-loss")
}

func TestConnectionCapIsNamed(t *testing.T) {
	t.Parallel()
	wealdsimWith(t, "WEALD_RELAY_MAX_CONNECTIONS=256", tiny, with("--devices", "300")).
		exits(3, "256 of 300 devices connected", "WEALD_RELAY_MAX_CONNECTIONS")
}

func TestPrivateAuthority(t *testing.T) {
	t.Parallel()
	_, address := startHub(t)
	proxy := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address}))
	defer proxy.Close()
	ca := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: proxy.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	target := with("--target", proxy.URL+"/?token=hush")
	refused, trusted := wealdsim(t, tiny, target), wealdsim(t, tiny, target, with("--ca-file", ca))
	unchecked := wealdsim(t, tiny, target, with("--insecure"))
	refused.exits(3, "certificate", "--ca-file")
	trusted.exits(0, "PASS")
	unchecked.exits(0, "PASS")
	if strings.Contains(refused.said()+trusted.said()+trusted.result().Summary.Target, "hush") {
		t.Error("the URL's query was shown")
	}
}

// fakeRelay answers each frame that it reads with what answer returns for that frame's tag. It never closes a connection.
func fakeRelay(t *testing.T, answer func(tag byte, frame []byte) [][]byte) []string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ws, err := websocket.Accept(w, r, nil)
		for err == nil {
			var frame []byte
			_, frame, err = ws.Read(context.Background())
			if err != nil {
				return
			}
			for _, reply := range answer(frame[1], frame) {
				err = ws.Write(context.Background(), websocket.MessageBinary, reply)
			}
		}
	}))
	t.Cleanup(server.Close)
	return with("--target", server.URL)
}

const tagConnect, tagAuth, tagSub, tagRecon, tagSend = 1, 4, 7, 9, 11

// politely does the handshake and subscriptions of a relay with nothing stored, and answers SEND as it is told.
func politely(toSend ...[]byte) func(byte, []byte) [][]byte {
	return func(tag byte, in []byte) [][]byte {
		switch tag {
		case tagConnect:
			return [][]byte{{0x82, 2, 0x83, 4, 0, 0}, {0x82, 3, 0x81, 0x41, 7}}
		case tagAuth:
			return [][]byte{{0x82, 5, 0x85, 0, 0, 0x40, 0, 0}}
		case tagSub:
			return [][]byte{append([]byte{0x82, 8}, in[2:]...)}
		case tagRecon:
			return [][]byte{in}
		case tagSend:
			return toSend
		}
		return nil
	}
}

func TestRelaysThatMisbehave(t *testing.T) {
	t.Parallel()
	always := func(reply []byte) func(byte, []byte) [][]byte {
		return func(byte, []byte) [][]byte { return [][]byte{reply} }
	}
	refusal := append(append([]byte{0x82, 15, 0x84, 0x46}, "denied\x48no\x1b[31m\n"...), 0, 0x40)
	for name, c := range map[string]struct {
		answer func(byte, []byte) [][]byte
		exit   int
		says   string
	}{
		"garbage for a handshake": {always([]byte("hello")), 3, "does not speak the relay's protocol"},
		"a refused key":           {always(refusal), 3, "--database-url"},
		"nothing at all":          {func(byte, []byte) [][]byte { return nil }, 3, "no handshake within"},
		"no ack and no close":     {politely(), 1, "never acknowledged"},
		"garbage under load":      {politely([]byte("hello")), 1, "could not be read"},
		"an oversize frame":       {politely(make([]byte, 2<<20)), 1, "over the size limit"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			lenient := with("--set", "drain=5s", "--set", "thresholds=[]")
			said := wealdsim(t, tiny, lenient, fakeRelay(t, c.answer)).exitsOnAQuietHost(c.exit, c.says).said()
			if strings.Contains(said, "\x1b") {
				t.Errorf("the relay's text reached the terminal as it was: %q", said)
			}
		})
	}
}
