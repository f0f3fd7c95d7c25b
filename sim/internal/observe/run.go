package observe

import "time"

// FaultBegan says that the run has begun to hinder a device. Faults may overlap, and each has its FaultEnded.
type FaultBegan struct {
	Device int
	// OfRelay says that the fault is in the relay or its database, rather than in the device or its link.
	OfRelay bool
	// OnlyDelays says that the device goes on reading all that it is sent, so that the relay has no cause to hang up.
	OnlyDelays bool
}

// FaultEnded says that the run has undone one fault.
type FaultEnded struct {
	Device int
	// OnlyDelays is as it was when the fault began.
	OnlyDelays bool
}

// Tick says that another second has passed, so that whatever has waited too long can be settled.
type Tick struct{}

// Report asks readers that keep counts of their own to add them to the run's tally.
type Report struct{}

// Ending says that no more frames will be observed, so that whatever is in flight must be settled.
type Ending struct {
	// Flushed says that every device has had an answer to a request which it made at FlushedAt.
	// Without that, something that is missing may only be late.
	Flushed   bool
	FlushedAt time.Duration
}

// Ended follows Ending, once all that was in flight has been settled.
type Ended struct{ Flushed bool }
