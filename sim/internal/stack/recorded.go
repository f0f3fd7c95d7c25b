package stack

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"wealdsim/results"
)

// Recorded asks Prometheus for the past of each query: a figure for each step up to end, under the Unix time at which that step ends.
// A step that has no figure is left out. The gauges that could be read are returned even with an error.
func (w Watch) Recorded(ctx context.Context, start, end time.Time, step time.Duration) (map[results.Gauge]map[int64]float64, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	t := &Target{spec: Spec{Watch: w}, web: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
	unix := func(at time.Time) []string { return []string{strconv.FormatInt(at.Unix(), 10)} }
	read := func(query promQL) ([]series, error) {
		return t.fetchSeries(ctx, "query_range", url.Values{
			"query": {string(query.over(step))}, "start": unix(start.Add(step)), "end": unix(end), "step": {fmt.Sprint(step.Seconds())},
		})
	}
	all, errs := map[results.Gauge]map[int64]float64{}, []error{}
	for _, gauge := range queryable {
		text, asked := w.Queries[string(gauge)]
		if !asked {
			continue
		}
		found, err := read(promQL(text))
		if _, lag := promQL(text).windows(); err == nil && lag > 2*step {
			err = fmt.Errorf("it looks back over %s, which hides an arrival; write it with rate()", lag)
		}
		if err == nil {
			err = promQL(text).hiddenOverlap(read)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("--query %s: %w", gauge, err))
			continue
		}
		all[gauge] = addUp(found)
	}
	return all, errors.Join(errs...)
}

// addUp leaves out a moment at which any series has a value that is no amount. Where one series takes over from another, only one counts.
func addUp(all []series) map[int64]float64 {
	sums, spoiled := map[int64]float64{}, []int64{}
	for i, s := range all {
		same := slices.DeleteFunc(slices.Clone(all[:i]), func(earlier series) bool { return s.Metric.apartFrom(earlier.Metric) })
		for _, p := range s.Values {
			at := int64(p.time())
			switch value, err := p.amount(); {
			case err != nil:
				spoiled = append(spoiled, at)
			case !slices.ContainsFunc(same, func(earlier series) bool { return earlier.has(p) }):
				sums[at] += value
			}
		}
	}
	for _, at := range spoiled {
		delete(sums, at)
	}
	return sums
}
