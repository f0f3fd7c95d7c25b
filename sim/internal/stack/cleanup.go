package stack

import (
	"context"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
)

// Cleanup removes the workspaces that killed runs left in a database.
// It leaves alone those of runs that are still going, and counts those runs.
func Cleanup(ctx context.Context, databaseURL string) (workspaces, liveRuns int, err error) {
	d, err := openDatabase(ctx, databaseURL)
	if err != nil {
		return 0, 0, err
	}
	return d.cleanup(ctx)
}

func (d *database) cleanup(ctx context.Context) (workspaces, liveRuns int, err error) {
	var dead map[string][]string
	err = d.with(ctx, func(conn *pgx.Conn) error {
		names, err := findWorkspaces(ctx, conn, OurWorkspaces)
		if err != nil {
			return err
		}
		runs := map[string][]string{}
		for _, name := range names {
			run := name[:strings.LastIndex(name, "-")]
			runs[run] = append(runs[run], name)
		}
		dead, err = deadRuns(ctx, conn, runs, d.tick)
		liveRuns = len(runs) - len(dead)
		return err
	})
	if err != nil {
		return 0, 0, fmt.Errorf("cannot tell which runs are still going, so nothing was removed: %w", err)
	}
	if len(dead) == 0 {
		return 0, liveRuns, nil
	}
	if err := removeRuns(ctx, d.config, slices.Collect(maps.Keys(dead)), d.tick); err != nil {
		return 0, liveRuns, fmt.Errorf("some workspaces may still be in the database: %w", err)
	}
	for _, names := range dead {
		workspaces += len(names)
	}
	return workspaces, liveRuns, nil
}

// cleanupCommand is a line for a shell that cleans up that database. It is put together
// from the parts that are no secret, since a password can stand in several places of what the user gave.
func cleanupCommand(cfg *pgx.ConnConfig) string {
	u := url.URL{Scheme: "postgres", User: url.User(cfg.User), Path: "/" + cfg.Database}
	port, options := strconv.Itoa(int(cfg.Port)), url.Values{}
	if given, err := url.Parse(cfg.ConnString()); err == nil {
		for _, name := range []string{"sslmode", "sslrootcert", "sslcert", "sslkey"} {
			if value := given.Query().Get(name); value != "" {
				options.Set(name, value)
			}
		}
	}
	if path := cfg.RuntimeParams["search_path"]; path != "" {
		options.Set("search_path", path)
	}
	if strings.HasPrefix(cfg.Host, "/") {
		options.Set("host", cfg.Host)
		options.Set("port", port)
	} else {
		u.Host = net.JoinHostPort(cfg.Host, port)
	}
	// In PostgreSQL's URLs a plus sign is not a space.
	u.RawQuery = strings.ReplaceAll(options.Encode(), "+", "%20")
	return "wealdsim cleanup --database-url '" + strings.ReplaceAll(u.String(), "'", "%27") + "'"
}
