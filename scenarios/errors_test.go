package scenarios

import (
	"fmt"
	"strings"
	"testing"
)

func TestAllErrorsAreReportedAtOnce(t *testing.T) {
	_, err := Parse("s.yaml", []byte(`duration: 60s
population: {devices: 1}
beats: {evry: 2s}
writers: {rate: fast}
events:
  - {at: 70s, do: reset}
  - {at: 1s, do: stall, fr: 2s}
thresholds:
  - {figure: ack.p99, max: 5}
`))
	lines := strings.Split(fmt.Sprint(err), "\n")
	for _, want := range []string{"s.yaml:2: population.devices", `s.yaml:3: unknown key "evry"`, "s.yaml:4: rate", "s.yaml:6: events.0.at", `s.yaml:7: unknown key "fr"`, "s.yaml:9: thresholds.0"} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("it does not say %q", want)
		}
	}
	if len(lines) != 6 {
		t.Errorf("want six errors, and none that only follows from another:\n%v", err)
	}
}

func TestAnUnreadableDurationDoesNotBlameTheEvents(t *testing.T) {
	_, err := Parse("s.yaml", []byte("duration: 10 mins.\nevents: [{at: 5min, for: 1s, do: stall}]"))
	if err == nil || strings.Contains(err.Error(), "events") {
		t.Error(err)
	}
}

// swollen are files that are small enough to read, and would take long to parse or to expand.
func swollen() map[string]string {
	var empty, flow, bare, valued strings.Builder
	for i := range 28_000 {
		fmt.Fprintf(&empty, "k%d:\n", i)
		if i < 19_000 {
			fmt.Fprintf(&flow, "k%d: ,", i)
			fmt.Fprintf(&valued, "k%d: 1\n", i)
		}
		fmt.Fprintf(&bare, "k%d,", i)
	}
	long := strings.Repeat("k", 150_000)
	return map[string]string{
		"empty keys": empty.String(), "empty keys in braces": "{" + flow.String() + "}", "bare keys": "{" + bare.String() + "}",
		"keys with values": valued.String(), "empty entries": "events:\n" + strings.Repeat("-\n", 50_000),
		"an aliased key":   "events:\n- &a {" + long + ": 1}\n" + strings.Repeat("- *a\n", 6000),
		"an aliased value": "require:\n- &a " + long + "\n" + strings.Repeat("- *a\n", 6000),
	}
}

func TestASwollenFileIsRefusedByALimit(t *testing.T) {
	for name, text := range swollen() {
		_, err := Parse("s.yaml", []byte(text))
		if err == nil || !strings.Contains(err.Error(), "more than") || len(err.Error()) > 200 {
			t.Errorf("%s: %.300v", name, err)
		}
	}
}

func BenchmarkRefusal(b *testing.B) {
	for name, text := range swollen() {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, _ = Parse("s.yaml", []byte(text))
			}
		})
	}
}

func TestAThresholdTakesAnyFigureInItsOwnUnit(t *testing.T) {
	for threshold, want := range map[string]string{
		"{figure: Delivery/Calm.p99, max: 1 s}":     "",
		"{figure: relay_cpu, max: 1.5 cores}":       "",
		"{figure: relay_memory, max: 512 MiB}":      "",
		"{figure: proxy_peak_memory, max: 1000B}":   "",
		"{figure: beats_shed, max: 0.1%}":           "",
		"{figure: reconnected_after, max: 10s}":     "",
		"{figure: relay_cpu, max: 2}":               "like 0.5 cores",
		"{figure: bytes_sent, max: 1%}":             "takes a count",
		"{figure: relay_peak_memory, max: 512}":     "takes a size",
		"{figure: beats_shed, max: 1%, abort: yes}": "abort is for",
		"{figure: beats_shed, max: 1%, min: 3}":     "different units",
		"{figure: processor, max: 1}":               `"processor". A figure is one of these`,
		"{figure: beat_shed, max: 1}":               `did you mean "beats_shed"`,
		"{figure: connect/calm.p99, max: 1s}":       "relay_peak_memory",
	} {
		s, err := Load("smoke", "thresholds="+threshold)
		if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v", threshold, err)
		}
		if err != nil {
			continue
		}
		again, err := Parse("again", s.YAML())
		if err != nil || again.Thresholds[0].Figure != s.Thresholds[0].Figure || *again.Thresholds[0].Max != *s.Thresholds[0].Max {
			t.Errorf("%s does not survive being stored: %v", threshold, err)
		}
	}
}
