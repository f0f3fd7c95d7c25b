package compaction

import (
	"cmp"
	"slices"
	"time"

	"github.com/zeebo/blake3"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/traffic/envelopes"
	"wealdsim/sim/internal/load/traffic/files"
	"wealdsim/sim/internal/protocol/wire"
)

const (
	// retryAfter is the wait before a record or a DROP is sent again.
	retryAfter = time.Second
	// inView is how many seqs below its barrier a compaction is looked at. A relay is sure to reconcile those.
	inView = wire.ReconWindow / 2
)

// Report says how the compaction of one group has ended. Only the steward's shard emits it.
type Report struct {
	Steward, Group int
	Barrier        uint64
	// Answer is nil unless the relay said that it had deleted. Repeated says that an earlier try may have done so already.
	Answer   *wire.Dropped
	Repeated bool
	// Below the barrier lay the Doomed envelopes, the Anchors, and Extra ones that the relay had kept by choice before.
	Doomed, Anchors, Extra int64
	// Bytes are the least and the most that the ciphertexts of the doomed add up to.
	Bytes [2]int64
	// Afterwards, OnlyAnchors says that the relay described nothing else below the barrier, and Untouched that it still had the newest of the doomed.
	OnlyAnchors, Untouched bool
	// Refusal is why the relay would not have it, if it said so. TimedOut says that it tried for long, and gave up.
	Refusal  string
	TimedOut bool
}

// Tried says what a relay did with a DROP that was wrong on purpose.
type Tried struct {
	Steward, Group int
	// Flaw follows "a DROP that".
	Flaw string
	// Obeyed says that the relay answered that it had deleted, and Untouched that it still had an envelope below the checkpoint.
	Obeyed, Untouched bool
}

// Unfinished says that the run ended with so many groups left to compact.
type Unfinished struct{ Groups int }

// steward is the member that compacts one group. Each of its methods that returns a bool is a step, and is called until it returns true.
type steward struct {
	*Module
	job
	device *device.Device
	script *clock.Script
	// written are an envelope that is sure to be doomed, the snapshots, and the checkpoint.
	written []*envelopes.Envelope
	anchors wire.Items
	look    *envelopes.LastLook
	// unaware counts the devices whose shards have yet to hear of the newest step.
	unaware int
	request *request
	// Nothing is sent again before retryAt.
	retryAt time.Duration
	report  Report
}

func newSteward(m *Module, j job, d *device.Device) *steward {
	s := &steward{Module: m, job: j, device: d, script: m.w.Clock.Script(), report: Report{Steward: d.Index, Group: j.group}}
	s.then(func() bool { return m.restoresLeft == 0 && d.Settled() })
	s.announce(pinned)
	s.write(1, envelopes.Small)
	s.write(int(j.Envelopes), int(j.Size))
	s.write(1, envelopes.Small+len(wire.ID{})*int(j.Envelopes))
	s.catchUp()
	s.script.Do(func() { s.look = m.log.LookBelow(j.group, s.report.Barrier) })
	s.then(func() bool { return s.look.Over() })
	s.submit(func() wire.BlobMessage { return m.w.Keys.Genesis(j.group) })
	s.submit(func() wire.BlobMessage { return s.destruction(true) })
	s.submit(func() wire.BlobMessage { return s.destruction(false) })
	s.tryFlaws()
	s.announce(ordered)
	s.drop()
	s.script.Start(max(j.due, m.w.Now()))
	return s
}

// then adds a step that lasts until done says so. No step goes on once the run is halted.
func (s *steward) then(done func() bool) {
	s.script.Until(func() bool {
		if s.w.Halted {
			s.script.Stop()
		}
		return s.w.Halted || done()
	})
}

// announce adds the steps that tell every shard of a stage, and wait until all have heard.
func (s *steward) announce(st stage) {
	s.script.Do(func() {
		s.unaware = s.w.Layout.Size - len(s.w.Local())
		s.tell(st)
	})
	s.then(func() bool { return s.unaware == 0 })
}

func (s *steward) tell(st stage) {
	told := step{st, s.device.Index, s.anchors}
	s.tellStep(told)
	s.take(told)
}

// write adds the steps that write so many envelopes, each once the one before has its ack.
func (s *steward) write(n, size int) {
	for range n {
		s.script.Do(func() { s.written = append(s.written, s.log.Write(s.device, s.group, size, s.w.Now())) })
		s.then(func() bool { return s.written[len(s.written)-1].Acked() })
	}
}

// catchUp adds the steps after which the steward holds all that lies below its checkpoint, as the author of a snapshot must.
func (s *steward) catchUp() {
	s.script.Do(func() {
		for _, e := range s.written[1:] {
			s.anchors, s.report.Barrier = append(s.anchors, wire.Item{Seq: e.Seq, Hash: e.Hash}), e.Seq
		}
		slices.SortFunc(s.anchors, func(a, b wire.Item) int { return cmp.Compare(a.Seq, b.Seq) })
	})
	s.then(func() bool {
		behind := s.device.Cursor(s.group) <= s.report.Barrier
		if behind && s.device.CaughtUp() && s.mayRetry() {
			s.device.Reconcile(s.group)
		}
		return !behind && s.w.Feed.Through() >= s.written[len(s.written)-1].AckAt
	})
}

func (s *steward) mayRetry() bool {
	may := s.w.Now() >= s.retryAt
	if may {
		s.retryAt = s.w.Now() + retryAfter
	}
	return may
}

// target names one of this compaction's two destructions. The one that is early is not due for a year.
func (s *steward) target(early bool) *wire.ID {
	checkpoint := s.written[len(s.written)-1].Hash
	if early {
		checkpoint = blake3.Sum256(checkpoint[:])
	}
	return &checkpoint
}

// destruction is dated 1970 if it is to be due, since the relay's clock need not be ours.
func (s *steward) destruction(early bool) wire.Destruction {
	k, d := s.w.Keys, wire.Destruction{Group: s.w.Keys.Groups[s.group], Kind: wire.DropBefore, Target: *s.target(early)}
	if early {
		d.NotBefore = uint64(s.w.Clock.Wall().AddDate(1, 0, 0).Unix())
	}
	return k.Endorse(d, &k.Root, k.Deputy())
}

// submit adds the step that sends a record until the relay has taken it, or has refused it for good.
func (s *steward) submit(record func() wire.BlobMessage) {
	asking, taken := false, false
	s.then(func() bool {
		if !asking && !taken && s.w.Now() >= s.retryAt {
			asking = true
			files.Of(s.w).Submit(s.device, s.group, record(), func(r files.Reply) {
				if asking, taken = false, r.Answer != nil; !taken {
					s.failed("a retention record that was rightly signed", r.Refusal)
				}
			})
		}
		return taken
	})
}

// failed takes a refusal of something rightful, and ends the job unless the relay has asked for a retry.
func (s *steward) failed(what string, e wire.Error) {
	s.retryAt = s.w.Now() + max(retryAfter, device.Refusal{Error: e}.Wait())
	if e.Class != wire.ClassRetry && e.Class != wire.ClassQuota && s.stage.Stage == pinned && s.steward == s {
		s.report.Refusal, s.report.Untouched = e.String()+", for "+what, true
		s.finish(untouched)
	}
}

// order returns the rightful DROP, with a change that is made before the group's verifier signs it.
func (s *steward) order(change func(*wire.DropOrder)) wire.DropOrder {
	last := len(s.written) - 1
	o := wire.DropOrder{Group: s.w.Keys.Groups[s.group], Checkpoint: s.written[last].Hash, Destruction: s.target(false)}
	for _, e := range s.written[1:last] {
		o.Snapshots = append(o.Snapshots, e.Hash)
	}
	change(&o)
	return s.w.Keys.SignDrop(s.group, o)
}

// tryFlaws adds the steps that send each DROP that a relay must refuse, and then look whether it has deleted all the same.
func (s *steward) tryFlaws() {
	nowhere := wire.ID{1}
	for _, flaw := range []struct {
		is     string
		change func(*wire.DropOrder)
		forged bool
	}{
		{"has a wrong signature", func(*wire.DropOrder) {}, true},
		{"is for another epoch", func(o *wire.DropOrder) { o.Epoch++ }, false},
		{"names no authorization", func(o *wire.DropOrder) { o.Destruction = nil }, false},
		{"names an authorization that nobody gave", func(o *wire.DropOrder) { o.Destruction = &nowhere }, false},
		{"is not due yet", func(o *wire.DropOrder) { o.Destruction = s.target(true) }, false},
		{"names a snapshot that the relay lacks", func(o *wire.DropOrder) { o.Snapshots = append(o.Snapshots, nowhere) }, false},
	} {
		tried := Tried{Steward: s.device.Index, Group: s.group, Flaw: flaw.is}
		s.ask(false, func() wire.DropOrder {
			o := s.order(flaw.change)
			if flaw.forged {
				o.Signature[0] ^= 1
			}
			return o
		}, func(r *request) bool {
			tried.Obeyed = r.done != nil
			return r.settled && (r.failure == nil || r.failure.Class != wire.ClassRetry)
		})
		s.seeUntouched(&tried.Untouched)
		s.script.Do(func() {
			if observe.Emit(s.w.Stream, tried); tried.Obeyed || !tried.Untouched {
				s.tell(ordered)
				s.script.Stop()
				s.tell(deleted)
			}
		})
	}
}

// ask adds the step that sends a DROP, again and again until final says that its outcome is enough.
func (s *steward) ask(blocks bool, order func() wire.DropOrder, final func(*request) bool) {
	s.then(func() bool {
		switch r := s.request; {
		case r == nil && s.device.CaughtUp() && s.w.Now() >= s.retryAt:
			s.request = s.send(s.device, s.group, order(), blocks)
		case r != nil && r.over:
			if s.request = nil; final(r) {
				return true
			}
			s.retryAt = s.w.Now() + retryAfter
		}
		return false
	})
}

// see adds the step that finds out whether the relay holds just those items in that range of seqs.
func (s *steward) see(holds *bool, claim func() (lower, upper uint64, items wire.Items)) {
	askedOn, answered := clock.Never, false
	s.then(func() bool {
		if !answered && s.device.Online() && s.device.Since() != askedOn && s.device.HasSpareRequests() {
			askedOn = s.device.Since()
			lower, upper, items := claim()
			envelopes.Holds(s.device, s.group, lower, upper, items, func(so bool) {
				*holds, answered = so, true
				s.script.Wake()
			})
		}
		return answered
	})
}

func (s *steward) seeUntouched(untouched *bool) {
	s.see(untouched, func() (uint64, uint64, wire.Items) {
		e := s.written[0]
		return e.Seq, e.Seq + 1, wire.Items{{Seq: e.Seq, Hash: e.Hash}}
	})
}

// drop adds the steps that send the rightful DROP until the relay has carried it out, has refused it, or has timed out.
func (s *steward) drop() {
	r, anchors := &s.report, wire.Items{}
	s.script.Do(func() {
		r.Doomed, r.Bytes, anchors = s.log.Doomed(s.group)
		r.Anchors, r.Extra, s.retryAt = int64(len(anchors)-1), s.extra[s.group], 0
	})
	s.ask(true, func() wire.DropOrder { return s.order(func(*wire.DropOrder) {}) }, s.isFinal)
	s.seeUntouched(&r.Untouched)
	s.see(&r.OnlyAnchors, func() (uint64, uint64, wire.Items) { return max(r.Barrier, inView+1) - inView, r.Barrier, anchors })
	s.script.Do(func() {
		if r.Answer == nil && r.Untouched {
			s.finish(untouched)
			return
		}
		s.look.Credit()
		s.finish(deleted)
	})
}

// isFinal takes the outcome of one try of the rightful DROP.
func (s *steward) isFinal(try *request) bool {
	r := &s.report
	retry := try.failure != nil && (try.failure.Class == wire.ClassRetry || try.failure.Class == wire.ClassQuota)
	switch {
	case retry && try.took >= policy.TimedOut && s.w.Excuses.RelayBroken(r.Steward, try.debt.SentAt, s.w.Now()) == "":
		r.TimedOut = true
	case retry || !try.settled:
		r.Repeated = true
		return false
	case try.failure != nil:
		r.Refusal = try.failure.String()
	case try.done == nil:
		r.Refusal = cmp.Or(try.refusal.Reason, "no reason")
	}
	if r.Answer = try.done; r.Refusal == "" {
		s.w.Tally.Time(results.Dropping, try.took)
		s.w.Tally.Count(results.DroppingMillis, int(try.took.Milliseconds()))
	}
	return true
}

func (s *steward) finish(st stage) {
	r, count := s.report, s.w.Tally.Count
	switch a := r.Answer; {
	case a != nil:
		rows, bytes := int64(a.Deleted), int64(a.Bytes)
		if r.Repeated && rows == 0 {
			rows, bytes = r.Doomed, r.Bytes[0] // the answer that said so was lost
		}
		s.extra[s.group] = max(int64(a.Kept)-r.Anchors, 0)
		count(results.GroupsCompacted, 1)
		count(results.EnvelopesDropped, int(rows))
		count(results.BytesDropped, int(bytes))
	case r.TimedOut:
		count(results.DropsTimedOut, 1)
		count(results.EnvelopesUndropped, int(r.Doomed))
	}
	count(results.SnapshotBytes, int(s.Envelopes)*int(s.Size))
	observe.Emit(s.w.Stream, r)
	s.script.Stop()
	s.tell(st)
}

// abandon ends the work when the run does, with so many jobs left.
func (s *steward) abandon(left int) {
	if s.script.Stop(); s.look != nil {
		s.look.Stop()
	}
	if r := s.request; r != nil && !r.over {
		r.end(false)
		s.answers.Release(s.device.Index, results.RunEnded, func(*ledger.Entry) bool { return r.blocks })
	}
	observe.Emit(s.w.Stream, Unfinished{left})
}
