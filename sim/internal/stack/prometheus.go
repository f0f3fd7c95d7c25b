package stack

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"wealdsim/results"
)

// firstAnswerLimit allows for Prometheus to find a new target, and for its usual 15 s between scrapes.
const firstAnswerLimit = 20 * time.Second

// ErrNoSeries is the error of a query that matches nothing, as a rate does whose window holds fewer than two scrapes.
var ErrNoSeries = errors.New("no series matches")

// point is a moment on Prometheus's clock, and a value in quotes.
type point [2]json.RawMessage

func (p point) time() float64 {
	seconds, _ := strconv.ParseFloat(string(p[0]), 64) // What is no time is taken as 0, which is in no range that is asked for.
	return seconds
}

func (p point) amount() (float64, error) {
	text := strings.Trim(string(p[1]), `"`)
	value, err := strconv.ParseFloat(text, 64)
	// The bound is far above any count of cores or bytes, and keeps every total finite.
	if err != nil || math.IsNaN(value) || value < 0 || value > 1e17 {
		return 0, fmt.Errorf("the answer %.40q is no amount of CPU or memory", text)
	}
	return value, nil
}

// series has a Value in the answer to an instant query, and Values, oldest first, in that to a range query.
type series struct {
	Metric labelSet
	Value  point
	Values []point
}

func (s series) has(moment point) bool {
	_, found := slices.BinarySearchFunc(s.Values, moment.time(), func(p point, at float64) int { return cmp.Compare(p.time(), at) })
	return found
}

// fetchSeries asks Prometheus's query or query_range, and returns series that may be added up. A scalar is one series.
func (t *Target) fetchSeries(ctx context.Context, endpoint string, asked url.Values) (all []series, err error) {
	address := strings.TrimSuffix(t.spec.Watch.Prometheus, "/") + "/api/v1/" + endpoint + "?" + asked.Encode()
	answer, err := fetchJSON[struct {
		Error string
		Data  struct {
			ResultType string
			Result     json.RawMessage
		}
	}](notForTheRelay(ctx), t, address, "")
	if err != nil {
		return nil, err
	} else if answer.Error != "" {
		return nil, fmt.Errorf("the answer is an error: %.200q", answer.Error)
	}
	switch data := answer.Data; {
	case data.ResultType == "scalar":
		all = make([]series, 1)
		err = json.Unmarshal(data.Result, &all[0].Value)
	case data.ResultType == "vector", data.ResultType == "", data.ResultType == "matrix" && asked.Has("step"):
		err = json.Unmarshal(data.Result, &all)
	default:
		return nil, fmt.Errorf("the answer is a %.20q, and must be an instant vector or a scalar", data.ResultType)
	}
	if err != nil {
		return nil, errors.New("the answer is not that of a Prometheus")
	} else if len(all) == 0 {
		return nil, ErrNoSeries
	}
	return all, overlap(all)
}

func (t *Target) ask(ctx context.Context, query promQL) ([]series, error) {
	return t.fetchSeries(ctx, "query", url.Values{"query": {string(query)}})
}

// query returns the sum of an instant query's answer.
func (t *Target) query(ctx context.Context, query promQL) (sum float64, err error) {
	all, err := t.ask(ctx, query)
	if err != nil {
		return 0, t.redact(err)
	}
	for _, s := range all {
		value, err := s.Value.amount()
		if err != nil {
			return 0, err
		}
		sum += value
	}
	return sum, nil
}

// age is how long ago the stalest series of a query was scraped. It is 0 if Prometheus does not say, as for anything but a plain selector.
func (t *Target) age(ctx context.Context, query promQL) (age time.Duration) {
	all, _ := t.ask(ctx, "timestamp("+query+")")
	for _, s := range all {
		scraped, err := s.Value.amount()
		// Prometheus returns no series that is a day old, so a value outside that range is not the time of a scrape.
		if seconds := s.Value.time() - scraped; err == nil && seconds > 0 && seconds < 86400 {
			age = max(age, time.Duration(seconds*float64(time.Second)))
		}
	}
	return age
}

// queryPoll asks for one gauge.
func (t *Target) queryPoll(gauge results.Gauge, query promQL) Poll {
	p := Poll{Flag: "--query " + string(gauge), Gauge: gauge}
	p.Read = func(ctx context.Context) (map[results.Gauge]float64, error) {
		value, err := t.query(ctx, query)
		return map[results.Gauge]float64{gauge: value}, err
	}
	p.Age = func(ctx context.Context) time.Duration { return t.age(ctx, query) }
	p.Rate, p.Lag = query.windows()
	p.Over = func(ctx context.Context, window time.Duration) (float64, error) {
		return t.query(ctx, query.over(window))
	}
	return p
}

// AwaitQueries gives a Prometheus that is starting, or has not yet scraped the relay, time to have an answer to every query.
// Otherwise the first seconds of the run would be a gap. It reports only series that overlap: a query that goes on failing shows when it is polled.
func (t *Target) AwaitQueries(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, firstAnswerLimit)
	defer cancel()
	for _, poll := range t.Polls() {
		if poll.Gauge == "" {
			continue
		}
		query, err := promQL(t.spec.Watch.Queries[string(poll.Gauge)]), error(nil)
		for ctx.Err() == nil {
			_, err = t.ask(ctx, query)
			if !errors.Is(err, ErrNoSeries) && !errors.Is(err, errUnavailable) && !errors.Is(err, syscall.ECONNREFUSED) {
				break
			}
			time.Sleep(200 * time.Millisecond)
		}
		if err == nil {
			err = query.hiddenOverlap(func(part promQL) ([]series, error) { return t.ask(ctx, part) })
		}
		if errors.Is(err, errOverlap) {
			return fmt.Errorf("%w: %s: %w", ErrUsage, poll.Flag, t.redact(err))
		}
	}
	return nil
}
