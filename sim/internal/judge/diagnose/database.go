package diagnose

import (
	"cmp"
	"fmt"

	"wealdsim/results"
	"wealdsim/sim/internal/judge/cause"
)

const (
	orSmallerPool = ", or lower " + poolSetting + " until the pool fits with three to spare, which wealdsim takes."
	thenRestart   = " Then restart the relay, whose connections keep their old settings."
)

// sharedMemory comes before a full disk, since PostgreSQL says "no space left on device" of both.
var sharedMemory = []trace{{
	cause: results.ByDatabaseLimit, phrase: "could not (resize|map|open) shared memory segment",
	what: "PostgreSQL ran out of shared memory in /dev/shm.", try: "Give it more, with shm_size in a compose file, or set max_parallel_workers_per_gather to 0.",
}}

// databaseLimits are what PostgreSQL's own errors, settings and sessions show. Those that stop every write come first.
var databaseLimits = []trace{{
	cause: results.ByDatabaseLimit, signs: signs{results.InRecovery}, phrase: "during recovery",
	what: "The database is a standby, which takes no writes.", try: "Point WEALD_RELAY_DATABASE_URL and --database-url at the primary, or promote this one.",
}, {
	cause: results.ByDatabaseLimit, signs: signs{results.ReadOnlyDefault}, phrase: "in a read-only transaction",
	what: "The database is set to be read-only.",
	try:  "Turn default_transaction_read_only off where it was set: for the role, the database or the server." + thenRestart,
}, {
	cause: results.ByDatabaseLimit, signs: signs{results.StandbyGone},
	what: "Every commit waits for a synchronous standby that is gone.", try: "Bring the standby back, or empty synchronous_standby_names and reload PostgreSQL.",
}, {
	cause: results.ByLongTransaction, signs: signs{results.HoldsLock}, only: inquiry.anotherSessionHeldIt,
	what: "A long transaction held locks that the relay needs.",
	try:  "End it, with SUBJECT, and find the client that left it open. A value for idle_in_transaction_session_timeout ends the next.",
}, {
	cause: results.ByDatabaseLimit, signs: signs{results.PrivilegeMissing}, phrase: "permission denied for (table|schema|sequence|database|function)|must be owner of",
	only: inquiry.statementsFailed, what: "A role lacks a privilege in the relay's database.",
	try: "Grant it: GRANT ALL ON ALL TABLES IN SCHEMA public TO SUBJECT, and likewise ON SCHEMA public.",
}, {
	cause: results.ByDatabaseLimit, signs: signs{results.RoleSlotsFull}, phrase: "too many connections for role",
	what: "The relay's role has as many connections as it may.", try: "Run ALTER ROLE SUBJECT CONNECTION LIMIT -1" + orSmallerPool,
}, {
	cause: results.ByDatabaseLimit, signs: signs{results.OwnSlotsFull}, phrase: "too many connections for database",
	what: "The relay's database has as many connections as it may.", try: "Run ALTER DATABASE SUBJECT CONNECTION LIMIT -1" + orSmallerPool,
}, {
	cause: results.ByDatabaseLimit, signs: signs{results.ServerSlotsFull}, phrase: "too many clients already|remaining connection slots are reserved",
	what: "PostgreSQL has no connection left for the relay's pool.", try: "Raise max_connections and restart PostgreSQL, end other clients' sessions" + orSmallerPool,
}, {
	cause: results.ByDatabaseLimit, signs: signs{results.LoginBarred},
	phrase: `password authentication failed|no pg_hba.conf entry|not permitted to log in|not currently accepting connections|(role|database) \S+ does not exist`,
	what:   "PostgreSQL does not let the role in.",
	try:    "Correct the role, the password or the name in the database's URL, or allow the login: in pg_hba.conf, or with ALTER ROLE SUBJECT LOGIN VALID UNTIL 'infinity'.",
}, {
	cause: results.ByDatabaseLimit, signs: signs{results.ShortTimeout}, phrase: "due to (lock|idle-in-transaction|idle-session|transaction) timeout", only: inquiry.statementsFailed,
	what: "A timeout of PostgreSQL's is too short for the relay's work.",
	try:  "Raise SUBJECT, or set it to 0, where it was set: for the role, the database or the server." + thenRestart,
}, {
	cause: results.ByDatabaseLimit, phrase: "due to statement timeout", only: func(q inquiry) bool { return q.Summary.NotMade },
	what: "PostgreSQL's statement_timeout is too short to set up a run.", try: "Raise statement_timeout, or set it to 0, for the role in --database-url.",
}, {
	cause: results.ByDatabaseLimit, phrase: "out of shared memory|exceeds temp_file_limit|could not fork new process",
	what: "PostgreSQL met a limit on its locks, its temporary files or its processes.",
	try:  "Raise the one that the error names: max_locks_per_transaction, temp_file_limit, or its host's limit on processes.",
}, {
	cause: results.ByDatabaseLimit, signs: signs{results.DatabasePooled},
	phrase: `unsupported startup parameter|prepared statement \S+ (already exists|does not exist)|no more connections allowed|query_wait_timeout`,
	only:   inquiry.statementsFailed, what: "A pooler stands before the database, and the relay's statements fail in it.",
	try: "Point WEALD_RELAY_DATABASE_URL at PostgreSQL itself, or pool by session, with room for the relay's pool and its startup options ignored.",
}, {
	cause: results.ByLongTransaction, signs: signs{results.HoldsHorizon},
	only: func(q inquiry) bool { return q.waited() && !q.delayIsShared() },
	what: "A long transaction kept PostgreSQL from pruning the rows that every write updates, so each write had more old versions to pass.",
	try:  "End it, with SUBJECT, and run VACUUM. Take dumps and long reports from a replica.",
}, {
	cause: results.ByProcessEnded, signs: signs{results.EndedAtStart},
	what: "The relay ended before it served.", try: "Mend what its last words name. Its log is in the result folder.",
}}

// saidItFailed reports whether the relay said that its database had failed it.
func (q inquiry) saidItFailed() bool {
	if _, quote := q.logged("retry/backpressure"); quote != "" && q.Summary.NotMade {
		return true
	}
	return q.refusals("retry/backpressure")+q.refusals("retry/lock_timeout")+q.refusals("retry/failover")+q.counters[cause.Database.Counter] > 0
}

// statementsFailed reports whether statements of the relay's failed, or those that set up the run.
func (q inquiry) statementsFailed() bool { return q.saidItFailed() || q.Summary.NotMade }

// anotherSessionHeldIt tells another client's transaction from one that the relay left open while it was frozen itself.
func (q inquiry) anotherSessionHeldIt() bool {
	return q.strained() && q.Signs[results.HoldsLock].Count > q.counters[results.HealthProbesFailed]
}

// unacknowledged is the longest run of points at which envelopes were sent and none was acknowledged, while beats and /healthz were still served.
func (q inquiry) unacknowledged() (longest Stretch) {
	from := 0
	for i, p := range q.all.Points {
		n := p.Counts
		if n[results.EnvelopesSent] == 0 || n[results.EnvelopesAcked] > 0 || n[results.HealthProbesFailed] > 0 || n[results.BeatsDelivered] == 0 {
			from = i + 1
		} else if i+1-from > len(longest.Points) {
			longest = Stretch{q.all.Points[from : i+1], q.all.step}
		}
	}
	return longest
}

// databaseFails finds a database that let the relay down without leaving a trace that says why.
func (q inquiry) databaseFails() *finding {
	failed, stuck := q.saidItFailed(), q.unacknowledged()
	d := finding{At: q.firstCounted(results.Refusals, results.ConnectsDatabaseError), Evidence: q.Signs[results.DatabaseDown].Detail}
	if failed && d.Evidence == "" {
		d.Evidence = "the relay answered retry/backpressure, which it does when its database fails it"
	}
	others := []results.Bottleneck{results.ByLongTransaction, results.BySlowDatabase}
	switch in := q.silence(); {
	case !q.strained() || q.faultedRelay() || q.Summary.Modelled() || q.cores(q.in).relayFull:
		return nil
	case q.in.has(results.DatabaseBusy) || !q.Running:
		return when(failed && q.noFreeze() && q.fullIn(q.in) == nil, d)
	case !q.noFreeze():
		left, evidence := q.suspects(in)
		if len(left) > 1 || left[0] != results.ByFrozenDatabase {
			return nil
		}
		d.At, d.Evidence, others[1] = in.start(), cmp.Or(d.Evidence, evidence), results.ByFrozenDatabase
	case stuck.seconds() >= aftermath && q.has("--key"):
		d.At, others = stuck.start(), others[:1]
		d.Evidence = cmp.Or(d.Evidence, fmt.Sprintf("no write was acknowledged for %d s, while beats were delivered", stuck.seconds()))
	case !failed:
		return nil
	}
	if d.Candidates = others; q.has("--key") {
		d.Command = q.without("--key").again(`--database-url "$WEALDSIM_DATABASE_URL"`)
	}
	return &d
}
