package capacity

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"

	"wealdsim/internal/markdown"
	"wealdsim/plots"
	"wealdsim/results"
	"wealdsim/sim/internal/traffic/calls"
)

type setting struct{ name, value string }

// connectionCap leaves room for the devices that reconnect before the relay has noticed that they left.
func (s *sheet) connectionCap() int {
	return max(256, int(math.Ceil(float64(s.devices)/(1-float64(s.headroom))-1e-9)))
}

func (s *sheet) settings() []setting {
	live := map[bool]string{true: "on", false: "off"}[bool(s.scenario.Relay.Presence)]
	all := []setting{
		{"WEALD_RELAY_MAX_CONNECTIONS", strconv.Itoa(s.connectionCap())},
		{"WEALD_RELAY_DB_POOL_SIZE", strconv.Itoa(min(max(8, 4*s.Cores), 64))},
		{"WEALD_RELAY_LIVE", live},
		{"WEALD_RELAY_LIVE_FANOUT", "process"},
	}
	if atOnce := math.Ceil(float64(s.scenario.CallsAtOnce()) / (1 - float64(s.headroom))); atOnce > calls.MostByDefault {
		all = append(all, setting{"WEALD_RELAY_MAX_CONCURRENT_CALLS", fmt.Sprintf("%.0f", atOnce)})
	}
	return all
}

func (s *sheet) composeOverride() []byte {
	b := []byte("# Put this beside the vendor's docker-compose.yml, and run `docker compose up -d`.\nservices:\n  relay:\n    environment:\n")
	for _, s := range s.settings() {
		b = fmt.Appendf(b, "      %s: %q\n", s.name, s.value)
	}
	const limit = "    ulimits:\n      nofile:\n        soft: %[1]d\n        hard: %[1]d\n"
	b = append(b, "      # Set this in .env to your image's digest. Without it, the relay hashes its own executable for every handshake.\n"+
		"      WEALD_RELAY_IMAGE_DIGEST: \"${WEALD_RELAY_IMAGE_DIGEST:-}\"\n"...)
	b = fmt.Appendf(b, limit, s.connectionCap()+1024)
	return fmt.Appendf(append(b, "  # Caddy holds two sockets for each device.\n  caddy:\n"...), limit, 2*s.connectionCap()+1024)
}

type processMemory struct {
	Relay    int64 `json:"relay"`
	Database int64 `json:"database"`
	Proxy    int64 `json:"proxy"`
}

func (s *sheet) typicalMemory() processMemory {
	// Caddy still holds the memory of a device's old connection when the new one is made.
	c, proxied := s.costs, results.Work{Connections: s.Work.Connections + s.returning}
	return processMemory{int64(c.Relay.Memory(s.Work)), int64(c.Database.Memory(s.Work)), int64(c.Proxy.Memory(proxied))}
}

// storedSheet is a sheet as size.json has it.
type storedSheet struct {
	Devices       int           `json:"devices"`
	Workspaces    int           `json:"workspaces"`
	Cores         int           `json:"cores"`
	Memory        int64         `json:"memory_bytes"`
	Deliveries    float64       `json:"deliveries_per_second"`
	TypicalMemory processMemory `json:"typical_memory_bytes"`
	CoresInUse    float64       `json:"cores_in_use"`
	CoresAtPeak   float64       `json:"cores_at_peak"`
	MeanCores     float64       `json:"mean_cores"`
	Writes        float64       `json:"workspace_writes_per_second"`
	Storm         [2]float64    `json:"reconnect_storm_seconds"`
	Extrapolated  bool          `json:"extrapolated"`
}

func (s *sheet) stored() *storedSheet {
	if s == nil {
		return nil
	}
	return &storedSheet{
		s.devices, s.workspaces, s.Cores, int64(s.provide()), s.arrivals(), s.typicalMemory(),
		s.costs.CoresUsed(s.Work), s.costs.CoresUsed(s.Peak), s.meanCores, s.writes,
		[2]float64{s.StormSeconds.Low, s.StormSeconds.High}, s.extrapolatesCores(),
	}
}

type storedAnswer struct {
	Format   int    `json:"format"`
	Scenario string `json:"scenario"`
	*storedSheet
	InOne       *storedSheet      `json:"in_one_workspace,omitempty"`
	Grown       *storedSheet      `json:"grown,omitempty"`
	Wall        *wall             `json:"first_wall,omitempty"`
	Holds       *wall             `json:"machine_holds,omitempty"`
	Savings     []saving          `json:"savings"`
	Settings    map[string]string `json:"settings"`
	Assumptions []string          `json:"assumptions"`
}

func (a *Answer) markdown() []byte {
	var b bytes.Buffer
	fmt.Fprintf(&b, "# Relay size for %s\n\n", markdown.Escape(a.now.scenario.Name))
	for _, line := range a.headline() {
		fmt.Fprintf(&b, "%s\n\n", markdown.Escape(line))
	}
	head := []string{"", "Now", "Grown"}
	markdown.Table(&b, append([][]string{head[:len(a.rows()[0])]}, a.rows()...))
	b.WriteString("![Cores against devices](plots/cores.png)\n\n")
	if len(a.savings) > 0 {
		b.WriteString("## What would help most\n\n")
		markdown.List(&b, a.advice())
	}
	b.WriteString("## Assumptions\n\n")
	markdown.List(&b, a.assumptions())
	fmt.Fprintf(&b, "## Settings\n\nThese go in `docker-compose.override.yml`, since the vendor's compose file ignores them in `.env`.\n\n```yml\n%s```\n",
		a.now.composeOverride())
	return b.Bytes()
}

// curve is the cores that the fleet needs at sizes around its own. One workspace is drawn up to where it is full.
func (a *Answer) curve() plots.Sizes {
	s, most := *a.now.scenario, 2*a.now.devices
	if a.grown != nil {
		most = max(most, a.grown.devices)
	}
	if s.Population.OneWorkspace {
		most = min(most, s.FullWorkspace())
	}
	at := func(s *sheet) plots.Size {
		return plots.Size{Devices: float64(s.devices), Provide: s.need, Low: s.CoresAtPeak.Low, High: s.CoresAtPeak.High}
	}
	sizes := plots.Sizes{Now: at(a.now)}
	const steps = 24
	for i := 1; i <= steps; i++ {
		sizes.Curve = append(sizes.Curve, at(a.sizer.sheet(withDevices(s, max(most*i/steps, 2)))))
	}
	return sizes
}

// Save writes size.md with its plot, size.json and docker-compose.override.yml into dir.
func (a *Answer) Save(dir string) error {
	settings := map[string]string{}
	for _, s := range a.now.settings() {
		settings[s.name] = s.value
	}
	return errors.Join(
		results.WriteJSON(filepath.Join(dir, "size.json"), storedAnswer{
			results.Format, a.now.scenario.Name, a.now.stored(), a.inOne.stored(), a.grown.stored(), a.wall, a.holds, a.savings, settings, a.assumptions(),
		}),
		os.WriteFile(filepath.Join(dir, "size.md"), a.markdown(), 0o644),
		os.WriteFile(filepath.Join(dir, "docker-compose.override.yml"), a.now.composeOverride(), 0o644),
		a.curve().Draw(dir),
	)
}
