package stack

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// errOverlap is the error of a query whose series may count the same work twice.
var errOverlap = errors.New("it matches series that overlap")

// labelSet names a series.
type labelSet map[string]string

// watchers are the labels that say how a thing was scraped or what was measured of it, and not which thing it is.
var watchers = []string{"__name__", "job", "service", "endpoint", "metrics_path", "prometheus", "prometheus_replica", "replica", "receive_replica"}

// apartFrom reports whether two series are of different things. That takes a label which both have, with values of which neither holds the other.
// A pod's series lacks its container's labels, and the path of its cgroup begins the container's.
func (a labelSet) apartFrom(b labelSet) bool {
	if a["job"] != b["job"] && a["id"] != "" && a["id"] == b["id"] {
		return false // two exporters that watch one cgroup have different addresses
	}
	holds := func(whole, part string) bool {
		return whole == "" || whole == "total" || whole == "all" || strings.HasPrefix(part, strings.TrimSuffix(whole, "/")+"/")
	}
	for name, value := range a {
		if other := b[name]; value != other && !holds(value, other) && !holds(other, value) && !slices.Contains(watchers, name) {
			return true
		}
	}
	return false
}

// beside words the labels in which a series differs from another.
func (a labelSet) beside(b labelSet) string {
	all, differ := labelSet{}, []string{}
	maps.Copy(all, a)
	maps.Copy(all, b)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if a[name] != b[name] {
			differ = append(differ, fmt.Sprintf("%.40s=%.60q", name, a[name]))
		}
	}
	return "{" + strings.Join(differ[:min(len(differ), 4)], ", ") + "}"
}

// overlap returns an error if any two of the series that have a value at the same moment must not be added.
func overlap(all []series) error {
	for i, a := range all {
		for _, b := range all[:i] {
			if !a.Metric.apartFrom(b.Metric) && a.meets(b) {
				return fmt.Errorf(`%w, %s and %s, so their sum would count the same thing twice; narrow it to one, as container!="" does for a pod`,
					errOverlap, b.Metric.beside(a.Metric), a.Metric.beside(b.Metric))
			}
		}
	}
	return nil
}

// meets reports whether two series ran side by side. Those of an instant do. One that only takes over from the other, as after a change of labels, does not.
func (s series) meets(o series) bool {
	const handOver = 2 // points
	shared := 0
	for _, p := range s.Values {
		if o.has(p) {
			shared++
		}
	}
	return len(s.Values) == 0 || shared > handOver
}

// hiddenOverlap asks for what the query's own sums add up, and returns an error only if that overlaps.
func (q promQL) hiddenOverlap(ask func(promQL) ([]series, error)) error {
	for _, part := range q.summed() {
		if _, err := ask(part); errors.Is(err, errOverlap) {
			return err
		}
	}
	return nil
}
