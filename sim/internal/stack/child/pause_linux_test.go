package child

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

const pauserVariable = "WEALDSIM_TEST_PAUSER"

// pauseAndWait starts a process that, like PostgreSQL's server, has a child in a session of its own, and ends it when told to quit.
// It also survives SIGHUP, as that server does: the kernel sends one to a frozen process group whose parent dies.
func pauseAndWait(t *testing.T) {
	p, err := Start("a server", exec.Command("sh", "-c", `trap '' HUP; trap 'kill $!; exit' TERM; setsid sleep 100 & wait`), Scheduling{}, syscall.SIGTERM)
	if err != nil {
		t.Fatal(err)
	}
	var workers []*process.Process
	for ; len(workers) == 0; time.Sleep(100 * time.Millisecond) {
		workers, _ = (&process.Process{Pid: int32(p.PID())}).Children()
	}
	// Until it has become that program, the child still has the shell's trap, and would swallow the signal.
	for name := ""; name != "sleep"; time.Sleep(10 * time.Millisecond) {
		name, _ = (&process.Process{Pid: workers[0].Pid}).Name()
	}
	if err := p.Pause(true); err != nil {
		t.Fatal(err)
	}
	fmt.Println(p.PID(), workers[0].Pid)
	time.Sleep(time.Minute)
}

func TestWhatWePausedEndsIfWeAreKilled(t *testing.T) {
	if os.Getenv(pauserVariable) != "" {
		pauseAndWait(t)
		return
	}
	pauser := exec.Command(os.Args[0], "-test.run", "^"+t.Name()+"$")
	pauser.Env = append(os.Environ(), pauserVariable+"=1")
	said, err := pauser.StdoutPipe()
	if err != nil || pauser.Start() != nil {
		t.Fatal("the pauser did not start")
	}
	var pids [2]int32
	_, err = fmt.Fscan(bufio.NewReader(said), &pids[0], &pids[1])
	_, _ = pauser.Process.Kill(), pauser.Wait()
	if err != nil {
		t.Fatal(err)
	}
	for _, pid := range pids {
		for began := time.Now(); ; time.Sleep(20 * time.Millisecond) {
			status, err := (&process.Process{Pid: pid}).Status()
			if err != nil || slices.Contains(status, process.Zombie) {
				break
			}
			if time.Since(began) > 30*time.Second {
				_ = syscall.Kill(int(pid), syscall.SIGKILL)
				t.Fatalf("process %d is still there, as %v", pid, status)
			}
		}
	}
}
