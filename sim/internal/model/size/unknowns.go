package size

import (
	"cmp"
	"math"
	"slices"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/model/calibration"
	"wealdsim/sim/internal/protocol/wire"
)

// unknown is something that the vendor has not published about its apps, or that only the buyer can know.
// A size is for the likely case. Low and High are nil where they would change nothing.
type unknown struct {
	Name string   `json:"name"`
	Low  *reading `json:"low,omitempty"`
	High *reading `json:"high,omitempty"`
}

// reading is the machine to rent if an unknown turns out otherwise than was assumed.
type reading struct {
	If string `json:"if"`
	rental
}

// unknowns lists those that move the answer, and first the one that moves it most. anyProcessor says that the costs are from no machine of the user's.
func (f *form) unknowns(anyProcessor bool) []unknown {
	now, s := f.rental(), f.scenario
	read := func(applies bool, says string, change func(*model, *scenarios.Scenario)) *reading {
		m, changed := f.model, s
		if !applies {
			return nil
		}
		change(&m, &changed)
		if then := m.of(changed).rental(); then != now && (then.Held || now.Held) {
			return &reading{says, then}
		}
		return nil
	}
	speed := func(times float64) func(*model, *scenarios.Scenario) {
		return func(m *model, _ *scenarios.Scenario) { m.costs = m.costs.Times(times, times) }
	}
	all := []unknown{
		{
			"The processor", read(anyProcessor, "it is a fast one", speed(1/math.Sqrt(calibration.Apart))),
			read(anyProcessor, "it is a slow one", speed(math.Sqrt(calibration.Apart))),
		},
		{
			"Beats", read(true, "only the root group has them", func(_ *model, s *scenarios.Scenario) { s.Beats.In = scenarios.InRoot }),
			read(true, "every group has them", func(_ *model, s *scenarios.Scenario) { s.Beats.In = scenarios.InAll }),
		},
		{"Attestations", nil, read(s.Attestations != nil, "they list every colleague in every group", func(_ *model, s *scenarios.Scenario) {
			const entry = 72 // bytes
			size := scenarios.Size(min(entry*f.load.Pairs/float64(f.devices()), wire.MaxCiphertext))
			s.Attestations = &scenarios.Attestations{Every: s.Attestations.Every, Size: max(size, s.Attestations.Size)}
		})},
		{
			"Reconciling", read(true, "it takes one round", func(m *model, _ *scenarios.Scenario) { m.rounds = 1 }),
			read(true, "it takes five rounds", func(m *model, _ *scenarios.Scenario) { m.rounds = 5 }),
		},
		{
			"Time online", read(bool(s.Population.OneWorkspace) && f.devices() <= s.FullWorkspace(), "a person has one device on", oneDeviceEach),
			read(true, "devices never sleep", func(m *model, _ *scenarios.Scenario) { m.sleepless = true }),
		},
	}
	all = slices.DeleteFunc(all, func(u unknown) bool { return u.Low == nil && u.High == nil })
	slices.SortStableFunc(all, func(a, b unknown) int { return cmp.Compare(b.moves(now), a.moves(now)) })
	return all
}

// oneDeviceEach gives each person one device, which writes and shares as much as all of theirs did.
func oneDeviceEach(_ *model, s *scenarios.Scenario) {
	each := max(s.Population.DevicesPerPerson, 1)
	s.Population.Devices, s.Population.DevicesPerPerson = max((s.Population.Devices+each-1)/each, 2), min(s.Population.DevicesPerPerson, 1)
	if s.Writers.Rate *= scenarios.Rate(each); s.Files != nil {
		s.Files = &scenarios.Files{Rate: s.Files.Rate * scenarios.Rate(each), Size: s.Files.Size, Readers: s.Files.Readers}
	}
}

// moves scores how far an unknown moves the answer: the product of high over low for cores,
// memory, disk and transfer. The cores count twice, since they cost the most.
func (u unknown) moves(now rental) float64 {
	size := func(r *reading) float64 {
		if r = cmp.Or(r, &reading{rental: now}); !r.Held {
			return math.MaxFloat64
		}
		return float64(r.Cores) * float64(r.Cores) * float64(r.Memory) * float64(r.Disk) * float64(r.Transfer)
	}
	return size(u.High) / size(u.Low)
}
