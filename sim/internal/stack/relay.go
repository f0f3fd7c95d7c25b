package stack

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"wealdsim/internal/words"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/stack/child"
)

// startRelay starts a real relay on loopback.
func (t *Target) startRelay(ctx context.Context, settings map[string]string, databaseURL string) (err error) {
	t.program, err = findProgram(t.spec.RelayBin)
	if err != nil {
		return err
	}
	var addresses [2]string
	for i := range addresses {
		addresses[i], err = freePort()
		if err != nil {
			return err
		}
	}
	storage := filepath.Join(t.dir, "storage")
	if err := os.Mkdir(storage, 0o700); err != nil {
		return err
	}
	settings = maps.Clone(settings)
	for name, value := range map[string]string{
		"HOSTNAME": "localhost", "LISTEN": addresses[0], "OBSERVABILITY_LISTEN": addresses[1], "RELEASE_CHECK": "off",
		"DATABASE_URL": databaseURL, "STORAGE_URL": (&url.URL{Scheme: "file", Path: storage}).String(), "OPERATOR_TOKEN": t.token,
	} {
		settings[settingPrefix+name] = value
	}
	files := storage
	if t.spec.StorageBin != "" {
		files = filepath.Join(t.dir, "minio", "drive", bucket)
		if err := t.startStorage(ctx, settings); err != nil {
			return err
		}
	}
	for _, entry := range os.Environ() {
		// The database's password may be in PostgreSQL's own variables, which no other child gets.
		if name, value, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "PG") && t.postgres == nil {
			settings[name] = value
		}
	}
	u := &url.URL{Scheme: "ws", Host: addresses[0], Path: "/relay"}
	s := &service{name: "the relay", how: child.Scheduling{CPUs: t.cpus}, quit: os.Kill, ready: t.healthy(u)}
	s.command = func() *exec.Cmd {
		cmd := exec.Command(t.program)
		cmd.Dir, cmd.Env = storage, Environ(settings) // a folder with no relay.toml
		return cmd
	}
	t.relays, t.URLs = []*service{s}, []*url.URL{u}
	t.readyURL, t.Name = "http://"+addresses[1]+"/readyz", t.reportedVersion(ctx, t.program)
	if t.roll.guests.plan.Has(scenarios.BackUp) {
		t.copiers = []copier{&relayCopier{t, files, strings.Contains(output(ctx, t.dir, t.program, "--help"), "restore --from")}}
	}
	if err := t.prepareUpgrade(ctx, databaseURL); err != nil {
		return err
	}
	return s.start(ctx)
}

// findProgram returns an absolute path, since a relay is run from another folder.
func findProgram(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// reportedVersion asks in the run's own folder, since a relay reads the relay.toml of its working folder whatever it is asked.
func (t *Target) reportedVersion(ctx context.Context, program string) string {
	return cmp.Or(firstLine(ctx, t.dir, program, "--version"), words.Plain(filepath.Base(program)))
}

// firstLine is the start of what a program prints when it is run in dir with that argument, or "" if it prints nothing.
func firstLine(ctx context.Context, dir, program, argument string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(output(ctx, dir, program, argument)), "\n")
	return fmt.Sprintf("%.60s", words.Plain(line))
}

func output(ctx context.Context, dir, program, argument string) string {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, argument)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, Environ(nil), time.Second
	out, _ := cmd.Output()
	return string(out)
}

// RefusesSecondInstance starts the relay once more, with presence on and told that it is one of several.
// It reports whether the relay refused to start, and what it did. The relay must be one that the run started.
func (t *Target) RefusesSecondInstance(ctx context.Context) (refused bool, evidence string, err error) {
	s := t.relays[0]
	s.stop()
	s.stops++
	cmd := s.command()
	// The relay only looks whether this is set. Nothing listens on that port of loopback.
	cmd.Env = append(cmd.Env, settingPrefix+"LIVE=on", settingPrefix+"REDIS_URL=redis://127.0.0.1:1")
	p, err := child.Start(s.name, cmd, child.Scheduling{}, s.quit)
	if err != nil {
		return false, "", err
	}
	defer p.Stop()
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		switch {
		case p.Exited() && p.ExitCode() == exitConfig:
			return true, fmt.Sprintf("declared a second instance, it refused to start (exit %d)", exitConfig), nil
		case p.Exited():
			return false, "", t.redact(p.Obituary())
		case s.ready(ctx) == nil:
			return false, "declared a second instance, it started with presence on", nil
		}
	}
	return false, "", fmt.Errorf("declared a second instance, %s neither started nor ended", s.name)
}

// exitConfig is how a relay says that its settings are wrong.
const exitConfig = 78
