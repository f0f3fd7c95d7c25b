package plots

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"image/png"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"wealdsim/internal/display"
	"wealdsim/results"
)

// passing is a measured run with something for every plot.
func passing() *results.Result {
	latency := results.Histogram{{500, 900}, {2000, 90}, {40000, 10}}
	r := &results.Result{
		Scenario: []byte("name: mixed\n"),
		Summary: results.Summary{
			Scenario: "mixed", Description: "Devices beat beside writers.", Engine: results.SocketEngine,
			Verdict: results.Pass, Devices: 100, Duration: 20, Target: "the embedded hub",
			Checks: []results.Check{
				{Name: results.NoSilentLoss, Verdict: results.Pass, Required: true},
				{Name: results.LimitsHold, Verdict: results.NotExercised},
			},
			Counters: map[results.Counter]int64{results.BeatsSent: 110},
			Latency:  map[results.Measure]results.Latency{results.Ack: latency.Latency()},
			Events: []results.Event{
				{Label: "kill relay", Start: 5, End: 8, Fault: true, Reconnected: new(2.0), RosterFull: new(6.0)},
				{Label: "spend budget", Start: 12, End: 12},
			},
			Relay: &results.Usage{CPUSeconds: 3, PeakRSS: 1 << 26},
		},
		Measurements: results.Measurements{Histograms: map[results.Measure]results.Histogram{results.Ack.In(results.Calm): latency}},
		Series:       results.NewSeries(20),
	}
	for second := -2; second < 20; second++ {
		r.Series.Add(results.Sample{
			Second: second,
			Counts: map[results.Counter]int64{results.BeatsSent: 5, results.EnvelopesSent: 2},
			Gauges: map[results.Gauge]float64{
				results.Online: 100, results.RelayCPU: 0.2, results.RosterPairs: 10, results.RosterPairsShown: 9,
			},
			Latency: map[results.Measure]results.Histogram{results.Ack: latency, results.Health: latency},
			Seen:    map[int]float64{0: 1, 7: 0.5},
			Debts:   results.Balance{Owed: 50, Paid: 49, Late: 1}, Waits: map[int]float64{0: 3, 2: 4000},
		})
	}
	return r
}

func failing() *results.Result {
	r := passing()
	r.Summary.Verdict, r.Summary.Failure = results.Fail, results.TooSlow
	r.Summary.Ledger = results.Ledger{
		results.OwedAcks:      {Owed: 1200, Paid: 1163, Late: 37},
		results.OwedEnvelopes: {Owed: 28800, Paid: 26700, Released: 89, Broken: 2011, Unowed: 3},
		results.OwedBeats:     {Owed: 19500000, Paid: 19499000, Released: 1000},
		results.OwedReturns:   {Owed: 100, Paid: 100},
	}
	r.Summary.Reasons = []string{"downgrade-is-told failed: the reader had drained for 30 s before it was told."}
	r.Summary.Diagnosis = &results.Diagnosis{
		Cause: results.ByDatabasePool, What: "The relay's pool of database connections was used up.", At: new(4.0),
		Evidence: "1.0 of the pool's 1 connections were in use on average (WEALD_RELAY_DB_POOL_SIZE), while the relay used 0.31 cores and " +
			"its database 0.42, of the 1.80 that they had; ack.p99 must be at most 250ms, and was 7.41 s.",
		Try: "Raise WEALD_RELAY_DB_POOL_SIZE.", Command: "WEALD_RELAY_DB_POOL_SIZE=16 wealdsim run steady --relay-bin ./wealdrelay --proxy caddy",
	}
	r.Summary.Checks = append(r.Summary.Checks, results.Check{
		Name: results.DowngradeIsTold, Verdict: results.Fail, Strict: true, Violations: 1,
		Witnesses: []results.Witness{{What: "told late", At: 31, Frames: []results.Step{
			{At: 1, Device: "writer", What: "SEND"},
			{At: 1.001, Device: "writer", What: "SEND_ACK"},
			{At: 31, Device: "probe", What: "downgrade notice"},
		}}},
	})
	return r
}

func inconclusive() *results.Result {
	r := passing()
	r.Summary.Verdict, r.Summary.Partial = results.Inconclusive, true
	r.Summary.Target = "wss://" + strings.Repeat("long", 30) + "/relay"
	r.Summary.Reasons = slices.Repeat([]string{"The generator fell behind its schedule: give it more CPU, or a lighter load."}, 9)
	return r
}

// drawn is a result's folder after Report.
type drawn string

func mustReport(t *testing.T, r *results.Result) drawn {
	t.Helper()
	dir := t.TempDir()
	if err := Report(dir, r); err != nil {
		t.Fatal(err)
	}
	return drawn(dir)
}

func (d drawn) read(t *testing.T, name string) string {
	t.Helper()
	b, err := os.ReadFile(filepath.Join(string(d), name))
	if err != nil {
		t.Fatal(err)
	}
	return string(b)
}

func (d drawn) plots(t *testing.T, ext string) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(filepath.Join(string(d), "plots"))
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range entries {
		if name, ok := strings.CutSuffix(e.Name(), ext); ok {
			names = append(names, name)
		}
	}
	return names
}

// lettering returns the text of a plot, which must be well formed and only a drawing.
func (d drawn) lettering(t *testing.T, name string) string {
	t.Helper()
	svg := d.read(t, "plots/"+name+".svg")
	if strings.Contains(svg, "NaN,") || strings.Contains(svg, "Inf,") {
		t.Errorf("%s has a point that is nowhere", name)
	}
	var text bytes.Buffer
	for dec := xml.NewDecoder(strings.NewReader(svg)); ; {
		token, err := dec.Token()
		if errors.Is(err, io.EOF) {
			return text.String()
		}
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		switch token := token.(type) {
		case xml.CharData:
			text.Write(token)
		case xml.StartElement:
			if !slices.Contains([]string{"svg", "g", "path", "text", "image", "style"}, token.Name.Local) {
				t.Errorf("%s holds a <%s>", name, token.Name.Local)
			}
		}
	}
}

func wantAll(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, w := range wanted {
		if !strings.Contains(text, w) {
			t.Errorf("%q is missing", w)
		}
	}
}

func TestEveryPlotIsWrittenAndStaleOnesGo(t *testing.T) {
	t.Parallel()
	d := mustReport(t, failing())
	want := []string{
		"beats", "devices", "envelopes", "health", "latency", "ledger", "percentiles", "presence", "recovery", "resources", "waits",
		"witness-downgrade-is-told",
	}
	for _, ext := range []string{".png", ".svg"} {
		if got := d.plots(t, ext); !slices.Equal(got, want) {
			t.Errorf("%s files are %v, want %v", ext, got, want)
		}
	}
	for _, name := range want {
		if _, err := png.DecodeConfig(strings.NewReader(d.read(t, "plots/"+name+".png"))); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	page := d.read(t, "report.html")
	wantAll(t, page, "† stricter than the published promises", "no samples")
	if strings.Contains(page, ">modelled<") || strings.Contains(d.lettering(t, "latency"), "modelled") {
		t.Error("a measured run is marked as modelled")
	}

	if err := Report(string(d), &results.Result{}); err != nil {
		t.Fatal(err)
	}
	if left := d.plots(t, ""); len(left) > 0 {
		t.Errorf("an empty result has plots: %v", left)
	}
	wantAll(t, d.read(t, "report.html"), "is left out: no fault was injected")
}

func TestTheLedgerMarksOnlyWhatWasLateOrBroken(t *testing.T) {
	r := failing()
	r.Summary.Ledger["<b>files"] = results.Balance{Owed: 1, Paid: 1}
	page := mustReport(t, r).read(t, "report.html")
	const mark = `<strong class="verdict fail">`
	wantAll(t, page, mark+"37<", mark+"2,011<", `">19,500,000</td>`, "&lt;b&gt;files", display.LedgerColumns, "fail</span> Too slow. ")
	if _, ledger, _ := strings.Cut(page, `id="ledger"`); strings.Count(ledger, mark) != 2 {
		n := strings.Count(ledger, mark)
		t.Errorf("%d sums stand out, want 2", n)
	}
	if page := mustReport(t, passing()).read(t, "report.html"); strings.Contains(page, `id="ledger"`) || strings.Contains(page, "#ledger") {
		t.Error("a result that has no ledger is shown with one")
	}
}

func TestAFailedThresholdLeadsTheChecksAsARedRow(t *testing.T) {
	r := passing()
	r.Summary.Verdict, r.Summary.Thresholds = results.Fail, []results.Threshold{{Figure: "ack.p99", Verdict: results.Fail}}
	wantAll(t, mustReport(t, r).read(t, "report.html"), "<tbody>\n"+`<tr class="fail"><th scope="row">ack.p99`)
}

func TestModelledIsSaidEverywhere(t *testing.T) {
	t.Parallel()
	r := failing()
	r.Summary.Engine = results.VirtualEngine
	d := mustReport(t, r)
	for _, name := range d.plots(t, ".svg") {
		if !strings.Contains(d.lettering(t, name), "modelled") {
			t.Errorf("%s does not say that it is modelled", name)
		}
	}
	page := d.read(t, "report.html")
	for _, title := range []string{"Checks", "Frames", "Latency", "Rosters", "Events", "Counters", "CPU and memory"} {
		wantAll(t, page, title+` <span class="tag modelled">modelled`)
	}
}

func TestForeignTextStaysText(t *testing.T) {
	t.Parallel()
	const hostile = "<script>a</script> & \"'$\\x{$ \x1b[2J\x00\u202e\xff"
	r := failing()
	s := &r.Summary
	s.Scenario, s.Description, s.Target, s.Events[0].Label = hostile, hostile, hostile, hostile
	s.Reasons, s.Notes, r.Scenario = []string{hostile}, []string{hostile}, []byte("</pre>"+hostile)
	s.Checks = []results.Check{{
		Name: "../../up", Verdict: results.Fail, Detail: hostile,
		Witnesses: []results.Witness{{What: hostile, Frames: []results.Step{{Device: hostile, What: hostile}}}},
	}}
	d := mustReport(t, r)
	page := d.read(t, "report.html")
	if strings.Contains(page, "<script") || strings.ContainsAny(page, "\x1b\x00\u202e") {
		t.Error("the report holds markup or a control character from outside")
	}
	wantAll(t, page, "&lt;script&gt;a&lt;/script&gt; &amp;")
	for _, name := range []string{"latency", "witness--up"} {
		wantAll(t, d.lettering(t, name), `<script>a</script> & "'$\x{$`)
	}
}

func TestOddResultsAreDrawn(t *testing.T) {
	t.Parallel()
	everyValue := func(v float64) func(*results.Result) {
		return func(r *results.Result) {
			for _, p := range r.Series.Points {
				for g := range p.Gauges {
					p.Gauges[g] = v
				}
				clear(p.Counts)
				p.Seen[0], p.Latency[results.Ack] = v, results.Histogram{{0, 1}}
			}
			r.Summary.Devices = 0
		}
	}
	for name, change := range map[string]func(*results.Result){
		"no series":    func(r *results.Result) { r.Series, r.Summary.Relay = results.Series{}, nil },
		"one point":    func(r *results.Result) { r.Series.Points = r.Series.Points[5:6] },
		"only connect": func(r *results.Result) { r.Series.Points, r.Summary.Partial = r.Series.Points[:2], true },
		"zeros":        everyValue(0),
		"not numbers":  everyValue(math.NaN()),
		"vast":         everyValue(math.MaxFloat64),
		"no witness":   func(r *results.Result) { r.Summary.Checks[2].Witnesses = nil },
		"no frames":    func(r *results.Result) { r.Summary.Checks[2].Witnesses[0].Frames = nil },
		"crowded": func(r *results.Result) {
			w := &r.Summary.Checks[2].Witnesses[0]
			for i := range 40 {
				reset := results.Event{Label: "reset", Start: float64(i%20) / 4, End: float64(i), Fault: true}
				r.Summary.Events = append(r.Summary.Events, reset)
				w.Frames = append(w.Frames, results.Step{At: float64(i), Device: fmt.Sprint(i), What: strings.Repeat("x", 1000)})
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := failing()
			change(r)
			d := mustReport(t, r)
			for _, plot := range d.plots(t, ".svg") {
				d.lettering(t, plot)
			}
		})
	}
}
