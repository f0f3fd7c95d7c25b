package sim

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"wealdsim/plots"
	"wealdsim/results"
	"wealdsim/sim/internal/engine/virtual"
)

// The runs are in virtual time, and the test holds the main one still while the browser looks.
func TestAFailureInAnOpeningPartStaysOnThePage(t *testing.T) {
	t.Parallel()
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on PATH, so conform was not followed in a browser")
	}
	browser, stop := chromedp.NewExecAllocator(t.Context(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(chromium), chromedp.WSURLReadTimeout(time.Minute),
		// Nothing but the test's own server can be reached.
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	defer stop()
	tab, closeTab := chromedp.NewContext(browser)
	defer closeTab()
	sees := func(script string) {
		t.Helper()
		for deadline := time.Now().Add(time.Minute); !must(chromedp.Run(tab, chromedp.Evaluate[bool]("Boolean("+script+")"))); time.Sleep(50 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("never: %s", script)
			}
		}
	}
	row := func(name string) string {
		return fmt.Sprintf(`[...document.querySelectorAll("#parts tr")].find(r => r.cells[0].textContent == %q)`, name)
	}
	history, main := row("with a history"), row("the main run")

	for _, mainEnds := range []string{"stopped", "pass"} {
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		held, release := context.WithCancel(ctx)
		defer release()
		page, out := must(OpenDashboard(0)), t.TempDir()
		defer page.Close()
		var last Progress
		var r *results.Result
		var running sync.WaitGroup
		running.Go(func() {
			r, _ = Conform(ctx, Options{Virtual: true, Out: out, Dashboard: page, Progress: func(p Progress) { last = p }, tamper: func(cfg *virtual.Config) {
				switch emit := cfg.Emit; cfg.Plan.Scenario.Name {
				case "conform-history":
					damages(deleted, 1, 600)(cfg)
				case "conform":
					cfg.Emit = func(s results.Sample) {
						if emit(s); last.Stage == Loading && last.Done >= 2 {
							<-held.Done()
						}
					}
				}
			}})
		})
		if err := chromedp.Do(tab, chromedp.EmulateViewport(375, 700), chromedp.Navigate(page.URL)); err != nil {
			t.Fatal(err)
		}
		sees(`/^running: \d of 88 s; part 9 of 9 \(the main run\)/.test(stage.textContent)`)
		sees(`verdict.textContent.includes("failing: broke a rule") && /history-is-kept failed[^:]*\(with a history\)/.test(failures.textContent) &&
			shown.failed.length == 0 && !strict.hidden && document.documentElement.scrollWidth <= innerWidth`)
		// The part that failed has its own charts, which a zoom into another run does not narrow.
		sees(`(zoomTo([50, 60]), ` + history + `.querySelector("button").focus(), document.activeElement.click(), true)`)
		sees(`shown.scenario == "conform-history" && shown.failed.length && zoom == null && ` + history + `.contains(document.activeElement)`)

		if mainEnds == "stopped" {
			interrupt()
		}
		release()
		running.Wait()
		if !strings.Contains(last.Health.Failed, "history-is-kept (with a history)") {
			t.Errorf("the progress line ended with %+v", last.Health)
		}
		if err := plots.Report(out, r); err != nil {
			t.Fatal(err)
		}
		page.End(r.Summary.Verdict, nil, filepath.Join(out, "report.html"))
		sees(`document.getElementById("saved") && document.querySelector("#verdict .verdict").textContent == "fail"`)
		sees(fmt.Sprintf(`%s.cells[1].textContent == "broke a rule" && %s.cells[1].textContent == %q`, history, main, mainEnds))
	}
}
