package founder

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"wealdsim/sim/internal/protocol/wire"
)

var (
	// A relay gives the same answer whatever is wrong with an invite, so the message has to list the causes.
	errInviteRefused = errors.New(`the relay refused the invite with "quota/seats_exhausted", and never says why. One of these is so:
- The invite is spent: the workspace is already founded. Pass the key that founded it to --key of run, conform or capacity.
- The code is wrong, or the log is from another relay or an earlier database. Five wrong codes block this address for 15 minutes.
- The invite has expired, 24 hours after the relay's first start.
- A founding that was cut off still holds the invite. The relay lets go of it within 25 minutes.
Only an empty database gives a relay a new invite`)

	errOpenToAll = errors.New("this relay lets in any key and keeps no access set, so there is nothing to found, " +
		"and the key file can be deleted. " +
		"A hub needs --invite-only, and a real relay must not have WEALD_RELAY_ACCESS_SET=off")

	errNoFirstGroup = errors.New("the relay accepted the founding, but did not make the workspace's first group, " +
		"so it now refuses the founder too. " +
		"Release 0.1.25 does that, as do 0.1.5 and earlier. The invite is spent: start 0.1.26 or later on an empty database")
)

// Founding is a founding that is ready to be carried out.
type Founding struct {
	path    string
	invites []Invite
	key     *Key // nil until it is in the file
}

// Prepare checks that the key file is free, or holds the unfinished key of this very founding. It changes nothing.
func Prepare(keyFile string, invites []Invite) (*Founding, error) {
	f := &Founding{path: keyFile, invites: invites}
	info, err := os.Lstat(keyFile)
	if errors.Is(err, fs.ErrNotExist) {
		return f, nil
	}
	key := Key{}
	if err == nil && (info.Mode().IsRegular() || info.Mode()&fs.ModeSymlink != 0) {
		key, err = ReadKey(keyFile)
	} else if err == nil {
		err = ErrNotAKey
	}
	ours := slices.ContainsFunc(invites, func(i Invite) bool { return wire.TokenDigest(i.token) == key.invite })
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s exists, and is never written over: %w; name another file", keyFile, err)
	case !ours:
		return nil, fmt.Errorf("%s exists, and is never written over: it is the key for another invite; name another file", keyFile)
	case key.founded:
		return nil, fmt.Errorf("%s exists, and the workspace is already founded with it; "+
			"pass it to --key of run, conform or capacity", keyFile)
	}
	f.key = &key
	return f, nil
}

// Resumes reports whether an earlier try has left its key.
func (f *Founding) Resumes() bool { return f.key != nil }

// Run writes the key, spends the invite and publishes the first access set.
// How far an earlier try came is read from the relay, so it can be cut off at any point and be run again.
func (f *Founding) Run(ctx context.Context, dial Dial) error {
	resumes := f.Resumes()
	if !resumes {
		key, err := createKey(f.path, f.invites[0])
		if err != nil {
			return fmt.Errorf("the key cannot be written, so the invite was not spent: %w", err)
		}
		f.key = &key
	}
	err := f.found(ctx, dial, resumes)
	switch {
	case err == nil:
		return markFounded(f.path)
	case errors.Is(err, errInviteRefused), errors.Is(err, errNoFirstGroup), errors.Is(err, errOpenToAll):
		return err
	}
	return fmt.Errorf("the founding is not finished: %w\nKeep %s, and run the same command again within 10 minutes to resume", err, f.path)
}

func (f *Founding) found(ctx context.Context, dial Dial, resumes bool) error {
	s, err := signIn(ctx, dial, *f.key)
	if denied(err) {
		unreserved := f.reserve(ctx, dial)
		// An earlier request that was still on its way may have reserved the invite for this key, although this one was refused.
		s, err = signIn(ctx, dial, *f.key)
		if denied(err) && unreserved != nil {
			return f.explain(unreserved, resumes)
		}
	}
	if err != nil {
		return err
	}
	defer s.Close()
	state, err := s.accessState(ctx)
	if !s.guarded || refusedAs(err, wire.GroupUnknown) || refusedAs(err, wire.Malformed) {
		return errOpenToAll
	} else if err != nil || state.Head != nil {
		return err
	}
	if err := s.publish(ctx, f.key.firstSet(state.Salt)); err != nil {
		return err
	}
	// Only a new connection shows that the key works without the invite.
	again, err := signIn(ctx, dial, *f.key)
	if refusedAs(err, wire.GroupUnknown) {
		return errNoFirstGroup
	} else if err == nil {
		again.Close()
	}
	return err
}

// explain says what became of the key file after a refusal.
func (f *Founding) explain(err error, resumes bool) error {
	switch {
	case !errors.Is(err, errInviteRefused):
		return err
	case resumes:
		return fmt.Errorf("%w.\nThe relay does not know the key in %s either. It is kept for another try", err, f.path)
	}
	return fmt.Errorf("%w.\nNothing was spent. The key in %s opens nothing: it is kept for another try, and can be deleted", err, f.path)
}

// reserve takes the seat of the first invite that the relay accepts. Any before it are from databases that have since been emptied.
func (f *Founding) reserve(ctx context.Context, dial Dial) error {
	conn, err := dial(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	for _, invite := range f.invites {
		// A relay never takes the nonce of an expired reservation again, so each try has its own.
		r := wire.Reservation{Token: invite.token, Code: invite.code, Key: f.key.root().Public()}
		rand.Read(r.Nonce[:])
		_, err = ask[wire.Join](ctx, &session{Conn: conn}, wire.Join{Body: wire.Marshal(r)})
		if !refusedAs(err, wire.SeatsExhausted) {
			return withoutDetail(err)
		}
	}
	return errInviteRefused
}

// withoutDetail keeps the words of an answer to JOIN out of a message, unless they are the protocol's own, since they could repeat the code.
func withoutDetail(err error) error {
	_, refused := errors.AsType[refusal](err)
	known := []wire.Error{wire.Backpressure, wire.RateLimited, wire.Malformed, wire.Noncanonical, wire.Unsupported}
	if refused && !slices.ContainsFunc(known, func(kind wire.Error) bool { return refusedAs(err, kind) }) {
		return errors.New("the relay refused the invite with an error that the protocol does not have")
	}
	return err
}
