package stack

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

const doorSecret = "hunter2secret"

func doorFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestHeadersAreSentAsCurlSendsThem(t *testing.T) {
	saved := doorFile(t, "\ufeffx-file: a:b \r\n\r\n# a comment\r\nX-Twice: 2\r\n")
	wide := doorFile(t, "\xff\xfeW\x00:\x001\x00\r\x00\n\x00")
	d, err := DoorOf(Spec{Headers: []string{"X-Twice:1", "X-Empty;", "user-agent:", "host: other.test", "@" + saved, "@" + wide}})
	if err != nil {
		t.Fatal(err)
	}
	dialer, _ := d.Dialer()
	req, _ := http.NewRequest(http.MethodGet, "http://relay.test/relay", nil)
	var sent strings.Builder
	_ = dialer.WithHeaders(req).Write(&sent)
	want := "GET /relay HTTP/1.1\nHost: other.test\nW: 1\nX-Empty: \nX-File: a:b\nX-Twice: 1\nX-Twice: 2\n\n"
	if got := strings.ReplaceAll(sent.String(), "\r", ""); got != want {
		t.Errorf("the request is\n%s", got)
	}
}

func TestResolveIsReadAsCurlReadsIt(t *testing.T) {
	resolve, err := parseResolve([]string{"Relay.Test:443:10.0.0.5, [::1]", "+relay.test.:443:10.0.0.6", "*:80:::2", "[::3]:443:10.0.0.7"})
	got := fmt.Sprint(resolve.For("RELAY.test", "443"), resolve.For("any", "80"), resolve.For("::3", "443"), resolve.For("any", "443"))
	if err != nil || got != "[10.0.0.5 ::1 10.0.0.6] [::2] [10.0.0.7] []" {
		t.Errorf("%s, %v", got, err)
	}
}

func TestABadDoorIsRefusedWithoutRepeatingASecret(t *testing.T) {
	certificate, key, _ := proxyCertificate()
	_, otherKey, _ := proxyCertificate()
	cert := doorFile(t, string(certificate))
	header := func(text string) Spec { return Spec{Headers: []string{text}} }
	resolve := func(text string) Spec { return Spec{Resolve: []string{text}} }
	for says, s := range map[string]Spec{
		"line break":              header("X: " + doorSecret + "\r\nY: 1"),
		"number 1 cannot be read": header("Bearer " + doorSecret),
		"'Name: value'":           header("Bearer " + doorSecret + ": 1"),
		"control character":       header("X: \x00" + doorSecret),
		"sets Upgrade":            header("upgrade: " + doorSecret),
		"sets Connection":         header("Connection:"),
		"sets Sec-Websocket-Key":  header("Sec-WebSocket-Key: " + doorSecret),
		"no host name":            header("Host: a/" + doorSecret),
		"line 2 of":               header("@" + doorFile(t, "X: 1\n"+doorSecret)),
		"holds no header":         header("@" + doorFile(t, "\n")),
		"more than 1.0 MiB":       header("@" + doorFile(t, strings.Repeat("X: 1\n", 300_000))),
		"no such file":            header("@" + cert + ".missing"),
		"write it like relay":     resolve("wss://me:" + doorSecret + "@relay.test"),
		"from 1 to 65535":         resolve("relay.test:70000:10.0.0.5"),
		"not an IP address":       resolve("relay.test:443:other.test"),
		"uses port 443":           resolve("relay.test:8443:10.0.0.5"),
		"needs --client-cert":     {ClientKey: cert},
		"no PEM private key":      {ClientCert: cert},
		"no PEM certificate":      {ClientCert: doorFile(t, string(key))},
		"does not match":          {ClientCert: cert, ClientKey: doorFile(t, string(otherKey))},
		"passphrase":              {ClientCert: cert, ClientKey: doorFile(t, "-----BEGIN ENCRYPTED PRIVATE KEY-----\n"+doorSecret)},
		"not its content":         {ClientCert: cert, ClientKey: "-----BEGIN PRIVATE KEY-----\n" + doorSecret},
	} {
		s.URLs = []string{"wss://relay.test"}
		_, err := DoorOf(s)
		if said := fmt.Sprint(err); !strings.Contains(said, says) || strings.Contains(said, doorSecret) {
			t.Errorf("want %q, and got %s", says, said)
		}
	}
}

func TestEachServerSeesOnlyItsPartOfTheDoor(t *testing.T) {
	seen := make(chan string, 1)
	start := func() *httptest.Server {
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			seen <- fmt.Sprintf("%s|%s|%d", r.Header.Get("X-Gate"), r.Header.Get("Authorization"), len(r.TLS.PeerCertificates))
		}))
		server.TLS = &tls.Config{ClientAuth: tls.RequestClientCert}
		server.StartTLS()
		t.Cleanup(server.Close)
		return server
	}
	front, side := start(), start()
	certificate, key, _ := proxyCertificate()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})
	spec := Spec{
		URLs: []string{front.URL}, CAFile: doorFile(t, string(authority)), ClientCert: doorFile(t, "\ufeff"+string(key)+string(certificate)),
		Headers: []string{"X-Gate: open", "Authorization: Basic gate"}, Watch: Watch{Prometheus: front.URL},
	}
	relay := &Target{spec: spec}
	relay.URLs, _ = spec.urls()
	relay.door, _ = DoorOf(spec)
	must(t, relay.makeClient())
	get := func(address, token string) func() {
		return func() {
			if resp, err := relay.get(t.Context(), address, token); err == nil {
				_ = resp.Body.Close()
			}
		}
	}
	for want, ask := range map[string]func(){
		"open|Basic gate|1":   get(front.URL+"/healthz", ""),
		"open|Bearer token|1": get(front.URL+"/readyz", "token"),
		"|Bearer token|1":     get(side.URL+"/readyz", "token"),
		"||0":                 func() { _, _ = relay.query(t.Context(), "up") },
	} {
		ask()
		if len(seen) == 0 {
			t.Errorf("no request came for %s", want)
		} else if got := <-seen; got != want {
			t.Errorf("want %s, and got %s", want, got)
		}
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		t.Fatal(err)
	}
	roots.AppendCertsFromPEM(authority)
	if !relay.web.Transport.(*routes).outside.TLSClientConfig.RootCAs.Equal(roots) {
		t.Error("Prometheus is not checked against the system's roots and the CA file together")
	}
}

func FuzzDoorOptions(f *testing.F) {
	for _, seed := range []string{"X: 1", "X;", "X:", "Host: a", "X: a\r\nY: b", "a:1:[::1],10.0.0.1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		resolve, _ := parseResolve([]string{text})
		for key, addresses := range resolve {
			if len(addresses) == 0 {
				t.Errorf("%s has no address", key)
			}
		}
		d := Door{Header: http.Header{}}
		if addHeader(d.Header, text) != nil {
			return
		}
		dialer, _ := d.Dialer()
		plain := &http.Request{Method: http.MethodGet, URL: &url.URL{Host: "relay.test"}, Header: http.Header{}}
		var sent bytes.Buffer
		_ = dialer.WithHeaders(plain).Write(&sent)
		if lines := bytes.Count(sent.Bytes(), []byte("\n")); lines > 5 || !reflect.DeepEqual(plain.Header, http.Header{}) {
			t.Errorf("%q makes the request %q", text, sent.String())
		}
	})
}
