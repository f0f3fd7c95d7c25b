// Package stack is what is under test: it starts a relay, admits devices, breaks it, samples it and stops it.
package stack

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"wealdsim/sim/internal/stack/host"
)

// Spec says which relay to test. The zero value is the embedded hub.
type Spec struct {
	// URLs name a running relay. With several, workspaces are dealt out among them.
	URLs []string
	// RelayBin is a wealdrelay executable to start.
	RelayBin string
	// HubProfile and Hubs are for the embedded hub: its rules, and how many processes share the workspaces.
	HubProfile string
	Hubs       int
	// Executable is the wealdsim program that runs hubs and workers. The default is the running one.
	Executable string

	// DatabaseURL is the relay's PostgreSQL, where devices are admitted.
	DatabaseURL string
	// ShareDatabase allows a database that holds other people's envelopes.
	ShareDatabase bool
	// MayWrite is shared by all the runs that it is given to. With none, DefaultMayWrite applies to each.
	MayWrite *Allowance
	CAFile   string
	Insecure bool
	// KeyFile holds the key that founded the relay's workspace. With it, devices are admitted without the database.
	KeyFile string
	// Headers are sent with every request to the relay, each written as "Name: value".
	Headers []string
	// ClientCert and ClientKey are PEM files, for a filter that wants a client certificate.
	ClientCert, ClientKey string
	// Resolve gives addresses for a host and port, each written as HOST:PORT:ADDRESS[,ADDRESS].
	Resolve []string

	// Proxy, if it is "caddy", puts the installed Caddy in front of a relay or hub that is started.
	Proxy string
	// StorageBin is a MinIO executable, in which a relay that is started keeps its files. Without it, they are in a folder.
	StorageBin string
	// StorageHosts are where a running relay's signed URLs may lead, beside its own host. Each is a host, or a host and a port.
	// StorageViaTarget sends them to the relay's own address instead, whatever host they name.
	StorageHosts     []string
	StorageViaTarget bool
	// RestartCommand is a shell command that restarts a running relay, for the events that need that.
	RestartCommand string
	// BackupCommand and RestoreCommand are those that take a backup of a running relay, and that stop it, put the backup back and start it.
	BackupCommand, RestoreCommand string
	// UpgradeTo is a second wealdrelay executable, which takes the place of RelayBin in an upgrade.
	UpgradeTo string

	// Settings are WEALD_RELAY_* variables for a relay that is started, over those of the environment.
	// Only limits and switches are passed on, never addresses.
	Settings map[string]string
	// Stock starts the relay as the vendor's compose file does, with a cap of 256 connections and no image digest.
	// Without it there is no cap, and there is a digest. Settings and the environment go over both.
	Stock bool
	// CPUs, such as "0" or "2-3", holds a relay that is started, with its database and proxy, to those processors.
	CPUs string

	// Watch says how to read the CPU and memory of a running relay.
	Watch Watch
}

// Watch names the processes of a relay that the run did not start.
type Watch struct {
	// Relay, Database and Proxy are each a process id, a cgroup's folder, or empty.
	Relay, Database, Proxy string
	// Prometheus is a server's URL, and Queries maps gauges such as relay_cpu to what to ask it.
	Prometheus string
	Queries    map[string]string
	// ReadyURL is the relay's /readyz. Its token comes from WEALD_RELAY_OPERATOR_TOKEN.
	ReadyURL string
}

// Started reports whether the run starts the relay itself.
func (s Spec) Started() bool { return len(s.URLs) == 0 }

// Cores is how many processors the relay is held to, or 0 if it is not.
func (s Spec) Cores() int { return len(host.ProcessorList(s.CPUs)) }

// Secure reports whether devices will connect over TLS.
func (s Spec) Secure() bool {
	urls, _ := s.urls()
	return s.Proxy != "" || (len(urls) > 0 && urls[0].Scheme == "wss")
}

func (s Spec) urls() ([]*url.URL, error) {
	var urls []*url.URL
	for _, text := range s.URLs {
		u, err := url.Parse(strings.TrimSpace(text))
		if err != nil || u.Host == "" {
			return nil, errors.New("--target cannot be read; write it like ws://host:8443/relay or wss://host/relay")
		}
		scheme := map[string]string{"ws": "ws", "http": "ws", "wss": "wss", "https": "wss"}[u.Scheme]
		if scheme == "" {
			return nil, fmt.Errorf("--target starts with %.20q, and must start with ws, wss, http or https", u.Scheme)
		}
		u.Scheme, u.Path = scheme, strings.TrimSuffix(u.Path, "/")
		if u.Path == "" {
			u.Path = "/relay"
		}
		urls = append(urls, u)
	}
	return urls, nil
}

// Environ is a child's environment: ours without any relay setting or secret, and then those given.
func Environ(settings map[string]string) []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, settingPrefix) || strings.HasPrefix(entry, "WEALDSIM_") || strings.HasPrefix(entry, "PG") ||
			strings.HasPrefix(entry, "AWS_")
	})
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		env = append(env, name+"="+settings[name])
	}
	return env
}
