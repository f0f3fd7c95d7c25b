package results

// Copying is a back-up or a restore event as it ran. In virtual time nothing is measured of it.
type Copying struct {
	// Event is its index in Summary.Events.
	Event int `json:"event"`
	// With names what did the work.
	With string `json:"with,omitempty"`
	// Start is in seconds from the start of the load. It is later than the event's own time if it waited for another.
	Start float64 `json:"start_s"`
	// Took is the seconds until it ended or failed, and Done says which. A restore ends when the relay serves again.
	Took *float64 `json:"took_s"`
	Done bool     `json:"done"`
	// Killed says that something else killed the program, as the kernel does when memory runs out.
	Killed bool `json:"killed,omitempty"`
	// Bytes is the size of a backup, and PeakRSS the most memory that the program held. Each is 0 if it is not known.
	Bytes   int64 `json:"size_bytes,omitempty"`
	PeakRSS int64 `json:"peak_rss_bytes,omitempty"`
	// FirstTry is set if the data was too large for the relay's own command. Took includes its time.
	FirstTry *FirstTry `json:"first_try,omitempty"`
}

// FirstTry is a command that had to be given up for another.
type FirstTry struct {
	With    string  `json:"with"`
	Took    float64 `json:"took_s"`
	PeakRSS int64   `json:"peak_rss_bytes,omitempty"`
	// Limit is ByMemory or ByDatabaseLimit. Why says it in words, which follow the command's name.
	Limit Bottleneck `json:"limit"`
	Why   string     `json:"why"`
}

// Backup is a back-up event, with the latencies of acks and deliveries before it and while it ran.
type Backup struct {
	Copying
	Before map[Measure]Latency `json:"latency_before"`
	During map[Measure]Latency `json:"latency_during"`
}

// Restore is a restore event. Outage and AllBack are as in its Restart.
type Restore struct {
	Copying
	Outage  *float64 `json:"outage_s"`
	AllBack *float64 `json:"all_back_s"`
}
