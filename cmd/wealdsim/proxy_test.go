package main

import (
	"strconv"
	"strings"
	"testing"

	"wealdsim/results"
)

func TestProbesFillTheirQueuesThroughCaddyWhichIsSampled(t *testing.T) {
	t.Parallel()
	needs(t, "caddy")
	run := wealdsim(t, withEvents(t, "7s", "{at: 0s, for: 7s, do: stall-probe, among: beats}, "+
		"{at: 0s, for: 7s, do: stall-probe, among: envelopes, bandwidth: 256KiB/s}"),
		with("--proxy", "caddy"))
	run.underLoad()
	children := run.children()
	_ = run.cmd.Wait() // A busy machine may make the run as a whole inconclusive.
	s := run.result().Summary
	for _, c := range s.Checks {
		if c.Verdict == results.Fail {
			t.Errorf("%s: %s: %s", c.Name, c.Verdict, c.Detail)
		}
	}
	if s.Proxy == nil || s.Proxy.CPUSeconds == 0 || !strings.HasPrefix(s.Setup["proxy"], "caddy ") {
		t.Errorf("proxy %+v, setup %v", s.Proxy, s.Setup)
	}
	if shed, downgrades := s.Counters[results.BeatsShed], s.Counters[results.Downgrades]; shed == 0 || downgrades == 0 {
		t.Errorf("a queue never filled: %d beats shed, and %d downgrades", shed, downgrades)
	}
	allEnd(t, children)
}

func TestARunningProxyIsWatched(t *testing.T) {
	t.Parallel()
	hub, address := startHub(t)
	watch := with("--watch-proxy", strconv.Itoa(hub.cmd.Process.Pid)) // Any process can stand for one.
	s := wealdsim(t, tiny, with("--target", "ws://"+address), watch).passes()
	if s.Proxy == nil || s.Proxy.PeakRSS == 0 || s.Relay != nil {
		t.Errorf("proxy %+v, relay %+v", s.Proxy, s.Relay)
	}
	wealdsim(t, tiny, watch).exits(2, "always sampled")
	wealdsim(t, tiny, with("--proxy", "cady")).exits(2, "caddy")
	wealdsim(t, tiny, with("--proxy", "caddy", "--target", "ws://"+address)).exits(2, "running already")
}
