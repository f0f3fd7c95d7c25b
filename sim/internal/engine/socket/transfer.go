package socket

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/zeebo/blake3"

	"wealdsim/sim/internal/load/device"
)

// moving is a transfer, which runs in a goroutine of its own so that the loop neither makes nor hashes its body.
type moving struct {
	loop   *loop
	ctx    context.Context
	cancel context.CancelFunc
	// report is used only on the loop's goroutine.
	report  func(device.TransferProgress)
	allowed chan int
	moved   atomic.Int64

	// source is the body, whichever way it goes, and left is how much more of it may pass.
	source io.Reader
	left   int
}

// Transfer implements chaos.Transport.
func (t *transport) Transfer(r device.TransferRequest, report func(device.TransferProgress)) device.Transfer {
	e := t.loop.engine
	m := &moving{loop: t.loop, report: report, allowed: make(chan int, 1)}
	m.ctx, m.cancel = context.WithCancel(e.ctx)
	e.running.Go(func() {
		defer m.cancel()
		p := m.run(int(t.workspace), r)
		p.Over = true
		m.tell(p)
	})
	return m
}

func (m *moving) run(workspace int, r device.TransferRequest) (p device.TransferProgress) {
	var body io.Reader
	var size int64
	if r.Body != nil {
		m.source, body, size = r.Body, m, r.Body.Size()
	}
	resp, err := m.loop.engine.cfg.Dialer.request(m.ctx, workspace, r.URL, body, size)
	if err != nil {
		return device.TransferProgress{Err: err}
	}
	defer resp.Body.Close()
	p.Status, p.ETag = resp.StatusCode, resp.Header.Get("ETag")
	for _, subtype := range []string{"html", "xml", "plain"} {
		if strings.Contains(resp.Header.Get("Content-Type"), "/"+subtype) {
			p.Subtype = subtype
		}
	}
	if r.Body == nil && p.Status == http.StatusOK {
		sum := blake3.New()
		m.source = io.LimitReader(resp.Body, r.Most)
		if _, err := io.Copy(sum, m); err != nil {
			p.Err = Explain(err)
		}
		sum.Sum(p.Sum[:0])
	}
	return p
}

// Read passes on as much of the body as has been allowed, and then waits for more.
func (m *moving) Read(b []byte) (int, error) {
	if m.left == 0 {
		if m.moved.Load() > 0 {
			m.tell(device.TransferProgress{})
		}
		select {
		case m.left = <-m.allowed:
		case <-m.ctx.Done():
			return 0, m.ctx.Err()
		}
	}
	n, err := m.source.Read(b[:min(len(b), m.left)])
	m.left -= n
	m.moved.Add(int64(n))
	return n, err
}

func (m *moving) tell(p device.TransferProgress) {
	p.Moved = m.moved.Load()
	m.loop.post(event{do: func() {
		if report := m.report; report != nil {
			if p.Over {
				m.report = nil
			}
			report(p)
		}
	}})
}

// Allow implements device.Transfer. It is called once at first and once for each report, so the channel has room.
func (m *moving) Allow(bytes int) {
	if m.report != nil {
		m.allowed <- bytes
	}
}

// Cancel implements device.Transfer.
func (m *moving) Cancel() {
	m.report = nil
	m.cancel()
}
