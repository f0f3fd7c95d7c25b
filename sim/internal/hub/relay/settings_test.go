package relay_test

import (
	"errors"
	"strings"
	"testing"

	"wealdsim/sim/internal/hub/relay"
)

type environment map[string]string

func (e environment) get(name string) string { return e[strings.TrimPrefix(name, "WEALD_RELAY_")] }

func TestReadSettings(t *testing.T) {
	cfg, err := relay.ReadSettings("wealdrelay", environment{
		"LIVE": " OFF ", "REDIS_URL": "redis://localhost", "MAX_CONNECTIONS": "9", "SEND_FRAMES_PER_MINUTE": "8", "SEND_BYTES_PER_MINUTE": "7",
	}.get)
	if err != nil || cfg.Profile != (relay.Wealdrelay{}) || !cfg.PresenceOff || cfg.MaxConnections != 9 || cfg.SendFrames != 8 || cfg.SendBytes != 7 {
		t.Errorf("got %+v, %v", cfg, err)
	}
	cfg, err = relay.ReadSettings("", environment{"MAX_CONNECTIONS": "unlimited"}.get)
	if err != nil || cfg.Profile != (relay.Reference{}) || cfg.PresenceOff || cfg.MaxConnections != 0 {
		t.Errorf("got %+v, %v", cfg, err)
	}
}

func TestWrongSettingsAreNamed(t *testing.T) {
	for name, value := range (environment{
		"LIVE": "maybe", "LIVE_FANOUT": "redis", "REDIS_URL": "redis://:secret@localhost", "MAX_CONNECTIONS": "0",
		"SEND_FRAMES_PER_MINUTE": "unlimited", "SEND_BYTES_PER_MINUTE": "-1",
	}) {
		_, err := relay.ReadSettings("", environment{name: value}.get)
		if !errors.Is(err, relay.ErrSettings) || !strings.Contains(err.Error(), "WEALD_RELAY_"+name) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s=%s: %v", name, value, err)
		}
	}
	if _, err := relay.ReadSettings("wealdrely", environment{}.get); err == nil || !strings.Contains(err.Error(), `"wealdrelay"`) {
		t.Errorf("a misspelt profile: %v", err)
	}
}
