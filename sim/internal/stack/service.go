package stack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"time"

	"wealdsim/sim/internal/stack/child"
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
	// stops and pauses count the faults that hold it down or frozen just now.
	stops, pauses int

	mu  sync.Mutex       // guards all, which is sampled from another goroutine
	all []*child.Process // one for each time that it was started, the newest last
}

func (s *service) start(ctx context.Context) error { return s.startWithin(ctx, startLimit) }

func (s *service) startWithin(ctx context.Context, limit time.Duration) (err error) {
	s.process, err = child.Start(s.name, s.command(), s.how, s.quit)
	if err != nil {
		return err
	}
	s.mu.Lock()
	s.all = append(s.all, s.process)
	s.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, limit)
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

// processes returns all. Any goroutine may call it.
func (s *service) processes() []*child.Process {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.all
}

// stop does nothing to a service that is nil or was never started.
func (s *service) stop() {
	if s != nil && s.process != nil {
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

func (t *Target) get(ctx context.Context, address, token string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	return t.web.Do(req)
}

// serves returns nil if a request for that address gets anything but a server error, which is what a proxy answers while its relay is down.
func (t *Target) serves(ctx context.Context, address string) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	resp, err := t.get(ctx, address, "")
	if err != nil {
		return err
	}
	if _ = resp.Body.Close(); resp.StatusCode >= http.StatusInternalServerError {
		return fmt.Errorf("it answered HTTP %d", resp.StatusCode)
	}
	return nil
}

// healthy returns a service's ready function, which asks /healthz of each of those relays.
func (t *Target) healthy(relays ...*url.URL) func(context.Context) error {
	return func(ctx context.Context) (err error) {
		for _, u := range relays {
			err = cmp.Or(err, t.serves(ctx, healthURL(*u)))
		}
		return err
	}
}
