package results

import (
	"regexp"
	"slices"
	"strings"
)

// untypedWords are how releases that stored no kinds worded their reasons. The first match decides.
// This is the only code that may read a reason's words.
var untypedWords = []struct {
	kind  ReasonKind
	words string
}{
	{CheckFailed, `^[a-z-]+ failed: `},
	{GeneratorBehind, `generator fell behind`},
	{OwnLag, `generator's own lag|generator was behind`},
	{BusyHost, `crowding this machine`},
	{Interrupted, `was interrupted|interrupted before|generator last saved|made: .*context canceled`},
	{TooFewDescriptors, `ulimit -n`},
	{WorkerLost, `fallen silent|from another worker|A worker's news|cut short: worker \d`},
	{OwnFailure, `[Nn]ot the relay's doing|generator ran out of|could not be made: (initdb|PostgreSQL)`},
	{NotMade, `could not be made`},
	{StoppedByThreshold, `threshold that aborts`},
	{FaultFailed, `fault could not be injected`},
	{ProcessEnded, `cut short: .* ended with`},
	{TooFewSamples, `too few samples|no samples|samples, and a p99 needs`},
	{CheckNotExercised, `was not exercised`},
	{CheckUndecided, `could not be decided`},
	{NotMeasured, ` must be .*, and was |a gap|is not this run's`},
	{LoadWithheld, `of the load was offered|had no answer had filled`},
	{Unserved, `never acknowledged|never connected|never finished catching up|Some (commits|files) had not`},
	{UnreadableFrame, `frame that could not be read`},
}

// typed gives each reason that an earlier release stored as words alone its kind, and its check or figure.
func (s Summary) typed(texts []string) (all []Reason) {
	for _, text := range texts {
		r := Reason{Kind: Untested, Text: text}
		for _, old := range untypedWords {
			if regexp.MustCompile(old.words).MatchString(text) {
				r.Kind = old.kind
				break
			}
		}
		if first, _, _ := strings.Cut(text, " "); slices.Contains(CheckNames(), CheckName(first)) {
			r.Check = CheckName(first)
		}
		for _, t := range s.Thresholds {
			if strings.HasPrefix(text, t.Figure+" must be "+t.Limit+",") {
				if r.Figure = t.Figure; t.Verdict == Fail {
					r.Kind = ThresholdFailed
				}
			}
		}
		all = append(all, r)
	}
	return all
}
