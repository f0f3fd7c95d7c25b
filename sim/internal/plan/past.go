package plan

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"wealdsim/internal/words"
	"wealdsim/scenarios"
)

// Devices are taken to have been online for one Workday, on five days of each week. OnlineShare is what that makes of all time.
const (
	Workday     = 10 * time.Hour
	OnlineShare = float64(5*Workday) / float64(7*24*time.Hour)
)

// The most that `age` may leave on a relay. Every SUB replays all of a group's commits, so those have a limit for each group too.
const (
	mostPastRows    = 20_000_000
	mostPastCommits = 100_000
	mostReplayBytes = 256 << 20
	mostCommitBytes = 1 << 30 // in all groups, since a hub holds them in memory
)

// mixParts is the denominator of Mix.Attesting.
const mixParts = 1 << 20

// Mix says what the old envelope with any seq is like, and each old commit. It does not change as a group grows older.
type Mix struct {
	// Attesting envelopes in every 2^20 are attestations, and they are evenly spread among the others.
	Attesting uint64
	// The sizes are those of an ordinary envelope's ciphertext, of an attestation's, and of a commit.
	Size, AttestationSize, CommitSize int
}

func (m Mix) attestationsUpTo(seq uint64) uint64 { return seq * m.Attesting / mixParts }

// SizeOf is the size of the ciphertext with that seq.
func (m Mix) SizeOf(seq uint64) int {
	if m.attestationsUpTo(seq) > m.attestationsUpTo(seq-1) {
		return m.AttestationSize
	}
	return m.Size
}

// Past is what one group holds before the run. The zero value is an empty group.
type Past struct {
	Mix
	// Retention has removed the envelopes with seqs up to Removed. The group holds every one from there to Last, inclusive.
	Removed, Last uint64
	// Unknown is how many more follow Last whose hashes cannot be derived. Only a history that was written over the protocol has any.
	Unknown uint64
	// Span is the time over which all those were written, evenly. It ends with the start of the run.
	Span time.Duration
	// Commits have the seqs from 0 on.
	Commits int
}

// First is the seq of the oldest envelope. It is past Last if there is none.
func (p Past) First() uint64 { return p.Removed + 1 }

// Envelopes is how many the group holds, attestations included.
func (p Past) Envelopes() int { return int(p.Last - p.Removed) }

// Attestations is how many of the envelopes are attestations.
func (p Past) Attestations() int {
	return int(p.attestationsUpTo(p.Last) - p.attestationsUpTo(p.Removed))
}

// Rows counts envelopes and commits.
func (p Past) Rows() int { return p.Envelopes() + p.Commits }

// Bytes adds up the ciphertexts and the commits.
func (p Past) Bytes() int64 {
	n := int64(p.Attestations())
	return (int64(p.Envelopes())-n)*int64(p.Size) + n*int64(p.AttestationSize) + int64(p.Commits)*int64(p.CommitSize)
}

// Ago is how long before the run the envelope with that seq was written.
func (p Past) Ago(seq uint64) time.Duration {
	return time.Duration(float64(p.Span) * float64(p.Last+p.Unknown-seq) / float64(max(p.Last+p.Unknown-p.Removed, 1)))
}

// Since is the seq of the oldest envelope that was written less than that long before the run.
func (p Past) Since(ago time.Duration) uint64 {
	if ago >= p.Span {
		return p.First()
	}
	end := p.Last + p.Unknown
	return end + 1 - uint64(math.Ceil(float64(end-p.Removed)*float64(ago)/float64(p.Span)))
}

// Holdings are the totals of what a relay stores. They are not rounded to whole rows.
type Holdings struct {
	// Envelopes are the ordinary ones, among which is one for each file.
	Envelopes, Attestations, Commits float64
	// Bytes adds up the ciphertexts of those three. FileBytes adds up the files, which a relay keeps outside its database.
	Bytes, FileBytes float64
}

// Rows counts envelopes, attestations and commits.
func (h Holdings) Rows() float64 { return h.Envelopes + h.Attestations + h.Commits }

// Times is the holdings of that many such fleets.
func (h Holdings) Times(n float64) Holdings {
	return Holdings{n * h.Envelopes, n * h.Attestations, n * h.Commits, n * h.Bytes, n * h.FileBytes}
}

// pace is what some groups are sent in each second for which their devices are online.
type pace struct{ groups, envelopes, attestations, files float64 }

// paces has one for each group of a workspace of the population. Files go where envelopes go, or to the root if nobody writes.
func (p *Plan) paces(w Workspace) []pace {
	s, paces, written := p.Scenario, slices.Repeat([]pace{{groups: 1}}, w.Groups), 0.0
	for g, rate := range p.WriteRates(w) {
		paces[g].envelopes, written = rate, written+rate
	}
	if a := s.Attestations; a != nil {
		paces[0].attestations = float64(w.Size) * (1/a.Every.D().Seconds() + 1/Workday.Seconds())
	}
	if s.Files == nil {
		return paces
	}
	files := float64(w.Size) * float64(s.Files.Rate)
	if written == 0 {
		paces[0].files = files
		return paces
	}
	for g := range paces {
		paces[g].files = files * paces[g].envelopes / written
	}
	return paces
}

// asStated is the plan at the scenario's full speed, at which the past was written even if the run is slowed.
func (p *Plan) asStated() *Plan {
	p = new(*p)
	p.Scenario = p.Scenario.Stated()
	return p
}

// kept is how much of that age is within the scenario's retention.
func kept(s scenarios.Scenario, age time.Duration) time.Duration {
	return min(age, cmp.Or(s.Retention.D(), age))
}

// holdings is what a relay holds after that long at this pace, including population.history and commits.history.
func (at pace) holdings(s scenarios.Scenario, age time.Duration) Holdings {
	online := kept(s, age).Seconds() * OnlineShare
	h := Holdings{
		Envelopes:    at.groups*float64(s.Population.History) + (at.envelopes+at.files)*online,
		Attestations: at.attestations * online,
	}
	if c := s.Commits; c != nil {
		h.Commits = at.groups * (float64(c.History) + float64(c.Rate)*age.Seconds()*OnlineShare)
	}
	h.Bytes = h.Envelopes*float64(s.Writers.Size) + h.Commits*float64(s.CommitSize())
	if s.Attestations != nil {
		h.Bytes += h.Attestations * float64(s.Attestations.Size)
	}
	if s.Files != nil {
		h.FileBytes = at.files * online * float64(s.Files.Size)
	}
	return h
}

// Growth returns a function that gives what the population has left on a relay at any age, whatever the scenario's own age is.
// The function is cheap and applies no limit, and the plan may be one from Population.
func (p *Plan) Growth() func(age time.Duration) Holdings {
	p = p.asStated()
	var all pace
	for _, w := range p.Workspaces {
		if w.Probe != nil {
			continue
		}
		for _, g := range p.paces(w) {
			all = pace{all.groups + g.groups, all.envelopes + g.envelopes, all.attestations + g.attestations, all.files + g.files}
		}
	}
	return func(age time.Duration) Holdings { return all.holdings(p.Scenario, age) }
}

// HasPast reports whether the scenario asks for anything to be stored before the run.
func HasPast(s scenarios.Scenario) bool {
	return s.Aged() > 0 || s.Population.History > 0 || s.CommitHistory() > 0
}

// Pasts says what each group of a workspace holds before the run. A probe's groups start empty.
func (p *Plan) Pasts(w Workspace) []Past {
	p = p.asStated()
	s, pasts := p.Scenario, make([]Past, w.Groups)
	if w.Probe != nil || !HasPast(s) {
		return pasts
	}
	age := s.Aged().D()
	for g, at := range p.paces(w) {
		h, past := at.holdings(s, age), &pasts[g]
		past.Size, past.CommitSize, past.Commits = int(s.Writers.Size), s.CommitSize(), int(math.Round(h.Commits))
		if h.Attestations > 0 {
			past.AttestationSize = int(s.Attestations.Size)
			past.Attesting = uint64(math.Round(mixParts * h.Attestations / (h.Attestations + h.Envelopes)))
		}
		if held := uint64(math.Round(h.Envelopes + h.Attestations)); held > 0 {
			past.Span = kept(s, age)
			past.Removed = uint64(math.Round((at.envelopes + at.files + at.attestations) * (age - past.Span).Seconds() * OnlineShare))
			past.Last = past.Removed + held
		}
	}
	return pasts
}

// Stored adds up the pasts of those workspaces.
func (p *Plan) Stored(workspaces []Workspace) (envelopes, commits int, bytes int64) {
	for _, w := range workspaces {
		for _, past := range p.Pasts(w) {
			envelopes, commits, bytes = envelopes+past.Envelopes(), commits+past.Commits, bytes+past.Bytes()
		}
	}
	return envelopes, commits, bytes
}

// OldCommits is how many commits each group of a scenario's population holds before the run.
func OldCommits(s scenarios.Scenario) int {
	return int(math.Round(pace{groups: 1}.holdings(s.Stated(), s.Aged().D()).Commits))
}

// checkAge refuses an age that leaves more than can be written and audited.
func (p *Plan) checkAge() error {
	s := p.Scenario
	if s.Aged() == 0 {
		return nil
	}
	if n := OldCommits(s); n > mostPastCommits || n*s.CommitSize() > mostReplayBytes {
		return fmt.Errorf("age: %s leaves %s commits (%s) in each group, and the limit is %s commits or %s; lower age or commits.rate",
			s.Aged(), words.Count(n), words.Bytes(int64(n*s.CommitSize())), words.Count(mostPastCommits), words.Bytes(int64(mostReplayBytes)))
	}
	h := p.Growth()(s.Aged().D())
	if bytes := h.Commits * float64(s.CommitSize()); bytes > mostCommitBytes {
		return fmt.Errorf("age: %s leaves %s of commits, and the limit is %s; lower age or commits.rate",
			s.Aged(), words.Bytes(bytes), words.Bytes(int64(mostCommitBytes)))
	}
	if h.Rows() > mostPastRows {
		return fmt.Errorf("age: %s leaves %s envelopes, %s attestations and %s commits, and the limit is %s in all; "+
			"lower age or the rates, or set retention", s.Aged(), words.Count(int64(h.Envelopes)), words.Count(int64(h.Attestations)),
			words.Count(int64(h.Commits)), words.Count(mostPastRows))
	}
	return nil
}

// AgeAssumption says what the scenario's age was taken to have left, and why. It is empty if there is no age.
func (p *Plan) AgeAssumption() string {
	s := p.Scenario
	if s.Aged() == 0 {
		return ""
	}
	envelopes, commits, bytes := p.Stored(p.Workspaces)
	text := fmt.Sprintf("An age of %s is taken to have left %s envelopes and %s commits (%s), "+
		"from devices that were online for ten hours on five days of each week.",
		s.Aged(), words.Count(envelopes), words.Count(commits), words.Bytes(bytes))
	if s.Files != nil {
		text += " Each old file has its envelope, but its body is not stored."
	}
	return text
}
