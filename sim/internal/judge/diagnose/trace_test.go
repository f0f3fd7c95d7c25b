package diagnose

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/cause"
)

func shows(seen ...results.Sign) plant {
	return func(r *results.Result, _ *Clues) {
		for _, sign := range seen {
			r.Measurements.Signs.Add(results.Signs{sign: {Count: 3, Detail: "it says WEALD_RELAY_TLS is wrong", Subject: "it"}})
		}
	}
}

func refuses(code string, limit int) plant {
	return func(r *results.Result, _ *Clues) {
		class, code, _ := strings.Cut(code, "/")
		r.Measurements.Add(results.Measurements{Refusals: map[results.Refusal]int64{{Class: class, Code: code, Limit: limit}: 200}})
	}
}

func counted(n counts) plant {
	return func(r *results.Result, c *Clues) { maps.Copy(r.Summary.Counters, n); c.Scenario.Relay.Presence = true }
}

func breaks(name results.CheckName) plant {
	return func(r *results.Result, c *Clues) {
		c.Scenario.Files = &scenarios.Files{Rate: 1}
		r.Summary.Checks = append(r.Summary.Checks, results.Check{Name: name, Verdict: results.Fail, Violations: 1, Detail: "broken"})
		r.Summary.Counters[results.FilesShared] = 5
	}
}

func saying(text string) plant {
	return func(r *results.Result, c *Clues) { stuck(0, cause.Other)(r, c); c.Failure = errors.New(text) }
}

// hangsUp ends 200 connections, half after each of two times in milliseconds.
func hangsUp(sign results.Sign, first, second int64) plant {
	return func(r *results.Result, c *Clues) {
		breaks(results.ConnectionsStayUp)(r, c)
		r.Summary.Counters[results.UnexpectedDisconnects], r.Summary.Thresholds = 200, nil
		r.Measurements.Signs.Add(results.Signs{sign: {Count: 200, Times: millis(first).Merge(millis(second))}})
	}
}

// Each of these is planted in a run whose host was crowded and whose cores were full, since evidence comes before any guess from CPU.
func TestDirectEvidenceNamesItsCause(t *testing.T) {
	const setting, limit, long, proxy = results.ByRelaySetting, results.ByDatabaseLimit, results.ByLongTransaction, results.ByProxyLimit
	files, failing, fronted := breaks(results.FilesArriveWhole), refuses("retry/backpressure", 0), shows(results.Fronted)
	noProxy := func(r *results.Result, _ *Clues) { r.Summary.Proxy = nil }
	named := map[string]bool{}
	for _, c := range []struct {
		want   causes
		says   string
		plants []plant
	}{
		{causes{setting}, "unset WEALD_RELAY_TLS", []plant{saying("ended"), shows(results.RefusedToStart)}},
		{causes{setting}, "WRITE_MODE=full", []plant{refuses("denied/service_read_only", 0), breaks(results.NoSilentLoss)}},
		{causes{setting}, "WRITE_MODE=full", []plant{saying(`refused with "denied/service_read_only"`)}},
		{causes{setting}, "ACCESS_SET=enforce", []plant{shows(results.AccessSetOff), refuses("denied/writer_not_in_access_set", 0)}},
		{causes{setting}, "MIN_ENC=none", []plant{refuses("denied/plaintext_refused", 0)}},
		{causes{setting}, "LIVE=on", []plant{refuses(turnedOff, 0), counted(counts{results.BeatsSent: 9})}},
		{causes{setting}, "CALLS=on", []plant{refuses(turnedOff, 0), counted(counts{results.CallsRefused: 9}), breaks(results.MediaStaysInCall)}},
		{causes{setting}, "CONCURRENT_CALLS=100", []plant{refuses("quota/rate_limited", 8), counted(counts{results.CallsRefused: 9})}},
		{causes{setting}, "HANDSHAKE_TIMEOUT_MS=10000", []plant{stuck(3, cause.PastDeadline)}},
		{causes{setting}, "IDLE_TIMEOUT_MS=300000", []plant{refuses("quota/rate_limited", 0), hangsUp(results.OpenUntilHangUp, 5, 9000)}},
		{causes{setting}, "PROXY_HOPS", []plant{stuck(0, cause.Unforwarded)}},
		{causes{setting, proxy}, "X-Forwarded-For", []plant{stuck(0, cause.Unforwarded), fronted}},
		{causes{setting}, "conflict", []plant{refuses("denied/group_frozen", 0)}},
		{causes{setting}, "STORAGE_URL", []plant{files, shows("file/403/xml")}},
		{causes{setting, results.ByDisk}, "STORAGE_URL", []plant{files, shows("file/400/")}},
		{causes{setting, results.ByProcessEnded}, "AWS_ENDPOINT_URL", []plant{files, shows(results.FileUnreached)}},
		{causes{setting, results.ByBrokenPromise}, "GRACE", []plant{files, shows(results.FileGone)}},
		{causes{results.ByQuota}, "MAX_STORAGE_GB", []plant{files, refuses("quota/storage_exhausted", 0)}},

		{causes{limit}, "shm_size", []plant{saying(`could not resize shared memory segment "/a": No space left on device`)}},
		{causes{results.ByDisk}, "Make room", []plant{saying(`could not extend file "a": No space left on device`)}},
		{causes{limit}, "primary", []plant{shows(results.InRecovery, results.ReadOnlyDefault)}},
		{causes{limit}, "default_transaction_read_only", []plant{saying("cannot execute INSERT in a read-only transaction")}},
		{causes{limit}, "synchronous_standby_names", []plant{shows(results.StandbyGone, results.HoldsLock)}},
		{causes{long}, "End it, with it", []plant{shows(results.HoldsLock, results.ShortTimeout), failing}},
		{causes{limit}, "GRANT", []plant{shows(results.PrivilegeMissing), failing}},
		{causes{limit}, "ALTER ROLE it CONNECTION", []plant{shows(results.RoleSlotsFull)}},
		{causes{limit}, "ALTER DATABASE it", []plant{shows(results.OwnSlotsFull)}},
		{causes{limit}, "max_connections", []plant{shows(results.ServerSlotsFull)}},
		{causes{limit}, "pg_hba.conf", []plant{saying("password authentication failed for user")}},
		{causes{limit}, "Raise it", []plant{shows(results.ShortTimeout), failing}},
		{causes{limit}, "statement_timeout", []plant{saying("canceling statement due to statement timeout")}},
		{causes{limit}, "max_locks", []plant{saying("out of shared memory")}},
		{causes{limit}, "pool by session", []plant{shows(results.DatabasePooled), failing}},
		{causes{long}, "VACUUM", []plant{shows(results.HoldsHorizon)}},
		{causes{results.ByProcessEnded}, "last words", []plant{saying("ended"), shows(results.EndedAtStart)}},
		{causes{results.ByProcessEnded}, "database was down", []plant{shows(results.DatabaseGone)}},

		{causes{proxy}, "Upgrade", []plant{stuck(0, cause.NotUpgraded)}},
		{causes{proxy}, "client_max_body_size", []plant{files, shows("file/413/html")}},
		{causes{proxy}, "limit_req", []plant{files, shows("file/503/html")}},
		{causes{proxy}, "error log", []plant{files, shows("file/502/")}},
		{causes{proxy}, "query unchanged", []plant{files, shows("file/404/html")}},
		{causes{proxy}, "/blob", []plant{files, fronted, shows("file/404/")}},
		{causes{proxy}, "2 MiB", []plant{shows(results.ClosedAsTooBig)}},
		{causes{proxy}, "proxy_read_timeout", []plant{fronted, hangsUp(results.SilentUntilHangUp, 59_700, 60_000)}},
		{causes{proxy, results.ByNetwork, results.ByBrokenPromise}, "timeout tunnel", []plant{hangsUp(results.SilentUntilHangUp, 800, 1000)}},
		{causes{proxy}, "stream_timeout", []plant{fronted, hangsUp(results.OpenUntilHangUp, 5000, 5000)}},

		// What did no harm is no cause, and none of them hides a loss.
		{causes{results.ByRelayCPU}, "", []plant{shows(results.ShortTimeout, results.DatabasePooled, results.PrivilegeMissing, results.AccessSetOff, "file/413/html")}},
		{causes{results.ByRelayCPU}, "", []plant{shows(results.HoldsLock), counted(counts{results.HealthProbesFailed: 5})}},
		{causes{results.ByBrokenPromise}, "", []plant{shows(results.ServerSlotsFull, results.ReadOnlyMode), breaks(results.NoSilentLoss)}},
	} {
		d, _ := diagnoseWith(running, slices.Concat([]plant{during(0, 30, 300, fullCores), crowd(0, 30), noProxy}, c.plants))
		got := append(d.Candidates, d.Cause)[:max(len(d.Candidates), 1)]
		if !slices.Equal(got, c.want) || !strings.Contains(d.What+d.Try, c.says) || d.Command == running.Command && d.Cause != results.ByBrokenPromise {
			t.Errorf("want %s and %q: %+v", c.want, c.says, d)
		}
		named[d.What], named[d.Try] = true, true
	}
	for _, tr := range slices.Concat(sharedMemory, relaySettings, databaseLimits, inFront) {
		if !named[tr.what] && !named[tr.try] {
			t.Errorf("nothing plants %q", tr.what)
		}
	}
}

func TestASettingIsChangedWhereItTakesEffect(t *testing.T) {
	for want, from := range map[string]plant{
		idleSetting + "=300000 wealdsim run": func(*results.Result, *Clues) {},
		"--set relay.idle_timeout=300000ms":  func(_ *results.Result, c *Clues) { c.Scenario.Relay.IdleTimeout = 1 },
		"--relay-env names":                  func(_ *results.Result, c *Clues) { c.FromFile = map[string]string{idleSetting: "1"} },
		"docker-compose.override.yml":        remote,
	} {
		d, _ := diagnoseWith(started, []plant{refuses("quota/rate_limited", 0), hangsUp(results.OpenUntilHangUp, 5, 9000), from})
		if !strings.Contains(d.Try+d.Command, want) {
			t.Errorf("want %q: %+v", want, d)
		}
	}
}

func TestNoFlagThatWasGivenIsAdvised(t *testing.T) {
	for name, c := range planted {
		first, _ := diagnoseWith(running, c.plants)
		if !strings.HasPrefix(first.Command, running.Command+" ") {
			continue
		}
		followed := strings.NewReplacer("RELAY_PID", "7", "POSTGRES_PID", "8", "PROXY_PID", "9", "READYZ_URL", "http://r", "_FILE", ".pem").Replace(first.Command)
		second, _ := diagnoseWith(running, append(slices.Clone(c.plants), func(_ *results.Result, c *Clues) { c.Command = followed }))
		for _, flag := range strings.Fields(strings.TrimPrefix(first.Command, running.Command)) {
			if strings.HasPrefix(flag, "--") && second.Command != "" && (second.Command == followed || strings.Contains(strings.TrimPrefix(second.Command, followed), flag)) {
				t.Errorf("%s: after %s comes %s", name, followed, second.Command)
			}
		}
	}
}
