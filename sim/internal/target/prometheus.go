package target

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/url"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// firstAnswerLimit allows for Prometheus to find a new target, and for its usual 15 s between scrapes.
const firstAnswerLimit = 20 * time.Second

var errNoSeries = errors.New("no series matches")

// query returns the sum of an instant query's series.
func (t *Target) query(ctx context.Context, query string) (sum float64, err error) {
	address := strings.TrimSuffix(t.spec.Watch.Prometheus, "/") + "/api/v1/query?" + url.Values{"query": {query}}.Encode()
	answer, err := fetchJSON[struct {
		Error string
		Data  struct {
			Result []struct{ Value [2]json.RawMessage }
		}
	}](notForTheRelay(ctx), t, address, "")
	switch {
	case err != nil:
		return 0, err
	case answer.Error != "":
		return 0, fmt.Errorf("the answer is an error: %.200q", answer.Error)
	case len(answer.Data.Result) == 0:
		return 0, errNoSeries
	}
	for _, series := range answer.Data.Result {
		text := strings.Trim(string(series.Value[1]), `"`)
		value, err := strconv.ParseFloat(text, 64)
		// The bound is far above any count of cores or bytes, and keeps every total finite.
		if err != nil || math.IsNaN(value) || value < 0 || value > 1e17 {
			return 0, fmt.Errorf("the answer %.40q is no amount of CPU or memory", text)
		}
		sum += value
	}
	return sum, nil
}

// AwaitQueries gives a Prometheus that is starting, or has not yet scraped the relay, time to have an answer to every query.
// Otherwise the first seconds of the run would be a gap. It reports nothing: a query that goes on failing shows when it is polled.
func (t *Target) AwaitQueries(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, firstAnswerLimit)
	defer cancel()
	for _, poll := range t.Polls() {
		for poll.Gauge != "" && ctx.Err() == nil {
			_, err := poll.Read(ctx)
			if !errors.Is(err, errNoSeries) && !errors.Is(err, errUnavailable) && !errors.Is(err, syscall.ECONNREFUSED) {
				break
			}
			time.Sleep(200 * time.Millisecond)
		}
	}
}
