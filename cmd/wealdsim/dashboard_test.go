package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

func (p *program) dashboard() (address string) {
	p.t.Helper()
	eventually(p.t, "the dashboard's address is printed", func() bool {
		address = regexp.MustCompile(`http://127.0.0.1:\d+/`).FindString(p.said())
		return address != ""
	})
	return address
}

func TestTheDashboardIsReadOnlyAndHoldsNothingUp(t *testing.T) {
	t.Parallel()
	run := wealdsim(t, tiny, with("--dashboard", "0", "--workers", "2", "--devices", "40", "--set", "population.workspace_size=10", "--duration", "6s"))
	address := run.dashboard()
	deaf, err := net.Dial("tcp", strings.Trim(strings.TrimPrefix(address, "http:"), "/"))
	if err != nil {
		t.Fatal(err)
	}
	defer deaf.Close()
	fmt.Fprint(deaf, strings.Repeat("GET /uplot/uPlot.iife.min.js HTTP/1.1\r\nHost: localhost\r\n\r\n", 500))
	for want, change := range map[int]func(*http.Request){
		http.StatusMethodNotAllowed: func(r *http.Request) { r.Method = http.MethodPost },
		http.StatusForbidden:        func(r *http.Request) { r.Host = "elsewhere.example" },
	} {
		request, _ := http.NewRequest(http.MethodGet, address+"state.json", nil)
		change(request)
		if answer, err := http.DefaultClient.Do(request); err != nil || answer.Body.Close() != nil || answer.StatusCode != want {
			t.Errorf("want %d: %v, %v", want, answer, err)
		}
	}
	eventually(t, "both workers' devices are shown", func() bool { return strings.Contains(get(address+"state.json"), `"Online":40`) })
	run.exits(0, "40 of 40 online, ack p99")
}

func browser(t *testing.T) context.Context {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(needs(t, "chromium")), chromedp.WSURLReadTimeout(time.Minute),
		// Nothing but the test's own server can be reached.
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, stop := chromedp.NewExecAllocator(t.Context(), options...)
	t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	return ctx
}

func TestTheDashboardInABrowser(t *testing.T) {
	t.Parallel()
	tab := browser(t)
	scenario := filepath.Join(t.TempDir(), "s.yaml")
	// A busy machine may not fill the queue in the first probe's time, so longer ones follow.
	err := os.WriteFile(scenario, []byte(`{name: <img src=x>, duration: 5min, population: {devices: 20}, beats: {every: 1s},
  events: [{at: 1s, for: 6s, do: stall-probe, meanwhile: send-oversize-beat}, {at: 2s, for: 2s, do: drop, devices: 50%},
    {at: 12s, for: 12s, do: stall-probe, meanwhile: send-oversize-beat}, {at: 26s, for: 24s, do: stall-probe, meanwhile: send-oversize-beat}]}`), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	run := wealdsim(t, with("run", scenario, "--hub-profile", "wealdrelay", "--dashboard", "0"))
	do := func(actions ...chromedp.Action[chromedp.Void]) {
		t.Helper()
		if err := chromedp.Do(tab, actions...); err != nil {
			t.Fatal(err)
		}
	}
	sees := func(script string) {
		t.Helper()
		eventually(t, script, func() bool {
			yes, err := chromedp.Run(tab, chromedp.Evaluate[bool]("Boolean("+script+")"))
			if err != nil {
				t.Fatal(err)
			}
			return yes
		})
	}
	do(chromedp.Navigate(run.dashboard()))
	sees(`/refusal-keeps-connection failed at .* s: ./.test(failures.textContent) && document.querySelector("#checks .fail")`)
	sees(`document.querySelector("h1").textContent.includes("failing <img src=x>") && !document.images.length && events.textContent.includes("drop")`)
	eventually(t, "the progress line has the failure", func() bool { return strings.Contains(run.said(), "FAILED: refusal-keeps-connection") })
	for _, screen := range [][2]int64{{390, 700}, {1280, 720}} {
		do(chromedp.EmulateViewport(screen[0], screen[1]))
		sees(`document.documentElement.scrollWidth <= innerWidth && charts.every(c => c.chart.width > 300) &&
			failures.getBoundingClientRect().bottom < innerHeight`)
	}
	box, err := chromedp.Run(tab, chromedp.Evaluate[struct{ X, Y float64 }](`(r => ({X: r.x, Y: r.y}))(charts[0].chart.over.getBoundingClientRect())`))
	if err != nil {
		t.Fatal(err)
	}
	do(chromedp.MouseEvent(chromedp.MouseMoved, box.X+5, box.Y+30))
	sees(`charts[0].chart.cursor.idx != null && charts[1].chart.cursor.idx != null`)
	do(chromedp.DragAndDropXY(box.X+5, box.Y+30, box.X+60, box.Y+30))
	sees(`charts.every(c => c.chart.scales.x.max < 100)`)
	sees(`performance.getEntriesByType("resource").every(r => r.name.startsWith(location.origin))`)
}
