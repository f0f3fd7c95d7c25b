package sim

import (
	"errors"

	"wealdsim/sim/internal/live"
)

// Dashboard is a read-only page on loopback that shows, as they happen, the runs whose Options name it.
type Dashboard struct {
	// URL is where to open it.
	URL   string
	board live.Board
	stop  func()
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

// Close stops serving, without waiting for any browser.
func (d *Dashboard) Close() { d.stop() }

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
