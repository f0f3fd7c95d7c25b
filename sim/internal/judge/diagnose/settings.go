package diagnose

import (
	"regexp"
	"strconv"

	"wealdsim/results"
	"wealdsim/sim/internal/judge/cause"
	"wealdsim/sim/internal/protocol/wire"
)

const (
	framesSetting    = "WEALD_RELAY_SEND_FRAMES_PER_MINUTE"
	bytesSetting     = "WEALD_RELAY_SEND_BYTES_PER_MINUTE"
	handshakeSetting = "WEALD_RELAY_HANDSHAKE_TIMEOUT_MS"
	idleSetting      = "WEALD_RELAY_IDLE_TIMEOUT_MS"
	liveSetting      = "WEALD_RELAY_LIVE"
	// turnedOff is the one code with which a relay refuses both beats and calls that it is set not to carry.
	turnedOff = "version/protocol_unsupported"
)

type signs = []results.Sign

var settingName = regexp.MustCompile(`WEALD_RELAY_[A-Z_]+`)

// relaySettings are the settings with which a relay works as it was told to, and not as the scenario expects. Its cap, its budgets and its pool have causes of their own.
var relaySettings = []trace{{
	cause: results.ByRelaySetting, signs: signs{results.RefusedToStart},
	what: "The relay refused to start over a setting.", try: "Correct or unset the setting that it names.",
	value: func(q inquiry) (string, string) {
		return settingName.FindString(q.Signs[results.RefusedToStart].Detail), ""
	},
}, {
	cause: results.ByRelaySetting, signs: signs{results.ReadOnlyMode}, code: "denied/service_read_only", breaks: results.NoSilentLoss,
	only: func(q inquiry) bool { return !bool(q.Clues.Scenario.Relay.ReadOnly) },
	what: "The relay is set to refuse every write.", setting: "WEALD_RELAY_WRITE_MODE", to: "full",
}, {
	cause: results.ByRelaySetting, signs: signs{results.AccessSetOff},
	only: func(q inquiry) bool {
		return q.refusals("denied/writer_not_in_access_set") > 0 || (q.Summary.NotMade && q.counters[results.DevicesConnected] == 0)
	},
	what: "The relay enforces no access set, and so grants no device a group.", setting: "WEALD_RELAY_ACCESS_SET", to: "enforce",
}, {
	cause: results.ByRelaySetting, code: "denied/plaintext_refused", breaks: results.NoSilentLoss,
	what: "The relay is set to refuse envelopes that are not marked as MLS.", setting: "WEALD_RELAY_MIN_ENC", to: "none",
}, {
	cause: results.ByRelaySetting, code: turnedOff, given: "off",
	only: func(q inquiry) bool {
		return bool(q.Clues.Scenario.Relay.Presence) && q.counters[results.BeatsSent] > 0 && q.counters[results.BeatsDelivered] == 0
	},
	what: "The scenario needs presence, and the relay has it turned off.", setting: liveSetting, to: "on",
}, {
	cause: results.ByRelaySetting, code: turnedOff, breaks: results.MediaStaysInCall,
	only: func(q inquiry) bool {
		return q.counters[results.CallsMade]+q.counters[results.CallsRefused] > 0 && q.counters[results.MediaDelivered] == 0
	},
	what: "The scenario makes calls, and the relay has them turned off.", setting: "WEALD_RELAY_CALLS", to: "on",
}, {
	cause: results.ByRelaySetting, code: "quota/rate_limited",
	only: func(q inquiry) bool { return q.callCeiling() > 0 },
	what: "The scenario makes more calls at once than the relay is set to carry.", try: "Raise WEALD_RELAY_MAX_CONCURRENT_CALLS.",
	value: func(q inquiry) (string, string) {
		return "WEALD_RELAY_MAX_CONCURRENT_CALLS", strconv.Itoa(2 * max(q.callCeiling(), q.Summary.Devices/2))
	},
}, {
	cause: results.ByRelaySetting, attempt: cause.PastDeadline,
	only: func(q inquiry) bool { return !q.retriesGotIn() && !q.paused() && q.connectedWithin(defaultHandshake) },
	what: "The relay gives a handshake less time than it takes.", setting: handshakeSetting, to: "10000",
}, {
	cause: results.ByRelaySetting, code: "quota/rate_limited",
	only: func(q inquiry) bool {
		// At a deadline the relay says this with no limit, and hangs up.
		told := q.Measurements.Refusals[results.Refusal{Class: wire.ClassQuota, Code: wire.RateLimited.Code}]
		return told > 0 && q.saw(results.OpenUntilHangUp) && 2*told >= q.counters[results.UnexpectedDisconnects] && !q.paused()
	},
	what: "The relay ended connections as idle before they could answer its ping.", setting: idleSetting, to: "300000",
}, {
	cause: results.ByRelaySetting, attempt: cause.Unforwarded, rivals: ifBehindProxy(results.ByProxyLimit),
	what: "The relay trusts more proxies than add an address to X-Forwarded-For.",
	try: "Set WEALD_RELAY_TRUSTED_PROXY_HOPS to the number of proxies in front of the relay, which is 0 if there is none, and have each add to X-Forwarded-For. " +
		"In nginx that is proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for.",
}, {
	cause: results.ByRelaySetting, code: "denied/group_frozen", breaks: results.NoSilentLoss,
	what: "The relay has frozen a group, over a conflict in its retention chain.", try: "Have an admin settle the conflict in the app. /readyz lists the frozen groups.",
}, {
	cause: results.ByRelaySetting, signs: signs{results.StorageDown, "file/400/", "file/50[037]/", "file/*/xml"}, phrase: "storage backend (is unreachable|refused)",
	only:   func(q inquiry) bool { return q.filesFailed() || q.saw(results.EndedAtStart) },
	rivals: inquiry.storageRivals,
	what:   "The relay's storage refuses files.",
	try: "See that the folder or bucket in WEALD_RELAY_STORAGE_URL exists, has room and may be written by the relay. " +
		"For a bucket, check the relay's AWS keys and endpoint, and that any proxy before the store keeps the Host header.",
}, {
	cause: results.ByRelaySetting, signs: signs{results.FileUnreached},
	only:   func(q inquiry) bool { return q.Running && q.filesFailed() },
	rivals: func(inquiry) []results.Bottleneck { return []results.Bottleneck{results.ByProcessEnded} },
	what:   "Nothing answers at the address for which the relay signs URLs.",
	try: "Start the storage, or give the relay an AWS_ENDPOINT_URL that devices can reach. " +
		"A relay that keeps files in a folder signs URLs for its own WEALD_RELAY_LISTEN: behind a proxy, run with --storage-via-target.",
}}

// defaultHandshake is how many seconds a relay allows for a handshake unless it is told otherwise.
const defaultHandshake = 10

// connectedWithin reports whether attempts began to meet the relay's deadline sooner than that many seconds after the first.
func (q inquiry) connectedWithin(seconds int) bool {
	at := q.firstCounted(results.ConnectsPastDeadline)
	return at == nil || int(*at)-q.Series.Points[0].Second < seconds-1
}

// callCeiling is the most calls that the relay said it carries, or 0 if it refused none for that reason.
func (q inquiry) callCeiling() (ceiling int) {
	for r := range q.Measurements.Refusals {
		if r.Code == wire.RateLimited.Code && r.Limit < wire.SignalBudget && q.counters[results.CallsRefused] > 0 {
			ceiling = max(ceiling, r.Limit)
		}
	}
	return ceiling
}

func (q inquiry) filesFailed() bool {
	for _, c := range q.Summary.Checks {
		if c.Name == results.FilesArriveWhole {
			return q.counters[results.FilesShared] > 0 && c.Verdict != results.Pass
		}
	}
	return false
}

// storageRivals allows for a full disk, which a relay answers as it does any other failure to write, unless /readyz has said why.
func (q inquiry) storageRivals() []results.Bottleneck {
	if q.Running && !q.saw(results.StorageDown) && (q.saw("file/400/") || q.saw("file/503/") || q.saw("file/507/xml")) {
		return []results.Bottleneck{results.ByDisk}
	}
	return nil
}

func ifBehindProxy(rivals ...results.Bottleneck) func(inquiry) []results.Bottleneck {
	return func(q inquiry) []results.Bottleneck {
		if q.behindProxy() {
			return rivals
		}
		return nil
	}
}
