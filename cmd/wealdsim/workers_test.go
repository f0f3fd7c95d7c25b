package main

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"math/big"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/sim"
)

func TestWorkersAndShardsCountWhatOneProcessCounts(t *testing.T) {
	t.Parallel()
	run := with("run", "smoke", "--devices", "60", "--duration", "4s", "--out", "out")
	alone, spread := wealdsim(t, run), wealdsim(t, run, with("--workers", "3", "--hubs", "2"))
	first, second := wealdsim(t, run, with("--shard", "1/2")), wealdsim(t, run, with("--shard", "2/2"))
	one := alone.exits(0).result().Summary
	first.exits(0, "shard 1 of 2")
	second.exits(0)
	shards := with(filepath.Join(first.cmd.Dir, "out"), filepath.Join(second.cmd.Dir, "out"))
	for name, other := range map[string]*program{
		"three workers on two hubs": spread,
		"two shards":                wealdsim(t, with("merge", "--out", "out"), shards),
	} {
		s := other.exits(0).result().Summary
		for _, c := range []results.Counter{
			results.DevicesConnected, results.BeatsSent, results.BeatsDelivered, results.EnvelopesAcked, results.EnvelopesDelivered,
		} {
			if s.Counters[c] != one.Counters[c] {
				t.Errorf("%s: %s is %d, and %d in one process", name, c, s.Counters[c], one.Counters[c])
			}
		}
		for i, c := range s.Checks {
			if c.Verdict != one.Checks[i].Verdict {
				t.Errorf("%s: %s is %s", name, c.Name, c.Verdict)
			}
		}
	}
	wealdsim(t, with("merge", shards[0])).exits(3, "Only 1 of the 2 shards")
	wealdsim(t, with("merge", shards[0], shards[0])).exits(2, "given twice")
}

func TestOneWorkspaceIsSharedAmongLoopsAndWorkers(t *testing.T) {
	t.Parallel()
	run := with("run", "smoke", "--devices", "24", "--set", "population.one_workspace=yes", "--duration", "4s", "--out", "out")
	alone, loops, workers := wealdsim(t, run, with("--loops", "1")), wealdsim(t, run, with("--loops", "4")), wealdsim(t, run, with("--workers", "2", "--loops", "2"))
	one := alone.exits(0).result().Summary.Ledger
	for name, other := range map[string]*program{"four loops": loops, "two workers": workers} {
		ledger := other.exits(0).result().Summary.Ledger
		for _, debt := range []results.Debt{results.OwedBeats, results.OwedAcks, results.OwedEnvelopes} {
			if ledger[debt].Owed != one[debt].Owed || one[debt].Owed == 0 {
				t.Errorf("on %s the %s are %+v, and on one loop %+v", name, debt, ledger[debt], one[debt])
			}
		}
	}
}

// certificateFor writes a self-signed certificate for that address, after a prefix, and its key.
func certificateFor(t *testing.T, address, prefix string) (cert, key string) {
	t.Helper()
	cert, key = filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	private := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	template := &x509.Certificate{SerialNumber: big.NewInt(1), IPAddresses: []net.IP{net.ParseIP(address)}, NotAfter: time.Now().Add(time.Hour)}
	signed, unsigned := x509.CreateCertificate(nil, template, template, private.Public(), private)
	der, err := x509.MarshalPKCS8PrivateKey(private)
	if err := errors.Join(err, unsigned,
		os.WriteFile(cert, append([]byte(prefix), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})...), 0o600),
		os.WriteFile(key, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), 0o600)); err != nil {
		t.Fatal(err)
	}
	return cert, key
}

func TestEmbeddedServerSpeaksTLSAndNeedsItsToken(t *testing.T) {
	t.Parallel()
	cert, key := certificateFor(t, "127.0.0.1", "\uFEFF")
	_, hub := startHub(t)
	nats := freeAddress(t)
	right, wrong := sim.TokenVariable+"=right", sim.TokenVariable+"=wrong"
	run := wealdsimWith(t, right, tiny,
		with("--target", "ws://"+hub, "--remote-workers", "1", "--nats-listen", nats, "--nats-cert", cert, "--nats-key", key))
	worker := with("worker", "--once", "--nats-url", "tls://"+nats, "--nats-ca", cert)
	wealdsimWith(t, wrong, worker).exits(3, sim.TokenVariable)
	wealdsimWith(t, right, worker).exits(0)
	run.exits(0, "PASS")
}

// network is namespaces on one bridge, which is in the first. Host i has the address 10.77.0.(i+1).
type network []string

// namespaces counts those that have been made, to give each a name of its own.
var namespaces atomic.Int32

func newNetwork(t *testing.T, hosts int) (n network) {
	ip := needs(t, "ip")
	must := func(format string, args ...any) {
		if out, err := exec.Command(ip, strings.Fields(fmt.Sprintf(format, args...))...).CombinedOutput(); err != nil {
			t.Skipf("network namespaces cannot be made here: %s", out)
		}
	}
	for i := range hosts {
		name := fmt.Sprintf("wealdsim-%d-%d", os.Getpid(), namespaces.Add(1))
		must("netns add %s", name)
		t.Cleanup(func() { _ = exec.Command(ip, "netns", "delete", name).Run() })
		n = append(n, name)
		if i == 0 {
			must("-n %s link add wire type bridge", name)
		} else {
			must("-n %s link add wire type veth peer name port%d netns %s", name, i, n[0])
			must("-n %s link set port%d master wire up", n[0], i)
		}
		must("-n %s address add 10.77.0.%d/24 dev wire", name, i+1)
		must("-n %s link set wire up", name)
		must("-n %s link set lo up", name)
	}
	return n
}

// on starts a program on one host. All hosts have the same NATS token, which is "shared".
func (n network) on(t *testing.T, host int, args ...string) *program {
	return start(t, "ip", append(with("netns", "exec", n[host], "env", sim.TokenVariable+"=shared"), args...)...)
}

func TestWorkersOnOtherHosts(t *testing.T) {
	t.Parallel()
	for _, embedded := range []bool{true, false} {
		t.Run(fmt.Sprint("embedded=", embedded), func(t *testing.T) {
			t.Parallel()
			n, nats := newNetwork(t, 4), with("--nats-listen", "10.77.0.1:4222")
			way := with("--nats-url", "nats://10.77.0.1:4222")
			if !embedded {
				cert, key := certificateFor(t, "10.77.0.1", "")
				server := n.on(t, 0, needs(t, "nats-server"), "-js", "-sd", t.TempDir(), "-a", "10.77.0.1", "--auth", "shared",
					"--tls", "--tlscert", cert, "--tlskey", key)
				eventually(t, "NATS is ready", func() bool { return strings.Contains(server.said(), "Server is ready") })
				way = with("--nats-url", "tls://10.77.0.1:4222", "--nats-ca", cert)
				nats = way
			}
			hub := n.on(t, 1, "wealdsim", "hub", "--listen", "10.77.0.2:8443")
			eventually(t, "the hub listens", func() bool { return strings.Contains(hub.said(), "listening") })
			worker := append(with("wealdsim", "worker"), way...)
			workers := []*program{n.on(t, 2, worker...), n.on(t, 3, worker...)}
			run := func(duration string) *program {
				remote := with("--duration", duration, "--target", "ws://10.77.0.2:8443", "--remote-workers", "2")
				if embedded {
					remote = append(remote, "--set", "population.one_workspace=yes")
				}
				return n.on(t, 0, slices.Concat(with("wealdsim"), tiny, remote, nats, with("--verbose"))...)
			}
			run("2s").exits(0, "20 connected", "PASS")

			second := run("10min")
			second.underLoad()
			_ = workers[0].cmd.Process.Kill()
			s := second.exits(3, "was lost", "INCONCLUSIVE").result().Summary
			if s.Counters[results.BeatsDelivered] == 0 || strings.Count(workers[1].said(), "running part") != 2 {
				t.Errorf("nothing was kept, or the other worker ran the share again:\n%s", workers[1].said())
			}
		})
	}
}

func TestRunningOutOfPortsIsTheGeneratorsFault(t *testing.T) {
	t.Parallel()
	n := newNetwork(t, 1)
	script := `echo 40000 40049 > /proc/sys/net/ipv4/ip_local_port_range; exec wealdsim run smoke --duration 2s "$@"`
	n.on(t, 0, "sh", "-c", script, "sh").exits(3, "the generator ran out", "--source-address")
	n.on(t, 0, "sh", "-c", script, "sh", "--source-address", "127.0.0.2,127.0.0.3,127.0.0.4").exits(0)
}
