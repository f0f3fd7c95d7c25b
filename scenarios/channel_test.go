package scenarios

import (
	"strings"
	"testing"
)

func TestTheRelaysCeilingsAreNamedAsItsOwn(t *testing.T) {
	for text, want := range map[string]string{
		"population: {workspace_size: 4095}":                               "4,095 is past the relay's own limit of 4,094 devices in a workspace",
		"population: {devices: 5000, channels: {size: 5}}":                 "relay's own limit of 4,094 devices in a workspace; to test several",
		"population: {groups: 257}":                                        "relay's own limit of 256 groups on a connection",
		"population: {devices: 10, channels: {count: 256, size: 10}}":      "in 257 groups, which is past the relay's own limit of 256",
		"population: {devices: 4000, channels: {count: 8192, size: 2}}":    "8,193 is past the relay's own limit of 8,192 groups",
		"population: {channels: {name: a}}":                                "a channel needs a size",
		"population: {channels: [{name: a, size: 2}, {name: A, size: 3}]}": "another channel has this name",
		"events: {at: 1s, do: drop, channel: ops}":                         "no entry of population.channels has a name",
		"beats: {in: every}":                                               "root",

		"{population: {channels: {name: ops, size: 2}}, events: {at: 1s, do: drop, channel: opps}}": `"ops"`,
	} {
		if _, err := Parse("test", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want … %s …", text, err, want)
		}
	}
}

func TestDevicesGrowOneWorkspaceOnlyWhereTheScenarioSaysSo(t *testing.T) {
	for _, c := range []struct {
		name string
		set  []string
		want Count
	}{
		{"company", nil, 2200},
		{"company", []string{"population.workspace_size=100"}, 100},
		{"steady", nil, 25},
		{"steady", []string{"population.one_workspace=yes"}, 2200},
	} {
		s, err := Load(c.name, append(c.set, "population.devices=2200")...)
		if err != nil || s.Population.largestWorkspace() != c.want {
			t.Errorf("%s with %v: workspaces of %d, and %v", c.name, c.set, s.Population.largestWorkspace(), err)
		}
	}
}

func TestAChannelWithACountOfZeroIsLeftOut(t *testing.T) {
	s, err := Parse("test", []byte("population: {devices: 10, channels: [{name: none, count: 0, size: 5}, {name: one, size: 5}]}"))
	if got := s.Population.Channels; err != nil || len(got) != 1 || got[0].Name != "one" || got[0].Count != 1 {
		t.Errorf("%+v, %v", got, err)
	}
}

func TestADurationStretchesOnlyTheTimesThatWereNotTypedBesideIt(t *testing.T) {
	const file = "{duration: 10s, events: [{at: 2s, for: 2s, do: drop}]}"
	for override, want := range map[string]string{
		"seed=2":                                "4s 4s",
		"events.0.for=3s":                       "4s 3s",
		"events=[{at: 15s, for: 1s, do: drop}]": "15s 1s",
		"events={at: 1s, for: 1s, do: drop}":    "1s 1s",
	} {
		s, err := Parse("test", []byte(file), "duration=20s", override)
		if err != nil || s.Events[0].At.String()+" "+s.Events[0].For.String() != want {
			t.Errorf("with %s: %+v, %v", override, s.Events, err)
		}
	}
}
