package relay

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// ErrSettings marks settings with which a hub will not start.
var ErrSettings = errors.New("the hub will not start")

// ReadSettings returns a config for that profile, with what the real relay's variables say.
func ReadSettings(profile string, getenv func(string) string) (cfg Config, err error) {
	var problems []error
	value := func(name string) string { return strings.ToLower(strings.TrimSpace(getenv("WEALD_RELAY_" + name))) }
	wrong := func(name, want string) {
		problems = append(problems, fmt.Errorf("WEALD_RELAY_%s is %.40q, and must be %s", name, value(name), want))
	}
	limit := func(name string) int {
		n, err := strconv.Atoi(value(name))
		if unlimited := name == "MAX_CONNECTIONS" && value(name) == "unlimited"; value(name) != "" && !unlimited && (err != nil || n < 1) {
			wrong(name, "a whole number above zero")
		}
		return n
	}
	off := func(name string) bool {
		if v := value(name); v != "" && v != "on" && v != "off" {
			wrong(name, "on or off")
		}
		return value(name) == "off"
	}
	if cfg.Profile, err = ProfileNamed(profile); err != nil {
		return cfg, err
	}
	cfg.MaxConnections, cfg.SendFrames, cfg.SendBytes = limit("MAX_CONNECTIONS"), limit("SEND_FRAMES_PER_MINUTE"), limit("SEND_BYTES_PER_MINUTE")
	cfg.PresenceOff, cfg.MaxCalls, cfg.CallsOff = off("LIVE"), limit("MAX_CONCURRENT_CALLS"), off("CALLS")
	cfg.DemandsMLS, cfg.ReadOnly = value("MIN_ENC") == "mls", value("WRITE_MODE") == "read_only"
	cfg.HandshakeLimit = time.Duration(limit("HANDSHAKE_TIMEOUT_MS")) * time.Millisecond
	cfg.SilenceLimit = time.Duration(limit("IDLE_TIMEOUT_MS")) * time.Millisecond
	cfg.JanitorInterval = time.Duration(limit("JANITOR_INTERVAL_MS")) * time.Millisecond
	cfg.UnclaimedGrace = time.Duration(limit("MEDIA_UNCLAIMED_GRACE_SECONDS")) * time.Second
	if fanout := value("LIVE_FANOUT"); fanout != "" && fanout != "process" {
		problems = append(problems, errors.New("WEALD_RELAY_LIVE_FANOUT must be process"))
	}
	if value("REDIS_URL") != "" && !cfg.PresenceOff {
		problems = append(problems, errors.New("WEALD_RELAY_REDIS_URL declares a second instance, which beats fanned out in this process would not reach; unset it, or set WEALD_RELAY_LIVE=off"))
	}
	if len(problems) > 0 {
		return cfg, fmt.Errorf("%w: %w", ErrSettings, problems[0])
	}
	return cfg, nil
}
