package size

import (
	"math"
	"strings"
	"testing"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/model/calibration"
)

// inProduction sizes a young relay of 200 devices that has that week.
func inProduction(t *testing.T, week string) (*Answer, string) {
	t.Helper()
	s, err := scenarios.Parse("ours", []byte(`
age: 7d
population: {devices: 200, one_workspace: yes, groups: 10}
writers: {rate: 20/h}
week: {ends: 2026-01-31, busiest: "Tuesday 14:00", `+week+`}`))
	if err != nil {
		t.Fatal(err)
	}
	from, _ := calibration.Open(calibration.Name)
	a, err := Of(from, s, Question{Headroom: 0.3})
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	a.Write(&text)
	return a, strings.Join(strings.Fields(text.String()), " ")
}

const mondayArrival = `arrival: {at: "Monday 09:00", devices: 100%, within: 10min}, `

func TestALearnedArrivalAndMeasuredCostsReplaceTheAssumed(t *testing.T) {
	connecting := func(week string) float64 {
		a, _ := inProduction(t, week)
		return a.fleet.costs.Busy(a.fleet.rates[1].work.Plus(a.fleet.rates[0].work.Work, -1))
	}
	assumed := connecting("")
	for week, times := range map[string]float64{mondayArrival: 3, "arrival: {devices: 50%, within: 1h}": 0.25, "relay: {steady: 2, connecting: 2}": 2} {
		if got := connecting(week) / assumed; math.Abs(got/times-1) > 0.001 {
			t.Errorf("%s costs %g times as much, want %g", week, got, times)
		}
	}
}

func TestALowFactorLowersOnlyTheProcessThatWasMeasured(t *testing.T) {
	plain, _ := inProduction(t, "")
	a, _ := inProduction(t, "relay: {steady: 0.5, connecting: 0.5}")
	if got, was := a.fleet.costs, plain.fleet.costs; got.Relay.Delivery != was.Relay.Delivery/2 || got.Database != was.Database {
		t.Errorf("the costs are %+v", got)
	}
}

func TestHeadroomHasAnHourAndAMonth(t *testing.T) {
	a, text := inProduction(t, mondayArrival+"relay: {steady: 1, connecting: 10, limit: 1}")
	r := a.Rooms[0]
	if r.At != "Monday 09:00" || r.Short == nil || *r.Short == 0 || !strings.Contains(text, "until "+a.monthText(*r.Short)) || a.monthText(1) != "February 2026" {
		t.Fatalf("%+v:\n%s", r, text)
	}
	for months, short := range map[int]bool{*r.Short - 1: false, *r.Short: true} {
		older := *a
		older.written = aged(a.written, 7*12/365.0+float64(months))
		if free := older.rooms()[0].Free; (free < 0.3) != short {
			t.Errorf("in %d months %g is free", months, free)
		}
	}
	a, text = inProduction(t, mondayArrival+`relay: {peak: 0.8, peak_at: "Sunday 03:00", limit: 1}, unseen: ["A gap."]`)
	if r := a.Rooms[0]; r.At != "Sunday 03:00" || math.Abs(r.InUse-0.8) > 1e-9 || !strings.Contains(text, "under 30% already") || !strings.Contains(text, "A gap.") {
		t.Errorf("a peak that the model lacks: %+v:\n%s", r, text)
	}
}
