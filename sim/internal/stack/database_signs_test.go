package stack

import (
	"context"
	"errors"
	"maps"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"

	"wealdsim/results"
)

// The examiner has the relay's own role, which may see little of other sessions.
func TestEachLimitOfTheDatabaseLeavesItsSignAndNoOther(t *testing.T) {
	t.Parallel()
	_, url := startCluster(t)
	admin := testDatabase{t, url}
	admin.exec(oldSchema + `create role relay login password 'p'; grant all on all tables in schema public to relay`)
	cfg, err := ParseDatabaseURL(url)
	must(t, err)
	cfg.User, cfg.Password = "relay", "p"
	var pool [3]*pgx.Conn
	for i := range pool {
		pool[i], err = pgx.ConnectConfig(t.Context(), cfg)
		must(t, err)
		defer hangUp(pool[i])
	}
	var seen notebook
	a := &activity{link: link{config: cfg}, note: seen.note}
	defer a.close()
	examine := func() []results.Sign {
		seen.signs = nil
		for range 2 {
			must(t, a.use(t.Context(), func(conn *pgx.Conn) error { return a.examine(t.Context(), conn) }))
		}
		return slices.Collect(maps.Keys(seen.signs))
	}
	if signs := examine(); len(signs) > 0 {
		t.Fatalf("a sound database shows %v", seen.signs)
	}
	other := admin.connect()
	run := func(sql string) {
		_, err := other.Exec(t.Context(), sql)
		must(t, err)
	}
	for _, c := range []struct {
		want       results.Sign
		make, mend string
	}{
		{results.RoleSlotsFull, `alter role relay connection limit 4`, `alter role relay connection limit 5`},
		{results.OwnSlotsFull, `alter database postgres connection limit 5`, `alter database postgres connection limit -1`},
		{results.LoginBarred, `alter role relay nologin`, `alter role relay login`},
		{results.ReadOnlyDefault, `alter role relay set default_transaction_read_only = true`, `alter role relay reset all`},
		{results.ShortTimeout, `alter database postgres set lock_timeout = 5`, `alter role relay set lock_timeout = '1min'`},
		{results.PrivilegeMissing, `revoke insert on relay_envelope from relay`, `grant insert on relay_envelope to relay`},
		{results.HoldsLock, `begin; lock table relay_group`, `rollback; alter role relay reset all; alter database postgres reset all`},
	} {
		if run(c.make); !slices.Equal(examine(), []results.Sign{c.want}) {
			t.Errorf("%s shows %v", c.make, seen.signs)
		}
		if run(c.mend); len(examine()) > 0 {
			t.Errorf("%s leaves %v", c.mend, seen.signs)
		}
	}

	run(`begin isolation level repeatable read; select from relay_group`)
	admin.exec(`do $$ begin for i in 1..1000 loop perform txid_current(), set_config('synchronous_commit', 'off', true); commit; end loop; end $$`)
	if !slices.Equal(examine(), []results.Sign{results.HoldsHorizon}) {
		t.Errorf("an old snapshot shows %v", seen.signs)
	}

	run(`rollback; begin; lock table relay_group`)
	guarded, stop := a.guard(t.Context())
	err = WithDatabase(guarded, url, func(conn *pgx.Conn) error { return refuseStrangers(guarded, conn, false) })
	if stop(); err == nil || !errors.Is(context.Cause(guarded), errHeldUp) || seen.signs[results.HoldsLock].Count == 0 {
		t.Errorf("a set-up that waits for a lock ends with %v, and shows %v", err, seen.signs)
	}
}
