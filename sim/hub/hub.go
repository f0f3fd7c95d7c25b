// Package hub is the reference relay: a measuring stick, not a relay for real data.
// It admits any key that signs its challenge, unless it is told to wait for a founder.
package hub

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"

	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/hub/server"
	"wealdsim/sim/internal/hub/store"
	"wealdsim/sim/internal/load/traffic/kinds"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/run/metrics"
	"wealdsim/sim/internal/stack/scratch"
)

// Config is how a hub is run. Its limits come from the environment, under the real relay's names.
type Config struct {
	// Listen is the address for /relay and /healthz.
	Listen string
	// MetricsListen, if set, is the address for /metrics.
	MetricsListen string
	// BackupListen, if set, is where a run that started the hub asks it for a backup.
	BackupListen string
	// Profile is "reference", the default, or "wealdrelay".
	Profile string
	// DataDir keeps the store across restarts. With none, it is temporary.
	DataDir string
	// SlowerFlush is added to each flush of the store.
	SlowerFlush time.Duration
	// InviteOnly has the hub let nobody in until its one workspace is founded, and then only the devices
	// of its access set. A DataDir that has been used this way stays invite-only, even without this setting.
	InviteOnly bool
	// Invite, if set, is given the lines that hold the invite, at each start until the hub is founded.
	Invite func(lines string)
	// Ready, if set, is told the address once the hub listens.
	Ready func(net.Addr)
}

// ErrSettings marks a refusal to start with the given settings.
var ErrSettings = relay.ErrSettings

// Serve runs a hub until ctx is done.
func Serve(ctx context.Context, cfg Config) (err error) {
	settings, err := relay.ReadSettings(cfg.Profile, os.Getenv)
	if err != nil {
		return err
	}
	if cfg.DataDir == "" {
		temporary, err := scratch.New()
		if err != nil {
			return err
		}
		defer func() { _ = temporary.Remove() }()
		cfg.DataDir = temporary.Path
	} else if err := os.MkdirAll(cfg.DataDir, 0o700); err != nil {
		return err
	}
	disk, err := store.OpenDisk(filepath.Join(cfg.DataDir, store.FileName), true)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, disk.Close()) }()

	settings.Store, settings.Signer = disk, presence.Ed25519{}
	settings.Files = store.Files(filepath.Join(cfg.DataDir, "files"))
	settings.Challenge = func() []byte {
		challenge := make([]byte, 32)
		rand.Read(challenge)
		return challenge
	}
	settings.Admission, err = openAdmission(disk, cfg)
	if err != nil {
		return err
	}
	h := kinds.Hub(settings)
	s := &server.Server{Hub: h, Rules: h, Store: disk, MaxConnections: settings.MaxConnections, SlowerFlush: cfg.SlowerFlush}
	if cfg.MetricsListen != "" {
		stop, err := serveMetrics(cfg.MetricsListen, s)
		if err != nil {
			return err
		}
		defer stop()
	}
	if cfg.BackupListen != "" {
		asking, err := net.Listen("tcp", metrics.OnLoopback(cfg.BackupListen))
		if err != nil {
			return err
		}
		defer asking.Close()
		go serveBackups(asking, disk, cfg.DataDir)
	}
	l, err := (&net.ListenConfig{KeepAlive: -1}).Listen(ctx, "tcp", metrics.OnLoopback(cfg.Listen))
	if err != nil {
		return err
	}
	if admission := settings.Admission; admission != nil && admission.Set == nil && cfg.Invite != nil {
		cfg.Invite(invitation(admission, l.Addr().String()))
	}
	if cfg.Ready != nil {
		cfg.Ready(l.Addr())
	}
	return s.Serve(ctx, l)
}
