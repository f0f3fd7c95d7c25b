package files

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim/internal/judge/cause"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/protocol/wire"
)

const (
	// untimed is what a transfer is allowed as a whole, since that time depends on the generator's own bandwidth. It must keep moving instead.
	untimed = 365 * 24 * time.Hour
	// freshStarts is how often a transfer may fail before it counts as making progress only by getting further than it did before.
	freshStarts = 3
	// joinedEachSecond is how many bytes a second a relay is expected to manage when it joins a file's parts. Its deadline grows to match.
	joinedEachSecond = 8 << 20
	// mostParts is the longest list of parts that a relay reads.
	mostParts = 4096
)

// Whole says that a download has ended with the right hash.
type Whole struct{ *File }

// Failed says that a device has given up on a transfer, or has got other bytes than were uploaded. How completes a sentence about it.
type Failed struct {
	*ledger.Entry
	How string
}

// Stalled says that a transfer has moved again, after standing still for longer than a relay may keep a device waiting.
type Stalled struct {
	*ledger.Entry
	Since time.Duration
}

var errMisfit = errors.New("the relay's answer did not fit the request")

// job is an upload and then its claim, or a download. Its attempt is nil until it is under way on the present connection.
type job struct {
	*File
	upload  bool
	due     time.Duration
	attempt *attempt
	// storedAt is when the storage had all of an upload, or 0.
	storedAt time.Duration
	// abandon, if set, is called with due in place of the claim. whole, if set, is called after a download with the right hash.
	abandon func(due time.Duration)
	whole   func()
}

// attempt is a job on one connection. It starts again after each failure, until it has made no progress for too long.
type attempt struct {
	*client
	job     *job
	account *ledger.Account
	debt    ledger.Entry
	story   []traffic.Step
	cancel  func()
	over    bool

	failures uint8
	// moved is the bytes since the newest start, and furthest the most of any start. movedAt is when it last made progress.
	moved, furthest int64
	movedAt         time.Duration
	// rejected is the refusal of its newest manifest, until that is explained. races counts those that another manifest explained.
	rejected *rejection
	races    int
}

func (a *attempt) String() string {
	if a.account == a.claims {
		return "the claim of " + a.job.String()
	}
	if a.job.upload {
		return "the upload of " + a.job.String()
	}
	return "the download of " + a.job.String()
}

// Story implements ledger.Frame.
func (a *attempt) Story() []traffic.Step { return a.story }

// note adds to the story, of which the first step and the newest few are kept.
func (a *attempt) note(what string) {
	if len(a.story) > 6 {
		a.story = slices.Delete(a.story, 1, 2)
	}
	a.story = append(a.story, traffic.Step{At: a.Now(), Device: a.device.Index, What: what})
}

func (c *client) begin(j *job) {
	a := &attempt{client: c, job: j, account: c.downloads, cancel: func() {}, movedAt: c.Now()}
	due := j.due
	if j.attempt = a; j.storedAt > 0 {
		a.account, due = c.claims, j.storedAt
	} else if j.upload {
		a.account = c.uploads
	}
	a.debt = ledger.Entry{Frame: a, Sender: c.device.Index, Group: j.Group, Due: due, SentAt: c.Now(), Allowed: untimed}
	a.account.OpenFor(&a.debt)
	a.start()
}

// ask sends one of the attempt's requests, and begins the attempt again if it is refused.
func (a *attempt) ask(m wire.BlobMessage, g int, allowed time.Duration, then func(wire.BlobMessage)) {
	a.client.ask(m, g, allowed, then, a.refused)
}

func (a *attempt) stop() {
	a.over = true
	a.cancel()
}

// finish goes on to the device's next job.
func (a *attempt) finish() {
	a.stop()
	a.queue = slices.Delete(a.queue, 0, 1)
	a.next()
}

func (a *attempt) start() {
	f, group := a.job.File, a.Keys.Groups[a.job.Group]
	if a.moved = 0; a.account == a.claims {
		a.claim()
		return
	}
	a.note("BLOB for " + a.String())
	if a.job.upload {
		a.ask(wire.PutFile{Group: group, Hash: f.Hash, Size: uint64(f.Size)}, f.Group, 0, a.put)
		return
	}
	a.ask(wire.GetFile{Group: group, Hash: f.Hash}, f.Group, 0, expecting(a, func(from wire.DownloadFrom) {
		a.move(device.TransferRequest{URL: from.URL, Most: f.Size + 1}, a.downloaded)
	}))
}

// expecting returns a handler for the answer to a request. It calls then if the answer is an M, and otherwise counts a failure.
func expecting[M wire.BlobMessage](a *attempt, then func(M)) func(wire.BlobMessage) {
	return func(answer wire.BlobMessage) {
		switch answer := answer.(type) {
		case M:
			a.progress()
			then(answer)
		case wire.NoSuchFile:
			if a.undone() {
				return
			}
			if a.job.Exposed {
				a.account.Release(a.device.Index, results.Unclaimable, func(e *ledger.Entry) bool { return e == &a.debt })
				a.finish()
				return
			}
			a.failed(a.saw(results.FileGone, errors.New("the relay said that it has no such file")), 0)
		default:
			a.failed(errMisfit, 0)
		}
	}
}

func (a *attempt) put(answer wire.BlobMessage) {
	switch answer := answer.(type) {
	case wire.FileExists:
		a.uploaded()
	case wire.InParts:
		if answer.PartSize == 0 || answer.PartSize > wire.MaxFile || uint64(a.job.Size) > mostParts*answer.PartSize {
			a.failed(fmt.Errorf("the relay asked for parts of %d bytes", answer.PartSize), 0)
			return
		}
		a.progress()
		a.putParts(answer, nil)
	default:
		expecting(a, func(to wire.UploadTo) {
			a.move(device.TransferRequest{URL: to.URL, Body: io.NewSectionReader(a.job.body, 0, a.job.Size)}, func(device.TransferProgress) { a.uploaded() })
		})(answer)
	}
}

// putParts uploads the parts that follow those which are done, and then has the relay join them.
func (a *attempt) putParts(session wire.InParts, done []wire.Part) {
	f, at := a.job.File, int64(len(done))*int64(session.PartSize)
	if at >= f.Size {
		extra := time.Duration(f.Size/joinedEachSecond) * time.Second
		a.debt.Progressed(a.Now() + extra)
		a.ask(wire.JoinParts{Session: session.Session, Parts: done}, f.Group, a.Ledger.Levels.Worst.D()+extra,
			expecting(a, func(wire.PartsJoined) { a.uploaded() }))
		return
	}
	number, size := uint32(len(done)+1), min(int64(session.PartSize), f.Size-at)
	a.ask(wire.PutPart{Session: session.Session, Number: number, Size: uint64(size)}, f.Group, 0, expecting(a, func(to wire.UploadPartTo) {
		a.move(device.TransferRequest{URL: to.URL, Body: io.NewSectionReader(f.body, at, size)}, func(p device.TransferProgress) {
			a.putParts(session, append(done, wire.Part{Number: number, ETag: p.ETag}))
		})
	}))
}

// move makes one HTTP request, and calls done if the storage answers it with success.
func (a *attempt) move(r device.TransferRequest, done func(device.TransferProgress)) {
	counter, before := results.FileBytesDownloaded, a.moved
	if a.job.upload {
		counter = results.FileBytesUploaded
	}
	a.note("has a signed URL")
	a.cancel = a.Transfer(a.device.Index, r, func(p device.TransferProgress) {
		if more := before + p.Moved - a.moved; more > 0 {
			a.Tally.Count(counter, int(more))
			a.moved += more
			a.progress()
		}
		a.reached = a.reached || p.Status != 0
		switch {
		case !p.Over:
		case p.Err != nil:
			a.failed(a.saw(signOf(p.Err), p.Err), 0)
		case p.Status != http.StatusOK && (!a.job.upload || p.Status/100 != 2):
			sign := results.FileStatus + results.Sign(fmt.Sprintf("%d/%s", p.Status, p.Subtype))
			a.failed(a.saw(sign, fmt.Errorf("the storage answered HTTP %d", p.Status)), 0)
		default:
			a.noteStall()
			done(p)
		}
	})
}

// saw notes an error as a sign, unless a fault may have brought it about, and returns it.
func (a *attempt) saw(sign results.Sign, err error) error {
	if a.Excuses.Healthy(a.device.Index, a.Now()) {
		a.Tally.Saw(sign, results.Sighting{Detail: fmt.Sprintf("%s failed: %v", a, err)})
	}
	return err
}

func signOf(err error) results.Sign {
	switch {
	case errors.Is(err, device.ErrStorageNotAllowed):
		return results.FileElsewhere
	case errors.Is(err, device.ErrStorageUnreached):
		return results.FileUnreached
	}
	return results.FileCut
}

// progress resets the attempt's deadline, unless it has failed freshStarts times and has got no further than before.
func (a *attempt) progress() {
	if a.failures < freshStarts || a.moved > a.furthest {
		a.noteStall()
	}
	a.furthest = max(a.furthest, a.moved)
}

func (a *attempt) noteStall() {
	if a.account.Expired(&a.debt, a.device.Index) {
		observe.Emit(a.Stream, Stalled{&a.debt, a.movedAt})
	}
	a.movedAt = a.Now()
	a.debt.Progressed(a.Now())
}

func (a *attempt) uploaded() {
	a.account.Receive(&a.debt, a.device.Index, 0)
	a.Tally.Count(results.FilesUploaded, 1)
	if j := a.job; j.abandon != nil {
		a.finish()
		j.abandon(j.due)
		return
	}
	a.stop()
	a.job.storedAt = a.Now()
	a.begin(a.job)
}

func (a *attempt) downloaded(p device.TransferProgress) {
	if p.Sum == a.job.Hash {
		a.account.Receive(&a.debt, a.device.Index, 0)
		a.Tally.Count(results.FilesDownloaded, 1)
		observe.Emit(a.Stream, Whole{a.job.File})
		if a.job.whole != nil {
			a.job.whole()
		}
	} else {
		a.note(fmt.Sprintf("has %s bytes with the hash %s", words.Count(p.Moved), p.Sum.Short()))
		a.lose(a.saw(results.FileAltered, errors.New(difference(p.Moved, a.job.Size))).Error())
	}
	a.finish()
}

func difference(got, want int64) string {
	switch {
	case got < want:
		return fmt.Sprintf("ended after %s of its %s bytes", words.Count(got), words.Count(want))
	case got > want:
		return "had more bytes than were uploaded"
	}
	return "had other bytes than were uploaded"
}

// lose breaks the attempt's debt.
func (a *attempt) lose(how string) {
	observe.Emit(a.Stream, Failed{&a.debt, how})
	a.account.Break(&a.debt, a.device.Index, ledger.Abandoned)
}

func (a *attempt) refused(r device.Refusal) {
	if a.failures == 0 {
		a.debt.Progressed(a.Now()) // the device has spent this time on making sure that the refusal was its own
	}
	wait := min(r.Wait(), policy.Patience+time.Second)
	if r.Class == wire.ClassQuota && a.recent() > wire.BlobBudget {
		// Its own retries have taken the device past the budget, so the wait is not the relay's doing.
		wait = min(r.Wait(), time.Minute)
		a.debt.Progressed(a.Now() + wait)
	}
	a.failed(errors.New("the relay refused it with "+r.String()), wait)
}

// failed starts again after a wait, or gives up.
func (a *attempt) failed(err error, wait time.Duration) {
	a.note(err.Error())
	me, expired := a.device.Index, a.account.Expired(&a.debt, a.device.Index)
	switch {
	case errors.Is(err, device.ErrStorageNotAllowed), errors.Is(err, cause.OwnLimit), expired && !a.reached && errors.Is(err, device.ErrStorageUnreached):
		a.Tally.Doubt(cause.KindOf(err, results.Untested), fmt.Sprintf("Some files could not be tested: %v.", err))
		a.account.Release(me, results.OutOfReach, func(e *ledger.Entry) bool { return e == &a.debt })
		a.finish()
	case expired:
		if a.lose("never succeeded: " + err.Error()); a.account == a.claims {
			a.share(false)
		} else {
			a.finish()
		}
	default:
		if a.Excuses.Healthy(me, a.Now()) {
			a.failures = min(a.failures+1, 8)
			a.Tally.Odd("Uploads and downloads that failed with no fault on, and were begun again")
		}
		a.Tally.Count(results.FileRetries, 1)
		a.later(wait + a.device.Backoff(min(a.failures, 3)))
	}
}

func (a *attempt) later(wait time.Duration) {
	a.Clock.After(wait, func() {
		if !a.over && !a.Halted {
			a.start()
		}
	})
}
