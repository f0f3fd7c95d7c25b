package stack

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

// ParseDatabaseURL hides the parser's own error, which may quote the password.
func ParseDatabaseURL(text string) (*pgx.ConnConfig, error) {
	cfg, err := pgx.ParseConfig(text)
	if err != nil {
		return nil, errors.New("the database URL cannot be read; write it like postgres://user:password@host:5432/name")
	}
	return cfg, nil
}

func connect(ctx context.Context, cfg *pgx.ConnConfig) (*pgx.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	// Named statements would not survive a pooler that hands each transaction to another server process.
	cfg = cfg.Copy()
	cfg.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	cfg.RuntimeParams["application_name"] = ownSessions
	conn, err := pgx.ConnectConfig(ctx, cfg)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the database: %w", err)
	}
	// Parallel workers share memory through /dev/shm, of which Docker gives 64 MB, and take cores from the relay's own queries.
	// A pooler's server process has another id than the one that it told us, and is left alone, since its next client would inherit the settings.
	_, err = conn.Exec(ctx, `select set_config('max_parallel_workers_per_gather', '0', false), set_config('max_parallel_maintenance_workers', '0', false)
		where pg_backend_pid() = $1::bigint`, conn.PgConn().PID())
	if err != nil {
		hangUp(conn)
		return nil, fmt.Errorf("cannot reach the database: %w", err)
	}
	return conn, nil
}

func hangUp(conn *pgx.Conn) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = conn.Close(ctx) // The socket is closed even if the server cannot be told.
}

// WithDatabase calls f with a new connection to a relay's database, and closes it afterwards.
func WithDatabase(ctx context.Context, url string, f func(*pgx.Conn) error) error {
	cfg, err := ParseDatabaseURL(url)
	if err != nil {
		return err
	}
	l := link{config: cfg}
	defer l.hangUp()
	return l.use(ctx, f)
}

// link is a connection that is made when it is first used, and made again after any failure. It is for one goroutine at a time.
type link struct {
	config *pgx.ConnConfig
	conn   *pgx.Conn
}

func (l *link) use(ctx context.Context, f func(*pgx.Conn) error) (err error) {
	if l.conn == nil {
		if l.conn, err = connect(ctx, l.config); err != nil {
			return err
		}
	}
	if err = f(l.conn); err != nil {
		l.hangUp()
	}
	return err
}

func (l *link) hangUp() {
	if l.conn != nil {
		hangUp(l.conn)
		l.conn = nil
	}
}
