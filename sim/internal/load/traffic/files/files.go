// Package files is attachments. A device asks the relay for a signed URL, uploads the file by HTTP, claims it in a manifest, and names it in an envelope.
// Some of that envelope's readers then ask for a URL of their own, download the file and check its hash.
package files

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/zeebo/blake3"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/engine/feed"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/members"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/load/traffic/envelopes"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

// Kind is this kind of traffic.
var Kind = traffic.Kind{Module: newModule, Rule: newHubRule, Model: model}

// Module is the files of one workspace.
type Module struct {
	*traffic.Workspace
	urls, uploads, claims, downloads *ledger.Account
	clients                          map[int]*client // by device
	// named holds the files that readers in this shard have yet to hear of, by the hash of the envelope that names each.
	named map[wire.ID]*File
	// anchored says which groups the relay has shown to have their control.
	anchored map[int]bool
	chains   map[int]*chain // by group
	// told says that the relay has told a chain's position, and blind that it has refused to before that.
	told, blind bool
	// naming is the file whose envelope is being written, and tell passes it on to the other shards.
	naming *File
	tell   func(notice)
	// reached says that the storage has answered some request, and readBack that some file has had a reader.
	reached, readBack bool
	// sinceBackup is nil until a backup begins.
	sinceBackup []*File
}

// File is one that a device shares.
type File struct {
	Sender, Group int
	Hash          wire.ID
	Size          int64
	Readers       scenarios.Share
	// Exposed says that it was not claimed within its grace, so that the janitor may take it during the run.
	Exposed bool

	body    *io.SectionReader // only its sender's shard has it
	readers members.Set       // those in this shard that will download it and have not heard of it
	// doubtful says that a restore may have taken it away, and counted that it is known to have.
	doubtful, counted bool
}

func (f *File) String() string {
	return fmt.Sprintf("file %s (%s)", f.Hash.Short(), words.Bytes(f.Size))
}

// notice tells the other shards which file an envelope names, before that envelope is sent.
type notice struct {
	Envelope wire.ID
	File     File
}

// Style is what a device shares. With a Group of 0 it picks one of its channels, or the root group if it has none.
type Style struct {
	Group   int
	Size    scenarios.Size
	Readers scenarios.Share
}

func newModule(w *traffic.Workspace) traffic.Module {
	if p := w.Layout.Probe; (p == nil && !w.Plan.Scenario.HasFiles() && !w.Plan.Compacts(w.Layout)) || (p != nil && !p.Event.UsesFiles()) {
		return nil
	}
	account := func(debt results.Debt, measure results.Measure) *ledger.Account {
		return w.Ledger.Account(ledger.Terms{Debt: debt, Measure: measure, Life: ledger.Answer, Limit: w.Ledger.Levels.Worst})
	}
	m := &Module{
		Workspace: w, clients: map[int]*client{}, named: map[wire.ID]*File{}, anchored: map[int]bool{}, chains: map[int]*chain{},
		claims: account(results.OwedClaims, results.Claiming),
		urls:   account(results.OwedURLs, ""), uploads: account(results.OwedUploads, results.Upload), downloads: account(results.OwedFiles, results.Download),
	}
	m.expectRefusals()
	m.tell = feed.Open(w.Feed, func(n notice, _ feed.When) { m.expect(n.Envelope, &n.File) })
	observe.On(w.Stream, m.written)
	observe.On(w.Stream, m.arrived)
	observe.On(w.Stream, func(o observe.Ready) { m.with(o.Device, (*client).next) })
	observe.On(w.Stream, m.countUnfinished)
	m.followRestores()
	return m
}

// Of returns a workspace's files, or nil if the run has none.
func Of(w *traffic.Workspace) *Module { return traffic.Find[*Module](w) }

func (m *Module) client(d *device.Device) *client {
	if m.clients[d.Index] == nil {
		m.clients[d.Index] = &client{Module: m, device: d}
	}
	return m.clients[d.Index]
}

// with calls f with a device's client, if the device has one yet.
func (m *Module) with(device int, f func(*client)) {
	if c := m.clients[device]; c != nil {
		f(c)
	}
}

// Schedule implements traffic.Module. However low the rate, one file is shared early in the run, so that the run tests files.
func (m *Module) Schedule(start, end time.Duration) {
	if standing := m.Standing(); m.Plan.Scenario.TestsJanitor() && len(standing) > 0 && m.Layout.First+standing[0].Index == 0 {
		m.testJanitor(standing[0], start)
	}
	s := m.Plan.Scenario.Files
	if s == nil || s.Rate == 0 {
		return
	}
	for _, d := range m.Standing() {
		n := m.Layout.First + d.Index
		load := clock.Load{Start: start, End: end, Rate: float64(s.Rate), Offset: traffic.Spread(n, m.Plan.Shift()/5)}
		if n == 0 {
			load.Offset = min(load.Offset, load.Rate*(end-start).Seconds()/4)
		}
		first := n == 0
		m.Clock.Pace(load, func(time.Duration) bool {
			if m.Absent[d.Index] == 0 || first {
				m.Share(d, Style{Size: s.Size, Readers: s.Readers})
			}
			first = false
			return !m.Halted
		})
	}
}

// Share has a device share a file, as soon as it is connected and done with those before it.
func (m *Module) Share(d *device.Device, s Style) {
	c := m.client(d)
	if m.Halted || !c.affords(requestsFor(int64(s.Size)), 0) {
		return
	}
	if s.Group == 0 {
		s.Group = m.AnyChannel(d)
	}
	c.upload(s, nil)
}

// upload queues a new file for exactly that group. abandon is as in a job.
func (c *client) upload(s Style, abandon func(due time.Duration)) *File {
	c.made++
	me, size := c.device.Index, int64(s.Size)
	key := blake3.Sum256(c.Keys.Seal(s.Group, presence.Label{Holds: presence.AFile, Member: me, Number: c.made}, nil, 0))
	f := &File{Sender: me, Group: s.Group, Size: size, Readers: s.Readers, body: newBody(key, size)}
	c.Tally.Count(results.FilesShared, 1)
	j := &job{File: f, upload: true, due: clock.Never, abandon: abandon}
	c.queue = append(c.queue, j)
	c.hash(f, func() {
		j.due = c.Now()
		c.next()
	})
	return f
}

// announce writes the envelope that names a file which has been uploaded.
func (m *Module) announce(c *client, f *File) {
	m.naming = f
	envelopes.Of(m.Workspace).Write(c.device, f.Group, int(m.Plan.Scenario.Writers.Size), m.Now())
	m.naming = nil
	// If nobody is to read a file, its sender reads the first one back, so that the run still shows whether files are kept whole.
	if m.readersOf(f) == 0 && !m.readBack {
		c.download(f)
	}
	m.readBack = true
}

func (m *Module) written(o envelopes.Written) {
	if f := m.naming; f != nil {
		m.expect(o.Hash, f)
		m.tell(notice{o.Hash, *f})
	}
}

// others are those who may download a file: its group's members, but for its sender and those who join or leave.
func (m *Module) others(f *File) []int {
	return slices.DeleteFunc(m.Staying(f.Group), func(d int) bool { return d == f.Sender })
}

// readersOf is how many download a file. A share above zero means at least one.
func (m *Module) readersOf(f *File) int {
	others := len(m.others(f))
	if f.Readers == 0 || others < 1 {
		return 0
	}
	return max(1, int(math.Round(float64(f.Readers)*float64(others))))
}

// expect picks a file's readers. Every shard picks the same, and keeps its own.
func (m *Module) expect(envelope wire.ID, f *File) {
	m.shared(f)
	others := m.others(f)
	for _, i := range rand.New(rand.NewChaCha8(f.Hash)).Perm(len(others))[:min(m.readersOf(f), len(others))] {
		if m.Layout.Holds(others[i]) {
			f.readers.Add(others[i])
			m.named[envelope] = f
		}
	}
}

func (m *Module) arrived(o envelopes.Arrived) {
	f := m.named[o.Hash]
	if f == nil || !f.readers.Remove(o.Reader) {
		return
	}
	if f.readers.Len() == 0 {
		delete(m.named, o.Hash)
	}
	m.client(m.Devices[o.Reader]).download(f)
}

// Ask has a probe's device ask for a file that nobody has shared, and calls answered if the relay answers.
func (m *Module) Ask(d *device.Device, answered func()) {
	m.client(d).ask(wire.GetFile{Group: m.Keys.Groups[0]}, 0, 0, func(wire.BlobMessage) { answered() }, func(device.Refusal) {})
}

// Receive implements device.Traffic.
func (m *Module) Receive(d *device.Device, frame []byte) bool {
	f, ok := wire.As[wire.Blob](frame)
	if ok {
		m.client(d).answered(f)
	}
	return ok
}

// Up implements device.Traffic. What waits is begun when the device is ready.
func (*Module) Up(*device.Device) {}

// Down implements device.Traffic.
func (m *Module) Down(d *device.Device) { m.with(d.Index, (*client).down) }

// Fits implements device.Traffic.
func (m *Module) Fits(d *device.Device, e wire.Error) device.Fit {
	switch c := m.clients[d.Index]; {
	case c == nil || c.asking == nil:
		return device.Unrelated
	case c.asking.record && e.Code == wire.Malformed.Code:
		return device.Recognised
	}
	return device.Awaited
}

// Refused implements device.Traffic.
func (m *Module) Refused(d *device.Device, r device.Refusal) {
	m.with(d.Index, func(c *client) { c.refused(r) })
}

// Idle implements traffic.Module. A device that is away waits for nothing.
func (m *Module) Idle(d *device.Device) bool {
	c := m.clients[d.Index]
	return c == nil || len(c.queue)+len(c.errands) == 0 || !d.Online()
}

func (m *Module) countUnfinished(observe.Ended) {
	for _, d := range m.Local() {
		if !m.Idle(d) {
			m.Tally.Doubt(results.Unserved, "Some files had not been uploaded or downloaded when the run ended; raise drain if they were still moving.")
		}
		m.Down(d)
	}
}

// Survey implements traffic.Module. No body is held.
func (*Module) Survey(*results.Sample) (held int) { return 0 }

// Prompt implements traffic.Module. A file comes only to a device that has asked for it.
func (*Module) Prompt() {}

// Audit implements traffic.Module. Every download is checked as it ends.
func (*Module) Audit(time.Duration) bool { return true }
