package stack

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"wealdsim/results"
)

func watchedThrough(t *testing.T, prometheus http.HandlerFunc) *Target {
	server := httptest.NewServer(prometheus)
	t.Cleanup(server.Close)
	return &Target{web: server.Client(), spec: Spec{Watch: Watch{Prometheus: server.URL, Queries: map[string]string{"relay_cpu": "q"}}}}
}

const twoSeries = `{"data": {"result": [{"metric": {"pod": "a"}, "value": [1, "0.25"]}, {"metric": {"pod": "b"}, "value": [1, %s]}]}}`

func TestOnlyAnAmountIsAnAnswer(t *testing.T) {
	for value, good := range map[string]bool{`"0.5"`: true, `"NaN"`: false, `"+Inf"`: false, `"-1"`: false, `null`: false, `""`: false} {
		relay := watchedThrough(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, twoSeries, value) })
		gauges, err := relay.Polls()[0].Read(t.Context())
		if (err == nil) != good || (good && gauges[results.RelayCPU] != 0.75) {
			t.Errorf("%s gives %v, %v", value, gauges, err)
		}
	}
}

func TestAQueryThatHasNoAnswerYetIsWaitedFor(t *testing.T) {
	var asked atomic.Int32
	must(t, watchedThrough(t, func(w http.ResponseWriter, _ *http.Request) {
		switch asked.Add(1) {
		case 1:
			w.WriteHeader(http.StatusServiceUnavailable)
		case 2:
			fmt.Fprint(w, `{"data": {"result": []}}`)
		default:
			fmt.Fprintf(w, twoSeries, `"1"`)
		}
	}).AwaitQueries(t.Context()))
	if n := asked.Load(); n != 3 {
		t.Errorf("it asked %d times, and the third had the answer", n)
	}
}

func TestAProcessThatHasEndedIsGoneBeforeItIsCollected(t *testing.T) {
	cmd := exec.Command("sleep", "60")
	if err := cmd.Start(); err != nil {
		t.Skip(err)
	}
	defer func() { _ = cmd.Wait() }()
	meter := namedMeter(strconv.Itoa(cmd.Process.Pid))
	_ = cmd.Process.Kill()
	for limit := time.Now().Add(30 * time.Second); time.Now().Before(limit); time.Sleep(10 * time.Millisecond) {
		if _, err := meter(); errors.Is(err, errGone) {
			return
		}
	}
	t.Error("it is still being read")
}

func TestACgroupThatIsEmptiedOrMadeAnewCannotBeRead(t *testing.T) {
	for file, text := range map[string]string{"cpu.stat": "usage_usec 4\n", "cgroup.events": "populated 0\nfrozen 0\n"} {
		dir := t.TempDir()
		write := func(name, text string) {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		write("cpu.stat", "usage_usec 5\n")
		write("memory.current", "4096\n")
		meter := cgroupMeter(dir)
		_, before := meter()
		write(file, text)
		if _, after := meter(); before != nil || after == nil {
			t.Errorf("%s: %v at first, and then %v", file, before, after)
		}
	}
}
