package results

import "slices"

// Reason is one reason why a run did not pass. Decide by its Kind, Check and Figure. Its Text is only to be shown.
type Reason struct {
	Kind ReasonKind `json:"kind"`
	// Check or Figure is set if the reason concerns that one check, or the threshold on that figure.
	Check  CheckName `json:"check,omitempty"`
	Figure string    `json:"figure,omitempty"`
	Text   string    `json:"text"`
	// Part is set if the reason was taken over from that part of the command.
	Part string `json:"part,omitempty"`
}

// ReasonKind tells reasons apart.
type ReasonKind string

// These kinds fail a run.
const (
	CheckFailed     ReasonKind = "check-failed"
	ThresholdFailed ReasonKind = "threshold-failed"
)

// These kinds say that the generator's side slowed a run.
const (
	// GeneratorBehind means that the generator was late for so much of the run that none of its timing can be trusted.
	GeneratorBehind ReasonKind = "generator-behind"
	// OwnLag and BusyHost mean that the generator's lag, or other work on its machine, could explain a missed check or threshold.
	OwnLag   ReasonKind = "own-lag"
	BusyHost ReasonKind = "busy-host"
	// DiskFull means that the disk filled up under a relay that wealdsim started.
	DiskFull ReasonKind = "disk-full"
)

// These kinds say that the generator's side stopped a run, or a part of it. Summary.NotMade says whether that was before the load.
const (
	// Interrupted means that the user stopped the run, or that the generator was killed.
	Interrupted       ReasonKind = "interrupted"
	WorkerLost        ReasonKind = "worker-lost"
	TooFewDescriptors ReasonKind = "too-few-descriptors"
	// OwnFailure is any other failure of the generator, its result folder or its throwaway database.
	OwnFailure ReasonKind = "own-failure"
)

// These kinds keep a run from passing, and nothing on the generator's side is known to explain them.
const (
	CheckUndecided    ReasonKind = "check-undecided"
	CheckNotExercised ReasonKind = "check-not-exercised"
	TooFewSamples     ReasonKind = "too-few-samples"
	// NotMeasured means that a threshold's figure, or something that the user asked to watch, is missing in whole or in part.
	NotMeasured ReasonKind = "not-measured"
	// Untested means that a part of the scenario did not take place.
	Untested ReasonKind = "untested"
	// NotMade means that the relay could not be started, reached or entered.
	NotMade            ReasonKind = "not-made"
	StoppedByThreshold ReasonKind = "stopped-by-threshold"
	// ProcessEnded means that the relay, its database or its proxy ended by itself under the load.
	ProcessEnded ReasonKind = "process-ended"
	// FaultFailed means that a fault could not be injected or mended.
	FaultFailed ReasonKind = "fault-failed"
	// LoadWithheld means that sends were held back, since too many were waiting for the relay.
	LoadWithheld ReasonKind = "load-withheld"
	// Unserved means that devices were still waiting for the relay when the run ended.
	Unserved        ReasonKind = "unserved"
	UnreadableFrame ReasonKind = "unreadable-frame"
)

// SetReasons replaces both Why and Reasons.
func (s *Summary) SetReasons(why ...Reason) {
	s.Why, s.Reasons = why, nil
	for _, r := range why {
		s.Reasons = append(s.Reasons, r.Text)
	}
}

// HasReason reports whether the run gives a reason of one of those kinds.
func (s Summary) HasReason(kinds ...ReasonKind) bool {
	return slices.ContainsFunc(s.Why, func(r Reason) bool { return slices.Contains(kinds, r.Kind) })
}
