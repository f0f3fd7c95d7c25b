package plan

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"wealdsim/scenarios"
)

const teams = "population: {people: 60, devices_per_person: 2, workspace_size: 40, " +
	"channels: [{name: general, open: yes, rate: 3/s}, {name: team, count: 2, size: 5}]}\nwriters: {share: 50%, rate: 1/s}\n"

func TestACountHitsExactlyThatManyOfThoseThatTheEventCanHit(t *testing.T) {
	for seed := range 20 {
		p, _ := company(t, teams+fmt.Sprint("seed: ", seed)+`
events:
  - {do: drop, count: 7}
  - {do: drop, count: 7, channel: team}
  - {do: envelope-burst, for: 1s, rate: 1/s, count: 7, channel: team}`)
		for n, e := range p.Scenario.Events {
			hit := 0
			for _, w := range p.Workspaces {
				for device := range p.within(e, w).All {
					if place, chosen := p.Chosen(n).Place(w.First + device); chosen && place < 1 {
						hit++
					}
				}
			}
			if hit != 7 {
				t.Errorf("with seed %d, event %d hits %d devices", seed, n, hit)
			}
		}
	}
	s, _ := scenarios.Parse("test", []byte(teams+"events: {do: envelope-burst, for: 1s, rate: 1/s, count: 61}"))
	if _, err := New(s); err == nil || !strings.Contains(err.Error(), "61 is more than the 60 writers") {
		t.Errorf("got %v", err)
	}
}

func TestWritersAddNothingToAChannelWithARate(t *testing.T) {
	for seed := range 5 {
		p, _ := company(t, teams+fmt.Sprint("seed: ", seed))
		r := p.WriteRates(p.Workspaces[0])
		if r[1] != 3 || r[0] == 0 || math.Abs(r[0]+r[2]+r[3]-20) > 1e-9 {
			t.Errorf("with seed %d the groups are written %v", seed, r)
		}
	}
}
