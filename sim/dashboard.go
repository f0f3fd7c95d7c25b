package sim

import (
	"errors"
	"fmt"
	"os"

	"wealdsim/results"
	"wealdsim/sim/internal/run/live"
)

// Dashboard keeps the list of the runs whose Options name it, which are the parts of a command.
// One from OpenDashboard also shows them as they happen, on a read-only page on loopback. The zero value serves nothing, and is not to be closed.
type Dashboard struct {
	// URL is where to open it.
	URL   string
	board live.Board
	stop  func(*live.Ending)
}

// OpenDashboard starts to serve on that port, or on a free one for 0. The dashboard must be closed.
func OpenDashboard(port int) (d *Dashboard, err error) {
	if port < 0 || port > 65535 {
		return nil, usageError{errors.New("--dashboard takes a port from 1 to 65535, or 0 for a free one")}
	}
	d = &Dashboard{}
	d.URL, d.stop, err = live.Serve(&d.board, port)
	if err != nil {
		return nil, err
	}
	return d, nil
}

// Expect lists parts that are to come, by the names that Options.Part will give them. Like Explain and Amend, it does nothing on a nil dashboard.
func (d *Dashboard) Expect(names ...string) {
	for _, name := range names {
		d.Amend(name, func(*results.CommandPart) {})
	}
}

// Explain says that a part may fail without failing the command, which may add more of them. doing is a word such as "searching".
func (d *Dashboard) Explain(doing, text string) {
	if d != nil {
		d.board.Explain(live.Purpose{Doing: doing, Text: text})
	}
}

// Amend changes the entry of the part of that name, which it lists first if need be.
func (d *Dashboard) Amend(name string, change func(*results.CommandPart)) {
	if d != nil {
		d.board.Part(name).Amend(change)
	}
}

// Parts is the list as it stands.
func (d *Dashboard) Parts() []results.CommandPart { return d.board.Parts() }

// End closes the dashboard, after it has given each open page the verdict, the error if there is one, and the report at that path if there is one.
// It waits two seconds at most for a browser.
func (d *Dashboard) End(verdict results.Verdict, failure error, report string) {
	e := &live.Ending{Verdict: verdict}
	if failure != nil {
		e.Error = failure.Error()
	}
	if page, err := os.ReadFile(report); err == nil {
		e.Report, e.Path = string(page), report
	}
	d.stop(e)
}

// Close stops serving.
func (d *Dashboard) Close() { d.stop(nil) }

// listed returns the run's entry in the dashboard's list, or else in a list of its own.
func (o Options) listed() *live.Part {
	if o.Dashboard == nil {
		return new(live.Board).Part(o.Part)
	}
	return o.Dashboard.board.Part(o.Part)
}

// following returns options whose run is shown as that part. Progress is told only while the part leads its command, and then with the health.
func (o Options) following(part *live.Part) Options {
	report := o.Progress
	o.shown, o.Progress = part, func(p Progress) {
		stage := string(p.Stage)
		if p.Stage == Loading {
			stage += fmt.Sprintf(": %d of %d s", p.Done, p.Of)
		}
		part.Stage(stage, func(h live.Health) {
			if p.Health = h; report != nil {
				report(p)
			}
		})
	}
	return o
}
