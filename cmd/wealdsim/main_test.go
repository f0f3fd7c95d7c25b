package main

import (
	"bytes"
	"errors"
	"flag"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/shirou/gopsutil/v4/process"

	"wealdsim/results"
)

func TestMain(m *testing.M) {
	// These tests mostly wait for the clock, so more of them can run at once than there are cores. -parallel overrides this.
	if runtime.GOMAXPROCS(0) < parallelTests {
		_ = flag.Set("test.parallel", strconv.Itoa(parallelTests))
	}
	testscript.Main(m, map[string]func(){"wealdsim": main})
}

const parallelTests = 8

func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "scripts"),
		Setup: func(env *testscript.Env) error {
			return os.CopyFS(filepath.Join(env.WorkDir, "format1"), os.DirFS(filepath.Join("testdata", "format1")))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exits CODE ARGS... runs wealdsim and holds it to that exit code.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				got := strconv.Itoa(exitCode(ts.Exec("wealdsim", args[1:]...)))
				if got != args[0] {
					ts.Fatalf("exit code %s, want %s", got, args[0])
				}
			},
		},
	})
}

func exitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	} else if err != nil {
		return -2
	}
	return 0
}

// program is a process that a test started, and that ends with the test.
type program struct {
	t   *testing.T
	cmd *exec.Cmd

	mu     sync.Mutex
	output bytes.Buffer
}

func (p *program) Write(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(b)
}

func (p *program) said() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

func start(t *testing.T, name string, args ...string) *program {
	t.Helper()
	p := &program{t: t, cmd: exec.Command(name, args...)}
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.Dir, p.cmd.WaitDelay = p, p, t.TempDir(), time.Second
	temporary := t.TempDir()
	// The database that a developer has exported is not for tests to write to.
	p.cmd.Env = append(os.Environ(), "TMPDIR="+temporary, databaseVariable+"=")
	// A throwaway PostgreSQL runs as another user, who must be able to reach its folder.
	if err := os.Chmod(filepath.Dir(temporary), 0o711); err != nil {
		t.Fatal(err)
	}
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = p.cmd.Process.Kill()
		_ = p.cmd.Wait()
	})
	return p
}

// tiny is a run that is over in a moment, and writes to the folder out.
var tiny = []string{"run", "smoke", "--devices", "20", "--duration", "2s", "--out", "out"}

func wealdsim(t *testing.T, args ...[]string) *program {
	t.Helper()
	return start(t, "wealdsim", inFull(slices.Concat(args...))...)
}

// inFull adds --verbose to a command that has it, since most tests read the evidence. The scripts test the brief answers.
func inFull(args []string) []string {
	if len(args) > 0 && slices.Contains(strings.Fields("run conform capacity compare compare-relays explore merge report"), args[0]) {
		return slices.Insert(args, 1, "--verbose")
	}
	return args
}

// wealdsimWith sets one variable, given as NAME=value, for that process alone. Unlike t.Setenv, it is safe in a parallel test.
func wealdsimWith(t *testing.T, variable string, args ...[]string) *program {
	t.Helper()
	return start(t, "env", slices.Concat(with(variable, "wealdsim"), inFull(slices.Concat(args...)))...)
}

func with(args ...string) []string { return args }

// exits waits for the end, and holds the program to an exit code and to things that it must have said.
func (p *program) exits(code int, says ...string) *program {
	p.t.Helper()
	return p.exited(exitCode(p.cmd.Wait()), code, says)
}

// exitsOnAQuietHost is exits for a run that fails by slowness alone, and so is inconclusive if other tests crowd the machine.
func (p *program) exitsOnAQuietHost(code int, says ...string) *program {
	p.t.Helper()
	got := exitCode(p.cmd.Wait())
	if strings.Contains(p.said(), "other work was crowding this machine") && got == 3 {
		code = got
	}
	return p.exited(got, code, says)
}

func (p *program) exited(got, code int, says []string) *program {
	p.t.Helper()
	if got != code {
		p.t.Fatalf("exit code %d, want %d:\n%s", got, code, p.said())
	}
	for _, text := range says {
		if !strings.Contains(p.said(), text) {
			p.t.Errorf("it did not say %q:\n%s", text, p.said())
		}
	}
	return p
}

func (p *program) result() *results.Result {
	p.t.Helper()
	r, err := results.Open(filepath.Join(p.cmd.Dir, "out"))
	if err != nil {
		p.t.Fatal(err)
	}
	return r
}

// eventually waits, for far longer than a busy machine needs.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never: %s", what)
		}
	}
}

// underLoad waits until the run has saved some deliveries.
func (p *program) underLoad() {
	p.t.Helper()
	eventually(p.t, "the run saves deliveries", func() bool {
		r, err := results.Open(filepath.Join(p.cmd.Dir, "out"))
		return err == nil && r.Summary.Counters[results.BeatsDelivered] > 0
	})
}

func (p *program) children() []*process.Process {
	children, _ := (&process.Process{Pid: int32(p.cmd.Process.Pid)}).Children()
	if len(children) == 0 {
		p.t.Fatal("it has no children")
	}
	return children
}

func allEnd(t *testing.T, processes []*process.Process) {
	t.Helper()
	for _, p := range processes {
		eventually(t, "a child ends", func() bool {
			status, err := p.Status()
			return err != nil || status[0] == process.Zombie
		})
	}
}

// portsGiven holds the ports that freeAddress has returned, so that parallel tests never get the same one.
var portsGiven sync.Map

// freeAddress is on loopback, and below the ports of outgoing connections, so that no other test's device can take it.
// It is also above those on which wealdsim starts its own relays.
func freeAddress(t *testing.T) string {
	t.Helper()
	for range 100 {
		address := "127.0.0.1:" + strconv.Itoa(30_000+rand.IntN(2_700))
		_, given := portsGiven.LoadOrStore(address, true)
		if given {
			continue
		}
		l, err := net.Listen("tcp", address)
		if err == nil {
			_ = l.Close()
			return address
		}
	}
	t.Fatal("no free port on loopback")
	return ""
}

// startHub returns a hub and its address.
func startHub(t *testing.T, args ...string) (*program, string) {
	t.Helper()
	address := freeAddress(t)
	return startHubAt(t, address, args...), address
}

func startHubAt(t *testing.T, address string, args ...string) *program {
	t.Helper()
	hub := wealdsim(t, with("hub", "--listen", address), args)
	eventually(t, "the hub listens", func() bool { return strings.Contains(hub.said(), "listening") })
	return hub
}

func needs(t *testing.T, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		t.Skipf("%s is not installed", program)
	}
	return path
}
