package metrics

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheFinalFiguresStayUpForOneMoreScrape(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		scrapes      []time.Duration
		end, waitFor time.Duration
		scraped      bool
	}{
		"every 15 s":                {[]time.Duration{0, 15 * s, 30 * s}, 20 * s, 10 * s, true},
		"every minute":              {[]time.Duration{0, 60 * s}, 5 * s, 55 * s, true},
		"a run between two scrapes": {[]time.Duration{12 * s}, 3 * s, 9 * s, true},
		"a scraper that has gone":   {[]time.Duration{0, 5 * s}, 20 * s, 0, false},
		"no scraper":                {nil, s, 17 * s, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			all := &scrapers{seen: map[string]scraper{}}
			for _, at := range c.scrapes {
				time.AfterFunc(at, func() {
					r := httptest.NewRequest(http.MethodGet, "/metrics", nil)
					r.Header.Set("X-Prometheus-Scrape-Timeout-Seconds", "10")
					all.counting(http.NotFoundHandler()).ServeHTTP(httptest.NewRecorder(), r)
				})
			}
			time.Sleep(c.end)
			ended := time.Now()
			if scraped := all.await(context.Background()); scraped != c.scraped || time.Since(ended).Round(s) != c.waitFor {
				t.Errorf("%s: scraped is %v after %s", name, scraped, time.Since(ended))
			}
		})
	}
}
