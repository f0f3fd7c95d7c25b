package sim

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"net"

	"wealdsim/internal/words"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/child"
	"wealdsim/sim/internal/device"
	"wealdsim/sim/internal/plan"
	"wealdsim/sim/internal/presence"
	"wealdsim/sim/internal/socket"
	"wealdsim/sim/internal/target"
)

// spareDescriptors is what a process needs beside its devices' sockets.
const spareDescriptors = 64

func runSockets(ctx context.Context, rec *record, opts Options) (err error) {
	p := rec.plan
	workspaces := p.Workspaces
	if err := checkDescriptors(p, workspaces); err != nil {
		return err
	}
	// Keys come from the system's randomness and never from the seed, since they are admitted to a real relay.
	var secret presence.Secret
	rand.Read(secret[:])
	opts.report(Starting, 0, 0)
	t, err := target.Open(ctx, opts.Target, p, workspaces, secret)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, t.Close()) }()
	defer t.KeepOff()()
	rec.result.Summary.Target = t.Name

	dialer := &socket.Dialer{URLs: t.URLs}
	dialer.TLS, _ = opts.Target.TLS()
	dialer.Sources, _ = sourceAddresses(opts.SourceAddresses)
	if err := dialer.Reach(ctx); err != nil {
		return err
	}
	watch := newWatcher(t, rec)
	e, err := socket.Start(socket.Config{
		Plan: p, Workspaces: workspaces, Secret: secret, Dialer: dialer, PresenceOff: t.PresenceOff, Rows: t.Rows(), Emit: rec.emit,
	})
	if err != nil {
		return err
	}
	err = (&conductor{engine: e, target: t, record: rec, watch: watch, opts: opts}).conduct(ctx)
	if e.Close(); err == nil && opts.afterwards != nil {
		opts.afterwards(t)
	}
	return err
}

func sourceAddresses(texts []string) ([]net.IP, error) {
	var addresses []net.IP
	for _, text := range texts {
		l, err := net.Listen("tcp", net.JoinHostPort(text, "0"))
		if net.ParseIP(text) == nil || err != nil {
			return nil, fmt.Errorf("--source-address %.60q is not an IP address of this machine", text)
		}
		addresses = append(addresses, net.ParseIP(text))
		_ = l.Close()
	}
	return addresses, nil
}

// descriptorsNeeded counts a socket for each device, and another for each that a fault leaves half open.
func descriptorsNeeded(p *plan.Plan, workspaces []plan.Workspace) int {
	halfOpen := 0.0
	for _, e := range p.Scenario.Events {
		if e.Do == scenarios.Blackhole || e.Do == scenarios.Sleep {
			halfOpen += float64(e.Devices)
		}
	}
	return int(math.Ceil(float64(plan.Connections(workspaces))*(1+min(halfOpen, 2)))) + spareDescriptors
}

func checkDescriptors(p *plan.Plan, workspaces []plan.Workspace) error {
	if need, have := descriptorsNeeded(p, workspaces), child.Descriptors(); need > have {
		return fmt.Errorf("this run needs %d file descriptors, and a process may have %d; raise the limit with `ulimit -n %d`, or spread the devices with --workers", need, have, need)
	}
	return nil
}

// explainJoin adds the remedy to a failure to connect.
func explainJoin(err error) error {
	switch {
	case errors.Is(err, device.ErrFull):
		return fmt.Errorf("%w, which means that it is at its connection cap; raise WEALD_RELAY_MAX_CONNECTIONS on the relay (its default is 256)", err)
	case errors.Is(err, device.ErrNotAdmitted):
		return fmt.Errorf("%w; a real relay lets in only the keys in its database, so --database-url must name the one that it uses", err)
	}
	return err
}

func joinFailure(online, of int, err error) error {
	return explainJoin(fmt.Errorf("%s of %s devices connected: %w", words.Count(online), words.Count(of), err))
}
