package diagnose

import (
	"wealdsim/results"
	"wealdsim/sim/internal/judge/cause"
)

// inFront are the limits and mistakes of what stands before a running relay. A relay answers for a file with no body, and so with no type.
var inFront = []trace{{
	cause: results.ByProxyLimit, attempt: cause.NotUpgraded,
	what: "The proxy does not pass WebSockets on.",
	try: "Have it pass on the Upgrade and Connection headers. In nginx that is proxy_http_version 1.1, " +
		"proxy_set_header Upgrade $http_upgrade and proxy_set_header Connection upgrade.",
}, {
	cause: results.ByProxyLimit, signs: signs{"file/413/*"}, only: inquiry.filesFailedInFront,
	what: "The proxy limits the size of a request's body to less than a file.",
	try:  "Raise that limit to 64 MiB or more, and reload it. In nginx it is client_max_body_size, and in Caddy max_size under request_body.",
}, {
	cause: results.ByProxyLimit, signs: signs{"file/429/*", "file/503/html"}, only: inquiry.filesFailedInFront,
	what: "The proxy limits the rate or the number of requests for files.", try: "Raise that limit, and reload it. In nginx it is limit_req or limit_conn.",
}, {
	cause: results.ByProxyLimit, signs: signs{"file/408/*", "file/50[24]/*", "file/500/html"}, only: inquiry.filesFailedInFront,
	what: "The proxy could not pass files on to the storage.",
	try:  "Read its error log. See that it sends /blob and /blob-part to the relay's port, that its timeouts let a file through, and that it can write its temporary files.",
}, {
	cause: results.ByProxyLimit, signs: signs{"file/4??/html", "file/4??/plain", "file/40[15]/"}, only: inquiry.filesFailedInFront,
	what: "The proxy does not pass requests for files to the storage as they were signed.",
	try:  "Have it pass GET and PUT for /blob and /blob-part to the relay, with the path and the query unchanged and with no sign-in.",
}, {
	cause: results.ByProxyLimit, signs: signs{"file/40[34]/", results.FileGone, results.FileAltered},
	only: func(q inquiry) bool { return q.filesFailedInFront() && q.behindProxy() },
	rivals: func(q inquiry) []results.Bottleneck {
		if q.counters[results.FilesUploaded] == 0 {
			return nil // A relay takes what is put at a URL that it has signed.
		}
		return []results.Bottleneck{results.ByRelaySetting, results.ByBrokenPromise}
	},
	what: "Files do not reach the relay's storage, or do not stay there.",
	try: "See that the proxy passes /blob and /blob-part to this one relay unchanged, " +
		"and that WEALD_RELAY_MEDIA_UNCLAIMED_GRACE_SECONDS and WEALD_RELAY_GC_MIN_OBJECT_AGE_SECONDS are unset.",
}, {
	cause: results.ByRelaySetting, signs: signs{"file/404/", results.FileGone}, only: inquiry.filesFailedInFront,
	rivals: func(inquiry) []results.Bottleneck { return []results.Bottleneck{results.ByBrokenPromise} },
	what:   "Files were gone from the relay's storage soon after their upload.",
	try:    "Unset WEALD_RELAY_MEDIA_UNCLAIMED_GRACE_SECONDS and WEALD_RELAY_GC_MIN_OBJECT_AGE_SECONDS, and see that nothing else empties the storage.",
}, {
	cause: results.ByProxyLimit, signs: signs{results.ClosedAsTooBig}, only: func(q inquiry) bool { return q.Running },
	what: "The proxy limits the size of a WebSocket message.", try: "Raise that limit to 2 MiB or more.",
}, {
	cause: results.ByProxyLimit, signs: signs{results.SilentUntilHangUp}, rivals: inquiry.otherHangers,
	only: func(q inquiry) bool { return q.Running && q.strained() && q.steady(results.SilentUntilHangUp) > 0 },
	what: "The proxy ends connections that have been silent for a fixed time.",
	try: "Raise its timeout to more than the relay's five minutes, and reload it. " +
		"In nginx that is proxy_read_timeout and proxy_send_timeout, in HAProxy timeout tunnel, and in a load balancer its idle timeout.",
}, {
	cause: results.ByProxyLimit, signs: signs{results.OpenUntilHangUp}, rivals: inquiry.otherHangers,
	only: func(q inquiry) bool {
		// Devices that connected together are of one age at any single hang-up, so each must have been hung up on, and some again.
		return q.Running && q.steady(results.OpenUntilHangUp) > 0 &&
			q.Signs[results.OpenUntilHangUp].Count > q.counters[results.DevicesConnected]+q.counters[results.ProbeDevicesConnected]
	},
	what: "The proxy ends connections at a fixed age.",
	try:  "Lift its limit on the length of a connection, such as stream_timeout in Caddy, and see that nothing reloads it on a timer.",
}}

func (q inquiry) filesFailedInFront() bool { return q.Running && q.filesFailed() }

// otherHangers are who else could have hung up, if no proxy has shown itself.
func (q inquiry) otherHangers() []results.Bottleneck {
	if q.behindProxy() {
		return nil
	}
	return []results.Bottleneck{results.ByNetwork, results.ByBrokenPromise}
}
