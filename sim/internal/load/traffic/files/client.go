package files

import (
	"cmp"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/protocol/wire"
)

// client is one device's dealings with files. It makes one request at a time, since an answer does not name its request.
type client struct {
	*Module
	device *device.Device
	made   uint64
	// queue holds its uploads and downloads. Only the first is ever under way.
	queue  []*job
	asking *request
	// errands are the records that wait for their turn, between jobs. Only the first is ever under way.
	errands []errand
	// fences are the digests of the controls that it has sent again, and whose answers have yet to come.
	fences []wire.ID
	// asked are the times of the requests that may still count against its budget, and fetched the bytes that it has asked for today.
	asked   []time.Duration
	fetched int64
	today   time.Duration
}

// request is a BLOB that waits for its answer.
type request struct {
	ledger.Entry
	message wire.BlobMessage
	then    func(wire.BlobMessage)
	refused func(device.Refusal)
	// record says that it is about retention, and fenced that a fence follows it. doubt is the first refusal that has come since it was sent.
	record, fenced bool
	doubt          *device.Refusal
}

func (*request) String() string { return "the answer to a BLOB" }

// Story implements ledger.Frame.
func (r *request) Story() []traffic.Step {
	return []traffic.Step{{At: r.SentAt, Device: r.Sender, What: "BLOB"}}
}

// requestsFor is how many requests an upload takes.
func requestsFor(size int64) int {
	if size <= wire.FilePart {
		return 1
	}
	return 2 + int((size+wire.FilePart-1)/wire.FilePart)
}

// recent is how many requests a relay may have counted in its present minute.
func (c *client) recent() int {
	c.asked = slices.DeleteFunc(c.asked, func(at time.Duration) bool { return c.Now()-at > policy.BudgetSpan })
	return len(c.asked)
}

// affords reports whether the device can take on so many more requests and bytes within what a relay must allow it.
func (c *client) affords(requests int, bytes int64) bool {
	if today := c.Now().Truncate(24 * time.Hour); today != c.today {
		c.today, c.fetched = today, 0
	}
	for _, j := range c.queue {
		if requests++; j.upload {
			requests += requestsFor(j.Size) - 1
		}
	}
	if c.recent()+requests > wire.BlobBudget || c.fetched+bytes > wire.DownloadBudget {
		c.Tally.Count(results.FilesSkipped, 1)
		c.Tally.Odd("Uploads and downloads that were left out, since a relay allows a device 50 requests a minute and 5 GB a day")
		return false
	}
	c.fetched += bytes
	return true
}

func (c *client) download(f *File) {
	if c.affords(1, f.Size) {
		c.queue = append(c.queue, &job{File: f, due: c.Now()})
		c.next()
	}
}

// next begins the first errand or else the first job, if the device is free to.
func (c *client) next() {
	switch {
	case c.asking != nil || !c.device.Settled() || (len(c.queue) > 0 && c.queue[0].attempt != nil):
	case len(c.errands) > 0:
		c.run(c.errands[0])
	case len(c.queue) > 0 && c.queue[0].due != clock.Never && !c.Halted:
		c.begin(c.queue[0])
	}
}

// ask sends a request. allowed, unless it is 0, takes the place of the service level.
func (c *client) ask(m wire.BlobMessage, g int, allowed time.Duration, then func(wire.BlobMessage), refused func(device.Refusal)) {
	r := &request{message: m, then: then, refused: refused}
	r.Entry = ledger.Entry{Frame: r, Sender: c.device.Index, Group: g, Due: c.Now(), SentAt: c.Now(), Allowed: allowed}
	switch m.(type) {
	case wire.PutFile, wire.GetFile, wire.PutPart, wire.JoinParts:
		c.asked = append(c.asked, c.Now())
	default:
		r.record = true
	}
	if _, long := m.(wire.Manifest); long {
		c.Ledger.Occupy(c.device.Index, true)
	}
	c.urls.OpenFor(&r.Entry)
	c.asking = r
	c.Tally.Count(results.FileRequests, 1)
	c.device.Send(wire.Encode(wire.BlobOf(m)))
}

// settle ends the present request, which has been answered or refused.
func (c *client) settle() {
	c.urls.Receive(&c.asking.Entry, c.device.Index, 0)
	c.asking = nil
	c.Ledger.Occupy(c.device.Index, false)
}

func (c *client) answered(f wire.Blob) {
	answer, err := f.Answer()
	switch r := c.asking; {
	case err != nil:
		c.device.Malformed("a BLOB that is " + err.Error())
	case c.passesFence(answer):
		if r != nil && r.fenced && len(c.fences) == 0 {
			c.settle()
			r.refused(*r.doubt)
		}
	case r == nil:
		observe.Emit(c.Stream, observe.Malformed{Device: c.device.Index, Why: "a BLOB that answers nothing", Unasked: true})
	default:
		c.settle()
		r.then(answer)
	}
}

// passesFence takes the answer to a control that was sent again, unless the present request is that very control.
func (c *client) passesFence(answer wire.BlobMessage) bool {
	a, _ := answer.(wire.Recorded)
	i := slices.Index(c.fences, a.Digest)
	if i < 0 {
		return false
	}
	if c.asking != nil {
		if control, ok := c.asking.message.(wire.Control); ok && control.Digest() == a.Digest {
			return false
		}
	}
	c.fences = slices.Delete(c.fences, i, i+1)
	return true
}

// refused finds out whether a refusal was for the present request. Giving up too soon would let a late answer be taken for the next request's.
// So the refusal counts only once the request has had its full time, and a later request has been answered ahead of it.
//
// A record is refused in the ordinary course of things, and cannot wait that long. The device sends the group's control again as a fence:
// that costs no budget and its answer names it, so if that answer comes first then the record has none.
func (c *client) refused(refusal device.Refusal) {
	r := c.asking
	if r == nil || r.doubt != nil {
		return
	}
	wait := cmp.Or(r.Allowed, c.Ledger.Levels.Worst.D())
	r.doubt, r.Allowed = &refusal, c.Now()-r.SentAt+2*wait
	if _, isControl := r.message.(wire.Control); r.record && !isControl && c.anchored[r.Group] {
		control := c.Keys.Genesis(r.Group)
		r.fenced, c.fences = true, append(c.fences, control.Digest())
		c.device.Send(wire.Encode(wire.BlobOf(control)))
	}
	giveUp := func(answered bool) {
		if answered && c.asking == r {
			c.settle()
			r.refused(refusal)
		}
	}
	c.Clock.After(wait, func() {
		if c.asking == r {
			c.device.Confirm(giveUp)
		}
	})
}

// down drops what was under way. The ledger has ended its debts, and the job or the errand begins afresh on the next connection.
func (c *client) down() {
	c.Ledger.Occupy(c.device.Index, false)
	if c.asking, c.fences = nil, nil; len(c.queue) > 0 && c.queue[0].attempt != nil {
		c.queue[0].attempt.stop()
		if c.queue[0].attempt = nil; c.restores() {
			c.queue[0].storedAt = 0 // the upload may be gone when the device is back
		}
	}
}

// Reply is how a relay has dealt with a record. Answer is nil if it has refused it.
type Reply struct {
	Answer  wire.BlobMessage
	Refusal wire.Error
}

type errand struct {
	group   int
	message wire.BlobMessage
	done    func(Reply)
}

// Submit has a device send a record about a group, once it is connected and done with the file that it is moving.
// It sends it again on each new connection, until it can call done with the relay's answer or refusal.
func (m *Module) Submit(d *device.Device, g int, record wire.BlobMessage, done func(Reply)) {
	c := m.client(d)
	c.errands = append(c.errands, errand{g, record, done})
	c.next()
}

// Anchor makes sure that a group has the control of epoch 0, which makes Keys.Verifier its verifier. A relay accepts the same control any number of times.
func (m *Module) Anchor(d *device.Device, g int, done func(Reply)) {
	m.Submit(d, g, m.Keys.Genesis(g), func(r Reply) {
		m.anchored[g] = r.Answer != nil
		done(r)
	})
}

func (c *client) run(e errand) {
	over := func(r Reply) {
		c.errands = slices.Delete(c.errands, 0, 1)
		e.done(r)
		c.next()
	}
	c.ask(e.message, e.group, 0, func(a wire.BlobMessage) { over(Reply{Answer: a}) }, func(r device.Refusal) { over(Reply{Refusal: r.Error}) })
}
