package observe

import "time"

// OutageDeclared says that the user has set aside the time from now until then, on the clock, for a restart that is done by hand.
type OutageDeclared struct{ Until time.Duration }
