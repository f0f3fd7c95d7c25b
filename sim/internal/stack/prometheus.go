package stack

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

	"wealdsim/results"
)

// firstAnswerLimit allows for Prometheus to find a new target, and for its usual 15 s between scrapes.
const firstAnswerLimit = 20 * time.Second

// ErrNoSeries is the error of a query that matches nothing, as a rate does whose window holds fewer than two scrapes.
var ErrNoSeries = errors.New("no series matches")

// point is a moment on Prometheus's clock, and a value in quotes.
type point [2]json.RawMessage

// ask returns the points of an instant query's answer: a scalar, or one for each series.
func (t *Target) ask(ctx context.Context, query promQL) (points []point, err error) {
	address := strings.TrimSuffix(t.spec.Watch.Prometheus, "/") + "/api/v1/query?" + url.Values{"query": {string(query)}}.Encode()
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
	switch data := answer.Data; data.ResultType {
	case "scalar":
		points = make([]point, 1)
		err = json.Unmarshal(data.Result, &points[0])
	case "vector", "":
		var vector []struct{ Value point }
		err = json.Unmarshal(data.Result, &vector)
		for _, series := range vector {
			points = append(points, series.Value)
		}
	default:
		return nil, fmt.Errorf("the answer is a %.20q, and must be an instant vector or a scalar", data.ResultType)
	}
	if err != nil {
		return nil, errors.New("the answer is not that of a Prometheus")
	} else if len(points) == 0 {
		return nil, ErrNoSeries
	}
	return points, nil
}

// query returns the sum of an instant query's answer.
func (t *Target) query(ctx context.Context, query promQL) (sum float64, err error) {
	points, err := t.ask(ctx, query)
	for _, p := range points {
		text := strings.Trim(string(p[1]), `"`)
		value, err := strconv.ParseFloat(text, 64)
		// The bound is far above any count of cores or bytes, and keeps every total finite.
		if err != nil || math.IsNaN(value) || value < 0 || value > 1e17 {
			return 0, fmt.Errorf("the answer %.40q is no amount of CPU or memory", text)
		}
		sum += value
	}
	return sum, t.redact(err)
}

// age is how long ago the stalest series of a query was scraped. It is 0 if Prometheus does not say, as for anything but a plain selector.
func (t *Target) age(ctx context.Context, query promQL) (age time.Duration) {
	points, _ := t.ask(ctx, "timestamp("+query+")")
	for _, p := range points {
		now, errNow := strconv.ParseFloat(string(p[0]), 64)
		scraped, errScraped := strconv.ParseFloat(strings.Trim(string(p[1]), `"`), 64)
		// Prometheus returns no series that is a day old, so a value outside that range is not the time of a scrape.
		if seconds := now - scraped; errNow == nil && errScraped == nil && seconds > 0 && seconds < 86400 {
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
// Otherwise the first seconds of the run would be a gap. It reports nothing: a query that goes on failing shows when it is polled.
func (t *Target) AwaitQueries(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, firstAnswerLimit)
	defer cancel()
	for _, poll := range t.Polls() {
		for poll.Gauge != "" && ctx.Err() == nil {
			_, err := poll.Read(ctx)
			if !errors.Is(err, ErrNoSeries) && !errors.Is(err, errUnavailable) && !errors.Is(err, syscall.ECONNREFUSED) {
				break
			}
			time.Sleep(200 * time.Millisecond)
		}
	}
}
