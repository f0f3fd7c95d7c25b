package founder

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"wealdsim/sim/internal/hub/relay"
	"wealdsim/sim/internal/protocol/wire"
)

func wantError(t *testing.T, err error, says string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), says) {
		t.Fatalf("the error should say %q, and is %v", says, err)
	}
}

func TestAFoundingThatIsCutOffAtAnyStepResumes(t *testing.T) {
	for step := range founded(t).steps {
		b := newBench(t)
		b.cutAt = step + 1
		wantError(t, b.found(theInvite), "again")
		first, err := ReadKey(b.path)
		check(t, err)
		b.cutAt = 0
		check(t, b.found(theInvite))
		key, _ := ReadKey(b.path)
		if key.seed != first.seed || !key.founded || b.admission.Set.Digest() != key.firstSet(b.admission.Salt).Digest() {
			t.Errorf("after a cut at step %d, the workspace is not founded with the first key", step+1)
		}
	}
}

func TestTheKeyIsStoredBeforeAnythingIsSent(t *testing.T) {
	b := newBench(t)
	f, err := Prepare(b.path, []Invite{theInvite})
	check(t, err)
	check(t, f.Run(t.Context(), func(ctx context.Context) (Conn, error) {
		info, err := os.Stat(b.path)
		check(t, err)
		if info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
			t.Errorf("its mode is %v", info.Mode())
		}
		return b.dial(ctx)
	}))
	if files, _ := os.ReadDir(filepath.Dir(b.path)); len(files) != 1 {
		t.Errorf("the folder holds %v", files)
	}

	b = newBench(t)
	b.path = filepath.Join(b.path, "no such folder", "key")
	wantError(t, b.found(theInvite), "not spent")
	if b.steps > 0 {
		t.Error("frames were sent with no key stored")
	}
}

func TestNoFileIsWrittenOver(t *testing.T) {
	for says, write := range map[string]func(b *bench){
		"not a key":       func(b *bench) { check(t, os.WriteFile(b.path, []byte("my notes"), 0o600)) },
		"never written":   func(b *bench) { check(t, os.WriteFile(b.path, nil, 0o600)) },
		"another invite":  func(b *bench) { _, _ = createKey(b.path, Invite{}) },
		"already founded": func(b *bench) { b.path = founded(t).path },
	} {
		b := newBench(t)
		write(b)
		before, _ := os.ReadFile(b.path)
		wantError(t, b.found(theInvite), says)
		_, raced := createKey(b.path, theInvite)
		if after, _ := os.ReadFile(b.path); string(after) != string(before) || b.steps > 0 || raced == nil {
			t.Errorf("%s: the file changed, or frames were sent", says)
		}
	}
}

func TestARefusedInvite(t *testing.T) {
	b := newBench(t)
	wantError(t, b.found(Invite{theInvite.token, "0000-0000-0000"}), "code is wrong")
	// The same file does for the next try, and an invite from an earlier database is passed over.
	check(t, b.found(Invite{[16]byte{1}, theInvite.code}, theInvite))
	b.path += "2"
	wantError(t, b.found(theInvite), "already founded")
}

func TestARelayThatCannotBeFounded(t *testing.T) {
	b := newBench(t)
	b.admission = nil
	b.start()
	if err := b.found(theInvite); !errors.Is(err, errOpenToAll) {
		t.Errorf("an open hub gives %v", err)
	}

	// This one forgets the founder's group as it takes the first set.
	b = newBench(t)
	f, err := Prepare(b.path, []Invite{theInvite})
	check(t, err)
	err = f.Run(t.Context(), func(ctx context.Context) (Conn, error) {
		if b.admission.Set != nil {
			b.admission = &relay.Admission{Set: b.admission.Set}
			b.start()
		}
		return b.dial(ctx)
	})
	if !errors.Is(err, errNoFirstGroup) {
		t.Errorf("a relay that makes no group gives %v", err)
	}
}

func TestARefusalCannotRepeatTheCode(t *testing.T) {
	if err := withoutDetail(refusal{wire.Error{Class: "denied", Code: theInvite.code}}); strings.Contains(err.Error(), theInvite.code) {
		t.Error(err)
	}
}
