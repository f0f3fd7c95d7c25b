package files

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/ledger"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/policy"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/protocol/wire"
)

// This file is the claim of a file that has been uploaded. The device asks where its group's chain stands, and publishes that list with
// its own file added. If another device takes the sequence first, the relay refuses the manifest, and the device asks again.

// Claimed says that the relay has accepted a manifest.
type Claimed struct{}

// Misstated says that the relay has said something of a group's chain that is at odds with what it had accepted.
type Misstated struct {
	*ledger.Entry
	What string
}

// Lost says that the devices can no longer claim files in a group, since the relay tells no position and they have lost count.
type Lost struct{}

// chain is what a shard knows of one group's manifests.
type chain struct {
	// known follows the newest manifest that the relay has accepted from this shard. It is nil until there is one.
	known *wire.Position
	// With a relay that tells no position, the devices go by known and take turns. turn is whose it is.
	turn *attempt
	lost bool
}

func (m *Module) chain(g int) *chain {
	if m.chains[g] == nil {
		m.chains[g] = &chain{}
	}
	return m.chains[g]
}

// claim takes the next step that the attempt's file needs.
func (a *attempt) claim() {
	g, before := a.job.Group, a.chain(a.job.Group).known
	switch {
	case !a.anchored[g]:
		a.note("BLOB with the group's control")
		a.ask(a.Keys.Genesis(g), g, 0, expecting(a, func(wire.Recorded) {
			a.anchored[g] = true
			a.claim()
		}))
	case a.blind:
		a.claimBlindly(a.chain(g))
	default:
		a.client.ask(wire.AskPosition{Group: a.Keys.Groups[g]}, g, 0, func(answer wire.BlobMessage) {
			if at, ok := answer.(wire.Position); ok {
				a.told = true
				a.placed(at, before)
			} else {
				a.failed(errMisfit, 0)
			}
		}, func(r device.Refusal) {
			if a.blind = a.blind || (!a.told && r.Is(wire.Malformed)); a.blind {
				a.claim()
			} else {
				a.refused(r)
			}
		})
	}
}

// placed takes a position. before is what the shard knew when the device asked for it.
func (a *attempt) placed(at wire.Position, before *wire.Position) {
	a.note(fmt.Sprintf("is told that manifest %d is next, after one of %d files", at.Next, len(at.Files)))
	restores := a.restores()
	if before != nil && !restores && (at.Next < before.Next || !includes(at.Files, before.Files)) {
		observe.Emit(a.Stream, Misstated{&a.debt, fmt.Sprintf("the relay's position lacks manifest %d, or some of its %d files", before.Next-1, len(before.Files))})
		a.chain(a.job.Group).known = nil
	}
	if at.Control == nil && restores {
		a.anchored[a.job.Group] = false
		a.failed(errors.New("the group has lost its control"), 0)
		return
	}
	rejected := a.rejected
	switch a.rejected = nil; {
	case rejected == nil:
	case at.Next <= rejected.sequence:
		a.refused(rejected.Refusal)
		return
	default:
		// It lost a race. A client tries again at once, and after that only when it has waited, by when this position is stale.
		a.Tally.Count(results.ManifestsRaced, 1)
		a.noteStall()
		if a.races++; a.races%2 == 0 {
			a.later(a.device.Backoff(uint8(min(a.races/2-1, 3))))
			return
		}
	}
	a.publish(at, func(r device.Refusal) {
		a.rejected = &rejection{r, at.Next}
		a.claim()
	})
}

// rejection is the refusal of a manifest. Only the next position shows whether another had taken its sequence.
type rejection struct {
	device.Refusal
	sequence uint64
}

func includes(all, some []wire.ID) bool {
	has := make(map[wire.ID]bool, len(all))
	for _, id := range all {
		has[id] = true
	}
	return !slices.ContainsFunc(some, func(id wire.ID) bool { return !has[id] })
}

// claimBlindly claims a file from a relay that tells no position, as long as this shard has had the chain to itself.
func (a *attempt) claimBlindly(c *chain) {
	const pause = 50 * time.Millisecond
	at, g := wire.Position{Next: 1}, a.job.Group
	switch old := a.Plan.OldFiles(a.Layout)[g]; {
	case c.lost:
		a.giveUpClaim()
		return
	case c.turn != nil && c.turn != a && !c.turn.over:
		a.noteStall()
		a.later(pause)
		return
	case c.known != nil:
		at = *c.known
	case old > 0 && !a.Reused:
		at = after(OldManifest(a.Keys, g, old))
	}
	c.turn = a
	a.publish(at, func(r device.Refusal) {
		if c.lost = r.Is(wire.Malformed); c.lost {
			a.giveUpClaim()
		} else {
			a.refused(r)
		}
	})
}

func (a *attempt) giveUpClaim() {
	observe.Emit(a.Stream, Lost{})
	a.leaveUnclaimed()
}

// leaveUnclaimed shares the file all the same, so that the rest of the load is as the scenario states it.
func (a *attempt) leaveUnclaimed() {
	a.account.Release(a.device.Index, results.Unclaimable, func(e *ledger.Entry) bool { return e == &a.debt })
	a.Tally.Count(results.FilesUnclaimed, 1)
	a.share(false)
}

// publish sends the manifest that follows a position. A list that is too long is sent too, since the relay has the last word on that.
func (a *attempt) publish(at wire.Position, refused func(device.Refusal)) {
	f, files := a.job.File, at.Files
	if !slices.Contains(files, f.Hash) {
		files = append(slices.Clip(files), f.Hash)
	}
	m, sent, extra := a.Keys.Manifest(f.Group, at, files), a.Now(), time.Duration(len(files))*policy.ClaimTime
	a.note(fmt.Sprintf("BLOB with manifest %d, of %d files", m.Sequence, len(files)))
	a.client.ask(m, f.Group, a.Ledger.Levels.Worst.D()+extra, expecting(a, func(r wire.Recorded) {
		next, c := after(m), a.chain(f.Group)
		if r.Digest != *next.Previous {
			observe.Emit(a.Stream, Misstated{&a.debt, "the relay acknowledged a manifest with another digest than its own"})
		}
		if c.known != nil && c.known.Next == next.Next && *c.known.Previous != *next.Previous && !a.restores() {
			observe.Emit(a.Stream, Misstated{&a.debt, fmt.Sprintf("the relay accepted two manifests with the sequence %d", m.Sequence)})
		}
		if c.known == nil || c.known.Next < next.Next {
			c.known = &next
		}
		a.Tally.Count(results.Manifests, 1)
		a.Tally.Count(results.FilesListed, len(files))
		a.Tally.Manifest(len(files), a.Now()-sent, a.Excuses.Healthy(a.device.Index, sent))
		a.account.Receive(&a.debt, a.device.Index, 0)
		observe.Emit(a.Stream, Claimed{})
		a.share(true)
	}), func(r device.Refusal) {
		if len(files) > wire.MaxManifest && r.Class == wire.ClassReject {
			a.Tally.Count(results.ManifestsFull, 1)
			a.leaveUnclaimed()
		} else {
			refused(r)
		}
	})
	if a.failures < freshStarts {
		a.debt.Progressed(a.Now() + extra)
	}
}

// restores reports whether the scenario has a restore, which takes a chain back by design.
func (m *Module) restores() bool { return m.Plan.Has(scenarios.Restore) }

// share ends an upload, with the envelope that names its file.
func (a *attempt) share(claimed bool) {
	s, f := a.Plan.Scenario, a.job.File
	grace := s.Relay.Grace()
	f.Exposed = grace < (s.Duration+s.Drain).D() && (!claimed || a.Now()-a.job.due >= grace)
	// An answer that has waited for news from another shard is handled at the time of its arrival, and no envelope may be dated back to that.
	a.Clock.After(0, func() {
		if !a.Halted {
			a.announce(a.client, f)
		}
	})
	a.finish()
}

// expectRefusals words the refusals that are part of claiming a file, ahead of those that other kinds expect.
func (m *Module) expectRefusals() {
	others := m.Expects
	m.Expects = func(o observe.Refused) string {
		if c := m.clients[o.Device]; c != nil && c.asking != nil && o.Error.Is(wire.Malformed) {
			switch c.asking.message.(type) {
			case wire.Manifest:
				return "Manifests that were refused, as they are when another takes their sequence or their list is full"
			case wire.AskPosition:
				return "Requests for a chain's position that were refused, as they are by releases that tell none"
			}
		}
		if others == nil {
			return ""
		}
		return others(o)
	}
}
