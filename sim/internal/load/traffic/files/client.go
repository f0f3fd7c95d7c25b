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
	// asked are the times of the requests that may still count against its budget, and fetched the bytes that it has asked for today.
	asked   []time.Duration
	fetched int64
	today   time.Duration
}

// request is a BLOB that waits for its answer.
type request struct {
	ledger.Entry
	then func(wire.BlobMessage)
	// doubted says that a refusal has come since it was sent.
	doubted bool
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

// next begins the first job of the queue, if the device is free to.
func (c *client) next() {
	if len(c.queue) == 0 || c.asking != nil || !c.device.Settled() || c.Halted {
		return
	}
	if j := c.queue[0]; j.attempt == nil && j.due != clock.Never {
		c.begin(j)
	}
}

// ask sends a request. allowed, unless it is 0, takes the place of the service level.
func (c *client) ask(m wire.BlobMessage, g int, allowed time.Duration, then func(wire.BlobMessage)) {
	r := &request{then: then}
	r.Entry = ledger.Entry{Frame: r, Sender: c.device.Index, Group: g, Due: c.Now(), SentAt: c.Now(), Allowed: allowed}
	c.urls.OpenFor(&r.Entry)
	c.asking, c.asked = r, append(c.asked, c.Now())
	c.Tally.Count(results.FileRequests, 1)
	c.device.Send(wire.Encode(wire.BlobOf(m)))
}

// settle ends the present request, which has been answered or refused.
func (c *client) settle() {
	c.urls.Receive(&c.asking.Entry, c.device.Index, 0)
	c.asking = nil
}

func (c *client) answered(f wire.Blob) {
	answer, err := f.Answer()
	switch r := c.asking; {
	case err != nil:
		c.device.Malformed("a BLOB that is " + err.Error())
	case r == nil:
		observe.Emit(c.Stream, observe.Malformed{Device: c.device.Index, Why: "a BLOB that answers nothing", Unasked: true})
	default:
		c.settle()
		r.then(answer)
	}
}

// refused finds out whether a refusal was for the present request. Giving up too soon would let a late answer be taken for the next request's.
// So the refusal counts only once the request has had its full time, and a later request has been answered ahead of it.
func (c *client) refused(refusal device.Refusal) {
	r := c.asking
	if r == nil || r.doubted {
		return
	}
	wait := cmp.Or(r.Allowed, c.Ledger.Levels.Worst.D())
	r.doubted, r.Allowed = true, c.Now()-r.SentAt+2*wait
	giveUp := func(answered bool) {
		if !answered || c.asking != r {
			return
		}
		if c.settle(); len(c.queue) > 0 && c.queue[0].attempt != nil {
			c.queue[0].attempt.refused(refusal)
		}
	}
	c.Clock.After(wait, func() {
		if c.asking == r {
			c.device.Confirm(giveUp)
		}
	})
}

// down drops what was under way. The ledger has ended its debts, and the job begins afresh on the next connection.
func (c *client) down() {
	if c.asking = nil; len(c.queue) > 0 && c.queue[0].attempt != nil {
		c.queue[0].attempt.stop()
		c.queue[0].attempt = nil
	}
}
