package diagnose

import (
	"fmt"
	"slices"
	"time"

	"wealdsim/internal/words"
	"wealdsim/results"
	"wealdsim/sim/internal/judge/policy"
)

// The figures by which causes are told apart. They decide no verdict.
const (
	full        = 0.8    // the share of a resource at which queues begin to grow
	exhausted   = 0.95   // the share of its cores at which a relay is short of CPU whatever else it waits for
	throttledAt = 0.25   // the share of the load in which a quota of CPU must have run out to count as full
	stillCPU    = 0.002  // the cores below which a process did not run at all
	longLog     = 10_000 // the rows from which one RECON costs many times what a write does
	reconShare  = 0.5    // the share of the CPU that such rows must explain
	wide        = 100    // the readers of each frame from which nearly all of a relay's CPU goes on deliveries
	window      = 5      // how many points a shortage must last
	aftermath   = 3      // for how many seconds a queue may outlast what caused it

	lateAt          = 80 * time.Millisecond  // the generator's lag at p99 that makes it a suspect
	pausedAt        = 2 * time.Second        // the lag that does so if it happened only once
	heldAt          = 750 * time.Millisecond // a lag that a busy processor seldom causes, but a stopped process does
	timerSlack      = 300 * time.Millisecond // how much sooner than its setting a timeout of nginx's may fire
	shortestTimeout = 400 * time.Millisecond // the least that a proxy's timeout is taken to be
	slowRequest     = 10 * time.Millisecond  // several times what a request takes on a database beside the relay
)

// row is one way in which a cause shows. Its words are also its entry in the manual.
type row struct {
	cause results.Bottleneck
	// shows returns the evidence for the cause, or nil. The cause is not named if ruledOut, which may be nil, reports true.
	shows    func(inquiry) *finding
	ruledOut func(inquiry) bool
	// signs and against tell the manual's reader what those two test.
	signs, against string
	// what states the cause, and try the change to make. decide takes the place of try if other causes fit too.
	what, try, decide string
	// shortage marks a resource that can be full for part of a run. Its tests look only at inquiry.in.
	shortage bool
	// alone marks evidence to which the verdict's own reason would add nothing.
	alone bool
	// repeat marks advice that needs the run's own command as it is. No other row gives a command that changes nothing.
	repeat bool
}

// Words that several rows share.
const (
	notTheRelay  = ", so this run says little about the relay."
	quietMachine = "Run it again on a quiet machine. If it passes there, the other work was the cause."
	otherWork    = "Other work on this machine took the CPU" + notTheRelay
	stopOthers   = "Stop the other work, or use a quiet machine, and run again. Buy nothing on this run's account."
	cannotKeepUp = "The generator could not keep up" + notTheRelay
	moreMachines = "Give the generator a machine of its own, or more with --remote-workers. On this one, halve the load."
	sendWitness  = "Send the witness to the relay's makers, with the command that shows it."
	findHolder   = "Find what held it then, in its log and its host's: a paused container, a snapshot, swapping or a lock. Nothing calls for more hardware."
	seeWhoStops  = "Run it again on the relay's host, and see which process stops using CPU."
	moreFiles    = "Raise its limit on open files: with ulimit -n in a shell, LimitNOFILE in a systemd unit, or under ulimits in a compose file."
	passProxy    = "Read the proxy's error log, and run once against the relay's own port. Write to the relay's makers only if it fails there too."
	sharedDelay  = "`/healthz`, which needs no database, was slow too."
)

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

// table lists the causes in order of precedence: the first row that fits is the diagnosis. Those that leave a direct trace come before
// those that are inferred from levels. A late generator, a frozen process and a busy host each fill the queues behind them,
// so they come before the shortages.
var table = slices.Concat(traced(sharedMemory), exhaustion, traced(relaySettings), traced(databaseLimits), traced(inFront), inferred)

// exhaustion are the ends of a resource, which bring errors of every other kind with them.
var exhaustion = []row{{
	cause: results.ByDisk, shows: inquiry.fullDisk,
	what:  "The disk under the relay's store filled up.",
	signs: "Less than " + words.Count(policy.FullDisk>>20) + " MiB was free under a relay that wealdsim started, or a log says that no space is left.",
	try:   "Make room, or keep the store on a larger disk. A relay that wealdsim starts has its store under TMPDIR.",
}, {
	cause: results.ByMemory, shows: func(q inquiry) *finding { return q.copyFailed(true) },
	what:  "A backup or a restore was killed, most likely for want of memory.",
	signs: "The program that made a backup or a restore was killed.",
	try:   "Give the machine more memory. wealdrelay's own commands hold the whole backup in it, which pg_dump and pg_restore do not.",
}, {
	cause: results.ByEvent, shows: func(q inquiry) *finding { return q.copyFailed(false) },
	what:  "A backup or a restore failed.",
	signs: "The program that made a backup or a restore failed.",
	try:   "Mend what its last words name. wealdrelay's own commands give each table 15 s, so a large database needs pg_dump and pg_restore.",
}, {
	cause: results.ByDescriptors, shows: inquiry.descriptors, alone: true,
	signs: "The relay or its proxy had as many files open as it may, or a log says so.",
	try:   moreFiles,
}, {
	cause: results.ByMemory, shows: inquiry.memory,
	what:  "The relay ran out of memory.",
	signs: "The relay held " + percent(full) + " of its own limit or of the machine's memory, or a log says that an allocation failed.",
	try:   "Give the relay more memory. wealdsim size says how much the load needs.",
}, {
	cause: results.ByProcessEnded, shows: inquiry.processEnded, alone: true,
	what:  "A process of the relay's ended by itself.",
	signs: "The relay, its database or its proxy ended by itself, or stopped listening.",
	try:   "Read the end of its log. If it was killed without a word, look for the kernel's out-of-memory killer in dmesg.",
}}

var inferred = []row{{
	cause: results.ByBrokenPromise, shows: inquiry.brokenRule, alone: true, repeat: true,
	signs: "A check failed that no shortage can explain.",
	try:   sendWitness,
}, {
	cause: results.ByNothing, shows: inquiry.stopped, repeat: true,
	what:  "The run was stopped before its end.",
	signs: "The user stopped the run.", against: "It had failed by then.",
	try: "Run it again, and let it finish.",
}, {
	cause: results.ByDescriptors, shows: inquiry.ownDescriptors,
	what:  "This machine allows too few open files for the run, which says nothing about the relay.",
	signs: "This machine allows too few open files for the run.", try: "Raise the limit on open files.",
}, {
	cause: results.ByGenerator, shows: inquiry.ownLimit,
	what:  "A worker of the generator fell silent, or its machine ran out of ports" + notTheRelay,
	signs: "A worker fell silent or its news came late, or the generator could open no more sockets.",
	try:   "See whether a worker was killed, for instance for memory (dmesg), or cut off. Otherwise do as the evidence says, or halve the load.",
}, {
	cause: results.ByConnectionCap, shows: inquiry.connectionCap, ruledOut: inquiry.roomLeft, alone: true,
	what:    "The relay reached its cap on connections.",
	signs:   "The relay itself, and [not its proxy](targets.md#a-running-relay), answered with HTTP 503, and it was full or devices stayed out.",
	against: "Under three quarters of a known cap were connected.",
	try:     "Raise " + capSetting + ".",
}, {
	cause: results.ByQuota, shows: inquiry.quota, ruledOut: inquiry.refusalsDidNoHarm,
	what:    "The load spent a budget that the relay enforces.",
	signs:   "The relay refused requests with a `quota/` code.",
	against: "No write was refused, every device caught up, and no threshold on refusals failed.",
	try:     "Raise that budget if it has a setting. If it has none, lower the scenario's rates.",
}, {
	cause: results.ByFilter, shows: inquiry.filter, ruledOut: inquiry.frontIsNoExcuse,
	what:  "A filter in front of the relay turned connections away.",
	signs: "A [filter](targets.md#a-running-relay) answered with HTTP 401, 403, 407 or 429.", against: "The relay broke a rule, or was too slow. Every device got in, and something ran short.",
	try: "Give the filter what it wants with --header or --client-cert.",
}, {
	cause: results.ByProxy, shows: inquiry.proxy, ruledOut: inquiry.relayServedBadly, alone: true,
	what:    "The proxy in front of the relay reached a limit of its own.",
	signs:   "The proxy answered with its own 503, or kept devices out with other 5xx answers or hang-ups.",
	against: "The relay was slow, hung up, was down or was restarted. Hang-ups alone, with no sign of a proxy, leave `network` as a candidate.",
	try: "Raise the proxy's limit on connections, reload it, and run again. In Caddy that is unhealthy_request_count. " +
		"In nginx it is limit_conn, limit_req, or worker_connections, of which each device takes two.",
	decide: "Read the proxy's error log: nginx says there if worker_connections are not enough. If it is silent, suspect a firewall on the way.",
}, {
	cause: results.ByDescriptors, shows: inquiry.acceptsNoMore, ruledOut: inquiry.relayServedBadly, alone: true,
	what:    "The relay served the devices that it had, and accepted no more, as one does that has run out of file descriptors.",
	signs:   "A running relay, which was not watched, left further attempts unanswered. `proxy` or `network` is a candidate too, if there is one.",
	against: "It served the others badly.",
	try:     moreFiles, decide: "See whether the relay has run out. " + moreFiles + " If it has files to spare, look for a limit on connections on the way, such as HAProxy's maxconn.",
}, {
	cause: results.ByProxyLimit, shows: inquiry.cutInFront, ruledOut: inquiry.overloaded,
	signs:   "A running relay is behind a proxy, and healthy devices were hung up on or lost files. `broken-promise` is a candidate too.",
	against: "The relay was too slow or frozen, its cores were full, or its database failed it.", try: passProxy, decide: passProxy,
}, {
	cause: results.ByDatabaseLimit, shows: inquiry.databaseFails,
	signs:   "The relay answered `retry/backpressure`, or served `/healthz` and no writes. If its database was not watched, the other causes there are candidates.",
	against: "The database was watched, and was slow or had every connection of the pool at work. The cores were full.",
	what:    "The relay's statements failed in its database, which was not busy.",
	try:     "Read PostgreSQL's log, which has the error of each statement: the relay logs none.",
	decide: "Read PostgreSQL's log for errors, and look in pg_stat_activity for an old xact_start, or run with --database-url, which does both. " +
		"End such a session, or mend what the error names: too many connections, a read-only database, a timeout or a privilege.",
}, {
	cause: results.ByNothing, shows: inquiry.tooLittleTested, ruledOut: inquiry.strained,
	what:    "Nothing gave out, but the run did not measure all that its scenario requires.",
	signs:   "A required check was not exercised, a threshold had too few samples, or the relay's storage was out of reach.",
	against: "The run showed [strain](results.md#diagnosis).",
	try:     "Give the run what the evidence says that it lacks, or take that requirement out of the scenario.",
}, {
	cause: results.ByBusyHost, shows: inquiry.crowdedGenerator, ruledOut: inquiry.lagIsNoExcuse,
	signs:   "The generator ran late with CPU to spare, mostly in [crowded seconds](watching.md#a-busy-host).",
	against: "As in the next entry. After a lag of " + heldAt.String() + ", `generator` is a candidate too.",
	what:    otherWork, try: stopOthers, decide: quietMachine,
}, {
	cause: results.ByGenerator, shows: inquiry.lateGenerator, ruledOut: inquiry.lagIsNoExcuse,
	signs:   "The generator ran " + lateAt.String() + " late at p99, or paused for " + pausedAt.String() + ".",
	against: "The relay's cores were full, it broke a rule, or it was slow even with that lag allowed for.",
	what:    cannotKeepUp, try: moreMachines,
}, {
	cause: results.ByLongHistory, shows: inquiry.longHistory, ruledOut: inquiry.notOnlyHistory,
	what: "Devices caught up on a long history, and the relay read each group's newest rows again for every one of their requests.",
	signs: "Devices waited while their [RECON requests](results.md#diagnosis) read " + words.Count(longLog) + " rows each or more. Those rows " +
		"explain " + percent(reconShare) + " of the stack's CPU, and either took that share of a core or filled the pool.",
	against: fmt.Sprintf("Devices mostly waited at other times, something was full then, or none was answered for %d s.", aftermath),
	try: "Have an admin set a retention policy in the app, so that each group holds far fewer than 100,000 envelopes. Newcomers then read older history " +
		"from snapshots, and cannot verify it. WEALD_RELAY_RETENTION_DAYS deletes nothing. The command shows the same load on a shorter history.",
	decide: quietMachine,
}, {
	cause: results.ByFrozenRelay, shows: frozen(results.ByFrozenRelay), ruledOut: inquiry.noFreeze,
	signs:   "No device was answered for a whole second or more.",
	against: "`/healthz` or `/readyz` was still answered. Nothing counts as frozen if the cores were full then, or if the run showed no strain.",
	what:    "The relay stopped answering for a time.", try: findHolder, decide: seeWhoStops,
}, {
	cause: results.ByFrozenProxy, shows: frozen(results.ByFrozenProxy), ruledOut: inquiry.noFreeze,
	signs: "The same silence.", against: "`/healthz` was answered, the proxy used CPU, or `/readyz`, which passes through no proxy, was silent too.",
	what: "The proxy stopped answering for a time.", try: findHolder, decide: seeWhoStops,
}, {
	cause: results.ByFrozenDatabase, shows: frozen(results.ByFrozenDatabase), ruledOut: inquiry.noFreeze,
	signs: "The same silence.", against: "`/healthz` was silent too, or the database answered and had nothing to do.",
	what: "The database stopped answering for a time.", try: findHolder, decide: seeWhoStops,
}, {
	cause: results.ByNetwork, shows: frozen(results.ByNetwork), ruledOut: inquiry.noFreeze,
	signs: "The same silence, from a `--target`.", against: "`/healthz` was answered, or the relay or its proxy used no CPU.",
	what: "Nothing came through from the relay for a time, though its processes kept running.",
	try:  "Run it from the relay's own host or network.",
}, {
	cause: results.ByBusyHost, shows: inquiry.crowdedWaits,
	signs:   "Most of the slowest seconds were [crowded](watching.md#a-busy-host).",
	against: "The relay or the generator had filled its cores by itself.",
	what:    otherWork, try: stopOthers, decide: quietMachine,
}, {
	cause: results.ByGenerator, shows: inquiry.generatorCPU, ruledOut: inquiry.violated, shortage: true,
	signs: "The generator used " + percent(full) + " of its cores.", against: "The relay broke a rule, or used more of the cores that they shared.",
	what: cannotKeepUp, try: moreMachines,
}, {
	cause: results.ByRelayCPU, shows: inquiry.relayCPU, shortage: true,
	signs: "The relay, its database and its proxy used " + percent(full) + " of their cores. Or one of them used that much of its own limit, " +
		"or was throttled for " + percent(throttledAt) + " of the load.",
	against: "Below " + percent(exhausted) + " of the cores, a queue for a lock leaves `workspace-row` as a candidate.",
	try:     "Give it more cores, or raise its own limit if it has one. wealdsim size says how many the load needs.",
	decide:  "Run it again with more cores. If it then acknowledges no more envelopes a second, the row is the limit.",
}, {
	cause: results.ByFanOutLock, shows: inquiry.fanOutLock, shortage: true,
	what:    "Deliveries queued for the one lock under which the relay makes every fan-out.",
	signs:   "Frames had " + words.Count(wide) + " readers or more, and [the CPU spent under that lock](model.md#walls) came to " + percent(full) + " of a core.",
	against: "The run showed no strain. The lock itself cannot be seen.",
	try:     "More cores will not help. Turn presence off with WEALD_RELAY_LIVE=off. The command shows the same load without presence.",
}, {
	cause: results.BySlowDatabase, shows: inquiry.slowDatabase, ruledOut: inquiry.delayIsShared, shortage: true,
	what:  "The database was slow.",
	signs: "Each request held a database connection for " + slowRequest.String() + " or more, and acks usually took as long.", against: sharedDelay,
	try: "Move the database next to the relay, onto a faster disk. One that wealdsim starts is under TMPDIR.",
}, {
	cause: results.ByWorkspaceRow, shows: inquiry.workspaceRow, ruledOut: inquiry.delayIsShared, shortage: true,
	what:  "Writes queued on the one database row that every write of a workspace locks.",
	signs: "Half of the busy database connections, and at least two, were waiting for a lock.", against: sharedDelay,
	try: "More cores or a larger pool will not help. Write less, or give the database a disk that flushes sooner and less distance from the relay. " +
		"With machine.flush and machine.database_rtt, wealdsim size says what a workspace can write.",
}, {
	cause: results.ByDatabasePool, shows: inquiry.databasePool, ruledOut: inquiry.delayIsShared, shortage: true,
	what:    "The relay's pool of database connections was used up.",
	signs:   percent(full) + " of the relay's database connections were in use.",
	against: sharedDelay + " A pool of one, which reading it fills, counts only if ack p99 was " + slowRequest.String() + " or more.",
	try:     "Raise " + poolSetting + ".",
}, {
	cause: results.ByAddressLimit, shows: inquiry.addressLimit, ruledOut: inquiry.retriesGotIn,
	what:    "Too many devices connected at once from one address, as those of an office behind NAT do.",
	signs:   "The relay answered 503 below its cap. One address may hold a quarter of the cap before AUTH.",
	against: "Every device got in on a later try, and no threshold on connecting failed.",
	try:     "Raise " + capSetting + ".", decide: "The same setting lifts the cap and the limit for one address.",
}, {
	cause: results.ByProxyLimit, shows: inquiry.cutInFront,
	signs: "The same hang-ups or lost files behind a proxy, in a slow run in which nothing ran out.",
	try:   passProxy, decide: passProxy,
}, {
	cause: results.ByBrokenPromise, shows: inquiry.brokenUnderLoad, alone: true, repeat: true,
	signs:   "A check on shedding, latency or hang-ups failed, and nothing above ran out.",
	against: "The relay was only slow, and was not watched, so that a shortage may have gone unseen.",
	try:     sendWitness,
}, {
	cause: results.ByNoWayIn, shows: inquiry.noWayIn,
	signs: "No device could reach the relay, or none was let in.", against: "The relay's database failed during AUTH.",
	try: "See that the relay is running at that address, and that this run has a way in.",
}, {
	cause: results.ByNothing, shows: inquiry.overLimit, ruledOut: inquiry.strained,
	signs: "A threshold on a cost, a share or a recovery failed.", against: "The run showed strain.",
	try: "See which figures have moved since a run that passed.",
}, {
	cause: results.ByEvent, shows: inquiry.duringEvent,
	what:  "Nothing was seen to run out.",
	signs: "Devices were slow around one event.", against: "They were slow at other times too.",
	try: "Make that event milder, or allow for it in the limit. The command shows the same load without events.",
}, {
	cause: results.ByUnknown, shows: inquiry.unknown,
	signs: "Nothing above fits. If parts of a running relay were not watched, the diagnosis names the [flags](watching.md) that would show them.",
	try:   "Halve the load. If the run still does not pass, the load is not the cause.",
}}
