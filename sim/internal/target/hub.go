package target

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"wealdsim/sim/internal/child"
	"wealdsim/sim/internal/plan"
	"wealdsim/sim/internal/presence"
	"wealdsim/sim/internal/relay"
	"wealdsim/sim/internal/store"
	"wealdsim/sim/internal/wire"
)

// Program is the wealdsim executable that runs hubs and workers.
func (s Spec) Program() (string, error) {
	if s.Executable != "" {
		return s.Executable, nil
	}
	return os.Executable()
}

func (t *Target) startHubs(ctx context.Context, settings map[string]string, p *plan.Plan, workspaces []plan.Workspace, secret presence.Secret) error {
	program, err := t.spec.Program()
	if err != nil {
		return err
	}
	profile, hubs := cmp.Or(t.spec.HubProfile, "reference"), max(t.spec.Hubs, 1)
	if t.Name = fmt.Sprintf("the embedded hub (%s profile)", profile); hubs > 1 {
		t.Name = fmt.Sprintf("%d embedded hubs (%s profile)", hubs, profile)
	}
	for i := range hubs {
		dir := filepath.Join(t.dir, "hub"+strconv.Itoa(i))
		var mine []plan.Workspace
		for _, w := range workspaces {
			if w.Index%hubs == i {
				mine = append(mine, w)
			}
		}
		if err := ageStore(dir, p, mine, secret); err != nil {
			return err
		}
		address, err := freePort()
		if err != nil {
			return err
		}
		s := &service{name: "the hub", how: child.Scheduling{CPUs: t.cpus, CoarseTimers: true}, quit: os.Kill, ready: t.healthy(address), command: func() *exec.Cmd {
			cmd := exec.Command(program, "hub", "--listen", address, "--hub-profile", profile, "--data-dir", dir, "--until-stdin-closes")
			cmd.Env = Environ(settings)
			return cmd
		}}
		t.relays, t.URLs = append(t.relays, s), append(t.URLs, &url.URL{Scheme: "ws", Host: address, Path: "/relay"})
		if err := s.start(ctx); err != nil {
			return err
		}
	}
	return nil
}

// ageStore writes the scenario's history into a hub's store before the hub opens it.
func ageStore(dir string, p *plan.Plan, workspaces []plan.Workspace, secret presence.Secret) error {
	if err := os.Mkdir(dir, 0o700); err != nil || p.Scenario.Population.History == 0 {
		return err
	}
	disk, err := store.OpenDisk(filepath.Join(dir, store.FileName), false)
	if err != nil {
		return err
	}
	for _, w := range workspaces {
		for g := 0; g < w.Groups && w.Rig == nil && err == nil; g++ {
			var batch []*relay.Write
			for n := int(p.Scenario.Population.History); n > 0 && err == nil; n-- {
				ct := make([]byte, p.Scenario.Writers.Size)
				binary.BigEndian.PutUint64(ct, uint64(n))
				if batch = append(batch, &relay.Write{Envelope: wire.NewEnvelope(secret.Group(w.Index, g), ct)}); n%256 == 1 {
					batch, err = nil, disk.Append(batch)
				}
			}
		}
	}
	return errors.Join(err, disk.Close())
}
