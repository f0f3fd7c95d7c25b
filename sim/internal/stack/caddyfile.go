package stack

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"time"
)

// These files are in Caddy's working folder, which is inside the run's temporary one.
const (
	caddyFile     = "Caddyfile"
	proxyCertFile = "certificate.pem"
	proxyKeyFile  = "key.pem"
)

// proxyRoute is one address on which the proxy listens, and the relay behind it.
type proxyRoute struct{ listen, upstream string }

// caddyOptions turn off all that would reach beyond the run: the admin API, ACME, trust stores and the UDP listener of HTTP/3.
// Failed requests are logged with their headers, so they are kept out of the output, which an error may quote.
const caddyOptions = `{
	admin off
	auto_https off
	skip_install_trust
	ocsp_stapling off
	storage file_system storage
	servers {
		protocols h1 h2
	}
	log {
		exclude http.log.error
	}
}
`

// caddySite probes the relay as often, and as patiently, as the stock stack does, and like it logs every request.
const caddySite = `
https://%[1]s {
	bind 127.0.0.1
	tls %[3]s %[4]s
	log {
		output file requests.log
	}
	reverse_proxy %[2]s {
		health_uri /healthz
		health_interval 10s
		health_timeout 5s
	}
}
`

func caddyConfig(routes []proxyRoute) []byte {
	config := []byte(caddyOptions)
	for _, r := range routes {
		config = fmt.Appendf(config, caddySite, r.listen, r.upstream, proxyCertFile, proxyKeyFile)
	}
	return config
}

// proxyCertificate makes a self-signed certificate for 127.0.0.1 and its key, in PEM. Only this run trusts it.
// The key is of the kind that Caddy makes for a public name, so that a TLS handshake costs the proxy what it does in production.
func proxyCertificate() (certificate, key []byte, err error) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{Organization: []string{"wealdsim"}}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(0, 1, 0),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	if err != nil {
		return nil, nil, err
	}
	encoded, err := x509.MarshalPKCS8PrivateKey(private)
	if err != nil {
		return nil, nil, err
	}
	certificate = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})
	return certificate, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded}), nil
}
