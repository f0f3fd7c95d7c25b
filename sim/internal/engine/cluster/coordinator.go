package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"wealdsim/internal/version"
	"wealdsim/results"
	"wealdsim/sim/internal/judge/cause"
	"wealdsim/sim/internal/load/fleet"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/stack"
	"wealdsim/sim/internal/stack/child"
)

// Config is a run on workers.
type Config struct {
	NATS NATS
	Job  Job
	// Local workers are started by running Program, and connect from Sources. Remote ones are waited for.
	Local, Remote int
	Program       string
	Sources       []string
	// Connections is how many the workers hold together.
	Connections int
	// ChangeAccess publishes a new access set for a worker.
	ChangeAccess func(context.Context, presence.AccessChange) presence.AccessOutcome
	// Emit takes each sample, with its second on the coordinator's clock, from any goroutine.
	Emit func(results.Sample)
}

// Coordinator drives workers as one engine. Its methods are for one goroutine.
type Coordinator struct {
	runStores
	cfg      Config
	epoch    time.Time
	js       jetstream.JetStream
	children []*child.Process
	undo     []func()
	word     control
	saidAt   time.Duration

	mu    sync.Mutex
	start time.Duration
	parts []part
}

// part is what is known of one worker.
type part struct {
	report
	heard    time.Time // zero until a worker has taken it
	measured results.Measurements
	// born is the second of the coordinator's clock nearest to the start of the worker's engine.
	// It is worked out once, so that no second has two of the worker's samples, or none.
	born int
}

// Coordinate queues the work and starts the local workers. The coordinator must be closed.
func Coordinate(ctx context.Context, cfg Config) (*Coordinator, error) {
	cfg.Job.Version, cfg.Job.Run, cfg.Job.Parts = version.String(), rand.Text(), cfg.Local+cfg.Remote
	c := &Coordinator{cfg: cfg, epoch: time.Now(), parts: make([]part, cfg.Job.Parts)}
	if err := c.open(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Coordinator) open(ctx context.Context) error {
	n, token := c.cfg.NATS, os.Getenv(TokenVariable)
	own, inProcess := n, []nats.Option(nil)
	if n.URL == "" {
		token = cmp.Or(token, rand.Text())
		s, stop, err := n.embed(token)
		if err != nil {
			return err
		}
		c.undo, own, inProcess = append(c.undo, stop), NATS{}, []nats.Option{nats.InProcessServer(s)}
		// With nats://, a local worker verifies the server by the token, unless it is given a CAFile.
		n.URL, n.CAFile = strings.Replace(s.ClientURL(), "tls://", "nats://", 1), cmp.Or(n.CAFile, n.CertFile)
	}
	patience, cancel := context.WithTimeout(ctx, serverLimit)
	defer cancel()
	l, err := own.reach(patience, token, func(error) {}, inProcess...)
	if err != nil {
		return err
	}
	c.js, c.undo = l.js, append(c.undo, l.js.Conn().Close)
	if err := cmp.Or(c.serveAccess(ctx), c.queue(ctx, l.work)); err != nil {
		return err
	}
	for range c.cfg.Local {
		cmd := exec.Command(c.cfg.Program, "worker", "--once", "--until-stdin-closes", "--nats-ca="+n.CAFile)
		for _, source := range c.cfg.Sources {
			cmd.Args = append(cmd.Args, "--source-address", source)
		}
		cmd.Env = stack.Environ(map[string]string{TokenVariable: token, URLVariable: n.URL})
		p, err := child.Start("a worker", cmd, child.Scheduling{}, os.Kill)
		if err != nil {
			return err
		}
		c.children, c.undo = append(c.children, p), append(c.undo, p.Stop)
	}
	return nil
}

// queue makes the run's stores, and only then its jobs.
func (c *Coordinator) queue(ctx context.Context, work jetstream.Stream) error {
	job, js := c.cfg.Job, c.js
	c.undo = append(c.undo, func() {
		ctx, cancel := brief()
		defer cancel()
		// On an existing server these would stay. Nothing can be done if it is gone.
		_ = errors.Join(work.Purge(ctx, jetstream.WithPurgeSubject(workSubject+job.Run)),
			js.DeleteStream(ctx, job.name()), js.DeleteKeyValue(ctx, job.name()), js.DeleteObjectStore(ctx, job.name()))
	})
	var errs [3]error
	var reports jetstream.Stream
	reports, errs[0] = js.CreateStream(ctx, jetstream.StreamConfig{
		Name: job.name(), Subjects: []string{job.subject()}, Storage: jetstream.MemoryStorage, MaxAge: 6 * lostAfter,
	})
	c.control, errs[1] = js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: job.name(), Storage: jetstream.MemoryStorage})
	c.objects, errs[2] = js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: job.name(), Storage: jetstream.MemoryStorage})
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	inOrder, err := reports.OrderedConsumer(ctx, jetstream.OrderedConsumerConfig{})
	if err != nil {
		return err
	}
	listening, err := inOrder.Consume(c.hear)
	if err != nil {
		return err
	}
	c.undo = append(c.undo, listening.Stop)
	for job.Part = 0; job.Part < job.Parts && err == nil; job.Part++ {
		_, err = js.Publish(ctx, workSubject+job.Run, encode(job))
	}
	return err
}

func (c *Coordinator) hear(msg jetstream.Msg) {
	var r report
	now := c.Now()
	if json.Unmarshal(msg.Data(), &r) != nil || r.Part < 0 || r.Part >= len(c.parts) {
		return
	}
	var measured results.Measurements
	if r.Stored {
		ctx, cancel := brief()
		defer cancel()
		// A read fails if the worker replaces the object meanwhile. Another report then follows, so only the last read must succeed.
		stored, err := c.objects.GetBytes(ctx, objectName(r.Part))
		err = cmp.Or(err, json.Unmarshal(stored, &measured))
		if err != nil {
			r.Stored = false
			if r.Done {
				r.Failure = cause.Pack(fmt.Errorf("its measurements could not be read: %w", err))
			}
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	p := &c.parts[r.Part]
	if p.heard.IsZero() {
		p.born = int((now - r.Age).Round(time.Second) / time.Second)
	}
	for _, s := range r.Samples {
		s.Second += p.born
		c.cfg.Emit(s)
	}
	p.report, p.heard = r, time.Now()
	if r.Stored {
		p.measured = measured
	}
}

// say sends the workers their orders: at once if those have changed, and otherwise once a second, to show that the run lives.
func (c *Coordinator) say(changed bool) {
	if !changed && c.Now()-c.saidAt < time.Second {
		return
	}
	word := c.word
	c.saidAt = c.Now()
	if word.StartIn != nil {
		word.StartIn = new(c.start - c.saidAt)
	}
	ctx, cancel := brief()
	defer cancel()
	_, _ = c.control.Put(ctx, controlKey, encode(word)) // without NATS the workers fall silent too, and that is reported
}

func (c *Coordinator) each(f func(i int, p *part)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i := range c.parts {
		f(i, &c.parts[i])
	}
}

// lost says why a worker will never finish its part, or returns nil.
func (p *part) lost(i int) error {
	switch {
	case p.Failure != nil:
		f := *p.Failure
		// What keeps devices out concerns the whole run, unless it is a limit of one machine.
		if !f.Stuck || f.Cause == cause.OwnLimit.Counter {
			f.Text = fmt.Sprintf("worker %d: %s", i+1, f.Text)
		}
		return f.Unpack(p.Attempts)
	case !p.Done && !p.heard.IsZero() && time.Since(p.heard) > lostAfter:
		return fmt.Errorf("worker %d %w", i+1, cause.ErrWorkerLost)
	}
	return nil
}

// LocalWorkers lists the processes of the workers that it started.
func (c *Coordinator) LocalWorkers() (pids []int) {
	for _, p := range c.children {
		pids = append(pids, p.PID())
	}
	return pids
}

// Now is the time on the coordinator's clock.
func (c *Coordinator) Now() time.Duration { return time.Since(c.epoch) }

// Joined counts the devices that are connected on all workers.
func (c *Coordinator) Joined() (online, of int, err error) {
	c.say(false)
	absent := 0
	var attempts cause.History
	c.each(func(i int, p *part) {
		attempts.Add(p.Attempts)
		online, err = online+p.Online, cmp.Or(err, p.lost(i))
		if p.heard.IsZero() {
			absent++
		}
		of += p.Of
	})
	if stuck, ok := errors.AsType[*cause.Stuck](err); ok {
		stuck.History = attempts
	}
	for _, p := range c.children {
		if p.Exited() && absent > 0 {
			err = cmp.Or(err, p.Obituary())
		}
	}
	if absent > 0 && c.Now() > joinLimit {
		err = cmp.Or(err, fmt.Errorf("%d of %d workers did not join within %s", absent, len(c.parts), joinLimit))
	}
	if absent > 0 {
		of = max(c.cfg.Connections, online+1)
	}
	return online, of, err
}

// Begin tells every worker to start its load at that time on the coordinator's clock.
func (c *Coordinator) Begin(start time.Duration) {
	c.mu.Lock()
	c.start, c.word.StartIn = start, &start
	c.mu.Unlock()
	c.say(true)
}

// Copying tells the workers that a backup or a restore begins, or is over. It returns once each has heard, or is lost.
func (c *Coordinator) Copying(step fleet.RestoreStep) {
	c.word.Copying = append(c.word.Copying, step)
	c.say(true)
	for heard := false; !heard; c.say(false) {
		time.Sleep(5 * time.Millisecond)
		heard = true
		c.each(func(i int, p *part) {
			heard = heard && (p.Copying == len(c.word.Copying) || p.Done || p.lost(i) != nil)
		})
	}
}

// Halt stops the load on every worker.
func (c *Coordinator) Halt() {
	c.word.Halt = true
	c.say(true)
}

// Done reports whether every worker has finished or is lost.
// A lost worker counts only after Halt, so that the caller notices the loss before it takes the run for complete.
func (c *Coordinator) Done() bool {
	c.say(false)
	done := true
	c.each(func(i int, p *part) {
		if p.lost(i) != nil {
			done = done && c.word.Halt
		} else {
			done = done && p.Done
		}
	})
	return done
}

// Measurements adds up the newest that each worker has stored. Each is from one machine's clock.
func (c *Coordinator) Measurements() (sum results.Measurements) {
	c.each(func(_ int, p *part) { sum.Add(p.measured) })
	return sum
}

// Waiting is how long the envelopes that have no ack yet have waited for it.
func (c *Coordinator) Waiting() (sum results.Histogram) {
	c.each(func(_ int, p *part) { sum = sum.Merge(p.Waiting) })
	return sum
}

// Elsewhere is what the workers have cost, and an error if one is lost.
func (c *Coordinator) Elsewhere() (sum results.Usage, lost error) {
	c.each(func(i int, p *part) {
		sum.Add(p.Usage)
		if p.Failure == nil || !p.Failure.Stuck { // one that gave up connecting has said what it cost
			lost = cmp.Or(lost, p.lost(i))
		}
	})
	return sum, lost
}

// Close lets the workers go, and removes what the run put on the server.
func (c *Coordinator) Close() {
	if c.control != nil {
		c.word.Over = true
		c.say(true)
		time.Sleep(reportEvery) // so that the order reaches them before its key is deleted
	}
	for _, undo := range slices.Backward(c.undo) {
		undo()
	}
}
