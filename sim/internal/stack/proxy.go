package stack

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"wealdsim/internal/words"
	"wealdsim/sim/internal/stack/child"
)

// caddy is the one proxy that a run can start. It is the value of Spec.Proxy and the name of the program.
const caddy = "caddy"

// checkProxy says what is wrong with the options that start or watch a proxy.
func (s Spec) checkProxy() error {
	switch {
	case s.Watch.Proxy != "" && s.Started():
		return errors.New("--watch-proxy is for the proxy of a running --target; one that --proxy starts is always sampled")
	case s.Watch.Proxy != "":
		if _, err := namedMeter(s.Watch.Proxy)(); err != nil {
			return fmt.Errorf("--watch-proxy %.80q: %w", s.Watch.Proxy, err)
		}
	}
	switch {
	case s.Proxy == "":
		return nil
	case s.Proxy != caddy:
		return words.Unknown("proxy", s.Proxy, []string{caddy})
	case !s.Started():
		return errors.New("--proxy is for a relay that wealdsim starts, and --target is running already; --watch-proxy samples its proxy")
	}
	if _, err := exec.LookPath(caddy); err != nil {
		return errors.New("--proxy caddy needs Caddy 2.6 or later on the PATH; on Debian, install the package caddy")
	}
	return nil
}

// startProxy puts Caddy in front of the relays that have been started, and points the target's URLs at it.
func (t *Target) startProxy(ctx context.Context) error {
	dir := filepath.Join(t.dir, caddy)
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	certificate, key, err := proxyCertificate()
	if err != nil {
		return err
	}
	var routes []proxyRoute
	var fronts []*url.URL
	for _, relay := range t.URLs {
		address, err := freePort()
		if err != nil {
			return err
		}
		routes = append(routes, proxyRoute{listen: address, upstream: relay.Host})
		fronts = append(fronts, &url.URL{Scheme: "wss", Host: address, Path: relay.Path})
	}
	for name, content := range map[string][]byte{proxyCertFile: certificate, proxyKeyFile: key, caddyFile: caddyConfig(routes)} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			return err
		}
	}
	t.URLs, t.ownCA, t.Name = fronts, certificate, t.Name+" behind Caddy"
	t.makeClients()
	t.proxy = &service{name: "Caddy", how: child.Scheduling{CPUs: t.cpus}, quit: os.Kill, ready: t.answersAtTheDoor}
	t.proxy.command = func() *exec.Cmd {
		cmd := exec.Command(caddy, "run", "--adapter", "caddyfile", "--config", caddyFile)
		// Caddy keeps its state under these folders. It gets no other variable, so none can send it through a forward proxy.
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "XDG_DATA_HOME=" + dir, "XDG_CONFIG_HOME=" + dir}
		return cmd
	}
	return t.proxy.start(ctx)
}

// answersAtTheDoor returns nil if /healthz answers at each of the target's URLs with anything but a server error,
// which is what a proxy answers while its relay is down.
func (t *Target) answersAtTheDoor(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	for _, u := range t.URLs {
		health := *u
		health.Scheme, health.Path = strings.Replace(u.Scheme, "ws", "http", 1), strings.TrimSuffix(u.Path, "/relay")+"/healthz"
		resp, err := t.get(ctx, health.String(), "")
		if request, ok := errors.AsType[*url.Error](err); ok {
			return request.Err // The URL is left out, since it may hold a password.
		} else if err != nil {
			return err
		}
		_ = resp.Body.Close()
		if resp.StatusCode >= http.StatusInternalServerError {
			return fmt.Errorf("/healthz answered HTTP %d", resp.StatusCode)
		}
	}
	return nil
}

// proxyVersion is what the installed Caddy calls itself.
func proxyVersion() string {
	version, _, _ := strings.Cut(firstLine(context.Background(), "", caddy, "version"), " ")
	return strings.TrimSpace(caddy + " " + version)
}
