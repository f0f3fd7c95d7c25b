package stack

import (
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"wealdsim/sim/internal/engine/socket"
)

// resolveEntry matches HOST:PORT:ADDRESSES. To curl, a leading plus means that the entry expires; here none does.
var resolveEntry = regexp.MustCompile(`^\+?(\[[0-9A-Fa-f:.]+\]|\*|[\pL\pN_][\pL\pN_.-]*):(\d{1,5}):(.+)$`)

// parseResolve reads the values of --resolve. Entries for the same host and port add up.
func parseResolve(entries []string) (socket.Resolve, error) {
	resolve := socket.Resolve{}
	for _, entry := range entries {
		parts := resolveEntry.FindStringSubmatch(strings.TrimSpace(entry))
		if parts == nil {
			return nil, fmt.Errorf("--resolve %.80q cannot be read; write it like relay.example.com:443:10.0.0.5", withoutURL(entry))
		}
		port, err := strconv.ParseUint(parts[2], 10, 16)
		if err != nil || port == 0 {
			return nil, fmt.Errorf("--resolve %.80q: the port must be from 1 to 65535", withoutURL(entry))
		}
		key := socket.ResolveKey(unbracket(parts[1]), strconv.FormatUint(port, 10))
		for text := range strings.SplitSeq(parts[3], ",") {
			address, err := netip.ParseAddr(unbracket(strings.TrimSpace(text)))
			if err != nil {
				return nil, fmt.Errorf("--resolve for %s: %.60q is not an IP address", key, withoutURL(text))
			}
			resolve[key] = append(resolve[key], address)
		}
	}
	return resolve, nil
}

// withoutURL keeps a URL that was pasted by mistake out of a message, since it may hold a password.
func withoutURL(text string) string {
	if strings.ContainsAny(text, "@?") {
		return "(a URL)"
	}
	return text
}

func unbracket(text string) string {
	if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		return text[1 : len(text)-1]
	}
	return text
}

// checkPorts refuses entries that name a relay's host and miss its port. The load would go
// to the address in DNS, which may be the very server that the entry was meant to spare.
func checkPorts(resolve socket.Resolve, relays []*url.URL) error {
	for _, u := range relays {
		for key := range resolve {
			_, port, _ := net.SplitHostPort(key)
			if key == socket.ResolveKey(u.Hostname(), port) && resolve.For(u.Hostname(), socket.Port(u)) == nil {
				return fmt.Errorf("--resolve names %s, and --target uses port %s of that host", key, socket.Port(u))
			}
		}
	}
	return nil
}
