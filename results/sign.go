package results

import "cmp"

// Sign is something seen in a run that points to a cause. Only a diagnosis reads it, and it decides no verdict.
type Sign string

// These signs are seen by devices under no fault.
const (
	// SilentUntilHangUp and OpenUntilHangUp each count the unexpected hang-ups. Their times are how long the connection had carried nothing, and had been open.
	SilentUntilHangUp Sign = "hang-up/silent"
	OpenUntilHangUp   Sign = "hang-up/open"
	// ClosedAsTooBig is a hang-up with the close code 1009.
	ClosedAsTooBig Sign = "hang-up/too-big"
	// AccessSetOff is an AUTH_ACK which says that the relay enforces no access set.
	AccessSetOff Sign = "relay/access-set-off"

	// FileStatus is followed by the HTTP status with which a transfer failed and the subtype of that answer, as in "file/413/html".
	FileStatus    Sign = "file/"
	FileCut       Sign = "file/cut"
	FileElsewhere Sign = "file/elsewhere"
	FileUnreached Sign = "file/unreached"
	FileGone      Sign = "file/gone"
	FileAltered   Sign = "file/altered"
)

// These signs are seen in the relay's process, its /healthz and its /readyz.
const (
	RefusedToStart Sign = "relay/refused-to-start"
	EndedAtStart   Sign = "relay/ended-at-start"
	Fronted        Sign = "relay/behind-a-proxy"
	ReadOnlyMode   Sign = "relay/read-only"
	StorageDown    Sign = "relay/storage-down"
	DatabaseDown   Sign = "relay/database-down"
)

// These signs are seen in PostgreSQL.
const (
	// DatabaseError is followed by the SQLSTATE of an error that one of wealdsim's own connections met.
	DatabaseError    Sign = "database/error/"
	DatabaseGone     Sign = "database/gone"
	DatabasePooled   Sign = "database/pooled"
	ServerSlotsFull  Sign = "database/max-connections"
	RoleSlotsFull    Sign = "database/role-connection-limit"
	OwnSlotsFull     Sign = "database/connection-limit"
	LoginBarred      Sign = "database/login-barred"
	InRecovery       Sign = "database/standby"
	ReadOnlyDefault  Sign = "database/read-only"
	ShortTimeout     Sign = "database/timeout"
	StandbyGone      Sign = "database/no-synchronous-standby"
	PrivilegeMissing Sign = "database/privilege"
	HoldsLock        Sign = "database/holds-lock"
	HoldsHorizon     Sign = "database/holds-horizon"
)

// Sighting is all the occasions on which one sign was seen.
type Sighting struct {
	Count int64 `json:"count"`
	// Detail is a clause about the first of them, and Subject is what a remedy must name, such as a role.
	Detail  string    `json:"detail,omitempty"`
	Subject string    `json:"subject,omitempty"`
	Times   Histogram `json:"times,omitempty"`
}

// Signs are the sightings of each sign.
type Signs map[Sign]Sighting

// maxSigns bounds the kinds, since a server chooses its status codes.
const maxSigns = 60

// Add counts other signs in.
func (s *Signs) Add(o Signs) {
	for sign, seen := range o {
		if *s == nil {
			*s = Signs{}
		}
		if sum, known := (*s)[sign]; known || len(*s) < maxSigns {
			(*s)[sign] = Sighting{sum.Count + seen.Count, cmp.Or(sum.Detail, seen.Detail), cmp.Or(sum.Subject, seen.Subject), sum.Times.Merge(seen.Times)}
		}
	}
}
