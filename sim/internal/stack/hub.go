package stack

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/hub/store"
	"wealdsim/sim/internal/load/traffic/files"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/stack/child"
)

// Program is the wealdsim executable that runs hubs and workers.
func (s Spec) Program() (string, error) {
	if s.Executable != "" {
		return s.Executable, nil
	}
	return os.Executable()
}

func (t *Target) startHubs(ctx context.Context, settings map[string]string, all guests) error {
	program, err := t.spec.Program()
	if err != nil {
		return err
	}
	profile, hubs := cmp.Or(t.spec.HubProfile, "reference"), max(t.spec.Hubs, 1)
	t.Name = fmt.Sprintf("the embedded hub (%s profile)", profile)
	if hubs > 1 {
		t.Name = fmt.Sprintf("%d embedded hubs (%s profile)", hubs, profile)
	}
	delay, err := addedFlush(all.plan.Scenario.Machine, t.dir)
	if err != nil {
		return err
	}
	for i := range hubs {
		dir := filepath.Join(t.dir, "hub"+strconv.Itoa(i))
		mine := guests{plan: all.plan, secret: all.secret, progress: all.progress}
		for _, w := range all.workspaces {
			if w.Index%hubs == i {
				mine.workspaces = append(mine.workspaces, w)
			}
		}
		if err := ageStore(ctx, dir, mine); err != nil {
			return err
		}
		if err := files.Age(store.Files(filepath.Join(dir, "files")), mine.plan, mine.workspaces, mine.secret, presence.Ed25519{}); err != nil {
			return err
		}
		address, err := freePort()
		if err != nil {
			return err
		}
		args := []string{"hub", "--listen", address, "--hub-profile", profile, "--data-dir", dir, "--until-stdin-closes", "--slower-flush", delay.String()}
		if all.plan.Has(scenarios.BackUp) {
			asking, err := freePort()
			if err != nil {
				return err
			}
			args, t.copiers = append(args, "--backup-listen", asking), append(t.copiers, hubCopier{dir, asking})
		}
		u := &url.URL{Scheme: "ws", Host: address, Path: "/relay"}
		s := &service{name: "the hub", how: child.Scheduling{CPUs: t.cpus, CoarseTimers: true}, quit: os.Kill, ready: t.healthy(u)}
		s.command = func() *exec.Cmd {
			cmd := exec.Command(program, args...)
			cmd.Env = Environ(settings)
			return cmd
		}
		t.relays, t.URLs = append(t.relays, s), append(t.URLs, u)
		if err := s.start(ctx); err != nil {
			return err
		}
	}
	return nil
}
