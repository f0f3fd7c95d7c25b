package observe

// BackingUp says that a backup is about to begin. All that is known to be stored by now will be in it, and anything later may not be.
type BackingUp struct{}

// Restored says that the relay serves again, as its newest backup had it. No device is connected at this moment.
type Restored struct{}
