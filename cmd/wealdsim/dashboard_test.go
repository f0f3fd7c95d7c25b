package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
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

// tab is a page in a browser.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func (b tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, actions...); err != nil {
		b.t.Fatal(err)
	}
}

// sees waits until a script gives true.
func (b tab) sees(script string) {
	b.t.Helper()
	eventually(b.t, script, func() bool {
		yes, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+script+")"))
		if err != nil {
			b.t.Fatal(err)
		}
		return yes
	})
}

// shows is a script that tests the verdict or the state at the top of the page.
func shows(pattern string) string {
	return `/^` + pattern + `$/.test(document.querySelector("#verdict .verdict")?.textContent)`
}

// partIs is a script that tests the outcome of a part, in the live page's list or in the report's.
func partIs(name, pattern string) string {
	return fmt.Sprintf(`[...document.querySelectorAll("#parts tr")].some(r => r.cells[0].textContent == %q && /^%s$/.test(r.cells[1].textContent))`, name, pattern)
}

func browser(t *testing.T) tab {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(needs(t, "chromium")), chromedp.WSURLReadTimeout(time.Minute),
		// Nothing but the test's own server can be reached.
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, stop := chromedp.NewExecAllocator(t.Context(), options...)
	t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	b := tab{t, ctx}
	b.do(chromedp.Navigate("about:blank")) // it takes a while to start
	return b
}

func TestTheDashboardInABrowser(t *testing.T) {
	t.Parallel()
	page := browser(t)
	do, sees := page.do, page.sees
	scenario := filepath.Join(t.TempDir(), "s.yaml")
	// A busy machine may not fill the queue in the first probe's time, so longer ones follow.
	err := os.WriteFile(scenario, []byte(`{name: <img src=x>, duration: 5min, population: {devices: 20}, beats: {every: 1s},
  events: [{at: 1s, for: 6s, do: stall-probe, meanwhile: send-oversize-beat}, {at: 2s, for: 2s, do: drop, devices: 50%},
    {at: 12s, for: 12s, do: stall-probe, meanwhile: send-oversize-beat}, {at: 26s, for: 24s, do: stall-probe, meanwhile: send-oversize-beat}]}`), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	run := wealdsim(t, with("run", scenario, "--hub-profile", "wealdrelay", "--dashboard", "0"))
	do(chromedp.Navigate(run.dashboard()))
	sees(`/refusal-keeps-connection failed at .* s: ./.test(failures.textContent) && document.querySelector("#checks .fail")`)
	sees(`document.querySelector("h1").textContent.includes("failing: broke a rule <img src=x>") && !document.images.length && events.textContent.includes("drop")`)
	eventually(t, "the progress line has the failure", func() bool { return strings.Contains(run.said(), "FAILED: refusal-keeps-connection") })
	for _, screen := range [][2]int64{{390, 700}, {1280, 720}} {
		do(chromedp.EmulateViewport(screen[0], screen[1]))
		sees(`document.documentElement.scrollWidth <= innerWidth && charts.every(c => c.chart.width > 300) &&
			failures.getBoundingClientRect().bottom < innerHeight`)
	}
	box, err := chromedp.Run(page.ctx, chromedp.Evaluate[struct{ X, Y float64 }](`(r => ({X: r.x, Y: r.y}))(charts[0].chart.over.getBoundingClientRect())`))
	if err != nil {
		t.Fatal(err)
	}
	do(chromedp.MouseEvent(chromedp.MouseMoved, box.X+5, box.Y+30))
	sees(`charts[0].chart.cursor.idx != null && charts[1].chart.cursor.idx != null`)
	do(chromedp.DragAndDropXY(box.X+5, box.Y+30, box.X+60, box.Y+30))
	sees(`charts.every(c => c.chart.scales.x.max < 100)`)
	sees(`performance.getEntriesByType("resource").every(r => r.name.startsWith(location.origin))`)
	sees(`charts[2].chart.root.textContent.includes("not known yet") && latency(1980) == "1.98 s"`)

	do(chromedp.Focus("#charts > div"), chromedp.KeyEvent(kb.Escape))
	sees(`charts[0].chart.scales.x.max >= 300`)
	do(chromedp.Focus("#failures summary"), chromedp.KeyEvent(kb.Enter))
	sees(`(showFailures([{name: "", failed: [{name: "another"}, ...shown.failed]}], 0), true) && failures.children.length == 2 &&
		failures.lastChild.open && document.activeElement.parentNode == failures.lastChild`)

	_ = run.cmd.Process.Signal(syscall.SIGSTOP)
	sees(shows(`no news for \d+ s`))
	_ = run.cmd.Process.Signal(syscall.SIGCONT)
	sees(shows("failing: broke a rule"))
	_ = run.cmd.Process.Kill()
	sees(shows("connection lost"))
}

func TestThePagesLastVerdictIsThatOfTheExitCode(t *testing.T) {
	t.Parallel()
	short, long := with("run", "smoke", "--devices", "20", "--duration", "4s"), with("run", "reconnect-storm", "--devices", "20")
	search := with("capacity", "smoke", "--skip-costs", "--min-devices", "100", "--max-devices", "100", "--set", "thresholds=[{figure: ack.p50, max: 5s}]")
	page := browser(t)
	for name, c := range map[string]struct {
		args []string
		// during is what the page shows on the way, and then says of its report.
		during, says string
		interrupt    bool
	}{
		"a run":               {short, shows("running"), "What the relay owed", false},
		"a broken threshold":  {append(slices.Clip(short), "--set", "thresholds=[{figure: envelopes_acked, max: 0}]"), shows("running"), "must be at most 0", false},
		"an interrupted run":  {long, "shown?.seconds?.at(-1) > 0", "not reached", true},
		"repeats":             {append(slices.Clip(short), "--repeat", "2"), partIs("repeat-01", "(pass|inconclusive)"), "repeat-02", false},
		"interrupted repeats": {append(slices.Clip(short), "--repeat", "9"), partIs("repeat-01", "(pass|inconclusive)"), "of the 9 runs were made", true},
		"interrupted conform": {with("conform"), "shown?.begun", "stopped", true},
		"a search":            {append(slices.Clip(search), "--duration", "6s"), shows("searching"), "apacity: ", false},
	} {
		t.Run(name, func(t *testing.T) {
			page, run := tab{t, page.ctx}, wealdsim(t, c.args, with("--dashboard", "0"))
			page.do(chromedp.Navigate(run.dashboard()))
			if page.sees(c.during); c.interrupt {
				_ = run.cmd.Process.Signal(os.Interrupt)
			}
			code := exitCode(run.cmd.Wait())
			verdict := map[int]string{0: "pass", 1: "fail", 3: "inconclusive"}[code]
			if verdict == "" || (c.interrupt && code == 0) {
				t.Fatalf("exit %d: %s", code, run.said())
			}
			page.sees(shows(verdict) + ` && document.getElementById("saved")?.textContent.includes("report.html")`)
			page.sees(fmt.Sprintf(`document.body.textContent.includes(%q)`, c.says))
		})
	}
}

func TestThePageOfARealRelayWithItsDatabaseAndProxy(t *testing.T) {
	t.Parallel()
	relay := os.Getenv("WEALDRELAY_BIN")
	if relay == "" {
		t.Skip("WEALDRELAY_BIN is not set, so no real relay was shown in a browser")
	}
	needs(t, "caddy")
	page := browser(t)
	run := wealdsim(t, with("run", "smoke", "--relay-bin", relay, "--proxy", "caddy", "--dashboard", "0"))
	page.do(chromedp.Navigate(run.dashboard()))
	page.sees(`["relay", "database", "proxy"].every(p => shown?.columns[p + "_memory"]?.some(Boolean) && shown.columns[p + "_cpu"].some(Boolean))`)
	verdict := map[int]string{0: "pass", 1: "fail", 3: "inconclusive"}[exitCode(run.cmd.Wait())]
	page.sees(shows(verdict) + ` && document.getElementById("plot-resources") && /Database.*Proxy/s.test(document.body.textContent)`)
}

// ends waits for the command, and holds the page to becoming its report, within the width of a phone. A size that passes shows no verdict.
func (b tab) ends(run *program) {
	b.t.Helper()
	verdict := map[int]string{0: "pass", 1: "fail", 3: "inconclusive"}[exitCode(run.cmd.Wait())]
	b.sees(fmt.Sprintf(`document.getElementById("saved") && (document.querySelector("#verdict .verdict")?.textContent ?? "pass") == %q &&
		document.documentElement.scrollWidth <= innerWidth`, verdict))
}

func TestThePageFollowsEveryPartOfACommand(t *testing.T) {
	t.Parallel()
	shared := browser(t)
	shared.do(chromedp.EmulateViewport(375, 700))
	follow := func(t *testing.T, args ...string) (tab, *program) {
		page, run := tab{t, shared.ctx}, wealdsim(t, args, with("--dashboard", "0"))
		page.do(chromedp.Navigate(run.dashboard()))
		return page, run
	}
	// A relay that never comes up keeps a command in its first part, so these two need no real one.
	hangs := func(t *testing.T) string {
		needsPostgres(t)
		return wrapped(t, "[ $# = 0 ] && exec sleep 100", "true")
	}
	t.Run("size --prove", func(t *testing.T) {
		page, run := follow(t, "size", "--devices", "20", "--prove", "--relay-bin", hangs(t), "--out", "out")
		page.sees(`stage.textContent == "starting the relay; the proof"`)
		_ = run.cmd.Process.Signal(os.Interrupt)
		run.exits(exitInconclusive)
		page.sees(shows("inconclusive") + ` && document.body.textContent.includes("report.html")`)
	})
	t.Run("compare-relays --conform", func(t *testing.T) {
		relay := hangs(t)
		page, run := follow(t, "compare-relays", relay, relay, "smoke", "--conform", "--repeat", "1")
		page.sees(shows("comparing") + ` && stage.textContent.includes("(promises of base: the main run)") && ` + partIs("promises of new", "to come"))
		_ = run.cmd.Process.Signal(os.Interrupt)
		page.ends(run)
		page.sees(partIs("promises of base: the main run", "stopped") + " && " + partIs("pair 1: new", "not run"))
	})
	t.Run("a comparison of real runs, which are too short to agree", func(t *testing.T) {
		page, run := follow(t, "compare-relays", relayBin(t), relayBin(t), "smoke", "--devices", "10", "--duration", "1s", "--repeat", "2")
		page.sees(shows("comparing") + " && " + partIs("pair 2: new", ".+"))
		page.ends(run)
		page.sees(partIs("pair 2: base", "(pass|inconclusive)") + ` && document.images.length && [...document.images].every(i => i.naturalWidth)`)
	})
	t.Run("a resumed search", func(t *testing.T) {
		search := with("capacity", "smoke", "--skip-costs", "--min-devices", "100", "--max-devices", "200", "--duration", "6s",
			"--set", "thresholds=[{figure: ack.p50, max: 5s}]", "--out", t.TempDir())
		first := wealdsim(t, search)
		eventually(t, "the second trial begins", func() bool { return strings.Contains(first.said(), "(trial-02)") })
		_ = first.cmd.Process.Signal(os.Interrupt)
		first.exits(exitInconclusive)
		page, run := follow(t, search...)
		earlier := partIs("trial-01", "(pass|inconclusive)")
		page.sees(shows("searching") + ` && stage.textContent.includes("part 2 (trial-02)") && ` + earlier)
		// A list that outgrows its box shows its newest row, and keeps the focus.
		page.sees(`(() => {
			const upTo = n => showParts({ shown: n - 1, charted: Array(n).fill(true), table: { Rows: Array.from({ length: n }, (_, i) => ["t" + i, "pass", ""].map(Text => ({ Text }))) } });
			upTo(2);
			parts.querySelector("button").focus();
			upTo(40);
			return parts.firstChild.contains(document.activeElement) && parts.lastChild.getBoundingClientRect().top < parts.closest(".scroll").getBoundingClientRect().bottom;
		})()`)
		_ = run.cmd.Process.Signal(os.Interrupt)
		run.exits(exitInconclusive)
		page.sees(shows("inconclusive"))
	})
}
