package target

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"

	"wealdsim/sim/internal/socket"
)

// Door is all that a process needs to open connections to a target. Workers are sent it.
type Door struct {
	URLs     []string
	CA       []byte
	Insecure bool
}

// DoorOf is the way to a running relay.
func DoorOf(s Spec) (d Door, err error) {
	urls, err := s.urls()
	if err != nil {
		return d, err
	}
	for _, u := range urls {
		d.URLs = append(d.URLs, u.String())
	}
	d.Insecure = s.Insecure
	d.CA, err = s.CA()
	return d, err
}

// Door is the way to the target, once it serves.
func (t *Target) Door() Door {
	d, _ := DoorOf(t.spec)
	d.URLs, d.CA = nil, append(d.CA, t.ownCA...)
	for _, u := range t.URLs {
		d.URLs = append(d.URLs, u.String())
	}
	return d
}

// Dialer returns what opens WebSockets that way.
func (d Door) Dialer() (dialer *socket.Dialer, err error) {
	dialer = &socket.Dialer{}
	for _, text := range d.URLs {
		u, err := url.Parse(text)
		if err != nil {
			return nil, err
		}
		dialer.URLs = append(dialer.URLs, u)
	}
	dialer.TLS, err = TLSConfig(d.CA, d.Insecure)
	return dialer, err
}

// checkDoor says what is wrong with the options that say how the relay is reached.
func (s Spec) checkDoor() error {
	if s.Started() && (s.CAFile != "" || s.Insecure) {
		return errors.New("--ca-file and --insecure need a wss:// --target")
	}
	_, err := s.tls()
	return err
}

// makeClients sets up the HTTP clients. It is called again if the target's URLs or its own certificate authority change.
func (t *Target) makeClients() {
	d := t.Door()
	config, _ := TLSConfig(d.CA, d.Insecure)
	t.web = &http.Client{
		Transport:     &http.Transport{TLSClientConfig: config, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// clients are a target's HTTP clients.
type clients struct{ web *http.Client }

// CA is the content of CAFile, or nil if there is none.
func (s Spec) CA() ([]byte, error) {
	if s.CAFile == "" {
		return nil, nil
	}
	pem, err := os.ReadFile(s.CAFile)
	if err != nil {
		return nil, fmt.Errorf("--ca-file: %w", err)
	}
	return append(pem, '\n'), nil // so that an empty file is not taken for none
}

func (s Spec) tls() (*tls.Config, error) {
	pem, err := s.CA()
	if err != nil {
		return nil, err
	}
	return TLSConfig(pem, s.Insecure)
}

// TLSConfig trusts those certificates, or the system's if there are none.
func TLSConfig(pem []byte, insecure bool) (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: insecure}
	if len(pem) > 0 {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, errors.New("the CA file holds no PEM certificate")
		}
	}
	return config, nil
}
