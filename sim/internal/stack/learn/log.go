package learn

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/jackc/pgx/v5"
)

const (
	// lookUps is about how many rows one sample asks for, however many the table has.
	lookUps = 50_000
	// leastLookUps is how many each group gets even so.
	leastLookUps = 8
)

// log is a group's envelopes, or its commits. A relay numbers them without gaps, so they can be sampled through an index.
type log struct {
	// written is how many there have ever been.
	written int64
	// kept is a sample of those that are still there, recent a closer one of the last month, and week one of the last week.
	kept, recent, week sample
}

// logTable says where a kind of log is kept.
type logTable struct {
	name string
	// first is the number of a group's first row.
	first int64
	// time and size are SQL expressions.
	time, size string
	of         func(*group) *log
}

func (r *reader) readLog(ctx context.Context, t logTable) error {
	var g int
	var last int64
	// The end of a log is taken from its last row but one, so that one wild number does not move it.
	rows, _ := r.tx.Query(ctx, `select n - 1, seq + 1 from unnest($1::bytea[]) with ordinality g (id, n),
		lateral (select seq from `+t.name+` where group_id = id order by seq desc offset 1 limit 1) e`, r.groupIDs())
	_, err := pgx.ForEachRow(rows, []any{&g, &last}, func() error {
		t.of(r.groups[g]).written = last + 1 - t.first
		return nil
	})
	if err != nil {
		return err
	}
	samples, err := r.sampleNewest(ctx, t, func(l *log) int64 { return l.written })
	for i, s := range samples {
		t.of(r.groups[i]).kept = s
	}
	return err
}

// readRecent samples the time in which the busiest hour is looked for, and then the last week.
func (r *reader) readRecent(ctx context.Context, t logTable) error {
	var all sample
	for _, g := range r.groups {
		all = append(all, t.of(g).kept...)
	}
	_, newest := all.period()
	samples, err := r.sampleNewest(ctx, t, func(l *log) int64 {
		return int64(l.kept.where(func(w row) bool { return w.at >= newest-lookBack }).count())
	})
	for i, s := range samples {
		t.of(r.groups[i]).recent = s
	}
	if err != nil {
		return err
	}
	r.weekEnd = endOfWeek(slices.Concat(samples...), r.now)
	samples, err = r.sampleNewest(ctx, t, func(l *log) int64 {
		since := l.recent.where(func(w row) bool { return w.at >= r.weekEnd-weekLength-leadIn })
		if len(l.recent) == 0 {
			return 0
		}
		// The rows that one sampled row stands for may begin before it.
		return min(int64(since.count()+l.recent[0].weight), l.written)
	})
	for i, s := range samples {
		t.of(r.groups[i]).week = s
	}
	return err
}

// sampleNewest cuts so many of each group's newest rows into equal stretches, and looks up one row of each stretch.
func (r *reader) sampleNewest(ctx context.Context, t logTable, howMany func(*log) int64) ([]sample, error) {
	lengths, total := make([]int64, len(r.groups)), 0.0
	for i, g := range r.groups {
		lengths[i] = max(howMany(t.of(g)), 0)
		total += float64(lengths[i])
	}
	var groups []int
	var seqs []int64
	stretches, random := make([]int, len(r.groups)), rand.New(rand.NewPCG(1, 1))
	for i, length := range lengths {
		if length == 0 {
			continue
		}
		n := min(length, max(int64(float64(length)/total*lookUps), leastLookUps))
		start, step := t.first+t.of(r.groups[i]).written-length, float64(length)/float64(n)
		for k := range n {
			from, to := int64(float64(k)*step), int64(float64(k+1)*step)
			groups, seqs = append(groups, i), append(seqs, start+from+random.Int64N(max(to-from, 1)))
		}
		stretches[i] = int(n)
	}
	ids := make([][]byte, len(groups))
	for k, i := range groups {
		ids[k] = r.groups[i].id
	}
	// The limit keeps the planner from turning the look-ups into a scan of the table.
	rows, _ := r.tx.Query(ctx, `select n - 1, at, size from unnest($1::bytea[], $2::bigint[]) with ordinality wanted (id, number, n),
		lateral (select `+t.time+` as at, `+t.size+` as size from `+t.name+` where group_id = id and seq = number limit 1) e order by n`, ids, seqs)
	var k int
	var found row
	samples, places := make([]sample, len(r.groups)), make([][]int, len(r.groups))
	_, err := pgx.ForEachRow(rows, []any{&k, &found.at, &found.size}, func() error {
		i := groups[k]
		first, _ := slices.BinarySearch(groups, i)
		found.weight = float64(lengths[i]) / float64(stretches[i])
		samples[i], places[i] = append(samples[i], found.dated(r.now)), append(places[i], k-first)
		return nil
	})
	// Retention removes the start of a log, but for a few snapshots that stay for ever. Those say nothing of how long the rest is kept.
	for i := range samples {
		snapshots, _ := slices.BinarySearch(places[i], stretches[i]-len(samples[i]))
		samples[i] = samples[i][snapshots:]
	}
	return samples, err
}
