package stack

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"wealdsim/internal/version"
	"wealdsim/results"
	"wealdsim/scenarios"
)

const (
	// runningPrefix begins the Name of a relay that the run did not start. Stored results of every format have it.
	runningPrefix = "the relay at "
	databaseKey   = "database"
	namedDatabase = "named by --database-url"
)

// Setup is what tells this target from another of the same Name, for results.Summary. It leaves out what
// differs between two runs on the same thing, such as the port of a relay that is started, and every secret.
func (s Spec) Setup(sc scenarios.Scenario) (map[string]string, error) {
	setup := map[string]string{}
	if revision := version.Revision(); revision != "" && version.String() == "dev" {
		setup["wealdsim_revision"] = revision
	}
	if !s.Started() {
		urls, err := s.urls()
		var addresses []string
		for _, u := range urls {
			addresses = append(addresses, address(u))
		}
		slices.Sort(addresses)
		setup["addresses"] = strings.Join(addresses, " ")
		return setup, err
	}
	maps.Copy(setup, s.Limits(sc))
	if cores := s.Cores(); cores > 0 {
		setup["relay_cores"] = strconv.Itoa(cores)
	}
	if s.StorageBin != "" {
		setup["storage"] = "s3"
	}
	if s.Proxy != "" {
		setup["proxy"] = proxyVersion()
	}
	if s.RelayBin == "" {
		return setup, nil
	}
	setup[imageDigest] = cmp.Or(setup[imageDigest], "(unset)")
	setup[databaseKey] = "throwaway"
	if s.DatabaseURL != "" {
		setup[databaseKey] = namedDatabase
	}
	var err error
	setup["relay_sha256"], err = hashProgram(s.RelayBin)
	if err == nil && s.UpgradeTo != "" {
		setup["upgrade_sha256"], err = hashProgram(s.UpgradeTo)
	}
	return setup, err
}

// Shared reports whether the relay and the database of a stored run were there before it, so that other runs may have used them too.
func Shared(s results.Summary) (relay, database bool) {
	relay = strings.HasPrefix(s.Target, runningPrefix)
	return relay, relay || s.Setup[databaseKey] == namedDatabase
}

// address leaves out the parts of a URL that may hold a password or a token.
func address(u *url.URL) string { return u.Scheme + "://" + u.Host + u.Path }

func hashProgram(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return hex.EncodeToString(sum.Sum(nil)), err
}
