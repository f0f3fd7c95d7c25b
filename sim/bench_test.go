package sim

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"

	"wealdsim/internal/heap"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/stack"
)

const benchTime = 20 * time.Second

// benchRun is one run, in a process of its own so that its memory is its own.
type benchRun struct {
	Scenario  string
	Overrides []string
	Target    Target
	Portable  bool
	Loops     int
	Workers   int
}

func steady(devices int, t Target, overrides ...string) benchRun {
	overrides = append(overrides, "population.devices="+strconv.Itoa(devices), "duration="+benchTime.String(), "population.connect_rate=2000/s")
	return benchRun{Scenario: "steady", Overrides: overrides, Target: t}
}

// generatorProcess prints the run's summary. If WEALDSIM_PROFILES names a folder, it leaves a CPU profile there.
func generatorProcess(encoded string) error {
	heap.Manage() // as the wealdsim command does
	var run benchRun
	must(0, json.Unmarshal([]byte(encoded), &run))
	s := must(scenarios.Load(run.Scenario, run.Overrides...))
	if dir := os.Getenv("WEALDSIM_PROFILES"); dir != "" {
		name := fmt.Sprintf("%s-%d%s.pprof", s.Name, s.Population.Devices, run.Target.Proxy)
		must(0, pprof.StartCPUProfile(must(os.Create(filepath.Join(dir, name)))))
		defer pprof.StopCPUProfile()
	}
	r, err := Run(context.Background(), s, Options{Target: run.Target, Loops: run.Loops, Workers: run.Workers, portable: run.Portable})
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(r.Summary)
}

// workerProcess takes one share of a run, and ends early if the generator that started it has gone.
func workerProcess() error {
	heap.Manage()
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		cancel()
	}()
	return Worker{Once: true}.Serve(ctx)
}

func generate(b *testing.B, run benchRun) (s results.Summary) {
	b.Helper()
	cmd := exec.Command(os.Args[0], "generator", string(must(json.Marshal(run))))
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	err = errors.Join(err, json.Unmarshal(out, &s))
	// A pause of a shared machine may cost a few beats, which only makes each frame look dearer.
	if err != nil || s.Partial || s.Counters[results.HealthyBeatsShed] > s.Counters[results.BeatsDelivered]/50 {
		b.Error(err, s.Reasons)
	} else if s.Verdict != results.Pass {
		b.Log(s.Reasons)
	}
	return s
}

func needsCaddy(b *testing.B) {
	if _, err := exec.LookPath("caddy"); err != nil {
		b.Skip("Caddy is not installed")
	}
}

func ownCPU(s results.Summary) float64 { return perDelivery(s, s.Generator.CPUSeconds) }

// furtherDevice is the KiB that each device takes which the larger run has more.
func furtherDevice(small, large results.Summary) float64 {
	return float64(large.Generator.PeakRSS-small.Generator.PeakRSS) / 1024 / float64(large.Devices-small.Devices)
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

func openHub(b *testing.B) (url string, stop func() error) {
	// This profile's budget lets a few senders stand for a whole group.
	t := must(stack.Open(b.Context(), Target{HubProfile: "wealdrelay"}, must(plan.New(load(b, "steady"))), nil, presence.Secret{}, nil))
	return t.URLs[0].String(), t.Close
}

// yardstick returns the microseconds that a reader, "bare" or "floor", spends on each frame
// when it gets as many as that run did, in groups of that size. It also returns its memory.
func yardstick(b *testing.B, reader string, like results.Summary, group int) (cpu float64, memory int64) {
	url, stop := openHub(b)
	defer func() { must(0, stop()) }()
	cmd := exec.Command(os.Args[0], reader, url, strconv.Itoa(like.Devices), strconv.Itoa(group))
	in, out := must(cmd.StdinPipe()), must(cmd.StdoutPipe())
	must(0, cmd.Start())
	must(fmt.Fscanln(out, new(string)))
	senders, beats := make([]*websocket.Conn, like.Devices/25), make([][]byte, like.Devices/25)
	for i := range senders {
		g := i * 25 / group
		senders[i], beats[i] = must(joinHub(url, g, false, nil)), bareBeat(g)
		defer func() { _ = senders[i].CloseNow() }()
	}
	meter := stack.ProcessMeter(func() []int32 { return []int32{int32(cmd.Process.Pid)} }, false)
	before, start := must(meter()), time.Now()
	for i := 0; time.Since(start) < benchTime/2; i++ {
		time.Sleep(time.Until(start.Add(time.Duration(float64(i*group) / like.Work().Deliveries * float64(time.Second)))))
		must(0, senders[i%len(senders)].Write(b.Context(), websocket.MessageBinary, beats[i%len(senders)]))
	}
	after, frames := must(meter()), 0.0
	must(0, in.Close())
	must(fmt.Fscanln(out, &frames))
	must(0, cmd.Wait())
	return float64((after.CPU - before.CPU).Microseconds()) / frames, after.Memory
}

// besideYardsticks reports a run's CPU for each frame against both readers, and returns the bare one's memory.
func besideYardsticks(b *testing.B, s results.Summary, group int) (bareMemory int64) {
	at := "@" + strconv.Itoa(s.Devices)
	bare, bareMemory := yardstick(b, "bare", s, group)
	b.ReportMetric(ownCPU(s), "µs/frame"+at)
	b.ReportMetric(ownCPU(s)/bare, "×bare"+at)
	if readers["floor"] != nil {
		floor, _ := yardstick(b, "floor", s, group)
		b.ReportMetric(ownCPU(s)/floor, "×floor"+at)
	}
	return bareMemory
}

// BenchmarkGenerator sets steady, with every check on, beside readers that get as many frames and check nothing.
func BenchmarkGenerator(b *testing.B) {
	const few, many = 1500, 15_000
	for b.Loop() {
		small, large := generate(b, steady(few, Target{})), generate(b, steady(many, Target{}))
		bareSmall, bareLarge := besideYardsticks(b, small, 25), besideYardsticks(b, large, 25)
		b.ReportMetric(furtherDevice(small, large), "KiB/device")
		b.ReportMetric(float64(bareLarge-bareSmall)/1024/(many-few), "bare-KiB/device")
	}
}

// BenchmarkMemoryOverTLS stops at 9,000 devices, since Caddy needs two descriptors for each.
func BenchmarkMemoryOverTLS(b *testing.B) {
	needsCaddy(b)
	for b.Loop() {
		behind := Target{Proxy: "caddy"}
		b.ReportMetric(furtherDevice(generate(b, steady(3000, behind)), generate(b, steady(9000, behind))), "KiB/device")
	}
}

// BenchmarkWorkspace is one workspace of 1,000 on the real relay. Each envelope reaches all of them, so only 2% write.
func BenchmarkWorkspace(b *testing.B) {
	needsCaddy(b)
	relayBin := realRelay(b)
	one := func(proxy string) results.Summary {
		return generate(b, steady(1000, Target{RelayBin: relayBin, Proxy: proxy}, "population.one_workspace=yes", "writers.share=2%"))
	}
	for b.Loop() {
		plain, secure := one(""), one("caddy")
		besideYardsticks(b, plain, 1000)
		b.ReportMetric(plain.Generator.CPUSeconds/plain.Relay.CPUSeconds, "×relay")
		b.ReportMetric(ownCPU(secure)/ownCPU(plain), "×plain-over-TLS")
	}
}

// BenchmarkLargeWorkspace is one workspace on the hub, for each way of slicing it among event loops and workers.
func BenchmarkLargeWorkspace(b *testing.B) {
	for _, row := range []struct{ devices, loops, workers int }{{3200, 2, 0}, {2200, 1, 0}, {2200, 2, 0}, {2200, 1, 4}} {
		b.Run(fmt.Sprintf("devices=%d/loops=%d/workers=%d", row.devices, row.loops, row.workers), func(b *testing.B) {
			run := steady(row.devices, Target{}, "population.one_workspace=yes")
			run.Loops, run.Workers = row.loops, row.workers
			for b.Loop() {
				s := generate(b, run)
				if b.Failed() {
					return
				}
				b.ReportMetric(s.Work().Deliveries, "deliveries/s")
				b.ReportMetric(ownCPU(s), "µs/delivery")
				b.ReportMetric(perDelivery(s, s.Relay.CPUSeconds), "hub-µs/delivery")
				b.ReportMetric(*s.Latency[results.Lag].P99, "lag-p99-ms")
			}
		})
	}
}

// BenchmarkStorm has 1,500 devices drop and return, with little else to do.
func BenchmarkStorm(b *testing.B) {
	run := benchRun{Scenario: "reconnect-storm", Overrides: []string{"duration=30s"}, Target: Target{RelayBin: realRelay(b)}}
	for b.Loop() {
		s := generate(b, run)
		b.ReportMetric(s.Generator.CPUSeconds/(s.Relay.CPUSeconds+s.Database.CPUSeconds), "×relay-and-database")
		b.ReportMetric(*s.Latency[results.Lag].P99, "lag-p99-ms")
	}
}

// BenchmarkDating runs the two ways of reading sockets at once against one hub, and reports how far the tuned one's latencies lie above the other's.
func BenchmarkDating(b *testing.B) {
	url, stop := openHub(b)
	defer func() { must(0, stop()) }()
	for b.Loop() {
		var both [2]results.Summary
		var running sync.WaitGroup
		for i := range both {
			// Each device gets 30 frames a second, so that the tuned way reads several at a time.
			run := steady(300, Target{URLs: []string{url}}, "seed="+strconv.Itoa(i+1), "population.one_workspace=yes", "beats.every=15s", "writers.rate=10/min")
			run.Portable = i == 1
			running.Go(func() { both[i] = generate(b, run) })
		}
		running.Wait()
		for _, m := range []results.Measure{results.Ack, results.Delivery, results.Beat} {
			tuned, portable := both[0].Latency[m], both[1].Latency[m]
			b.ReportMetric(*tuned.P50-*portable.P50, string(m)+"-p50-ms")
			b.ReportMetric(*tuned.P99-*portable.P99, string(m)+"-p99-ms")
		}
	}
}

// BenchmarkHub sets the hub beside a real relay and its database, on the same traffic.
func BenchmarkHub(b *testing.B) {
	const devices = 5000
	relayBin := realRelay(b)
	for b.Loop() {
		hub, real := generate(b, steady(devices, Target{})), generate(b, steady(devices, Target{RelayBin: relayBin}))
		own, theirs := perDelivery(hub, hub.Relay.CPUSeconds), perDelivery(real, real.Relay.CPUSeconds+real.Database.CPUSeconds)
		b.ReportMetric(own, "µs/delivery")
		b.ReportMetric(theirs, "relay-µs/delivery")
		b.ReportMetric(own/theirs, "×relay")
	}
}

// BenchmarkVirtual sets the two engines side by side. Each figure covers devices and hub, and in virtual time connecting too.
func BenchmarkVirtual(b *testing.B) {
	meter := stack.ProcessMeter(func() []int32 { return []int32{int32(os.Getpid())} }, false)
	virtual := func(devices int) float64 {
		runtime.GC()
		before := must(meter())
		s := runNamed(b, "steady", Options{Virtual: true}, "population.devices="+strconv.Itoa(devices), "duration=3min", "population.connect_rate=100,000/s").Summary
		return perDelivery(s, (must(meter()).CPU - before.CPU).Seconds())
	}
	for b.Loop() {
		small, large, sockets := virtual(5000), virtual(50_000), generate(b, steady(5000, Target{}))
		b.ReportMetric(small, "µs/frame")
		b.ReportMetric(perDelivery(sockets, sockets.Generator.CPUSeconds+sockets.Relay.CPUSeconds)/small, "×cheaper-than-sockets")
		b.ReportMetric(large/small, "×at-tenfold")
	}
}
