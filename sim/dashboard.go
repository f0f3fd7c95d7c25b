package sim

import (
	"errors"
	"os"

	"wealdsim/internal/display"
	"wealdsim/results"
	"wealdsim/sim/internal/run/live"
)

// Dashboard is a read-only page on loopback that shows, as they happen, the runs whose Options name it.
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

// SoFar shows what the runs that have ended amount to. It does nothing on a nil dashboard.
func (d *Dashboard) SoFar(a display.Answer) {
	if d != nil {
		d.board.SoFar(a)
	}
}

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

// followed returns options whose Progress also carries the run's health, and reaches the dashboard.
func (o Options) followed() Options {
	report := o.Progress
	switch {
	case o.Dashboard != nil:
		o.board = &o.Dashboard.board
	case report != nil:
		o.board = &live.Board{}
	default:
		return o
	}
	o.Progress = func(p Progress) {
		p.Health = o.board.Stage(string(p.Stage))
		if report != nil {
			report(p)
		}
	}
	return o
}
