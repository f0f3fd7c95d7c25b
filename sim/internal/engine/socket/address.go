package socket

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"wealdsim/sim/internal/judge/cause"
)

const (
	// tryNextAfter is how long a dial waits for one of a host's addresses, if there are others left to try.
	tryNextAfter = 2 * time.Second
	// An address that has failed is passed over for shortestRest, and for longer the more time its failure wasted.
	shortestRest, longestRest = time.Second, 30 * time.Second
)

// Resolve gives addresses in place of those in DNS. Its keys come from ResolveKey, and the host "*" stands for any.
type Resolve map[string][]netip.Addr

// ResolveKey is the one spelling of a host and port.
func ResolveKey(host, port string) string {
	return net.JoinHostPort(strings.ToLower(strings.TrimSuffix(host, ".")), port)
}

// For returns the addresses that are given for a host and port, if any are.
func (r Resolve) For(host, port string) []netip.Addr {
	if given := r[ResolveKey(host, port)]; given != nil {
		return given
	}
	return r[ResolveKey("*", port)]
}

// Port is the port of a URL, or the usual one for its scheme.
func Port(u *url.URL) string {
	switch {
	case u.Port() != "":
		return u.Port()
	case u.Scheme == "wss" || u.Scheme == "https":
		return "443"
	}
	return "80"
}

// rota deals connections out among the addresses of each name, and keeps track of those that fail.
type rota struct {
	mu      sync.Mutex
	turns   map[string]int
	resting map[string]time.Time
	failed  map[AddressFailure]int
}

// AddressFailure is a way in which one of a name's several addresses has failed.
type AddressFailure struct {
	Host, Address string
	Cause         *cause.Cause
}

// order returns the addresses in the order in which to try them: in turn, with those that have just failed last.
func (r *rota) order(name string, addresses []string) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.turns == nil {
		r.turns, r.resting = map[string]int{}, map[string]time.Time{}
	}
	var fit, resting []string
	for _, a := range addresses {
		if time.Now().Before(r.resting[a]) {
			resting = append(resting, a)
		} else {
			fit = append(fit, a)
		}
	}
	if len(fit) == 0 {
		fit, resting = resting, nil
	}
	first := r.turns[name] % len(fit)
	r.turns[name]++
	return slices.Concat(fit[first:], fit[:first], resting)
}

// fail records that an attempt which began at that time has failed at one of a name's several addresses.
func (r *rota) fail(host, address string, began time.Time, err error) {
	if errors.Is(err, context.Canceled) {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.failed == nil {
		r.failed = map[AddressFailure]int{}
	}
	r.failed[AddressFailure{host, address, cause.Of(err)}]++
	r.resting[address] = time.Now().Add(min(shortestRest+5*time.Since(began), longestRest))
}

// takeFailures returns the failures since it was last called.
func (r *rota) takeFailures() map[AddressFailure]int {
	r.mu.Lock()
	defer r.mu.Unlock()
	failed := r.failed
	r.failed = nil
	return failed
}

// lookUp returns a host's addresses, each with the port, in an order that does not depend on how DNS rotates them.
// With a source address, they are only those of its family.
func (d *Dialer) lookUp(ctx context.Context, host, port string, source net.IP) (addresses []string, err error) {
	found := d.Resolve.For(host, port)
	if found == nil {
		found, err = net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		if err != nil {
			return nil, Explain(err)
		}
	}
	for _, ip := range found {
		if source == nil || (source.To4() != nil) == ip.Unmap().Is4() {
			addresses = append(addresses, net.JoinHostPort(ip.Unmap().String(), port))
		}
	}
	if len(addresses) == 0 {
		return nil, fmt.Errorf("%w: it has no address of the same IP version as --source-address %s", cause.Unreachable, source)
	}
	slices.Sort(addresses)
	return slices.Compact(addresses), nil
}

// open makes a TCP connection to the next of a host's addresses that takes one. several says that the host has more than one.
func (d *Dialer) open(ctx context.Context, host, port string, stalls bool) (conn net.Conn, several bool, err error) {
	dialer := net.Dialer{KeepAlive: -1}
	var source net.IP
	if n := len(d.Sources); n > 0 {
		source = d.Sources[int(d.turn.Add(1))%n]
		dialer.LocalAddr, dialer.Control = &net.TCPAddr{IP: source}, portAtConnect
	}
	if stalls {
		dialer.Control = narrow
	}
	addresses, err := d.lookUp(ctx, host, port, source)
	if err != nil {
		return nil, false, err
	}
	if len(addresses) == 1 {
		conn, err = dialer.DialContext(ctx, "tcp", addresses[0])
		if err != nil {
			return nil, false, Explain(err)
		}
		return conn, false, nil
	}
	var telling error
	for i, address := range d.rota.order(ResolveKey(host, port), addresses) {
		dialer.Timeout = tryNextAfter
		if i == len(addresses)-1 {
			dialer.Timeout = 0
		}
		began := time.Now()
		conn, err = dialer.DialContext(ctx, "tcp", address)
		if err == nil {
			return conn, true, nil
		}
		err = Explain(err)
		d.rota.fail(host, address, began, err)
		// A machine without IPv6 fails in these two ways at every IPv6 address, which says nothing of the server.
		if telling == nil || errors.Is(telling, cause.Unreachable) || errors.Is(telling, cause.OwnLimit) {
			telling = fmt.Errorf("all %d of its addresses failed, as at %s: %w", len(addresses), address, err)
		}
		if ctx.Err() != nil {
			break
		}
	}
	return nil, true, telling
}

// DialContext makes a TCP connection as one for a WebSocket is made. It is for an http.Transport.
func (d *Dialer) DialContext(ctx context.Context, _, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	conn, _, err := d.open(ctx, host, port, false)
	return conn, err
}
