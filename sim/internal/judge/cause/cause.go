// Package cause names the reasons why an attempt to connect fails, and has the words and the counter for each. It does no I/O.
package cause

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"wealdsim/internal/words"
	"wealdsim/results"
)

// Cause is one reason. It is an error, which the error of a failed attempt wraps.
type Cause struct {
	Counter results.Counter
	// Label follows a number of attempts.
	Label string
	// Remedy is what the user can do or should know, if there is anything.
	Remedy string

	says string
}

func (c *Cause) Error() string { return c.says }

// All lists the causes, in the order in which they are defined.
var All []*Cause

func define(counter results.Counter, label, says, remedy string) *Cause {
	c := &Cause{Counter: counter, Label: label, Remedy: remedy, says: says}
	All = append(All, c)
	return c
}

// These causes are answers to the request for a WebSocket.
var (
	AtCap = define(results.ConnectsAtCap, "met the relay's connection cap (HTTP 503) or its limit for one address",
		"the relay answered HTTP 503, which means that it is at its connection cap",
		"raise WEALD_RELAY_MAX_CONNECTIONS on the relay (its default is 256)")
	Unavailable = define(results.ConnectsUnavailable, "found a proxy with no healthy relay (its own HTTP 503)",
		"a proxy has no healthy relay to pass connections to",
		"a proxy takes out a relay that is down, or too slow to answer /healthz, until a later check succeeds")
	RelayDown = define(results.ConnectsRelayDown, "found the relay down behind its proxy (HTTP 502 or 504)",
		"the relay is down, or its proxy cannot reach it", "see whether the relay is running, and read its log")
	Filter = define(results.ConnectsGated, "were stopped at a filter (HTTP 401, 403 or 407)",
		"a filter in front of the relay did not let the connection through", "give it what it wants with --header or --client-cert")
	RateLimited = define(results.ConnectsRateLimited, "met a filter's rate limit (HTTP 429)",
		"a filter in front of the relay limits the rate of connections",
		"exempt this machine from that limit, or lower population.connect_rate")
	Redirected = define(results.ConnectsRedirected, "were redirected (HTTP 3xx)", "the server answered with a redirect, and none is followed",
		"give --target the final address; if that is a sign-in page, give the filter what it wants with --header")
	NotFound = define(results.ConnectsNotFound, "found nothing at that path (HTTP 404)", "the server has nothing at that path",
		"a relay listens at /relay; check the path and the host name in --target")
	ServerError = define(results.ConnectsServerError, "met a server error (another HTTP 5xx)", "the server failed", "read the proxy's log")
	NotUpgraded = define(results.ConnectsNotUpgraded, "lost their request for a WebSocket on the way (HTTP 400 or 426)",
		"the request for a WebSocket did not reach the relay as one", "have the proxy pass on the Upgrade and Connection headers, over HTTP/1.1")
	Unforwarded = define(results.ConnectsUnforwarded, "had too few addresses in X-Forwarded-For (HTTP 400)",
		"the relay expects more addresses in X-Forwarded-For than it got", "set WEALD_RELAY_TRUSTED_PROXY_HOPS to the number of proxies that add one")
	NotARelay = define(results.ConnectsNotARelay, "reached something that is no relay", "the server does not speak the relay's protocol", "")
)

// These causes lie in TLS or below it.
var (
	Untrusted = define(results.ConnectsTLSUntrusted, "met a certificate of an unknown authority", "the server's certificate is not trusted",
		"name its certificate authority with --ca-file, or skip the check with --insecure; "+
			"if an intermediate is missing, have the proxy serve the full chain (fullchain.pem, not cert.pem)")
	WrongName = define(results.ConnectsTLSWrongName, "met a certificate for another name", "the server's certificate is for another name",
		"put that name in --target and its address in --resolve, or skip the check with --insecure")
	ClientCert = define(results.ConnectsTLSClientCert, "lacked a client certificate that the server accepts",
		"the server wants a client certificate", "give one that it accepts with --client-cert and --client-key")
	TLS         = define(results.ConnectsTLSFailed, "failed otherwise in TLS", "the TLS handshake failed", "")
	DNS         = define(results.ConnectsDNSFailed, "failed in DNS", "the name was not found in DNS", "check it, or use --resolve")
	NoListener  = define(results.ConnectsNoListener, "found nothing listening (connection refused)", "connection refused", "")
	Unreachable = define(results.ConnectsUnreachable, "had no route to the server", "there is no route to the server", "")
	TimedOut    = define(results.ConnectsTimedOut, "timed out", "the connection timed out", "")
	Reset       = define(results.ConnectsReset, "were closed or reset in the handshake", "the server closed or reset the connection", "")
)

// These causes are refusals in the relay's own handshake.
var (
	Denied   = define(results.ConnectsDenied, "were denied by the relay", "the relay refused the device", "")
	Database = define(results.ConnectsDatabaseError, "met an error of the relay's database (retry/backpressure)",
		"the relay's database is slow or down", "read the logs of the relay and of its database")
	NoCommonVersion = define(results.ConnectsNoCommonVersion, "found no protocol version in common",
		"the relay refused every protocol version that the device speaks", "")
	PastDeadline = define(results.ConnectsPastDeadline, "were ended at the relay's deadline for a handshake", "the relay's deadline for a handshake passed", "")
	EndedByRelay = define(results.ConnectsEndedByRelay, "were ended by the relay with another error", "the relay ended the handshake", "")
)

// These causes are the run's own, or unknown.
var (
	Partitioned = define(results.ConnectsPartitioned, "were stopped by a partition that the run injected", "the link is partitioned", "")
	OwnLimit    = define(results.ConnectsOwnLimit, "failed at a limit of the generator", "the generator ran out of a resource", "")
	Other       = define(results.ConnectsOther, "failed for another reason", "the connection failed", "")
)

// ErrWorkerLost follows the name of a worker that has fallen silent.
var ErrWorkerLost = errors.New("was lost, and its share is not run again")

// Of is the cause that an error wraps, or Other.
func Of(err error) *Cause {
	c, _ := errors.AsType[*Cause](err)
	return cmp.Or(c, Other)
}

// Advise adds the remedy for its cause to an error.
func Advise(err error) error {
	if remedy := Of(err).Remedy; remedy != "" {
		return fmt.Errorf("%w; %s", err, remedy)
	}
	return err
}

// List says how many attempts failed of each cause, the commonest first. It is empty if none did.
func List(counters map[results.Counter]int64) string {
	seen := slices.DeleteFunc(slices.Clone(All), func(c *Cause) bool { return counters[c.Counter] == 0 })
	slices.SortStableFunc(seen, func(a, b *Cause) int { return cmp.Compare(counters[b.Counter], counters[a.Counter]) })
	var parts []string
	for _, c := range seen {
		parts = append(parts, words.Count(counters[c.Counter])+" "+c.Label)
	}
	return strings.Join(parts, ", ")
}
