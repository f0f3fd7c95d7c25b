package target

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"sync/atomic"
	"time"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/child"
)

const startLimit = 60 * time.Second

// service is a server that the run starts, and may start again.
type service struct {
	name    string
	command func() *exec.Cmd
	how     child.Scheduling
	// ready returns nil once it serves.
	ready func(context.Context) error
	// quit is the signal that ends it and its children at once.
	quit os.Signal

	process *child.Process
	pid     atomic.Int32 // for sampling, from another goroutine
	// stops and pauses count the faults that hold it down or frozen just now.
	stops, pauses int
}

func (s *service) start(ctx context.Context) (err error) {
	s.process, err = child.Start(s.name, s.command(), s.how, s.quit)
	if err != nil {
		return err
	}
	s.pid.Store(int32(s.process.PID()))
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	for {
		unready := s.ready(ctx)
		switch {
		case s.process.Exited():
			return s.process.Obituary()
		case unready == nil:
			return nil
		case ctx.Err() != nil:
			return fmt.Errorf("%s did not start: %w", s.name, errors.Join(ctx.Err(), unready))
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func (s *service) stop() {
	if s.process != nil {
		s.process.Stop()
	}
}

// freePort finds a port on loopback below the range for outgoing connections,
// so that no device can take it while a relay is down for a restart.
func freePort() (string, error) {
	var err error
	for range 100 {
		address := "127.0.0.1:" + strconv.Itoa(10_000+rand.IntN(20_000))
		var l net.Listener
		l, err = net.Listen("tcp", address)
		if err == nil {
			return address, l.Close()
		}
	}
	return "", fmt.Errorf("no free port on loopback: %w", err)
}

func (t *Target) get(ctx context.Context, url, token string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	return t.web.Do(req)
}

func (t *Target) healthy(address string) func(context.Context) error {
	return func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		resp, err := t.get(ctx, "http://"+address+"/healthz", "")
		if err != nil {
			return err
		}
		return resp.Body.Close()
	}
}

// Break injects a fault into the relay or its database, and Mend ends it. Faults may overlap.
func (t *Target) Break(ctx context.Context, kind scenarios.Kind) error { return t.fault(ctx, kind, 1) }

// Mend ends a fault, and returns once what was stopped serves again.
func (t *Target) Mend(ctx context.Context, kind scenarios.Kind) error { return t.fault(ctx, kind, -1) }

func (t *Target) fault(ctx context.Context, kind scenarios.Kind, change int) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	services := t.relays
	if kind == scenarios.PauseDatabase || kind == scenarios.RestartDatabase {
		services = []*service{t.postgres}
	}
	var err error
	for _, s := range services {
		if kind == scenarios.PauseRelay || kind == scenarios.PauseDatabase {
			s.pauses += change
		} else {
			s.stops += change
			if s.stops > 0 {
				s.stop()
			} else {
				err = errors.Join(err, s.start(ctx))
			}
		}
		if s.stops == 0 && s.process != nil {
			err = errors.Join(err, s.process.Pause(s.pauses > 0))
		}
	}
	return t.redact(err)
}
