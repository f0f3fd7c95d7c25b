package learn

import (
	"cmp"
	"math"
	"slices"
	"time"

	"wealdsim/scenarios"
)

const (
	// workday is in seconds.
	workday     = float64(time.Duration(scenarios.Workday) / time.Second)
	onlineShare = scenarios.OnlineShare
	// firstGroups is how many groups that hold everyone a workspace starts with: the root, general and activity.
	firstGroups = 3
)

// usage is what the facts say of a relay's use, in figures that one odd row does not move.
type usage struct {
	// devices and people are those of the workspaces in use. size is the devices of the workspace that the median device is in.
	devices, people, workspaces, size int
	// kept is the milliseconds that the stored envelopes span, and age those since the first write.
	kept, age float64
	// removed says that envelopes have been deleted from the start of the logs.
	removed bool
	// attestations and rootWrites are the envelopes of the root groups, and writes are all that are no attestations.
	attestations, rootWrites, writes sample
	// weekAttestations and weekWrites are a closer sample of those of the last week.
	weekAttestations, weekWrites sample
	// busiestHour is the most writes in an hour of the last month.
	busiestHour    float64
	commits, files sample
	// fileRate is the files a second of all devices, and fileShare is the part of the writes that name a file.
	fileRate, fileShare float64
	// channels are the groups in use other than the roots, the busiest first.
	channels []*group
}

// online turns a span in milliseconds into the seconds of it for which devices are taken to be online. Under a day, that is all of it.
func online(span float64) float64 {
	if span < day {
		return span / 1000
	}
	return span / 1000 * onlineShare
}

// inUse returns the workspaces that are no strays, and the groups of each, the busiest first.
// Workspaces that each hold under a hundredth of the largest are strays, unless together they hold more than that.
func (f Facts) inUse() (workspaces []workspace, lists [][]*group) {
	groups, rows, most := map[string][]*group{}, map[string]float64{}, 0.0
	for _, g := range f.groups {
		if len(g.envelopes.kept) >= few || len(g.commits.kept) >= few {
			groups[g.workspace] = append(groups[g.workspace], g)
			rows[g.workspace] += g.stored() + g.commits.kept.count()
			most = max(most, rows[g.workspace])
		}
	}
	if len(groups) == 0 {
		return f.workspaces, nil
	}
	small, least := 0.0, most/100
	for _, n := range rows {
		if n <= least {
			small += n
		}
	}
	if small > least {
		least = 0
	}
	for _, w := range f.workspaces {
		if rows[w.name] > least {
			slices.SortStableFunc(groups[w.name], busiestFirst)
			workspaces, lists = append(workspaces, w), append(lists, groups[w.name])
		}
	}
	return workspaces, lists
}

func (f Facts) usage() (u usage) {
	workspaces, lists := f.inUse()
	u.count(workspaces)
	envelopes, written := sample{}, 0.0
	for _, g := range slices.Concat(lists...) {
		envelopes, u.commits = append(envelopes, g.envelopes.kept...), append(u.commits, g.commits.kept...)
		written += float64(g.envelopes.written)
	}
	u.date(envelopes, written)
	rootRank, attested := u.findRoot(lists)
	var recent sample
	for _, groups := range lists {
		for rank, g := range groups {
			if rank != min(rootRank, len(groups)-1) {
				u.channels, u.writes, recent = append(u.channels, g), append(u.writes, g.envelopes.kept...), append(recent, g.envelopes.recent...)
				u.weekWrites = append(u.weekWrites, g.envelopes.week...)
				continue
			}
			u.attestations = append(u.attestations, g.envelopes.kept.where(attested.holds)...)
			u.rootWrites = append(u.rootWrites, g.envelopes.kept.where(attested.lacks)...)
			recent = append(recent, g.envelopes.recent.where(attested.lacks)...)
			u.weekAttestations = append(u.weekAttestations, g.envelopes.week.where(attested.holds)...)
			u.weekWrites = append(u.weekWrites, g.envelopes.week.where(attested.lacks)...)
		}
	}
	u.writes, u.busiestHour = append(u.writes, u.rootWrites...), recent.busiestHour()
	slices.SortStableFunc(u.channels, busiestFirst)
	u.weighFiles(f.files)
	return u
}

func (u *usage) weighFiles(files sample) {
	if len(files) < few {
		return
	}
	// Files may be kept for a shorter or longer time than envelopes, but it takes more than a handful to measure that.
	span := u.kept
	if own := files.span(); len(files) >= 5*evidence && own >= day {
		span = own
	}
	u.files, u.fileRate = files, files.count()/online(span)
	u.fileShare = min(u.fileRate*online(u.kept)/max(u.writes.count(), 1), 1)
}

// writeRate is the envelopes a second that leave so many stored, beside the ones that a scenario writes for its files.
func (u *usage) writeRate(stored float64) float64 { return stored * (1 - u.fileShare) / online(u.kept) }

func busiestFirst(a, b *group) int { return cmp.Compare(b.stored(), a.stored()) }

func (g *group) stored() float64 { return math.Round(g.envelopes.kept.count()) }

func (u *usage) count(workspaces []workspace) {
	u.workspaces = len(workspaces)
	for _, w := range workspaces {
		u.devices, u.people = u.devices+w.devices, u.people+w.recoveryKeys
	}
	seen := 0
	for _, w := range slices.SortedFunc(slices.Values(workspaces), func(a, b workspace) int { return a.devices - b.devices }) {
		if seen*2 <= u.devices {
			u.size = w.devices
		}
		seen += w.devices
	}
}

// date finds the age and the retention. Commits are never removed, so they show the age where envelopes were.
// Without them, the removed envelopes are taken to have come as fast as those that are kept.
func (u *usage) date(envelopes sample, written float64) {
	if u.kept = envelopes.span(); u.kept < 1000 {
		u.kept = hour // the rows have no times to go by
	}
	u.age = max(u.kept, u.commits.span())
	u.removed = u.kept >= day && envelopes.count() < 0.95*written
	if u.removed && u.age < 1.05*u.kept {
		u.age = u.kept * written / envelopes.count()
	}
}

// findRoot says where the root group stands among each workspace's busiest. It is the one with attestations, or else the busiest
// that has no recovery wraps.
func (u *usage) findRoot(lists [][]*group) (rootRank int, attested band) {
	most := 0.0
	if len(lists) > 0 {
		rootRank = max(slices.IndexFunc(lists[0], func(g *group) bool { return g.people == 0 }), 0)
	}
	for candidate := range 4 * firstGroups {
		var root, others sample
		for _, groups := range lists {
			for rank, g := range groups {
				if rank == candidate && g.people == 0 {
					root = append(root, g.envelopes.kept...)
				} else {
					others = append(others, g.envelopes.kept...)
				}
			}
		}
		b, n := findAttestations(root, others, float64(u.devices)*online(u.kept))
		// Beside a root that is full of attestations, the ordinary writes of a channel stand out too.
		if usual := float64(u.devices) * online(u.kept) / usualInterval; min(n/usual, usual/n) > most {
			rootRank, attested, most = candidate, b, min(n/usual, usual/n)
		}
	}
	return rootRank, attested
}
