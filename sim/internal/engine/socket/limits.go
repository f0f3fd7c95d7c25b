package socket

import (
	"fmt"
	"math"
	"net"
	"net/netip"
	"runtime"
	"slices"

	"wealdsim/results"
	"wealdsim/scenarios"
	"wealdsim/sim/internal/judge/cause"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/stack/child"
)

const (
	// spareDescriptors is what a process needs beside its devices' sockets.
	spareDescriptors = 64
	// portsEach is how many of an address's 28,000 ports are used, since finding one of the last takes long.
	portsEach = 10_000
)

// CheckDescriptors says whether one process can hold those workspaces. It counts
// a socket for each device, and another for each that a fault leaves half open.
func CheckDescriptors(p *plan.Plan, workspaces []plan.Workspace) error {
	halfOpen := 0.0
	for _, e := range p.Scenario.Events {
		if e.Do == scenarios.Blackhole || e.Do == scenarios.Sleep {
			halfOpen += float64(e.Devices) + float64(e.Count)/float64(p.Scenario.Population.Devices)
		}
	}
	need := int(math.Ceil(float64(plan.Connections(workspaces))*(1+min(halfOpen, 2)))) + spareDescriptors
	if have := child.Descriptors(); need > have {
		return cause.Mark(results.TooFewDescriptors,
			fmt.Errorf("this run needs %d file descriptors, and a process may have %d; raise the limit with `ulimit -n %d`", need, have, need))
	}
	return nil
}

// ParseSources reads addresses to connect from.
func ParseSources(texts []string) (addresses []net.IP, err error) {
	for _, text := range texts {
		ip := net.ParseIP(text)
		if ip == nil {
			return nil, fmt.Errorf("--source-address %.60q is not an IP address", text)
		}
		l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: ip})
		if err != nil {
			return nil, fmt.Errorf("--source-address %s is not an address of this machine", ip)
		}
		_ = l.Close()
		addresses = append(addresses, ip)
	}
	return addresses, nil
}

// SpreadOnLoopback gives a dialer for that many connections to loopback as many
// source addresses as it needs. On Linux all of 127.0.0.0/8 is there to use.
func (d *Dialer) SpreadOnLoopback(connections int) {
	if len(d.Sources) > 0 || runtime.GOOS != "linux" || connections <= portsEach {
		return
	}
	for _, u := range d.URLs {
		addresses := d.Resolve.For(u.Hostname(), Port(u))
		if addresses == nil {
			literal, _ := netip.ParseAddr(u.Hostname())
			addresses = []netip.Addr{literal}
		}
		if slices.ContainsFunc(addresses, func(a netip.Addr) bool { return !a.IsLoopback() || !a.Is4() }) {
			return
		}
	}
	for i := range min(connections/portsEach+1, 250) {
		d.Sources = append(d.Sources, net.IPv4(127, 0, 0, byte(i+1)))
	}
}
