package sim

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/coder/websocket"

	"wealdsim/internal/heap"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/plan"
	"wealdsim/sim/internal/presence"
	"wealdsim/sim/internal/target"
	"wealdsim/sim/internal/wire"
)

const benchTime = 20 * time.Second

// generatorProcess runs steady in a process of its own, so that its memory is its own, and prints the summary.
func generatorProcess(devices, duration, relayBin string) error {
	heap.Manage() // as the wealdsim command does
	s, err := scenarios.Load("steady", "population.devices="+devices, "duration="+duration, "population.connect_rate=2000/s")
	if err != nil {
		return err
	}
	r, err := Run(context.Background(), s, Options{Target: Target{RelayBin: relayBin}})
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(r.Summary)
}

func generate(b *testing.B, devices int, relayBin string) (s results.Summary) {
	b.Helper()
	cmd := exec.Command(os.Args[0], "generator", strconv.Itoa(devices), benchTime.String(), relayBin)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	// A pause of a shared machine may cost a few beats, which only makes each frame look dearer.
	if err := errors.Join(err, json.Unmarshal(out, &s)); err != nil || s.Partial || s.Counters[results.BeatsShed] > s.Counters[results.BeatsDelivered]/50 {
		b.Fatal(err, s.Reasons)
	} else if s.Verdict != results.Pass {
		b.Log(s.Reasons)
	}
	return s
}

// perDelivery is microseconds for each frame delivered.
func perDelivery(s results.Summary, cpuSeconds float64) float64 {
	return cpuSeconds * 1e6 / (s.Work().Deliveries * s.Duration)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// bareReader returns the microseconds that a bare reader spends on each frame when that many come a second, and its memory.
func bareReader(b *testing.B, devices int, deliveries float64) (cpu float64, memory int64) {
	p := must(plan.New(load(b, "steady")))
	// This profile's budget lets one sender stand for a whole group.
	t := must(target.Open(b.Context(), Target{HubProfile: "wealdrelay"}, p, nil, presence.Secret{}))
	defer t.Close()
	url := t.URLs[0].String()
	cmd := exec.Command(os.Args[0], "bare-reader", url, strconv.Itoa(devices))
	in, out := must(cmd.StdinPipe()), must(cmd.StdoutPipe())
	must(0, cmd.Start())
	must(fmt.Fscanln(out, new(string)))
	senders, beats := make([]*websocket.Conn, devices/bareGroup), make([][]byte, devices/bareGroup)
	for g := range senders {
		senders[g], beats[g] = must(joinHub(url, g, false)), wire.Encode(wire.Live{Group: presence.Secret{}.Group(g, 0), CT: make([]byte, 200)})
		defer func() { _ = senders[g].CloseNow() }()
	}
	meter := target.ProcessMeter(func() []int32 { return []int32{int32(cmd.Process.Pid)} }, false)
	before, start := must(meter()), time.Now()
	for i := 0; time.Since(start) < benchTime; i++ {
		time.Sleep(time.Until(start.Add(time.Duration(float64(i*bareGroup) / deliveries * float64(time.Second)))))
		must(0, senders[i%len(senders)].Write(b.Context(), websocket.MessageBinary, beats[i%len(senders)]))
	}
	after, frames := must(meter()), 0.0
	must(0, in.Close())
	must(fmt.Fscanln(out, &frames))
	must(0, cmd.Wait())
	return float64((after.CPU - before.CPU).Microseconds()) / frames, after.Memory
}

// BenchmarkGenerator sets steady, with every check on, beside a bare reader that gets as many frames.
func BenchmarkGenerator(b *testing.B) {
	const few, many = 1500, 15_000
	for b.Loop() {
		small, large := generate(b, few, ""), generate(b, many, "")
		bareSmall, bareSmallMemory := bareReader(b, few, small.Work().Deliveries)
		bareLarge, bareLargeMemory := bareReader(b, many, large.Work().Deliveries)
		ownSmall, ownLarge := perDelivery(small, small.Generator.CPUSeconds), perDelivery(large, large.Generator.CPUSeconds)
		b.ReportMetric(ownLarge, "µs/frame")
		b.ReportMetric(bareLarge, "bare-µs/frame")
		b.ReportMetric(ownLarge/bareLarge, "×bare@15000")
		b.ReportMetric(ownSmall/bareSmall, "×bare@1500")
		b.ReportMetric(ownLarge/ownSmall, "×at-tenfold")
		b.ReportMetric(float64(large.Generator.PeakRSS-small.Generator.PeakRSS)/1024/(many-few), "KiB/device")
		b.ReportMetric(float64(bareLargeMemory-bareSmallMemory)/1024/(many-few), "bare-KiB/device")
	}
}

// BenchmarkHub sets the hub beside a real relay and its database, on the same traffic.
func BenchmarkHub(b *testing.B) {
	const devices = 5000
	relayBin := realRelay(b)
	for b.Loop() {
		hub, real := generate(b, devices, ""), generate(b, devices, relayBin)
		own, theirs := perDelivery(hub, hub.Relay.CPUSeconds), perDelivery(real, real.Relay.CPUSeconds+real.Database.CPUSeconds)
		b.ReportMetric(own, "µs/delivery")
		b.ReportMetric(theirs, "relay-µs/delivery")
		b.ReportMetric(own/theirs, "×relay")
	}
}

// BenchmarkVirtual sets the two engines side by side. Each figure covers devices and hub, and in virtual time connecting too.
func BenchmarkVirtual(b *testing.B) {
	meter := target.ProcessMeter(func() []int32 { return []int32{int32(os.Getpid())} }, false)
	virtual := func(devices int) float64 {
		runtime.GC()
		before := must(meter())
		s := runNamed(b, "steady", Options{Virtual: true}, "population.devices="+strconv.Itoa(devices), "duration=3min", "population.connect_rate=100,000/s").Summary
		return perDelivery(s, (must(meter()).CPU - before.CPU).Seconds())
	}
	for b.Loop() {
		small, large, sockets := virtual(5000), virtual(50_000), generate(b, 5000, "")
		b.ReportMetric(small, "µs/frame")
		b.ReportMetric(perDelivery(sockets, sockets.Generator.CPUSeconds+sockets.Relay.CPUSeconds)/small, "×cheaper-than-sockets")
		b.ReportMetric(large/small, "×at-tenfold")
	}
}
