package scratch

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyAFolderWhoseMakerHasDiedIsSwept(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	alive, errAlive := New()
	dead, errDead := New()
	users := filepath.Join(os.TempDir(), "wealdsim-2026")
	if err := errors.Join(errAlive, errDead, os.Mkdir(users, 0o700), dead.lock.Close()); err != nil {
		t.Fatal(err)
	}
	Sweep()
	for path, stays := range map[string]bool{alive.Path: true, users: true, dead.Path: false} {
		if _, err := os.Stat(path); (err == nil) != stays {
			t.Errorf("%s: %v", path, err)
		}
	}
	if err := alive.Remove(); err != nil {
		t.Error(err)
	}
}
