package chaos

import (
	"time"

	"wealdsim/sim/internal/load/device"
)

const (
	// A transfer moves in steps of these sizes. On a throttled link each takes about stepTime, so that frames get their turn.
	largestStep, smallestStep = 256 << 10, 64
	stepTime                  = 50 * time.Millisecond
)

// carried is a transfer on a link. It shares the link's bandwidth with the frames, stops while its direction is stalled,
// and meets the link's delay once on the way out and once on the way back.
type carried struct {
	*Link
	upload    bool
	report    func(device.TransferProgress)
	under     device.Transfer
	moved     int64
	cancelled bool
}

// Transfer moves a file over the link, and reports its progress until it is over or cancelled.
func (l *Link) Transfer(r device.TransferRequest, report func(device.TransferProgress)) (cancel func()) {
	c := &carried{Link: l, upload: r.Body != nil, report: report}
	c.cross(true, 0, true, func() {
		c.under = l.Transport.Transfer(r, c.progressed)
		c.allow()
	})
	return func() {
		if c.cancelled = true; c.under != nil {
			c.under.Cancel()
		}
	}
}

func (c *carried) lane(up bool) *lane {
	if up {
		return &c.up
	}
	return &c.down
}

func (c *carried) allow() {
	step := time.Duration(largestStep)
	if c.shaping != nil && c.lane(c.upload).PerKiB > 0 {
		step = min(max(1024*stepTime/c.lane(c.upload).PerKiB, smallestStep), step)
	}
	c.under.Allow(int(step))
}

func (c *carried) progressed(p device.TransferProgress) {
	size := int(p.Moved - c.moved)
	c.moved = p.Moved
	c.cross(c.upload, size, false, func() {
		if p.Over {
			c.cross(false, 0, true, func() { c.report(p) })
			return
		}
		c.report(p)
		c.allow()
	})
}

// cross calls then once so many bytes have passed one way along the link.
func (c *carried) cross(up bool, size int, delayed bool, then func()) {
	if c.cancelled {
		return
	}
	if c.shaping == nil || c.lane(up).Shape == (Shape{}) {
		then()
		return
	}
	n := c.lane(up)
	if n.Stalls > 0 {
		c.clock.After(stepTime, func() { c.cross(up, size, delayed, then) })
		return
	}
	through := n.carry(size, c.clock.Now)
	if delayed {
		through += n.Delay + time.Duration(c.rand.Int64N(int64(n.Jitter)+1))
	}
	c.clock.At(through, func() {
		if c.pace(); !c.cancelled {
			then()
		}
	})
}
