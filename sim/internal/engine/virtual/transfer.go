package virtual

import (
	"io"
	"net/http"
	"time"

	"github.com/zeebo/blake3"

	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/load/device"
)

// moving is an upload or a download, served by the hub's HTTP rule. It does not share its
// device's link, and does not wait for the CPU that it is charged.
type moving struct {
	device.TransferRequest
	device.TransferProgress
	engine *Engine
	hub    *relay.Hub // the one that it began with
	report func(device.TransferProgress)
	// These are for a download.
	body io.ReadCloser
	sum  *blake3.Hasher
}

// Transfer implements chaos.Transport.
func (t *transport) Transfer(r device.TransferRequest, report func(device.TransferProgress)) device.Transfer {
	return &moving{TransferRequest: r, engine: t.engine, hub: t.engine.server.hub, report: report}
}

// Allow implements device.Transfer.
func (m *moving) Allow(bytes int) {
	s := &m.engine.server
	m.engine.clock.After(timePerByte*time.Duration(bytes), func() {
		s.whenRunning(func() {
			before := m.Moved
			switch {
			case m.Over:
				return
			case s.kills > 0 || s.hub != m.hub:
				m.Over, m.Err = true, errClosed
			case m.Body != nil:
				m.upload(int64(bytes))
			default:
				m.download(int64(bytes))
			}
			if s.work != nil {
				s.work.move(m.Moved - before)
			}
			m.report(m.TransferProgress)
		})
	})
}

func (m *moving) upload(bytes int64) {
	if m.Moved = min(m.Moved+bytes, m.Body.Size()); m.Moved == m.Body.Size() {
		m.Over, m.Status = true, m.hub.Web().Serve(http.MethodPut, m.URL, m.Body, m.Body.Size()).Status
	}
}

func (m *moving) download(bytes int64) {
	if m.sum == nil {
		answer := m.hub.Web().Serve(http.MethodGet, m.URL, nil, 0)
		m.Status, m.body, m.sum, m.Over = answer.Status, answer.Body, blake3.New(), answer.Body == nil
	}
	if m.Over {
		return
	}
	n, err := io.CopyN(m.sum, m.body, min(bytes, m.Most-m.Moved))
	if m.Moved += n; err != nil || m.Moved == m.Most {
		if err != io.EOF { //nolint:errorlint // a reader returns io.EOF itself
			m.Err = err
		}
		m.sum.Sum(m.Sum[:0])
		m.Cancel()
	}
}

// Cancel implements device.Transfer.
func (m *moving) Cancel() {
	if !m.Over && m.body != nil {
		_ = m.body.Close() // it was only read
	}
	m.Over = true
}
