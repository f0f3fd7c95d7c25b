package observe

import "time"

// FaultBegan says that the run has begun to hinder a device. Faults may overlap, and each has its FaultEnded.
type FaultBegan struct {
	Device int
	// OfRelay says that the fault is in the relay or its database, rather than in the device or its link.
	OfRelay bool
	// OnlyDelays says that the device goes on reading all that it is sent, so that the relay has no cause to hang up.
	// Adds is then the most that the fault adds to a round trip.
	OnlyDelays bool
	Adds       time.Duration
}

// FaultEnded says that the run has undone one fault.
type FaultEnded struct {
	Device int
	// These are as they were when the fault began.
	OfRelay, OnlyDelays bool
}

// Arriving says that a device tries to connect for the first time, during the load.
type Arriving struct{ Device int }

// OverBudget says that a device, by its own count, has sent more than a relay must allow, and has been
// told to wait. Frames that were due from From on may be held up until Until.
type OverBudget struct {
	Device      int
	From, Until time.Duration
}

// Tick says that another second has passed, so that whatever has waited too long can be settled.
type Tick struct{}

// Report asks readers that keep counts of their own to add them to the run's tally.
type Report struct{}

// Ending says that no more frames will be observed, so that whatever is in flight must be settled.
type Ending struct {
	// Flushed says that every device has had the answers to two last requests. Without that, something that is missing may only be late.
	Flushed bool
}

// Auditing says that the run is about to ask for what the relay has stored. Whatever comes from now on was asked for, and pays no earlier debt.
type Auditing Ending

// Ended follows Ending, once all that was in flight has been settled.
type Ended struct{ Flushed bool }
