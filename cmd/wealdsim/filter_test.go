package main

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"io/fs"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"wealdsim/results"
)

// filter stands in front of a hub on two addresses, and wants a client certificate and a header. A third address is dead.
type filter struct {
	port, pemFile string

	mu      sync.Mutex
	sockets map[string]int // by the address that they came to
}

const filterSecret = "hunter2secret"

func startFilter(t *testing.T) *filter {
	_, hub := startHub(t)
	g := &filter{pemFile: filepath.Join(t.TempDir(), "both.pem"), sockets: map[string]int{}}
	_, g.port, _ = net.SplitHostPort(freeAddress(t))
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: hub})
	var pair tls.Certificate
	for _, address := range []string{"127.0.0.1", "127.0.0.2", "127.0.0.3"} {
		l, err := net.Listen("tcp", address+":"+g.port)
		if err != nil {
			t.Skipf("this needs several loopback addresses: %v", err)
		}
		server := &httptest.Server{Listener: l, TLS: &tls.Config{ClientAuth: tls.RequireAnyClientCert}, Config: &http.Server{
			ErrorLog: log.New(io.Discard, "", 0),
			Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("X-Gate") != filterSecret {
					http.Error(w, "wrong: "+r.Header.Get("X-Gate"), http.StatusUnauthorized)
					return
				}
				if r.URL.Path == "/relay" {
					g.mu.Lock()
					g.sockets[address]++
					g.mu.Unlock()
				}
				proxy.ServeHTTP(w, r)
			}),
		}}
		server.StartTLS()
		t.Cleanup(server.Close)
		pair = server.TLS.Certificates[0]
		if address == "127.0.0.3" {
			server.Close()
		}
	}
	key, _ := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	both := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]})
	both = append(both, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	if err := os.WriteFile(g.pemFile, both, 0o600); err != nil {
		t.Fatal(err)
	}
	return g
}

func TestWorkersAndHealthProbesGoThroughAGateAndNoSecretIsKept(t *testing.T) {
	t.Parallel()
	g := startFilter(t)
	target := with("--target", "wss://me:"+filterSecret+"@example.com:"+g.port+"/relay?token="+filterSecret, "--ca-file", g.pemFile,
		"--resolve", "example.com:"+g.port+":127.0.0.1,127.0.0.2,127.0.0.3")
	certificate := with("--client-cert", g.pemFile)
	said := wealdsim(t, tiny, target).exits(3, "wants a client certificate", "--client-cert").said()
	said += wealdsim(t, tiny, target, certificate, with("--header", "X-Gate: not "+filterSecret)).exits(3, "HTTP 401", "--header").said()

	out := filepath.Join(t.TempDir(), "out")
	run := wealdsim(t, tiny, target, certificate, with("--header", "X-Gate: "+filterSecret, "--workers", "2", "--out", out))
	said += run.exits(0, "127.0.0.3:"+g.port+", one of the addresses of example.com").said()
	r, err := results.Open(out)
	if err != nil {
		t.Fatal(err)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if n := r.Summary.Counters; n[results.HealthProbes] == 0 || n[results.AddressFailures] == 0 || n[results.ConnectsFailed] > 0 ||
		g.sockets["127.0.0.1"] < 2 || g.sockets["127.0.0.2"] < 2 || n[results.HealthProbesFailed] == n[results.HealthProbes] {
		t.Errorf("sockets went to %v, and the counters are %v", g.sockets, n)
	}
	_ = filepath.WalkDir(out, func(path string, _ fs.DirEntry, _ error) error {
		content, _ := os.ReadFile(path)
		said += string(content)
		return nil
	})
	if strings.Contains(said, filterSecret) || strings.Contains(said, "PRIVATE KEY") {
		t.Error("a secret is in the output or the result")
	}
}
