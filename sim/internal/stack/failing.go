package stack

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// failing is a PostgreSQL that the run started, and can have fail every transaction that stores an envelope or a commit. Such a transaction
// fails as it commits, and reads go on, so that a relay has every chance to answer too early. A frozen database would give it none.
type failing struct {
	url string
	// faults counts the fail-writes events that are on, and on is what the database has been told.
	faults int
	on     bool
}

func (f *failing) run(ctx context.Context, script string) error {
	return WithDatabase(ctx, f.url, func(conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, script)
		return err
	})
}

// prepare comes before the load, since adding a trigger would have to wait for the relay's transactions.
func (f *failing) prepare(ctx context.Context) error {
	script := `create table wealdsim_failing ();
		create function wealdsim_fail() returns trigger language plpgsql as $$ begin
			if exists (select from wealdsim_failing) then raise 'a fail-writes event is on' using errcode = 'io_error'; end if;
			return null;
		end $$;`
	for _, table := range []string{"relay_envelope", "relay_handshake"} {
		script += `create constraint trigger wealdsim_fail after insert on ` + table + `
			deferrable initially deferred for each row execute function wealdsim_fail();`
	}
	return f.run(ctx, script)
}

// applyFailing tells the database whether to fail. While another fault holds it, that is left until the next is mended.
func (t *Target) applyFailing(ctx context.Context) error {
	f := t.failing
	if f == nil || f.on == (f.faults > 0) || t.postgres.stops+t.postgres.pauses > 0 {
		return nil
	}
	if f.on = !f.on; f.on {
		return f.run(ctx, `insert into wealdsim_failing default values`)
	}
	return f.run(ctx, `delete from wealdsim_failing`)
}
