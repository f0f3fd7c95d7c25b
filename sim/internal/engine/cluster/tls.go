package cluster

import (
	"cmp"
	"crypto/ed25519"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"math/big"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"wealdsim/sim/internal/stack"
)

// This file keeps jobs, which hold the devices' keys, and the token from crossing a network in the clear.

// tokenName stands for the host in a certificate that is made from a token.
const tokenName = "wealdsim"

// tokenCertificate derives a key and its self-signed certificate from the token. Both ends get the same one, so a worker can
// verify the embedded server without being given a file. The derivation is slow, since anyone who connects can test guesses against it.
func tokenCertificate(token string) (c tls.Certificate, err error) {
	seed, err := pbkdf2.Key(sha256.New, token, []byte("wealdsim NATS server"), 200_000, ed25519.SeedSize)
	if err != nil {
		return c, err
	}
	key := ed25519.NewKeyFromSeed(seed)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), DNSNames: []string{tokenName}, NotAfter: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return c, err
	}
	leaf, err := x509.ParseCertificate(signed)
	return tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key, Leaf: leaf}, err
}

// certificate is the embedded server's: the user's, or else the token's.
func (n NATS) certificate(token string) (tls.Certificate, error) {
	if n.CertFile == "" {
		return tokenCertificate(token)
	}
	certPEM, noCert := stack.ReadText(n.CertFile)
	keyPEM, noKey := stack.ReadText(n.KeyFile)
	cert, err := tls.X509KeyPair(certPEM, keyPEM)
	if err = cmp.Or(noCert, noKey, err); err != nil {
		return cert, fmt.Errorf("--nats-cert and --nats-key: %w", err)
	}
	return cert, nil
}

// security checks the URL, and returns the option that insists on TLS unless every server is on loopback.
// Its errors quote nothing of the URL, which may hold a password.
func (n NATS) security(token string) (nats.Option, error) {
	var exposed, byToken bool
	for text := range strings.FieldsFuncSeq(n.URL, func(r rune) bool { return r == ',' }) {
		if text = strings.TrimSpace(text); !strings.Contains(text, "://") {
			text = "nats://" + text
		}
		u, err := url.Parse(text)
		if err != nil || u.Host == "" || !slices.Contains([]string{"nats", "tls", "ws", "wss"}, u.Scheme) {
			return nil, errors.New("the NATS server's URL cannot be read; write it like nats://10.0.0.5:4222 or tls://nats.example.com")
		}
		exposed, byToken = exposed || !stack.IsLoopback(u.Hostname()), byToken || (u.Scheme == "nats" && token != "")
	}
	var trust *tls.Config
	if n.CAFile != "" {
		trust = &tls.Config{RootCAs: x509.NewCertPool()}
		if pem, err := stack.ReadText(n.CAFile); !trust.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("--nats-ca: %w", cmp.Or(err, errors.New("it holds no certificate")))
		}
	} else if byToken {
		cert, err := tokenCertificate(token)
		if err != nil {
			return nil, err
		}
		trust = &tls.Config{RootCAs: x509.NewCertPool(), ServerName: tokenName}
		trust.RootCAs.AddCert(cert.Leaf)
	}
	return func(o *nats.Options) error {
		// A server on loopback may name others of its cluster, which would be reached in the clear too.
		o.TLSConfig, o.Secure, o.IgnoreDiscoveredServers = trust, exposed || n.CAFile != "", !exposed
		return nil
	}, nil
}
