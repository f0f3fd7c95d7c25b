package stack

import (
	"math"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/stack/learn"
)

// These tests of package learn are here, where a throwaway PostgreSQL can be started and aged.

// learnSchema adds to oldSchema what ageing writes and learning reads.
const learnSchema = `
	alter table relay_handshake add if not exists seq bigint, add if not exists hash bytea, add if not exists created_at timestamptz default now();
	alter table relay_envelope alter seq type bigint;
	create index on relay_envelope (group_id, seq);
	create index on relay_handshake (group_id, seq);
	create table relay_blob_reservation (workspace_id text, bytes bigint, created_at timestamptz, finalized_at timestamptz default now(),
		reservation_id uuid, group_id bytea, blob_hash bytea, expires_at timestamptz);
	create table relay_quota (workspace_id text primary key, stored_bytes bigint);
	create table relay_retention_control (group_id bytea, epoch int, verifier bytea, sig bytea, signer_note text);
	create table relay_retention_manifest (group_id bytea, sequence bigint, epoch int, prev_manifest_hash bytea, blobs bytea[], sig bytea, digest bytea);
	create table relay_recovery_wrap (group_id bytea, epoch bigint);`

const knownCompany = `
age: 4mo
population:
  people: 10
  devices_per_person: 2
  channels: [{open: yes, count: 2, rate: 8/h}, {size: 4, count: 5, rate: 1/h}]
writers: {share: 20%, rate: 1/h, size: 300B}
attestations: {every: 15min, size: 600B}
commits: {rate: 0.2/h, size: 256B}
files: {rate: 0.05/h, size: 2MiB}
`

// agedCompany is a database that holds the past of that scenario, under a name that is not a run's.
func agedCompany(t *testing.T, text string) (testDatabase, *plan.Plan) {
	_, url := startCluster(t)
	db := testDatabase{t, url}
	db.exec(oldSchema + learnSchema)
	p, d := planOf(t, text), db.open()
	d.run = "acme"
	must(t, d.admit(t.Context(), guests{plan: p, workspaces: p.Workspaces, secret: [32]byte(randomID())}))
	// A real workspace has no founder beside its people, and has files of their real size, and the wraps that ageing leaves out.
	db.exec(`delete from relay_access_entry; delete from relay_access_principal; delete from relay_blob_reservation;
		insert into relay_access_entry (workspace_id, version) select 'acme-0', 0 from generate_series(1, 30);
		insert into relay_access_principal (workspace_id, version, role) select 'acme-0', 0, 'recovery' from generate_series(1, 10);
		insert into relay_blob_reservation select 'acme-0', 2 << 20, now() - n * interval '3.36 hours' from generate_series(1, 869) n;
		insert into relay_recovery_wrap select group_id, epoch from relay_group, generate_series(1, 4), generate_series(6, 7) epoch
			where workspace_id = 'acme-0' and next_seq < 2000`)
	return db, p
}

func planOf(t *testing.T, text string) *plan.Plan {
	t.Helper()
	s, err := scenarios.Parse("company", []byte(text))
	must(t, err)
	p, err := plan.New(s)
	must(t, err)
	return p
}

// learnAfter runs some statements, and learns on the same connection.
func (db testDatabase) learnAfter(sql string) string {
	db.Helper()
	var facts learn.Facts
	must(db.T, WithDatabase(db.Context(), db.url, func(conn *pgx.Conn) (err error) {
		if _, err = conn.Exec(db.Context(), sql); err == nil {
			facts, err = learn.Read(db.Context(), conn, OurWorkspaces)
		}
		return err
	}))
	text, err := facts.Scenario()
	must(db.T, err)
	return string(text)
}

// figures are those by which two scenarios are compared.
func figures(p *plan.Plan) map[string]float64 {
	s := p.Scenario
	envelopes, commits, bytes := p.Stored(p.Workspaces)
	all := map[string]float64{
		"age": float64(s.Aged()), "retention": float64(s.Retention), "devices": float64(s.Population.Devices),
		"devices each": float64(s.Population.DevicesPerPerson), "groups": float64(p.Workspaces[0].Groups),
		"writers.rate": float64(s.Writers.Rate), "writers.size": float64(s.Writers.Size),
		"old envelopes": float64(envelopes), "old commits": float64(commits), "old bytes": float64(bytes),
	}
	for _, c := range s.Population.Channels {
		all["channels' rates"] += float64(c.Count) * float64(c.Rate)
		all["private seats"] += float64(c.Count * c.Size)
	}
	if a := s.Attestations; a != nil {
		all["attestations.every"], all["attestations.size"] = float64(a.Every), float64(a.Size)
	}
	if f := s.Files; f != nil {
		all["files.rate"], all["files.size"] = float64(f.Rate), float64(f.Size)
	}
	return all
}

func alike(t *testing.T, what, text string, want *plan.Plan, within float64) {
	t.Helper()
	got := figures(planOf(t, text))
	for name, n := range figures(want) {
		if math.Abs(got[name]-n) > within*n {
			t.Fatalf("%s: %s is %.4g, want %.4g:\n%s", what, name, got[name], n, text)
		}
	}
}

func TestLearningGivesBackTheScenarioThatAgedTheDatabase(t *testing.T) {
	t.Parallel()
	db, known := agedCompany(t, knownCompany)
	text := db.learnAfter("")
	alike(t, "all rows", text, known, 0.03)
	if strings.Contains(text, "acme") {
		t.Error("it names the workspace")
	}
	// Snapshots outlive retention. Only some hundreds of the sampled rows of the root are writes, so their rate is less exact.
	alike(t, "retention", db.learnAfter(`delete from relay_envelope where seq % 400 > 0 and to_timestamp(ts / 1000) < now() - interval '730 hours'`),
		planOf(t, knownCompany+"retention: 1mo"), 0.1)
}

func TestNoOddRowMovesWhatIsLearned(t *testing.T) {
	t.Parallel()
	db, _ := agedCompany(t, strings.Replace(knownCompany, "4mo", "20d", 1))
	db.exec(`delete from relay_recovery_wrap; delete from relay_blob_reservation where created_at < now() - interval '40 hours'`)
	before := planOf(t, db.learnAfter(""))
	const quietest = `(select group_id from relay_group where workspace_id = 'acme-0' order by next_seq, group_id limit 1)`
	envelope := func(seq, change string) string {
		return `update relay_envelope set ` + change + ` where seq = ` + seq + ` and group_id = ` + quietest
	}
	// Each stays for the next, so there are as few of one kind as a real database might have.
	for _, odd := range [][2]string{
		{"a time of 0", envelope("1", "ts = 0")},
		{"a time long ago", envelope("2", "ts = 1600000000000")},
		{"a time far ahead", envelope("3", "ts = 9000000000000000000")},
		{"a huge envelope", envelope("4", "ct = repeat('x', 1 << 20)::bytea")},
		{"a wild seq", `insert into relay_envelope (group_id, seq, ts, ct) select group_id, 1e15, ts, ct from relay_envelope where seq = 2000`},
		{"an odd commit", `update relay_handshake set created_at = '-infinity', message = repeat('x', 1 << 19)::bytea where seq = 0 and group_id = ` + quietest},
		{"an old commit", `update relay_handshake set created_at = '2021-01-01' where seq = 1 and group_id = ` + quietest},
		{"a huge file", `update relay_blob_reservation set bytes = 2147483648, created_at = 'epoch' where ctid = (select min(ctid) from relay_blob_reservation)`},
		{"a stray group", `insert into relay_group values ('stray', 'acme-0'); insert into relay_envelope (group_id, seq, ts, ct) values ('stray', 1, 1, 'x')`},
		{"a stray wrap", `insert into relay_recovery_wrap select ` + quietest + `, 99`},
		{"an unused workspace", `insert into relay_access_set (workspace_id, version, issued_at) values ('wealdsim-team', 0, 1);
			insert into relay_access_entry (workspace_id, version) select 'wealdsim-team', 0 from generate_series(1, 9)`},
	} {
		alike(t, odd[0], db.learnAfter(odd[1]), before, 0.01)
	}
}

func TestLearningLeavesOutWhatWealdsimMade(t *testing.T) {
	t.Parallel()
	db, _ := agedCompany(t, strings.Replace(knownCompany, "4mo", "5d", 1))
	before := planOf(t, db.learnAfter(""))
	db.admit(50)
	text := db.learnAfter(`
		insert into relay_access_set (workspace_id, version, issued_at) values ('wealdsim-team', 0, 0), ('wealdsim-team', 1, 5);
		insert into relay_access_entry (workspace_id, version) select 'wealdsim-team', least(n / 2, 1) from generate_series(0, 300) n;
		insert into relay_envelope (group_id, seq, ts, ct) select 'theirs', n, 1700000000000 + n, 'x' from generate_series(1, 900) n;
		insert into relay_blob_reservation select workspace_id, 9, now() from relay_workspace, generate_series(1, 500) where workspace_id <> 'acme-0'`)
	if alike(t, "two of a run, and a founded one", text, before, 0); !strings.Contains(text, "left out: 3") {
		t.Error(text)
	}
}

func TestLearningNeedsNoRightToWriteOrToReadACiphertextNorAnyLaterTable(t *testing.T) {
	t.Parallel()
	db, _ := agedCompany(t, "age: 10d\npopulation: {devices: 20}\nwriters: {rate: 5/h, size: 600B}")
	text := db.learnAfter(`drop table relay_blob_reservation, relay_recovery_wrap, relay_handshake;
		create table relay_log_budget as select 'acme-0' workspace_id, sum(length(ct)) used_bytes from relay_envelope;
		create role reader;
		grant select on relay_log_budget, relay_access_set, relay_access_entry, relay_access_principal, relay_group to reader;
		grant select (group_id, seq, ts) on relay_envelope to reader;
		set role reader`)
	for _, want := range []string{"age: 10d ", "people: 10 ", "size: 600B", "may not read the length"} {
		if !strings.Contains(text, want) {
			t.Errorf("it lacks %q:\n%s", want, text)
		}
	}
}

func TestNothingThatWeAskOfADatabaseRunsInParallel(t *testing.T) {
	t.Parallel()
	_, url := startCluster(t)
	var workers int
	must(t, WithDatabase(t.Context(), url, func(conn *pgx.Conn) error {
		return conn.QueryRow(t.Context(), `select current_setting('max_parallel_workers_per_gather')::int
			+ current_setting('max_parallel_maintenance_workers')::int`).Scan(&workers)
	}))
	if workers != 0 {
		t.Errorf("%d parallel workers are allowed, and they need /dev/shm", workers)
	}
}
