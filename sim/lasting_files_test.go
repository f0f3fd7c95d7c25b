package sim

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/engine/virtual"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/load/traffic/files"
	"wealdsim/sim/internal/protocol/wire"
)

// This file draws lasting faults in files. They have a stream of their own, since most strike the storage and not a frame.

var fileSpoilers = map[string]spoiler{"truncate": truncatedFile, "flip": flippedFile, "pad": paddedFile, "swap": swappedFile, "lose": lostFile}

// fileFault is one case, and the hub's books of it.
type fileFault struct {
	lastingFault
	*tampered
	plan   scenarios.Scenario
	start  time.Time // of the load
	victim func(wire.ID) bool
	// strikes counts what the fault did, and clear those strikes that no fault of the scenario can have hidden.
	strikes, clear int
}

func drawFileFault(seed uint64) *fileFault {
	r := rand.New(rand.NewPCG(seed, 2))
	f := &fileFault{lastingFault: lastingFault{seed: seed, frame: "file"}, victim: func(wire.ID) bool { return true }}
	f.name, f.lastingFault.victim = oneOf(r, "smoke", "smoke", "steady", "reconnect-storm", "flaky-network", "crash"), "everyone"
	f.action = oneOf(r, "drop", "delay", "delay", "repeat", "refuse", "hang up", "truncate", "flip", "pad", "swap", "lose", "refuse uploads")
	f.wait, f.refusal = oneOf(r, lastingWaits...), oneOf(r, lastingRefusals[:2]...)
	if r.IntN(2) == 0 && fileSpoilers[f.action] == nil && f.action != "refuse uploads" {
		f.lastingFault.victim, f.victim = "the first to ask", firstOf[wire.ID]()
	}
	if seed%5 == 0 {
		f.frame, f.action = "manifest", oneOf(r, "drop", "delay", "repeat", "refuse", "hang up", "forget")
	}
	f.plan = f.scenario(seed)
	f.plan.Files = &scenarios.Files{Rate: 0.05, Size: oneOf[scenarios.Size](r, 100, 5000, 300<<10), Readers: oneOf[scenarios.Share](r, 0.2, 0.5)}
	f.from = time.Duration(r.Int64N(int64(f.plan.Duration / 2)))
	f.to = oneOf(r, f.from+3*time.Second, forever)
	f.when = fmt.Sprintf("from %s to %s", f.from, f.to)
	return f
}

// on reports whether the fault is on.
func (f *fileFault) on() bool { return f.now.Sub(f.start) >= f.from && f.now.Sub(f.start) < f.to }

func (f *fileFault) strike() bool {
	at := f.now.Sub(f.start)
	hides := func(e scenarios.Event) bool { return at > e.At.D()-30*time.Second && at < e.End()+20*time.Second }
	if f.strikes++; !slices.ContainsFunc(f.plan.Events, hides) {
		f.clear++
	}
	return true
}

func (f *fileFault) install(cfg *virtual.Config) {
	f.start = virtualEpoch.Add(forever)
	began := cfg.Began
	cfg.Began = func(start time.Duration) { f.start = virtualEpoch.Add(start); began(start) }
	cfg.Start = func(h *relay.Hub) relay.Rules {
		f.tampered = &tampered{Hub: h, in: f.request}
		return f.tampered
	}
	cfg.Hub.Files = &changedFiles{
		FileStore: files.NewMemory(),
		refuses:   func() bool { return f.action == "refuse uploads" && f.on() && f.strike() },
		spoil: func(file, other []byte) []byte {
			if spoil := fileSpoilers[f.action]; spoil != nil && f.on() {
				if spoiled := spoil(bytes.Clone(file), other); !bytes.Equal(spoiled, file) && f.strike() {
					return spoiled
				}
			}
			return file
		},
	}
}

func (f *fileFault) request(t *tampered, c *relay.Conn, frame wire.Frame) bool {
	blob, aimed := frame.(wire.Blob)
	request, _ := blob.Request()
	manifest, isManifest := request.(wire.Manifest)
	if f.frame == "manifest" {
		aimed = isManifest
	} else {
		aimed = aimed && slices.Contains(lastingActions, f.action)
	}
	if !aimed || !f.on() || !f.victim(c.Key()) {
		return true
	}
	pass := func() { t.Hub.Receive(c, wire.Encode(frame), t.now) }
	switch f.strike(); f.action {
	case "delay":
		t.after(f.wait, pass)
	case "repeat":
		pass()
		pass()
	case "refuse":
		c.Refuse(f.refusal)
	case "forget":
		c.Reply(wire.BlobOf(wire.Recorded{Digest: manifest.Digest()}))
	case "hang up":
		c.End()
	}
	return false
}

// legal reports whether a client that tries again is served all the same, and in time.
func (f *fileFault) legal() bool {
	passing := slices.Contains([]string{"refuse", "lose", "refuse uploads"}, f.action) && f.to != forever
	return passing || (f.action == "delay" && f.wait < f.plan.Levels().Worst.D())
}

func TestLastingFaultsInFilesAreCaughtOrTolerated(t *testing.T) {
	t.Parallel()
	seeds := 40
	if os.Getenv("WEALDSIM_POOLS") != "" {
		seeds = 400
	}
	first, seeds, counts := numberFrom(t, "WEALDSIM_FIRST_SEED", 1), min(numberFrom(t, "WEALDSIM_SEEDS", seeds), 400), map[string]int{}
	for seed := range seeds {
		f := drawFileFault(uint64(first + seed))
		s := must(Run(t.Context(), f.plan, Options{Virtual: true, totalsOnly: true, tamper: sharded(1+seed%2, 0, f.install)})).Summary
		truth := "may be hidden"
		switch {
		case f.strikes == 0:
			truth = "did not fire"
		case f.legal():
			truth = "legal"
		case f.clear > 0:
			truth = "must fail"
		}
		counts[truth]++
		if failed := s.Verdict == results.Fail; truth != "may be hidden" && failed != (truth == "must fail") {
			t.Errorf("%v: %s, and the verdict is %s: %.300q", f.lastingFault, truth, s.Verdict, s.Reasons)
		}
		for debt, balance := range s.Ledger {
			if balance.Open() != 0 {
				t.Errorf("%v: the ledger's %s do not balance: %+v", f.lastingFault, debt, balance)
			}
		}
	}
	if t.Log(counts); seeds >= 40 && (counts["must fail"] < seeds/4 || counts["legal"] < seeds/20) {
		t.Error("too few faults put the check to the test")
	}
}
