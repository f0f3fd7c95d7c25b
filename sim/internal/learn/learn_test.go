package learn

import (
	"math"
	"strings"
	"testing"

	"wealdsim/scenarios"
)

// everyMinute is so many writes in each of some minutes, evenly spread.
func everyMinute(first, minutes, each int64) (all []Minute) {
	for m := first; m < first+minutes; m++ {
		all = append(all, Minute{each, m * 60000, (m+1)*60000 - 60000/each})
	}
	return all
}

func TestTheRateIsThatOfTheBusiestHourOrOfAShorterLife(t *testing.T) {
	for want, minutes := range map[float64][]Minute{
		10:  append(everyMinute(0, 90, 60), append(everyMinute(90, 60, 600), everyMinute(400, 5, 3000)...)...),
		2:   everyMinute(59, 2, 120), // across the turn of an hour
		0.5: append(everyMinute(0, 1, 1), everyMinute(1000, 3, 600)...),
		0:   nil,
	} {
		if got := (Writes{Minutes: minutes}).rate(); math.Abs(got-want) > want/100 {
			t.Errorf("%v a second, want %v", got, want)
		}
	}
}

func TestTheScenarioHasTheFactsAndMarksItsGuesses(t *testing.T) {
	text, err := Facts{
		Workspaces: 1, Devices: 2200, Groups: 151,
		Envelopes: Writes{Stored: 1000, Bytes: 700_000, Minutes: everyMinute(0, 120, 660)},
		Commits:   Writes{Stored: 3020, Bytes: 3020 << 11, Minutes: everyMinute(0, 120, 151)},
	}.Scenario()
	s, _ := scenarios.Parse("learned", text)
	if err != nil || !s.Population.OneWorkspace || s.Population.Devices != 2200 || s.Population.Channels[0].Count != 150 ||
		s.Writers.Rate.String() != "1.5/min" || s.Writers.Size != 700 || *s.Commits != (scenarios.Commits{Rate: 1.0 / 60, Size: 2048, History: 20}) {
		t.Errorf("%v:\n%s", err, text)
	}
	for line := range strings.Lines(string(text)) {
		if guess := strings.Contains(line, "count:") || strings.Contains(line, "share:") || strings.HasPrefix(line, "beats"); guess && !strings.Contains(line, "GUESS") {
			t.Errorf("not marked: %s", line)
		}
	}
}

func TestAnyRelayGivesAScenarioThatCanBeRead(t *testing.T) {
	for _, f := range []Facts{
		{Workspaces: 1, Devices: 2}, {Workspaces: 1, Devices: 3, Groups: 8192}, {Workspaces: 1, Devices: 4094, Groups: 8192},
		{Workspaces: 80, Devices: 2000, Groups: 80}, {Workspaces: 3, Devices: 3, Groups: 9},
	} {
		if text, err := f.Scenario(); err != nil {
			t.Errorf("%+v: %v\n%s", f, err, text)
		}
	}
}
