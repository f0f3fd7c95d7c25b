package plots

import (
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"wealdsim/results"
)

// inspector measures each report in a frame the size of a screen: a headless window cannot be as narrow as a phone.
// A request that the report's own policy blocks is still listed among its resources.
const inspector = `<!DOCTYPE html><link rel="icon" href="data:,">%s<pre id="seen"></pre><script>
onload = () => seen.textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(frame => {
  const win = frame.contentWindow, doc = win.document, root = doc.documentElement;
  const onScreen = id => doc.getElementById(id).getBoundingClientRect().bottom <= win.innerHeight;
  return {
    Name: frame.title,
    Requests: win.performance.getEntriesByType("resource").map(r => r.name),
    Overflow: root.scrollWidth - root.clientWidth,
    Images: doc.images.length,
    Broken: [...doc.images].filter(img => !img.naturalWidth || !img.alt).length,
    Verdict: doc.querySelector("#verdict .verdict").textContent,
    CutOff: [...doc.querySelectorAll("figure > img")].filter(img => img.getBoundingClientRect().right > win.innerWidth).length,
    Hidden: [...doc.querySelectorAll(".scroll:has(table)")].filter(box => box.scrollWidth > box.clientWidth && !box.previousElementSibling?.matches(".sideways")).length,
    FirstScreen: onScreen("verdict") && onScreen("next") && onScreen("timeline"),
  };
}));
</script>`

type sighting struct {
	Name, Verdict                            string
	Requests                                 []string
	Overflow, Images, Broken, CutOff, Hidden int
	FirstScreen                              bool
}

func TestReportInABrowser(t *testing.T) {
	t.Parallel()
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on PATH, so the report was not opened in a browser")
	}
	mux, frames := http.NewServeMux(), ""
	serve := func(path, page string) {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, page) })
	}
	for _, r := range []*results.Result{passing(), failing(), inconclusive()} {
		serve("/"+string(r.Summary.Verdict), mustReport(t, r).read(t, "report.html"))
		for _, screen := range [][2]int{{1280, 720}, {375, 700}} {
			frames += fmt.Sprintf(`<iframe title="%[1]s at %[2]d" src="/%[1]s" width="%[2]d" height="%[3]d"></iframe>`,
				r.Summary.Verdict, screen[0], screen[1])
		}
	}
	serve("/{$}", fmt.Sprintf(inspector, frames))
	server := httptest.NewServer(mux)
	defer server.Close()

	sightings := inspect(t, chromium, server.URL)
	if len(sightings) != 6 {
		t.Fatalf("saw %d pages, want 6", len(sightings))
	}
	for _, s := range sightings {
		if len(s.Requests) > 0 || s.Overflow > 0 || s.Images == 0 || s.Broken+s.CutOff+s.Hidden > 0 ||
			!s.FirstScreen || !strings.HasPrefix(s.Name, s.Verdict+" ") {
			t.Errorf("%+v", s)
		}
	}
}

func inspect(t *testing.T, chromium, url string) (sightings []sighting) {
	t.Helper()
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(), "--dump-dom",
		// Nothing but the test's own server can be reached.
		"--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	var complaints strings.Builder
	cmd := exec.CommandContext(t.Context(), chromium, append(args, url)...)
	cmd.Stderr = &complaints
	dom, err := cmd.Output()
	seen := regexp.MustCompile(`<pre id="seen">(.+?)</pre>`).FindSubmatch(dom)
	if err != nil || seen == nil {
		t.Fatalf("chromium measured nothing: %v\n%s", err, &complaints)
	}
	if err := json.Unmarshal([]byte(html.UnescapeString(string(seen[1]))), &sightings); err != nil {
		t.Fatal(err)
	}
	return sightings
}
