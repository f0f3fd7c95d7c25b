package stack

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func TestALauncherIsReadWithWhatItLaunched(t *testing.T) {
	shell := exec.Command("sh", "-c", `sh -c 'sleep 60; true'; true`)
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := shell.Start(); err != nil {
		t.Skip(err)
	}
	t.Cleanup(func() { _, _ = syscall.Kill(-shell.Process.Pid, syscall.SIGKILL), shell.Wait() })
	root := int32(shell.Process.Pid)
	eventually(t, "the grandchild is read", func() bool {
		r, err := namedMeter(strconv.Itoa(int(root)))()
		return err == nil && strings.HasSuffix(r.Covers, "sh, sleep")
	})
	all := lineage{}.family([]int32{root})
	if rest := (lineage{}).family([]int32{root}, all[1]); len(all) != 3 || len(rest) != 1 {
		t.Errorf("%v, and %v without the branch that has its own meter", all, rest)
	}
	if above := (lineage{}).family([]int32{int32(os.Getppid())}); slices.Contains(above, int32(os.Getpid())) {
		t.Errorf("the generator is among %v", above)
	}
}

func TestAFamilyServesOnceItOpensASocketAndUntilItHasNone(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux lists a process's sockets")
	}
	var w socketWatch
	self := []int32{int32(os.Getpid())}
	before, _ := w.look(self)
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	after, _ := w.look(self)
	if _, err := w.look(nil); !before || after || !errors.Is(err, errServerEnded) {
		t.Errorf("unreached at first: %v, with a new socket: %v; without the server: %v", before, after, err)
	}
}
