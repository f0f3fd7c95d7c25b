package plan

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"wealdsim/internal/words"
	"wealdsim/scenarios"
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

// Mix gives the size of each envelope and commit in a group's history. It does not change as the group grows older.
type Mix struct {
	// Attesting is how many in every 2^20 envelopes are attestations. They are evenly spread among the others.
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
	// Commits is how many commits the group holds. Their seqs count from 0.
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

// Pace is how much is written to a group in each second for which its devices are online. Envelopes includes one for each file.
type Pace struct{ Envelopes, Attestations float64 }

// Holding is the expected size of a group's history. Unlike a Past, it is not rounded to whole rows.
type Holding struct {
	Envelopes, Attestations, Commits float64
	// Span is the time over which the envelopes and attestations were written.
	Span time.Duration
}

// Log counts the envelopes and the attestations.
func (h Holding) Log() float64 { return h.Envelopes + h.Attestations }

// Rows counts those and the commits.
func (h Holding) Rows() float64 { return h.Log() + h.Commits }

// Bytes adds up their ciphertexts, at the sizes that the scenario gives.
func (h Holding) Bytes(s scenarios.Scenario) float64 {
	bytes := h.Envelopes*float64(s.Writers.Size) + h.Commits*float64(s.CommitSize())
	if s.Attestations != nil {
		bytes += h.Attestations * float64(s.Attestations.Size)
	}
	return bytes
}

// Attesting is how many attestations a device writes for each second online, counting the one that it writes on connecting each day.
func Attesting(s scenarios.Scenario) float64 {
	if s.Attestations == nil {
		return 0
	}
	return 1/s.Attestations.Every.D().Seconds() + 1/scenarios.Workday.D().Seconds()
}

// paces returns the pace of each of a workspace's groups. Files are spread over the groups as envelopes are, or go to the root if nobody writes.
func (p *Plan) paces(w Workspace) []Pace {
	s, paces, written, files := p.Scenario, make([]Pace, w.Groups), 0.0, 0.0
	for g, rate := range p.WriteRates(w) {
		paces[g].Envelopes, written = rate, written+rate
	}
	paces[0].Attestations = float64(w.Size) * Attesting(s)
	if s.Files != nil {
		files = float64(w.Size) * float64(s.Files.Rate)
	}
	if written == 0 {
		paces[0].Envelopes = files
		return paces
	}
	for g := range paces {
		paces[g].Envelopes *= 1 + files/written
	}
	return paces
}

// asStated is the plan at the scenario's full speed, at which the past was written even if the run is slowed.
func (p *Plan) asStated() *Plan {
	p = new(*p)
	p.Scenario = p.Scenario.Stated()
	return p
}

// Holding is what a group holds at the scenario's age, within its retention, and with population.history and commits.history.
func (at Pace) Holding(s scenarios.Scenario) Holding {
	age := s.Aged().D()
	h := Holding{Span: min(age, cmp.Or(s.Retention.D(), age))}
	online := h.Span.Seconds() * scenarios.OnlineShare
	h.Envelopes, h.Attestations = float64(s.Population.History)+at.Envelopes*online, at.Attestations*online
	if limit := float64(s.Population.HistoryLimit); limit > 0 && h.Log() > limit {
		part := limit / h.Log()
		h = Holding{Envelopes: part * h.Envelopes, Attestations: part * h.Attestations, Span: time.Duration(part * float64(h.Span))}
	}
	if c := s.Commits; c != nil {
		h.Commits = float64(c.History) + float64(c.Rate)*age.Seconds()*scenarios.OnlineShare
	}
	return h
}

// HasPast reports whether the scenario asks for anything to be stored before the run.
func HasPast(s scenarios.Scenario) bool {
	return s.Aged() > 0 || s.Population.History > 0 || s.CommitHistory() > 0
}

// Pasts says what each group of a workspace holds before the run. A probe's groups start empty,
// but for the long log of a probe-answers, which begins with population.history so that less of it need be written.
func (p *Plan) Pasts(w Workspace) []Past {
	p = p.asStated()
	s, pasts := p.Scenario, make([]Past, w.Groups)
	if w.Probe != nil && w.Probe.Event.Do == scenarios.ProbeAnswers {
		pasts[LongGroup] = Past{Mix: Mix{Size: oldProbeEnvelope}, Last: uint64(min(s.Population.History, w.Probe.Event.Envelopes))}
	}
	if w.Probe != nil || !HasPast(s) {
		return pasts
	}
	age := s.Aged().D()
	for g, at := range p.paces(w) {
		h, past := at.Holding(s), &pasts[g]
		past.Size, past.CommitSize, past.Commits = int(s.Writers.Size), s.CommitSize(), int(math.Round(h.Commits))
		if h.Attestations > 0 {
			past.AttestationSize = int(s.Attestations.Size)
			past.Attesting = uint64(math.Round(mixParts * h.Attestations / h.Log()))
		}
		if held := uint64(math.Round(h.Log())); held > 0 {
			past.Span = h.Span
			past.Removed = uint64(math.Round((at.Envelopes + at.Attestations) * (age - past.Span).Seconds() * scenarios.OnlineShare))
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
	return int(math.Round(Pace{}.Holding(s.Stated()).Commits))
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
	envelopes, commits, _ := p.Stored(p.Workspaces)
	if bytes := int64(commits) * int64(s.CommitSize()); bytes > mostCommitBytes {
		return fmt.Errorf("age: %s leaves %s of commits, and the limit is %s; lower age or commits.rate",
			s.Aged(), words.Bytes(bytes), words.Bytes(int64(mostCommitBytes)))
	}
	if envelopes+commits > mostPastRows {
		return fmt.Errorf("age: %s leaves %s envelopes and %s commits, and the limit is %s in all; "+
			"lower age or the rates, or set retention or population.history_limit", s.Aged(), words.Count(envelopes), words.Count(commits), words.Count(mostPastRows))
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
		text += " Each old file has its envelope and, as far as a manifest holds them, its claim, but its body is not stored."
	}
	return text
}
