package stack

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/jackc/pgx/v5"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/cause"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/stack/child"
	"wealdsim/sim/internal/stack/host"
	"wealdsim/sim/internal/stack/scratch"
)

// Target is a relay that is ready for a run's devices.
type Target struct {
	URLs []*url.URL
	// Name says what it is, and holds no secret.
	Name string
	// PresenceOff says that it was started with presence off.
	PresenceOff bool

	spec     Spec
	scratch  *scratch.Dir // nil unless something is started, and dir is its path
	dir      string
	cpus     []int
	door     Door // Its URLs are not kept up to date; Door fills them in.
	web      *http.Client
	relays   []*service
	postgres *service
	proxy    *service
	storage  *service
	network  *toxiproxy.Proxy // between the relay and its database, or nil
	wayIn    admission        // nil until the relay serves
	roll     roll
	activity *activity // nil unless the run knows the database
	seen     notebook
	failing  *failing                      // nil unless the scenario has a fail-writes event
	copiers  []copier                      // one for each of relays, if the scenario has a back-up event
	tool     atomic.Pointer[child.Process] // what last ran for a backup or a restore
	readyURL string
	token    string
	secrets  []string

	mu sync.Mutex // held while a service is stopped or started
	// program is the real relay's executable, which an upgrade changes.
	program string
	upgrade *upgrade // nil unless one was asked for
}

// Open starts what the spec says to start, and admits the plan's devices. The spec must have passed Check.
func Open(ctx context.Context, spec Spec, p *plan.Plan, workspaces []plan.Workspace, secret presence.Secret, progress *Progress) (t *Target, err error) {
	t = &Target{spec: spec, readyURL: spec.Watch.ReadyURL, token: os.Getenv(settingPrefix + "OPERATOR_TOKEN")}
	if err := t.open(ctx, guests{p, workspaces, secret, progress}); err != nil {
		if ctx.Err() != nil {
			err = errors.New("interrupted before the load began")
		}
		t.noteFailure(err)
		err = errors.Join(t.redact(err), t.Close())
		return nil, failedOpen{err, t.Traces()}
	}
	return t, nil
}

func (t *Target) open(ctx context.Context, g guests) (err error) {
	spec, databaseURL := t.spec, t.spec.DatabaseURL
	t.roll.guests, t.roll.outside = g, map[int][]int{}
	t.cpus = host.ProcessorList(spec.CPUs)
	t.URLs, _ = spec.urls()
	if t.door, err = DoorOf(spec); err != nil {
		return err
	}
	if err := t.makeClient(); err != nil {
		return err
	}
	settings := spec.Limits(g.plan.Scenario)
	if spec.Started() {
		t.PresenceOff = strings.EqualFold(settings[settingPrefix+"LIVE"], "off")
		t.scratch, err = scratch.New()
		if err != nil {
			return err
		}
		t.dir = t.scratch.Path
	}
	if databaseURL != "" {
		cfg, _ := ParseDatabaseURL(databaseURL)
		t.secrets = append(t.secrets, databaseURL, cfg.Password, url.QueryEscape(cfg.Password))
		// Connecting now keeps a place in a database whose connections the relay may use up.
		t.activity = &activity{link: link{config: cfg}, note: t.seen.note}
		var stop func()
		ctx, stop = t.activity.guard(ctx)
		defer func() {
			if stop(); err != nil && errors.Is(context.Cause(ctx), errHeldUp) {
				err = errHeldUp
			}
		}()
		// This comes before a relay is started there, since that would migrate the database.
		refuse := func(conn *pgx.Conn) error { return refuseStrangers(ctx, conn, spec.ShareDatabase) }
		if err := WithDatabase(ctx, databaseURL, refuse); err != nil {
			return err
		}
	}
	switch {
	case !spec.Started():
		t.Name = runningPrefix + address(t.URLs[0])
	case spec.RelayBin == "":
		err = t.startHubs(ctx, settings, g)
	default:
		t.token = rand.Text()
		err = t.startReal(ctx, settings, &databaseURL)
	}
	t.secrets = append(t.secrets, t.token)
	if cfg, bad := ParseDatabaseURL(databaseURL); t.postgres != nil && bad == nil {
		t.activity = &activity{link: link{config: cfg}, note: t.seen.note, throwaway: true}
	}
	if err == nil && spec.Proxy != "" {
		err = t.startProxy(ctx)
	}
	if err != nil {
		return err
	}
	if g.plan.Has(scenarios.FailWrites) {
		t.failing = &failing{url: databaseURL}
		if err := t.failing.prepare(ctx); err != nil {
			return err
		}
	}
	t.wayIn, err = t.chooseAdmission(ctx, databaseURL)
	if err != nil {
		return err
	}
	return t.wayIn.admit(ctx, g)
}

// startReal starts a real relay, and a database for it if there is none at databaseURL, which it then sets.
func (t *Target) startReal(ctx context.Context, settings map[string]string, databaseURL *string) (err error) {
	forRelay, m := *databaseURL, t.roll.guests.plan.Scenario.Machine
	if forRelay == "" {
		if *databaseURL, err = t.startPostgres(ctx, settings, m); err == nil {
			forRelay, err = t.moveAway(*databaseURL, m.DatabaseRTT.D())
		}
		if err != nil {
			return cause.Mark(results.OwnFailure, err)
		}
	}
	return t.startRelay(ctx, settings, forRelay)
}

// redact takes secrets out of an error, which may quote what a relay logged.
func (t *Target) redact(err error) error {
	if err == nil {
		return nil
	}
	text := t.withoutSecrets(err.Error())
	if text == err.Error() {
		return err
	}
	return cause.Mark(cause.KindOf(err, ""), errors.New(text))
}

// Rows returns nil if the run cannot read the relay's database.
func (t *Target) Rows() RowDigest { return t.wayIn.rows() }

// services lists the servers that the run has started.
func (t *Target) services() []*service {
	return slices.DeleteFunc(append([]*service{t.postgres, t.proxy, t.storage}, t.relays...), func(s *service) bool { return s == nil })
}

// Died returns an error if something that the run started has ended by itself.
func (t *Target) Died() error {
	if !t.mu.TryLock() {
		return nil // a fault is being injected
	}
	defer t.mu.Unlock()
	for _, s := range t.services() {
		if s.stops == 0 && s.process != nil && s.process.Exited() {
			return t.redact(s.process.Obituary())
		}
	}
	return nil
}

// Close stops what was started and removes what was admitted. The devices' sockets must be closed first.
// Its error quotes no log and is not redacted, since that would garble the cleanup command in it.
func (t *Target) Close() (err error) {
	if t.activity != nil {
		t.activity.close()
	}
	t.proxy.stop()
	for _, s := range t.relays {
		s.stop()
	}
	// A relay that the run started has stopped by now, so it cannot write its rows again.
	if t.wayIn != nil {
		err = t.wayIn.remove()
	}
	t.storage.stop()
	if t.network != nil {
		t.network.Stop()
	}
	t.postgres.stop()
	if t.scratch != nil {
		err = errors.Join(err, t.scratch.Remove())
	}
	return err
}
