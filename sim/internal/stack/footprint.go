package stack

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"wealdsim/sim/internal/engine/socket"
	"wealdsim/sim/internal/stack/child"
)

// Footprint is the part of a target that runs on this machine.
type Footprint struct {
	// Local says that the relay does.
	Local bool
	// Whole says that the relay and its database are each started or watched, so that their work can be told from other work.
	Whole bool
	// Processors are those that the generator, or anything that the run started, may run on.
	Processors []int
	// Started lists the running processes that the run started. Any goroutine may call it.
	Started func() []int
}

// Footprint says what of the target runs on this machine.
func (t *Target) Footprint() Footprint {
	s := t.spec
	relaySeen, hub := s.Started() || s.Watch.Relay != "", s.Started() && s.RelayBin == ""
	return Footprint{
		Local:      relaySeen || s.onLoopback(),
		Whole:      relaySeen && (hub || t.postgres != nil || s.Watch.Database != ""),
		Processors: slices.Compact(slices.Sorted(slices.Values(append(child.Processors(), t.cpus...)))),
		Started:    t.started,
	}
}

func (t *Target) started() (pids []int) {
	if p := t.tool.Load(); p != nil && !p.Exited() {
		pids = append(pids, p.PID())
	}
	for _, s := range t.services() {
		for _, p := range s.processes() {
			if !p.Exited() {
				pids = append(pids, p.PID())
			}
		}
	}
	return pids
}

// onLoopback reports whether every address of a running relay is on loopback.
func (s Spec) onLoopback() bool {
	urls, _ := s.urls() // Check has read both.
	resolve, _ := parseResolve(s.Resolve)
	return !slices.ContainsFunc(urls, func(u *url.URL) bool {
		if given := resolve.For(u.Hostname(), socket.Port(u)); given != nil {
			return slices.ContainsFunc(given, func(a netip.Addr) bool { return !a.IsLoopback() })
		}
		return !IsLoopback(u.Hostname())
	})
}

// IsLoopback reports whether a host is this machine's loopback, without asking DNS.
func IsLoopback(host string) bool {
	literal, _ := netip.ParseAddr(host)
	return literal.IsLoopback() || strings.EqualFold(host, "localhost")
}
