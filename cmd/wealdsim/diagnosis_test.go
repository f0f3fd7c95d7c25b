package main

import (
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"wealdsim/results"
)

// diagnosed waits for a run that does not pass, and holds it to a cause and to things that its diagnosis must say.
func (p *program) diagnosed(want results.Bottleneck, says ...string) *results.Diagnosis {
	p.t.Helper()
	code := exitCode(p.cmd.Wait())
	d := p.result().Summary.Diagnosis
	if d != nil {
		suggestionParses(p.t, d.Command)
	}
	if d != nil && slices.Contains(d.Candidates, results.ByBusyHost) && slices.Contains(d.Candidates, want) {
		p.t.Skipf("this machine is too busy to tell %s from other work", want)
	}
	if (code != exitFailed && code != exitInconclusive) || d == nil || d.Cause != want || !strings.Contains(p.said(), "DIAGNOSIS ("+string(want)) {
		p.t.Fatalf("exit code %d; want the cause %s:\n%s", code, want, p.said())
	}
	for _, text := range says {
		if !strings.Contains(d.Evidence+d.Try+d.Command, text) {
			p.t.Errorf("the diagnosis lacks %q: %+v", text, d)
		}
	}
	p.t.Logf("%s %s\n%s\n%s", d.What, d.When(), d.Evidence, d.Command)
	return d
}

// suggestionParses holds the call of wealdsim in a suggested line of shell to the flags that exist.
func suggestionParses(t *testing.T, line string) {
	t.Helper()
	if at := regexp.MustCompile(`(^| )wealdsim `).FindStringIndex(line); at != nil {
		parses(t, line[at[0]:])
	}
}

// The tests of package diagnose keep this file equal to what every cause suggests for every kind of target.
// Each kind of change in it is made to one small run, which must then come to a verdict.
func TestEveryKindOfSuggestedCommandRunsToItsEnd(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("../../sim/internal/judge/diagnose/testdata/commands.txt")
	if err != nil {
		t.Fatal(err)
	}
	hub, address := startHub(t)
	const small = "wealdsim run smoke --devices 10 --duration 1s --out out"
	pid := fmt.Sprint(hub.cmd.Process.Pid)
	fill := strings.NewReplacer(
		"wealdsim run steady --virtual", small+" --virtual --calibration wealdrelay-0.1.27",
		`wealdsim run steady --header "$HEADER" --set 'description=a --devices 3' --target wss://staging`, small+" --target ws://"+address,
		"RESULT_FOLDER/scenario.yaml", "smoke", "FOLDER_WITH_ROOM", ".", "FOLDER_ON_A_FASTER_DISK", ".", "65536", "$(ulimit -Hn)",
		"RELAY_PID", pid, "POSTGRES_PID", pid, "PROXY_PID", pid, "READYZ_URL", "http://"+address+"/readyz", "HOST:PORT:ADDRESS", address+":127.0.0.1",
		"connect_rate=1/s", "connect_rate=20/s", "2m0s", "2s", "history=10000", "history=100",
	)
	done := map[string]bool{}
	for _, line := range slices.Backward(slices.Collect(strings.Lines(string(text)))) { // so that virtual time is preferred
		suggestionParses(t, line)
		// A started relay gets the changes that a virtual one does. The flags that need a file or a database have tests of their own.
		line = strings.TrimSpace(fill.Replace(line))
		change := regexp.MustCompile(`wealdsim run .*(0\.1\.27|ws://\S+)`).ReplaceAllString(line, "")
		if strings.Contains(line, "./relay") || strings.Contains(line, "_FILE") || strings.Contains(line, "--database-url") || done[change] {
			continue
		}
		done[change] = true
		t.Run(change, func(t *testing.T) {
			t.Parallel()
			p := inShell(t, line)
			if code := exitCode(p.cmd.Wait()); code == exitUsage || (strings.Contains(line, small) && p.result().Summary.NotMade) || code > exitInconclusive {
				t.Errorf("%s\nexits %d:\n%s", line, code, p.said())
			}
		})
	}
}

func TestASettingIsNamedAndTheCommandMendsIt(t *testing.T) {
	onEachRelay(t, func(t *testing.T, relay []string) {
		settings := []string{"WEALD_RELAY_WRITE_MODE=read_only", "WEALD_RELAY_LIVE=off"}
		if relay != nil { // The hub's settings are checked before a run begins.
			settings = append(settings, "WEALD_RELAY_MAX_CONNECTIONS=0")
		}
		for _, setting := range settings {
			t.Run(setting, func(t *testing.T) {
				t.Parallel()
				d := wealdsimWith(t, setting, tiny, relay, with("--set", "drain=2s")).diagnosed(results.ByRelaySetting)
				inShell(t, "export "+setting+"; "+d.Command+" --out out").exits(0, "PASS")
			})
		}
	})
}

func TestATrialOfASearchIsRunAgainOnTheSameRelay(t *testing.T) {
	t.Parallel()
	cmd := capacityCommand()
	if err := cmd.ParseFlags(with("--virtual", "--vary", "write-rate", "--duration", "5s", "--out", "there")); err != nil {
		t.Fatal(err)
	}
	if line := trialCommand(cmd); line != "wealdsim run --virtual" {
		t.Error(line)
	}
}

func (p *program) file(name string) string {
	p.t.Helper()
	text, err := os.ReadFile(filepath.Join(p.cmd.Dir, "out", name))
	if err != nil {
		p.t.Fatal(err)
	}
	return string(text)
}

// onEachRelay runs a test on the embedded hub, and on the real relay if there is one. It gives the test the flags that choose that relay.
func onEachRelay(t *testing.T, test func(t *testing.T, relay []string)) {
	t.Parallel()
	t.Run("hub", func(t *testing.T) { t.Parallel(); test(t, nil) })
	t.Run("real", func(t *testing.T) { t.Parallel(); test(t, with("--relay-bin", relayBin(t))) })
}

func relayBin(t *testing.T) string {
	t.Helper()
	if os.Getenv("WEALDRELAY_BIN") == "" {
		t.Skip("WEALDRELAY_BIN does not name a wealdrelay 0.1.27 to test against")
	}
	return os.Getenv("WEALDRELAY_BIN")
}

// inShell runs a line of shell, in which "$@" is wealdsim with those arguments.
func inShell(t *testing.T, line string, args ...[]string) *program {
	t.Helper()
	return start(t, "sh", slices.Concat(with("-c", line, "sh", "wealdsim"), slices.Concat(args...))...)
}

func TestTheConnectionCapIsNamedAndTheCommandMendsIt(t *testing.T) {
	onEachRelay(t, func(t *testing.T, relay []string) {
		run := wealdsimWith(t, "WEALD_RELAY_MAX_CONNECTIONS=12", tiny, relay)
		d := run.diagnosed(results.ByConnectionCap, "WEALD_RELAY_MAX_CONNECTIONS=1000 wealdsim run smoke")
		if junit := run.file("junit.xml"); !strings.Contains(junit, `errors="1"`) || !strings.Contains(junit, d.Command) {
			t.Errorf("a run that could not be made wrote:\n%s", junit)
		}
		if log := run.file("relay.log"); regexp.MustCompile(`/join/\w|invite code +\w`).MatchString(log) {
			t.Errorf("the log holds an invite:\n%s", log)
		}
		// The folder of a run that was not made can be used again.
		inShell(t, "cd "+run.cmd.Dir+" && "+d.Command+" --out out").exits(0, "PASS")
	})
}

func TestASpentQuotaIsNamed(t *testing.T) {
	onEachRelay(t, func(t *testing.T, relay []string) {
		wealdsimWith(t, "WEALD_RELAY_SEND_FRAMES_PER_MINUTE=10", tiny, relay, with("--set", "writers.rate=20/s", "--set", "drain=2s")).
			diagnosed(results.ByQuota, "quota/rate_limited (limit 10)", "WEALD_RELAY_SEND_FRAMES_PER_MINUTE=2400 wealdsim run")
	})
}

// wrapped returns a script that runs a line of shell and then becomes that program.
func wrapped(t *testing.T, line, program string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "wrapped")
	// Another test's child could inherit a file that this process was writing, and it could then not be run.
	write := exec.Command("sh", "-c", `cat > "$0" && chmod +x "$0"`, path)
	write.Stdin = strings.NewReader("#!/bin/sh\n" + line + "\nexec '" + program + "' \"$@\"\n")
	if err := write.Run(); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTooFewDescriptorsAreNamed(t *testing.T) {
	onEachRelay(t, func(t *testing.T, relay []string) {
		if relay != nil {
			relay = with("--relay-bin", wrapped(t, "ulimit -n 64", relay[1]))
		} else {
			address := freeAddress(t)
			hub := inShell(t, `ulimit -n 64; exec "$@"`, with("hub", "--listen", address))
			eventually(t, "the hub listens", func() bool { return strings.Contains(hub.said(), "listening") })
			relay = with("--target", "ws://"+address, "--watch-relay", fmt.Sprint(hub.cmd.Process.Pid))
		}
		wealdsim(t, tiny, relay, with("--devices", "100")).diagnosed(results.ByDescriptors, "its limit was 64")
	})
}

// onASmallDisk runs wealdsim with a file system of that size at the path in $small, in a mount namespace of its own.
func onASmallDisk(t *testing.T, size, line string, args ...[]string) *program {
	t.Helper()
	small, err := os.MkdirTemp("", "small-disk-") // PostgreSQL's user could not pass through a test's own folder
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.Remove(small) })
	mount := fmt.Sprintf("small=%s; mount -t tmpfs -o size=%s small $small", small, size)
	if exec.Command("unshare", "-m", "sh", "-c", mount).Run() != nil {
		t.Skip("this user may not mount a small file system, so no disk was filled")
	}
	return start(t, "unshare", slices.Concat(with("-m", "sh", "-c", mount+" && "+line, "sh", "wealdsim"), slices.Concat(args...))...)
}

// The run fits when it starts, and something else then fills the disk.
func TestAFullDiskIsNamed(t *testing.T) {
	const fill = `TMPDIR=$small "$@" & until grep -Eqs '"beats_delivered": *[1-9]' out/summary.json || ! kill -0 $!; do sleep 0.1; done; ` +
		`cat /dev/zero > $small/filler; wait $!`
	onEachRelay(t, func(t *testing.T, relay []string) {
		run := onASmallDisk(t, "400m", fill, tiny, relay,
			with("--duration", "12s", "--set", "writers={share: 25%, rate: 5/s, size: 200KiB}", "--set", "population.workspace_size=2", "--set", "drain=2s"))
		run.diagnosed(results.ByDisk, "TMPDIR=")
		if s := run.result().Summary; s.Verdict != results.Inconclusive || !s.HasReason(results.DiskFull) {
			t.Errorf("the relay is blamed for our disk: %s, %v", s.Verdict, s.Reasons)
		}
	})
}

func TestAProxysLimitIsNamed(t *testing.T) {
	t.Parallel()
	caddy, front := needs(t, "caddy"), freeAddress(t)
	_, hub := startHub(t)
	config := filepath.Join(t.TempDir(), "Caddyfile")
	text := fmt.Sprintf("{\nadmin off\n}\nhttp://%s {\nbind 127.0.0.1\nreverse_proxy %s {\nunhealthy_request_count 10\nfail_duration 1s\n}\n}\n", front, hub)
	if err := os.WriteFile(config, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	home := t.TempDir()
	proxy := start(t, "env", "-i", "HOME="+home, caddy, "run", "--adapter", "caddyfile", "--config", config)
	eventually(t, "Caddy serves", func() bool { return strings.Contains(proxy.said(), "serving initial configuration") })
	wealdsim(t, tiny, with("--target", "ws://"+front, "--header", "X-Token: hunter2")).
		diagnosed(results.ByProxy, "HTTP 503")
}

func TestAGeneratorThatIsShortOfCPUIsNamed(t *testing.T) {
	t.Parallel()
	_, hub := startHub(t)
	run := wealdsim(t, tiny, with("--target", "ws://"+hub, "--duration", "15s"))
	run.underLoad()
	for range 6 {
		_ = run.cmd.Process.Signal(syscall.SIGSTOP)
		time.Sleep(time.Second)
		_ = run.cmd.Process.Signal(syscall.SIGCONT)
		time.Sleep(100 * time.Millisecond)
	}
	run.diagnosed(results.ByGenerator, "late at p99")
}

// heavy has the real relay write as fast as it can for a moment, and fails if acks are slow.
func heavy(t *testing.T, rate string) []string {
	t.Helper()
	return with("run", "steady", "--relay-bin", relayBin(t), "--out", "out", "--devices", "200", "--duration", "8s", "--set", "drain=3s",
		"--set", "writers={share: 100%, rate: "+rate+"}", "--set", "thresholds={figure: ack.p99, max: 250ms}")
}

// These plant a shortage of the real relay's, so they have the machine to themselves.
func TestShortagesOfTheRealRelayAreNamed(t *testing.T) {
	pairs := with("--set", "population.workspace_size=2")
	t.Run("one core too few", func(t *testing.T) {
		wealdsim(t, heavy(t, "20/s"), pairs, with("--relay-cpus", "0")).diagnosed(results.ByRelayCPU, "--relay-cpus 0-1")
	})
	t.Run("a pool of 1", func(t *testing.T) {
		wealdsimWith(t, "WEALD_RELAY_DB_POOL_SIZE=1", heavy(t, "10/s"), pairs).diagnosed(results.ByDatabasePool, "WEALD_RELAY_DB_POOL_SIZE=16")
	})
	t.Run("the workspace's row", func(t *testing.T) {
		wealdsim(t, heavy(t, "300/s"), with("--devices", "8")).
			diagnosed(results.ByWorkspaceRow, "waiting for a lock")
	})
	t.Run("a slow database", func(t *testing.T) {
		_, setting := hostRelay(t)
		wealdsim(t, heavy(t, "1/s"), pairs, with("--database-url", distant(t, setting("DATABASE_URL"), 20*time.Millisecond))).
			diagnosed(results.BySlowDatabase, "held a database connection")
	})
}

// distant returns the URL of a database to which every request is delayed.
func distant(t *testing.T, database string, delay time.Duration) string {
	t.Helper()
	u, _ := url.Parse(database)
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close() })
	go func(address string) {
		for near, err := l.Accept(); err == nil; near, err = l.Accept() {
			far, err := net.Dial("tcp", address)
			if err != nil {
				return
			}
			go func() { _, _ = io.Copy(late{far, delay}, near); _ = far.Close() }()
			go func() { _, _ = io.Copy(near, far); _ = near.Close() }()
		}
	}(u.Host)
	u.Host = l.Addr().String()
	return u.String()
}

type late struct {
	w     io.Writer
	delay time.Duration
}

func (l late) Write(b []byte) (int, error) {
	time.Sleep(l.delay)
	return l.w.Write(b)
}
