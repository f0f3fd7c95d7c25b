package capacity

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"

	"wealdsim/internal/markdown"
	"wealdsim/plots"
	"wealdsim/results"
	"wealdsim/scenarios"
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
		{"WEALD_RELAY_DB_POOL_SIZE", strconv.Itoa(s.machine(float64(s.Cores)).Pool)},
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

// storedSheet is a sheet as size.json has it.
type storedSheet struct {
	Devices    int `json:"devices"`
	Workspaces int `json:"workspaces"`
	// Held is false if no machine meets the service level. Cores is then only what the work takes.
	Held          bool             `json:"held"`
	Cores         int              `json:"cores"`
	Memory        int64            `json:"memory_bytes"`
	Deliveries    float64          `json:"deliveries_per_second"`
	TypicalMemory map[string]int64 `json:"typical_memory_bytes"`
	CoresInUse    float64          `json:"cores_in_use"`
	CoresAtPeak   float64          `json:"cores_at_peak"`
	MeanCores     float64          `json:"mean_cores"`
	Writes        float64          `json:"workspace_writes_per_second"`
	// Each bandwidth is in and then out, and the other pairs are ranges.
	Bandwidth     [2]float64 `json:"bytes_per_second"`
	PeakBandwidth [2]float64 `json:"peak_bytes_per_second"`
	Database      [2]float64 `json:"database_disk_bytes"`
	Files         float64    `json:"files_disk_bytes"`
	Storm         [2]float64 `json:"reconnect_storm_seconds"`
	Extrapolated  bool       `json:"extrapolated"`
}

func (a *Answer) stored(s *sheet) *storedSheet {
	if s == nil {
		return nil
	}
	mean, peak := s.bandwidth()
	database, files := s.disk(s.scenario.Aged())
	storm := s.around(s.storm(a.coresFor(s)))
	return &storedSheet{
		s.devices, s.fleet.workspaces, s.Held, s.Cores, int64(s.provide()), s.arrivals(), byProcess(s.typicalMemory()),
		s.costs.CoresUsed(s.Work), s.costs.CoresUsed(s.Peak), s.meanCores(), s.writes(),
		mean, peak, [2]float64{database.Low, database.High}, files, [2]float64{storm.Low, storm.High}, s.extrapolatesCores(),
	}
}

type storedAnswer struct {
	Format   int                `json:"format"`
	Scenario string             `json:"scenario"`
	After    scenarios.Duration `json:"after"`
	*storedSheet
	InOne       *storedSheet      `json:"in_one_workspace,omitempty"`
	Grown       *storedSheet      `json:"grown,omitempty"`
	Walls       []wall            `json:"walls"`
	Wall        *wall             `json:"first_wall,omitempty"`
	Holds       *wall             `json:"machine_holds,omitempty"`
	Lasts       *lifetime         `json:"machine_lasts,omitempty"`
	Proof       map[string]proved `json:"proof,omitempty"`
	Savings     []variant         `json:"savings"`
	Readings    []variant         `json:"other_readings"`
	Settings    map[string]string `json:"settings"`
	Assumptions []string          `json:"assumptions"`
}

// Save writes report.html with its plots, size.md, size.json and docker-compose.override.yml into dir.
func (a *Answer) Save(dir string) error {
	settings := map[string]string{}
	for _, s := range a.now.settings() {
		settings[s.name] = s.value
	}
	described := a.describe()
	ticket := append(markdown.Of(described), "![Size against devices](plots/cores.png)\n"...)
	return errors.Join(
		results.WriteJSON(filepath.Join(dir, "size.json"), storedAnswer{
			results.Format, a.now.scenario.Name, a.now.scenario.Aged(), a.stored(a.now), a.stored(a.inOne), a.stored(a.grown),
			append([]wall{}, a.walls...), cmp.Or(a.firstWall(a.now), a.firstWall(a.grown)), a.holds, a.lasts, a.proof.stored(),
			a.savings, a.readings, settings, a.assumptions(),
		}),
		os.WriteFile(filepath.Join(dir, "size.md"), ticket, 0o644),
		os.WriteFile(filepath.Join(dir, "docker-compose.override.yml"), a.now.composeOverride(), 0o644),
		plots.Sizing(dir, described, a.byDevices(), a.byMonths()),
	)
}
