package metrics

import (
	"context"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	// Until a scraper has come twice, its interval is taken to be usualInterval, or Prometheus's own defaultInterval if it is a Prometheus.
	usualInterval   = 15 * time.Second
	defaultInterval = time.Minute
	longestInterval = 2 * time.Minute
	// lateness is how long a scrape is waited for after it was due.
	lateness = 2 * time.Second
)

// scrapers remembers who has scraped and how often, to know when each will be back.
type scrapers struct {
	mu   sync.Mutex
	seen map[string]scraper
}

type scraper struct {
	// last is when its newest finished scrape began.
	last     time.Time
	interval time.Duration
	measured bool
}

// mostScrapers bounds the memory that strangers can take.
const mostScrapers = 64

func (s *scrapers) counting(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		began := time.Now()
		next.ServeHTTP(w, r)
		address, _, _ := net.SplitHostPort(r.RemoteAddr)
		name, now := address+" "+r.UserAgent(), scraper{last: began, interval: usualInterval}
		s.mu.Lock()
		defer s.mu.Unlock()
		before, known := s.seen[name]
		switch {
		case known && before.measured:
			now.interval, now.measured = max(before.interval, began.Sub(before.last)), true
		case known:
			now.interval, now.measured = began.Sub(before.last), true
		case len(s.seen) >= mostScrapers:
			return
		case r.Header.Get("X-Prometheus-Scrape-Timeout-Seconds") != "":
			now.interval = defaultInterval
		}
		s.seen[name] = now
	})
}

// await waits until each scraper has come again or is overdue, or for a first one. It reports whether any came.
func (s *scrapers) await(ctx context.Context) (scraped bool) {
	for since := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		s.mu.Lock()
		due := len(s.seen) == 0 && time.Since(since) < usualInterval+lateness
		for _, one := range s.seen {
			came := !one.last.Before(since)
			scraped, due = scraped || came, due || (!came && time.Since(one.last) < min(one.interval, longestInterval)+lateness)
		}
		s.mu.Unlock()
		if !due || ctx.Err() != nil {
			return scraped
		}
	}
}
