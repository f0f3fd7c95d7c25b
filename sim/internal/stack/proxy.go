package stack

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"wealdsim/sim/internal/stack/child"
)

// caddy is the one proxy that a run can start. It is the value of Spec.Proxy and the name of the program.
const caddy = "caddy"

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
	t.URLs, t.door.CA, t.Name = fronts, certificate, t.Name+" behind Caddy"
	if err := t.makeClient(); err != nil {
		return err
	}
	t.proxy = &service{name: "Caddy", how: child.Scheduling{CPUs: t.cpus}, quit: os.Kill, ready: t.healthy(fronts...)}
	t.proxy.command = func() *exec.Cmd {
		cmd := exec.Command(caddy, "run", "--adapter", "caddyfile", "--config", caddyFile)
		// Caddy keeps its state under these folders. It gets no other variable, so none can send it through a forward proxy.
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "XDG_DATA_HOME=" + dir, "XDG_CONFIG_HOME=" + dir}
		return cmd
	}
	return t.proxy.start(ctx)
}

// proxyVersion is what the installed Caddy calls itself.
func proxyVersion() string {
	version, _, _ := strings.Cut(firstLine(context.Background(), "", caddy, "version"), " ")
	return strings.TrimSpace(caddy + " " + version)
}
