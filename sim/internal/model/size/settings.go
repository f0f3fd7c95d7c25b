package size

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"wealdsim/sim/internal/load/traffic/calls"
)

const (
	capSetting, poolSetting = "WEALD_RELAY_MAX_CONNECTIONS", "WEALD_RELAY_DB_POOL_SIZE"
	// image is the release whose costs are built in.
	image = "ghcr.io/weald-protocol/wealdrelay:wealdrelay-v0.1.27"
)

// settings are the relay's, for a machine with so many cores.
func (f *form) settings(cores float64) map[string]string {
	// The room is for devices that reconnect, and calls that begin, before the relay has noticed that the old ones are gone.
	withRoom := func(n, least int) string {
		return strconv.Itoa(max(least, int(math.Ceil(float64(n)/(1-float64(f.Headroom))-1e-9))))
	}
	s := f.scenario
	all := map[string]string{
		capSetting: withRoom(f.devices(), 256), poolSetting: strconv.Itoa(f.poolSize(cores)),
		"WEALD_RELAY_LIVE": s.Relay.Presence.String(), "WEALD_RELAY_LIVE_FANOUT": "process",
	}
	// Before 0.1.27 calls are off by default, and a relay does not start with only one of these two.
	if s.Relay.CallsOff() {
		all["WEALD_RELAY_CALLS"] = "off"
	} else if s.CallsAtOnce() > 0 {
		all["WEALD_RELAY_CALLS"], all["WEALD_RELAY_MAX_CONCURRENT_CALLS"] = "on", withRoom(s.CallsAtOnce(), calls.MostByDefault)
	}
	return all
}

func composeOverride(settings map[string]string) []byte {
	var environment []byte
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		environment = fmt.Appendf(environment, "      %s: %q\n", name, settings[name])
	}
	connections, _ := strconv.Atoi(settings[poolSetting]) // settings wrote it
	return fmt.Appendf(nil, `# Put this beside the vendor's docker-compose.yml, and run: docker compose up -d
# A stack that names its compose files with -f needs one more -f for this file.
services:
  relay:
    # The vendor's default is 0.1.0, which ignores these settings. WEALD_RELAY_IMAGE in .env still names another.
    image: "${WEALD_RELAY_IMAGE:-%s}"
    environment:
%s      # Set this in .env to your image's digest. Without it, the relay hashes its own executable for every handshake.
      WEALD_RELAY_IMAGE_DIGEST: "${WEALD_RELAY_IMAGE_DIGEST:-}"
    # Docker may allow as few as 1,024 open files by default. Caddy raises its own limit.
    ulimits:
      nofile: {soft: 524288, hard: 524288}
  postgres:
    # A parallel query or vacuum over a long history needs more than Docker's 64 MB.
    shm_size: 256mb
    command: ["postgres", "-c", "max_connections=%d"]
`, image, environment, max(100, connections+20))
}
