package compare

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"wealdsim/results"
)

// buildKeys are the entries of a setup that say which relay was tested. The sides may differ in them, and the runs of one side may not.
var buildKeys = []string{"relay_sha256", "upgrade_sha256", "WEALD_RELAY_IMAGE_DIGEST"}

// addressKey may differ between any two runs, since a fresh container of the same build gets a new port or a new host.
const addressKey = "addresses"

// setupOf is what a run was given, apart from the release of wealdsim, which a stored baseline outlives.
func setupOf(r *results.Result) map[string]string {
	setup := map[string]string{}
	maps.Copy(setup, r.Summary.Setup)
	delete(setup, "wealdsim_revision")
	if u := r.Summary.Relay; u != nil && u.Cores > 0 {
		setup["relay_cores"] = strconv.Itoa(u.Cores)
	}
	return setup
}

// sameSetups refuses runs that differ in more than the build under test, and a side that mixes builds.
func sameSetups(base, changed Side) (warnings []string, err error) {
	all := slices.Concat(base, changed)
	parts := func(r *results.Result) int { return cmp.Or(r.Summary.Shard, &results.Shard{Of: 1}).Of }
	if slices.ContainsFunc(all, func(r *results.Result) bool { return parts(r) != parts(all[0]) }) {
		return nil, errors.New("a shard is compared with a whole run, or with a shard of another size, so the loads differ; merge the shards first")
	}
	for i, side := range []Side{base, changed} {
		name := [...]string{"base", "new"}[i]
		if one, other := difference(side, func(key string) bool { return slices.Contains(buildKeys, key) }); one != other {
			return nil, fmt.Errorf("the %s runs are of different relays: one has %.200q, and another has %.200q", name, one, other)
		}
		if one, other := difference(side, func(key string) bool { return key == addressKey }); one != other {
			warnings = append(warnings, fmt.Sprintf("The %s runs reached their relay at different addresses, and are taken to be of one build.", name))
		}
	}
	if one, other := difference(all, func(key string) bool { return key != addressKey && !slices.Contains(buildKeys, key) }); one != other {
		return nil, fmt.Errorf("the runs are of different settings: one has %.200q, and another has %.200q; "+
			"--overlay-only draws them together, with no verdict", one, other)
	}
	if slices.ContainsFunc(all, func(r *results.Result) bool {
		return !r.Summary.Modelled() && !r.Summary.NotMade && len(setupOf(r)) == 0
	}) {
		warnings = append(warnings, "Some runs did not record the relay's settings, as early releases did not, so those could not be checked.")
	}
	if a, b := base[0].Summary.Version, changed[0].Summary.Version; a != b {
		warnings = append(warnings, fmt.Sprintf("The runs were made by different releases of wealdsim (%s and %s), which may explain a change.", a, b))
	}
	return warnings, nil
}

// difference is the first entry that counts and in which two runs differ, among those that recorded a setup.
func difference(runs Side, counts func(key string) bool) (one, other string) {
	var first map[string]string
	for _, r := range runs {
		setup := setupOf(r)
		if len(setup) == 0 {
			continue
		}
		if first == nil {
			first = setup
		}
		for _, key := range slices.Concat(slices.Sorted(maps.Keys(first)), slices.Sorted(maps.Keys(setup))) {
			if counts(key) && first[key] != setup[key] {
				return key + ": " + cmp.Or(first[key], "none"), key + ": " + cmp.Or(setup[key], "none")
			}
		}
	}
	return "", ""
}

// noCopies refuses a run that is given twice. No two runs on real sockets measure the very same, but repeats in virtual time always do.
func noCopies(base, changed Side) error {
	all := slices.Concat(base, changed)
	place := func(i int) string {
		if i < len(base) {
			return fmt.Sprintf("base run %d", i+1)
		}
		return fmt.Sprintf("new run %d", i-len(base)+1)
	}
	for i, r := range all {
		a := r.Summary
		timed := slices.ContainsFunc(slices.Collect(maps.Values(a.Latency)), func(l results.Latency) bool { return l.Count > 0 })
		if a.Modelled() || !timed {
			continue
		}
		for j, earlier := range all[:i] {
			if b := earlier.Summary; a.Generator == b.Generator && reflect.DeepEqual(a.Latency, b.Latency) && maps.Equal(a.Counters, b.Counters) {
				return fmt.Errorf("%s is a copy of %s, and one run counts once; make separate runs with --repeat", place(i), place(j))
			}
		}
	}
	return nil
}
