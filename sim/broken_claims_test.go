package sim

import (
	"strings"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/virtual"
	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
)

const withJanitor = "{duration: 30s, population: {devices: 8}, files: {rate: 6/min, size: 3000}, relay: {janitor_interval: 2s, unclaimed_grace: 8s}}"

var brokenForClaims = []brokenHub{
	{"every manifest is refused", results.ClaimsAreKept, withFiles, onBlob(func(c *relay.Conn, _ wire.Manifest) bool { return refused(c, wire.Malformed) })},
	{"a manifest is acknowledged and not kept", results.ClaimsAreKept, withFiles, forgetsManifests},
	{"a position leaves out a file", results.ClaimsAreKept, withFiles, onBlobAnswer(func(m wire.BlobMessage) wire.BlobMessage {
		if at, ok := m.(wire.Position); ok && len(at.Files) > 2 {
			at.Files = at.Files[1:]
			return at
		}
		return m
	})},
	{"there is no janitor", results.ClaimsAreKept, withJanitor, func(cfg *virtual.Config) { cfg.Hub.JanitorInterval = 1000 * time.Hour }},
	{"the janitor gives no grace", results.ClaimsAreKept, withJanitor, func(cfg *virtual.Config) { cfg.Hub.UnclaimedGrace = time.Second }},
	{"the janitor takes claimed files too", results.FilesArriveWhole, withJanitor, func(cfg *virtual.Config) {
		cfg.Hub.Files = &overzealous{FileStore: cfg.Hub.Files}
	}},
}

var forgetsManifests = onBlob(func(c *relay.Conn, m wire.Manifest) bool {
	c.Reply(wire.BlobOf(wire.Recorded{Digest: m.Digest()}))
	return false
})

// overzealous removes all of a group's files when it is asked to remove one.
type overzealous struct {
	relay.FileStore
	names []string
}

func (o *overzealous) Publish(draft, name string, size int64) error {
	o.names = append(o.names, name)
	return o.FileStore.Publish(draft, name, size)
}

func (o *overzealous) Remove(name string) error {
	group, _, _ := strings.Cut(name, "-")
	for _, other := range o.names {
		if strings.HasPrefix(other, group) {
			_ = o.FileStore.Remove(other)
		}
	}
	return nil
}

// tellsNoPosition is as releases up to 0.1.18 are. Its janitor is slower than the hub's, and still within its time.
func tellsNoPosition(cfg *virtual.Config) {
	cfg.Hub.JanitorInterval += cfg.Hub.JanitorInterval / 2
	onBlob(func(c *relay.Conn, _ wire.AskPosition) bool { return refused(c, wire.Malformed) })(cfg)
}
