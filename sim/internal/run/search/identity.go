package search

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/zeebo/blake3"

	"wealdsim/sim"
	"wealdsim/sim/internal/stack/host"
)

// identity holds a digest of each thing that could change a search's answer. Its keys name those things in the message that
// refuses to resume. No secret goes into a digest, since a password could be guessed from one.
type identity map[string]string

func digest[T string | []byte](content T) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(content)))
}

// whole is one digest of every part. fmt prints a map in the order of its keys.
func (id identity) whole() string { return digest(fmt.Sprint(id)) }

// differences names the parts in which two identities differ.
func (id identity) differences(other identity) []string {
	both := maps.Clone(id)
	maps.Copy(both, other)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(both)), func(name string) bool { return id[name] == other[name] })
}

// identify reads the search's identity from its options, and from the files that they name.
func (x *search) identify() (identity, error) {
	o, t := x.Run, x.Run.Target
	var targets []string
	for _, address := range t.URLs {
		targets = append(targets, withoutSecrets(address))
	}
	authority, err := t.CA()
	if err != nil {
		return nil, err
	}
	w := t.Watch
	id := identity{
		"scenario":       digest(x.scenario.YAML()),
		"range":          digest(fmt.Sprintln(x.vary.name, x.Least, x.Most)),
		"engine":         digest(fmt.Sprintln(o.Virtual, o.Cores)),
		"target":         digest(fmt.Sprintln(targets, t.HubProfile, max(t.Hubs, 1), t.Insecure, string(authority))),
		"relay settings": digest(fmt.Sprintln(t.CPUs, t.Limits(x.scenario))),
		"database":       digest(databaseAddress(t.DatabaseURL)),
		"workers":        digest(fmt.Sprintln(o.Workers, o.RemoteWorkers, o.SourceAddresses, o.Shard, withoutSecrets(o.NATS.URL))),
		"watched figures": digest(fmt.Sprintln(
			w.Relay, w.Database, withoutSecrets(w.Prometheus), w.Queries, withoutSecrets(w.ReadyURL))),
	}
	if err := id.addFrontDoor(t); err != nil {
		return nil, err
	}
	if !o.Virtual {
		id["machine"] = digest(thisMachine())
	}
	if o.Calibration != "" {
		id["calibration"], err = calibrationDigest(o.Calibration)
		if err != nil {
			return nil, err
		}
	}
	// The running program is the generator and the virtual hub, and unless another is named it is the embedded hub too.
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	programs := map[string]string{
		"wealdsim executable": self, "relay executable": t.RelayBin, "hub executable": t.Executable,
		"proxy executable": t.Proxy, "upgraded relay executable": t.UpgradeTo, "storage executable": t.StorageBin,
	}
	for name, program := range programs {
		if program == "" {
			continue
		}
		id[name], err = programDigest(program)
		if err != nil {
			return nil, fmt.Errorf("cannot read the %s: %w", name, err)
		}
	}
	return id, nil
}

// addFrontDoor adds the options that say how the relay is entered and restarted. One that is not given adds no part.
// A header's value, a key and a command may be secret, so only a header's name, a key's path and the use of a command count.
func (id identity) addFrontDoor(t sim.Target) error {
	var headers []string
	for _, header := range t.Headers {
		if name, _, named := strings.Cut(header, ":"); named {
			headers = append(headers, strings.ToLower(strings.TrimSpace(name)))
		}
	}
	slices.Sort(headers)
	parts := map[string]string{
		"headers": strings.Join(headers, " "), "resolved addresses": strings.Join(t.Resolve, " "), "watched proxy": t.Watch.Proxy,
	}
	if t.RestartCommand != "" {
		parts["restart command"] = "given"
	}
	for name, file := range map[string]string{"founder's key": t.KeyFile, "client certificate": t.ClientCert, "client key": t.ClientKey} {
		if file == "" {
			continue
		}
		path, err := filepath.Abs(file)
		if err != nil {
			return err
		}
		parts[name] = path
	}
	for name, part := range parts {
		if part != "" {
			id[name] = digest(part)
		}
	}
	return nil
}

// withoutSecrets leaves out a URL's user, password and query.
func withoutSecrets(address string) string {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil {
		return ""
	}
	return u.Scheme + "://" + u.Host + u.Path
}

// databaseAddress is where a database URL leads, without its credentials.
func databaseAddress(databaseURL string) string {
	if databaseURL == "" {
		return ""
	}
	cfg, err := pgx.ParseConfig(databaseURL)
	if err != nil {
		return "" // sim.Check refuses such a URL, in words that do not quote it
	}
	return fmt.Sprintln(cfg.Host, cfg.Port, cmp.Or(cfg.Database, cfg.User))
}

func calibrationDigest(nameOrDir string) (string, error) {
	c, err := sim.OpenCalibration(nameOrDir)
	if err != nil {
		return "", err
	}
	costs, err := json.Marshal(c.Costs)
	return digest(costs), err
}

func openProgram(program string) (*os.File, error) {
	path, err := exec.LookPath(program)
	if err != nil {
		return nil, err
	}
	return os.Open(path)
}

func programDigest(program string) (string, error) {
	file, err := openProgram(program)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := blake3.New() // every trial reads the programs again, which is slow with SHA-256
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%.8x", hash.Sum(nil)), err
}

// thisMachine describes the generator's machine. Memory is in whole GiB, since a virtual machine's varies from boot to boot.
// The runtime's own count of processors is left out, since it follows --relay-cpus up and down during a search.
func thisMachine() string {
	m := host.Machine()
	return fmt.Sprintln(runtime.GOOS, runtime.GOARCH, m.CPU, m.Usable(), os.Getenv("GOMAXPROCS"), (m.Memory+1<<29)>>30)
}

// identityCoversRelay reports whether the same identity means the same relay. It does not if the relay or its
// database runs elsewhere, or if the executable is a script, which may start any other program.
func (x *search) identityCoversRelay() bool {
	t := x.Run.Target
	return t.Started() && t.DatabaseURL == "" && !slices.ContainsFunc([]string{t.RelayBin, t.UpgradeTo, t.Proxy, t.StorageBin}, mayBeScript)
}

func mayBeScript(program string) bool {
	if program == "" {
		return false
	}
	file, err := openProgram(program)
	if err != nil {
		return true
	}
	defer file.Close()
	start := make([]byte, 2)
	_, err = io.ReadFull(file, start)
	return err != nil || string(start) == "#!"
}
