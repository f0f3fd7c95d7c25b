package stack

import (
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"wealdsim/scenarios"
)

const (
	settingPrefix  = "WEALD_RELAY_"
	maxConnections = settingPrefix + "MAX_CONNECTIONS"
	// imageDigest spares the relay from hashing its own executable for every connection.
	imageDigest = settingPrefix + "IMAGE_DIGEST"
	// stockCap is the relay's own default, which the vendor's compose file leaves as it is.
	stockCap = "256"
)

// passedOn are the settings that reach a relay which the run starts.
var passedOn = []string{
	"LIVE", "LIVE_FANOUT", "MAX_CONNECTIONS", "DB_POOL_SIZE", "SEND_FRAMES_PER_MINUTE", "SEND_BYTES_PER_MINUTE",
	"HANDSHAKE_TIMEOUT_MS", "IDLE_TIMEOUT_MS", "JANITOR_INTERVAL_MS", "MAX_LOG_GB", "MIN_ENC", "WRITE_MODE", "IMAGE_DIGEST",
	"CALLS", "MAX_CONCURRENT_CALLS", "MEDIA_UNCLAIMED_GRACE_SECONDS",
}

// Setting is the value that a relay which is started for that scenario gets, or "".
func (s Spec) Setting(sc scenarios.Scenario, name string) string {
	value, given := s.Settings[name]
	if !given {
		value, given = os.LookupEnv(name)
	}
	r := sc.Relay
	declared := map[string]int64{
		"MAX_CONNECTIONS": int64(r.MaxConnections), "SEND_FRAMES_PER_MINUTE": int64(r.EnvelopesPerMinute), "SEND_BYTES_PER_MINUTE": int64(r.BytesPerMinute),
		"HANDSHAKE_TIMEOUT_MS": r.HandshakeTimeout.D().Milliseconds(), "IDLE_TIMEOUT_MS": r.IdleTimeout.D().Milliseconds(),
		"JANITOR_INTERVAL_MS": r.JanitorInterval.D().Milliseconds(), "MEDIA_UNCLAIMED_GRACE_SECONDS": int64(math.Ceil(r.UnclaimedGrace.D().Seconds())),
	}[strings.TrimPrefix(name, settingPrefix)]
	switch {
	case name == settingPrefix+"LIVE" && !bool(sc.Relay.Presence), name == settingPrefix+"CALLS" && sc.Relay.CallsOff():
		return "off"
	case name == settingPrefix+"MIN_ENC" && bool(r.DemandsMLS):
		return "mls"
	case name == settingPrefix+"WRITE_MODE" && bool(r.ReadOnly):
		return "read_only"
	case name == settingPrefix+"MAX_CONCURRENT_CALLS" && r.CallsOff():
		return "" // A relay that carries no calls will not start with it.
	case declared > 0:
		return strconv.FormatInt(declared, 10)
	case name == settingPrefix+"MEDIA_UNCLAIMED_GRACE_SECONDS":
		return "" // The devices must know of it, so only a scenario may set it.
	case !slices.Contains(passedOn, strings.TrimPrefix(name, settingPrefix)):
		return ""
	case name == maxConnections && value == "" && s.Stock:
		return stockCap
	case name == imageDigest && s.RelayBin == "":
		return "" // The hub hashes nothing.
	case name == imageDigest && !given && !s.Stock:
		// Stored baselines and the built-in calibration were measured with a digest. An empty value is how a user asks for none.
		return "wealdsim"
	}
	return strings.TrimSpace(value)
}

// Limits are all the settings, other than addresses and secrets, that a relay which is started for that scenario gets.
func (s Spec) Limits(sc scenarios.Scenario) map[string]string {
	env := map[string]string{maxConnections: "unlimited"}
	for _, name := range passedOn {
		if value := s.Setting(sc, settingPrefix+name); value != "" {
			env[settingPrefix+name] = value
		}
	}
	if s.Proxy != "" && s.RelayBin != "" {
		env[settingPrefix+"TRUSTED_PROXY_HOPS"] = "1"
	}
	return env
}
