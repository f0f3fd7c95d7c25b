package target

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"wealdsim/sim/internal/learn"
)

// This test of package learn is here, where a throwaway PostgreSQL can be started.
func TestLearningNeedsNoRightToWriteOrToReadACiphertext(t *testing.T) {
	t.Parallel()
	_, url := startCluster(t)
	db := testDatabase{t, url}
	db.exec(oldSchema + `
		alter table relay_handshake add created_at timestamptz default now();
		create table relay_log_budget as select 'wealdsim-team' workspace_id, 600 * 1000 used_bytes;
		delete from relay_envelope;
		insert into relay_envelope (group_id, ts) select 'theirs', 1800000000000 + n * 100 from generate_series(1, 1000) n;
		insert into relay_access_set (workspace_id, version, issued_at) values
			('wealdsim-team', 0, 0), ('wealdsim-team', 1, 1700000000000), ('wealdsim-team', 2, 1900000000000);
		insert into relay_access_entry (workspace_id, version)
			select 'wealdsim-team', v from (values (0, 500), (1, 52), (2, 2)) sets (v, n), generate_series(1, n);
		create role reader;
		grant select on relay_handshake, relay_log_budget, relay_access_set, relay_access_entry, relay_group to reader;
		grant select (group_id, ts) on relay_envelope to reader`)
	must(t, WithDatabase(t.Context(), url, func(conn *pgx.Conn) error {
		_, err := conn.Exec(t.Context(), "set role reader")
		must(t, err)
		facts, err := learn.Read(t.Context(), conn)
		must(t, err)
		text, err := facts.Scenario()
		for _, want := range []string{"devices: 50 ", "rate: 3600/h", "size: 600B"} {
			if !strings.Contains(string(text), want) || strings.Contains(string(text), "team") {
				t.Errorf("it lacks %q, or names the workspace:\n%s", want, text)
			}
		}
		return err
	}))
}
