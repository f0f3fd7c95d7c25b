package size

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"wealdsim/internal/words"
	"wealdsim/scenarios"
)

// advice is a change that an operator can make, and the answer with it.
type advice struct {
	Change string `json:"change"`
	// Flags ask for that answer, when they are added to the command.
	Flags []string `json:"flags"`
	// How says who makes the change, and what it costs.
	How string `json:"how"`
	rental
	// Lasts is how long the machine that was asked about would be enough, if the change makes it last longer.
	Lasts *lifetime `json:"machine_lasts,omitempty"`
	// retains marks a retention policy.
	retains bool
}

// advise lists the changes after which some machine holds the fleet, or a smaller one does, or the one that was asked about lasts longer.
func (f *form) advise() []advice {
	now, s, all := f.rental(), f.scenario, []advice{}
	try := func(m model, changed scenarios.Scenario, a advice) {
		a.rental = m.of(changed).rental()
		if then := m.lasts(changed, f.asked()); f.asked() != (offer{}) && then.months() > f.lasts(s, f.asked()).months() {
			a.Lasts = &then
		}
		smaller := a.Cores < now.Cores || a.Memory < now.Memory || float64(a.Disk) < 0.8*float64(now.Disk)
		if a.Held && (smaller || !now.Held || a.Lasts != nil) {
			all = append(all, a)
		}
	}
	if kept := f.retained(); kept.Retention < cmp.Or(s.Retention, math.MaxInt64) {
		try(f.model, kept, advice{
			retains: true, Change: fmt.Sprintf("a retention policy of %d days", kept.Retention/scenarios.Day), Flags: []string{"--set", "retention=" + kept.Retention.String()},
			How: "An admin sets it in the app, for each group. Newcomers then read older history from snapshots, and cannot verify it. " +
				"Snapshots and files stay, and WEALD_RELAY_RETENTION_DAYS deletes nothing.",
		})
	}
	patient := f.model
	patient.RecoverWithin = 3 * scenarios.Duration(math.Ceil(f.recovery)*1e9)
	try(patient, s, advice{
		Change: "allowing " + timeText(patient.RecoverWithin.D().Seconds()) + " for a restart", Flags: []string{"--recover-within", patient.RecoverWithin.String()},
		How: "Restart the relay outside working hours.",
	})
	faster, nearer := s, s
	if faster.Machine.Flush = scenarios.Duration(time.Millisecond); s.Machine.Flush > faster.Machine.Flush {
		try(f.model, faster, advice{Change: "a disk that flushes in 1 ms", Flags: []string{"--set", "machine.flush=1ms"}, How: "Choose a local SSD for the database."})
	}
	if nearer.Machine.DatabaseRTT = 0; s.Machine.DatabaseRTT > 0 {
		try(f.model, nearer, advice{Change: "the database beside the relay", Flags: []string{"--set", "machine.database_rtt=0"}, How: "Run both on one machine."})
	}
	silent := s
	silent.Relay.Presence = false
	try(f.model, silent, advice{
		Change: "presence off", Flags: []string{"--set", "relay.presence=off"}, How: "Set WEALD_RELAY_LIVE=off. Nobody then sees who is online or typing.",
	})
	if f.workspaces == 1 || now.Held {
		return all
	}
	// Workspaces can be dealt out among relays, though none of them can be divided.
	if each := math.Floor(float64(f.holds(s, offer{}).Devices) / f.largest); each > 0 {
		relays := math.Ceil(f.workspaces / each)
		devices := int(math.Ceil(f.workspaces/relays) * f.largest)
		try(f.model, s.WithDevices(devices), advice{
			Change: fmt.Sprintf("each of %s relays", words.Number(relays)), Flags: []string{"--devices", fmt.Sprint(devices)}, How: "Give each relay whole workspaces.",
		})
	}
	return all
}

// retained returns the fleet with a retention of 90, 30 or 7 days: the longest of them that saves as much CPU as 7 days do.
func (f *form) retained() scenarios.Scenario {
	type outcome struct {
		cores, months int
		held          bool
	}
	s := f.scenario
	with := func(days scenarios.Duration) (o outcome) {
		s.Retention = days * scenarios.Day
		if o.cores, o.held = f.of(s).cores(); f.Cores > 0 {
			o.months = f.lasts(s, offer{Cores: f.Cores}).months()
		}
		return o
	}
	best := with(7)
	for _, days := range []scenarios.Duration{90, 30, 7} {
		if with(days) == best {
			break
		}
	}
	return s
}

// asked is the machine that the question names. A part that it leaves out is 0.
func (q Question) asked() offer { return offer{q.Cores, int64(q.Memory), int64(q.Disk)} }
