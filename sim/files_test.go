package sim

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/virtual"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
)

func oneFile(size string, more ...string) string {
	return fmt.Sprintf("{duration: 20s, population: {devices: 6}, events: [{at: 2s, do: file-burst, count: 1, size: %s, readers: 40%%}, %s]}",
		size, strings.Join(more, ", "))
}

func TestAFileReachesItsShareOfReadersOnAnyNumberOfShards(t *testing.T) {
	t.Parallel()
	// The larger file goes in two parts, which takes three more requests. A claim takes a control, a position and a manifest.
	for shards, size := range map[int]string{1: "65MiB", 2: "1", 3: "300KiB"} {
		r := runText(t, Options{Virtual: true, tamper: sharded(shards, 20*time.Millisecond, func(*virtual.Config) {})}, oneFile(size))
		wantVerdict(t, r, results.Pass)
		l, requests := r.Summary.Ledger, map[bool]int64{true: 9, false: 6}[shards == 1]
		if l[results.OwedUploads].Paid != 1 || l[results.OwedFiles].Paid != 2 || l[results.OwedURLs].Paid != requests {
			t.Errorf("a file of %s on %d shards leaves the ledger %+v", size, shards, l)
		}
	}
}

func TestLinkFaultsApplyToFiles(t *testing.T) {
	t.Parallel()
	for fault, atLeast := range map[string]time.Duration{
		"{at: 1s, for: 15s, do: throttle, devices: 100%, direction: up, bandwidth: 100KiB/s}": 10 * time.Second,
		"{at: 1s, for: 15s, do: latency, devices: 100%, delay: 1s}":                           4 * time.Second,
		"{at: 2020ms, for: 15s, do: stall, devices: 100%, direction: up}":                     14 * time.Second,
		"{at: 2020ms, for: 15s, do: blackhole, devices: 100%}":                                14 * time.Second,
		"{at: 2020ms, for: 15s, do: kill-relay}":                                              14 * time.Second,
		"{at: 2020ms, for: 15s, do: pause-relay}":                                             14 * time.Second,
	} {
		// The faults that begin at 2020ms meet an upload that is under way.
		r := runText(t, Options{Virtual: true}, oneFile("3MiB", fault))
		wantVerdict(t, r, results.Pass)
		took := r.Measurements.Histograms[results.Upload.In(results.Impaired)].Percentile(100)
		if took < atLeast || r.Summary.Counters[results.FilesDownloaded] != 2 {
			t.Errorf("under %s the upload took %s, and the ledger is %+v", fault, took, r.Summary.Ledger)
		}
	}
}

func TestADeviceKeepsToTheBudgetForFiles(t *testing.T) {
	t.Parallel()
	r := runText(t, Options{Virtual: true}, "{duration: 70s, population: {devices: 4}, files: {rate: 2/s, size: 10, readers: 100%}}")
	wantVerdict(t, r, results.Pass)
	if c := r.Summary.Counters; c[results.FilesSkipped] == 0 || c[results.Refusals] > 0 || len(r.Summary.Remarks) != 1 {
		t.Errorf("%d were skipped and %d refused, with the remarks %q", c[results.FilesSkipped], c[results.Refusals], r.Summary.Remarks)
	}
}

func TestARefusalOfAnotherFrameDoesNotUpsetAFile(t *testing.T) {
	t.Parallel()
	r := runText(t, Options{Virtual: true, tamper: onInput(func(_ *tampered, c *relay.Conn, f wire.Frame) bool {
		if _, isBlob := f.(wire.Blob); isBlob {
			c.Refuse(wire.Backpressure)
		}
		return true
	})}, oneFile("1000"))
	if wantVerdict(t, r, results.Pass); r.Summary.Counters[results.FileRequests] != 6 {
		t.Errorf("one upload, its claim and two downloads took %d requests", r.Summary.Counters[results.FileRequests])
	}
}

// signingFor has the hub sign its URLs for that origin.
func signingFor(origin string) func(*virtual.Config) {
	return onBlobAnswer(func(m wire.BlobMessage) wire.BlobMessage {
		switch to := m.(type) {
		case wire.UploadTo:
			return wire.UploadTo{URL: origin + to.URL}
		case wire.DownloadFrom:
			return wire.DownloadFrom{URL: origin + to.URL}
		}
		return m
	})
}

func TestFilesGoOnlyWhereTheUserAllows(t *testing.T) {
	t.Parallel()
	const scenario = "{duration: 1s, service: {ack: 20s, delivery: 20s}, population: {devices: 3}, files: {size: 600KiB, readers: 100%}}"
	for name, c := range map[string]struct {
		allow    func(*Target)
		redirect bool
		requests int32 // that the storage gets
		refusal  string
	}{
		"another host":     {allow: func(*Target) {}, refusal: "--storage-host"},
		"another port":     {allow: func(t *Target) { t.StorageHosts = []string{"localhost:1"} }, refusal: "--storage-host"},
		"a named host":     {allow: func(t *Target) { t.StorageHosts = []string{"LOCALHOST"} }, requests: 3},
		"a redirect":       {allow: func(t *Target) { t.StorageHosts = []string{"localhost"} }, redirect: true, requests: 1, refusal: "redirect"},
		"the target's way": {allow: func(t *Target) { t.StorageViaTarget = true }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var requests atomic.Int32
			var hub atomic.Pointer[url.URL]
			storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if requests.Add(1); r.Header.Get("X-Gate") != "" {
					t.Error("the storage got a header that is meant for the relay")
				}
				if c.redirect {
					_, _ = io.Copy(io.Discard, r.Body) // an answer that came sooner could be lost in a reset, and the upload tried again
					http.Redirect(w, r, r.URL.RequestURI(), http.StatusTemporaryRedirect)
				} else {
					httputil.NewSingleHostReverseProxy(hub.Load()).ServeHTTP(w, r)
				}
			}))
			defer storage.Close()
			_, opts := serveFor(t, load(t, "smoke"), signingFor(strings.Replace(storage.URL, "127.0.0.1", "localhost", 1)), name == "the target's way")
			hub.Store(must(url.Parse(strings.Replace(opts.Target.URLs[0], "ws", "http", 1))))
			opts.Target.Headers = []string{"X-Gate: open"}
			c.allow(&opts.Target)
			r := runText(t, opts, scenario)
			summary, check := string(must(json.Marshal(r.Summary))), checkNamed(r, results.FilesArriveWhole)
			if want := map[bool]results.Verdict{true: results.Pass, false: results.Inconclusive}[c.refusal == ""]; check.Verdict != want {
				t.Errorf("the check is %s: %s", check.Verdict, check.Detail)
			}
			if len(failures(r)) > 0 || requests.Load() != c.requests || !strings.Contains(summary, c.refusal) || strings.Contains(summary, "sig=") {
				t.Errorf("the storage got %d requests, and the run is %s: %q", requests.Load(), r.Summary.Verdict, r.Summary.Reasons)
			}
		})
	}
}

func TestRealRelayKeepsFilesWhole(t *testing.T) {
	for name, storage := range map[string]string{"in a folder": "", "in MinIO": os.Getenv("MINIO_BIN")} {
		t.Run(name, func(t *testing.T) {
			if storage == "" && name == "in MinIO" {
				t.Skip("MINIO_BIN does not name a MinIO server")
			}
			r := runText(t, Options{Target: Target{RelayBin: realRelay(t), StorageBin: storage}},
				"{duration: 3s, population: {devices: 4}, files: {size: 1000}, events: [{at: 0s, do: file-burst, count: 1, size: 65MiB}]}")
			if c := checkNamed(r, results.FilesArriveWhole); c.Verdict != results.Pass || (r.Summary.Storage != nil) != (storage != "") {
				t.Errorf("the check is %s (%s), and the storage used %+v", c.Verdict, c.Detail, r.Summary.Storage)
			}
		})
	}
}
