package stack

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"wealdsim/internal/words"
	"wealdsim/sim/internal/engine/socket"
)

// Door is all that a process needs to open connections to a target. Workers are sent it.
// It holds secrets, so it must never be logged or stored.
type Door struct {
	URLs     []string
	CA       []byte
	Insecure bool
	Header   http.Header
	// ClientCert and ClientKey are in PEM.
	ClientCert, ClientKey []byte
	Resolve               socket.Resolve
	Storage               socket.Storage
}

// DoorOf is the way to a running relay. Its error says what is wrong with the options for reaching that.
func DoorOf(s Spec) (d Door, err error) {
	urls, err := s.urls()
	if err != nil {
		return d, err
	}
	for _, u := range urls {
		d.URLs = append(d.URLs, u.String())
	}
	d.Insecure = s.Insecure
	// A relay that serves files itself signs URLs for the address on which it listens, which would leave out a proxy that the run starts.
	d.Storage = socket.Storage{Hosts: s.StorageHosts, ViaTarget: s.StorageViaTarget || (s.Proxy != "" && s.StorageBin == "")}
	var problems [6]error
	d.CA, problems[0] = s.CA()
	d.Header, problems[1] = s.header()
	d.ClientCert, d.ClientKey, problems[2] = s.clientCertificate()
	d.Resolve, problems[3] = parseResolve(s.Resolve)
	problems[4] = checkPorts(d.Resolve, urls)
	_, problems[5] = d.Dialer()
	return d, cmp.Or(problems[:]...)
}

// Door is the way to the target, once it serves.
func (t *Target) Door() Door {
	d := t.door
	d.URLs = nil
	for _, u := range t.URLs {
		d.URLs = append(d.URLs, u.String())
	}
	return d
}

// Dialer returns what opens WebSockets that way.
func (d Door) Dialer() (dialer *socket.Dialer, err error) {
	dialer = &socket.Dialer{Header: d.Header, Resolve: d.Resolve, Storage: d.Storage, TLS: &tls.Config{InsecureSkipVerify: d.Insecure}}
	if len(d.CA) > 0 {
		// The relay is checked against the CA file alone, and any other server against that and the system's authorities.
		system, _ := x509.SystemCertPool() // It is nil if the system has none.
		dialer.TLS.RootCAs, dialer.OtherRoots = x509.NewCertPool(), cmp.Or(system, x509.NewCertPool())
		if !dialer.TLS.RootCAs.AppendCertsFromPEM(d.CA) || !dialer.OtherRoots.AppendCertsFromPEM(d.CA) {
			return nil, errors.New("the CA file holds no PEM certificate")
		}
	}
	for _, text := range d.URLs {
		u, err := url.Parse(text)
		if err != nil {
			return nil, errors.New("the relay's URL cannot be read") // the parser's own message would quote a password
		}
		dialer.URLs = append(dialer.URLs, u)
	}
	if d.ClientCert == nil {
		return dialer, nil
	}
	pair, err := tls.X509KeyPair(d.ClientCert, d.ClientKey)
	if err != nil {
		return nil, fmt.Errorf("--client-cert and --client-key: %w", err)
	}
	// Like curl, this presents the certificate even if the server lists other authorities.
	dialer.TLS.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	return dialer, nil
}

// clientCertificate reads the client certificate and its key, which may be in the same file.
func (s Spec) clientCertificate() (certificate, key []byte, err error) {
	switch {
	case s.ClientCert == "" && s.ClientKey != "":
		return nil, nil, errors.New("--client-key needs --client-cert")
	case s.ClientCert == "":
		return nil, nil, nil
	case strings.Contains(s.ClientCert+s.ClientKey, "-----"):
		return nil, nil, errors.New("--client-cert and --client-key take the name of a file, not its content")
	}
	certificate, err = ReadText(s.ClientCert)
	if err != nil {
		return nil, nil, fmt.Errorf("--client-cert: %w", err)
	}
	key = certificate
	if s.ClientKey != "" {
		key, err = ReadText(s.ClientKey)
	}
	switch {
	case err != nil:
		err = fmt.Errorf("--client-key: %w", err)
	case !bytes.Contains(certificate, []byte("BEGIN CERTIFICATE")):
		err = fmt.Errorf("--client-cert: %s holds no PEM certificate; `openssl pkcs12` converts a .p12 or .pfx file", s.ClientCert)
	case bytes.Contains(key, []byte("BEGIN ENCRYPTED")) || bytes.Contains(key, []byte("4,ENCRYPTED")):
		err = errors.New("the client certificate's key has a passphrase; `openssl pkey` writes a copy without one")
	case !bytes.Contains(key, []byte("PRIVATE KEY")):
		err = fmt.Errorf("%s holds no PEM private key; name the file that does with --client-key", cmp.Or(s.ClientKey, s.ClientCert))
	}
	return certificate, key, err
}

// CA is the content of CAFile, or nil if there is none.
func (s Spec) CA() ([]byte, error) {
	if s.CAFile == "" {
		return nil, nil
	}
	pem, err := ReadText(s.CAFile)
	if err != nil {
		return nil, fmt.Errorf("--ca-file: %w", err)
	}
	return append(pem, '\n'), nil // so that an empty file is not taken for none
}

// mostText is the size of the largest file that ReadText takes.
const mostText = 1 << 20

// ReadText reads a file of settings, headers, certificates or keys, or the standard input for "-". A byte order mark is heeded and dropped.
func ReadText(path string) (text []byte, err error) {
	file := os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer file.Close()
	}
	text, err = io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), mostText+1))
	if len(text) > mostText {
		return nil, fmt.Errorf("%s holds more than %s", path, words.Bytes(int64(mostText)))
	}
	return text, err
}
