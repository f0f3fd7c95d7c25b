package plan

import (
	"slices"
	"testing"

	"wealdsim/scenarios"
	"wealdsim/sim/internal/load/members"
)

func company(t *testing.T, text string) (*Plan, *members.Groups) {
	t.Helper()
	s, err := scenarios.Parse("test", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	p, err := New(s)
	if err != nil {
		t.Fatal(err)
	}
	return p, p.Members(p.Workspaces[0])
}

func TestChannelsHoldWholePeopleDrawnFromTheSeed(t *testing.T) {
	const population = "population: {devices: 200, devices_per_person: 2, groups: 2, " +
		"channels: [{name: all, size: 500}, {name: Team, count: 30, size: 8}]}"
	p, m := company(t, population)
	if first, end := p.Channel("team"); len(p.Workspaces) != 1 || m.Len() != 33 || first != 3 || end != 33 {
		t.Fatalf("%d workspaces with %d groups, of which the teams are %d to %d", len(p.Workspaces), m.Len(), first, end)
	}
	for g := range m.Len() {
		if want := map[bool]int{true: 200, false: 16}[g < 3]; m.Readers(g).Len() != want {
			t.Errorf("group %d has %d devices, want %d", g, m.Readers(g).Len(), want)
		}
	}
	for device := 0; device < 200; device += 2 {
		if !slices.Equal(m.Of(device), m.Of(device+1)) {
			t.Errorf("one person's devices are in %v and %v", m.Of(device), m.Of(device+1))
		}
	}
	team := func(m *members.Groups) []int { return slices.Collect(m.Readers(5).All) }
	_, again := company(t, population)
	_, other := company(t, population+"\nseed: 2")
	if !slices.Equal(team(m), team(again)) || slices.Equal(team(m), team(other)) {
		t.Errorf("the same seed draws %v and %v, and another %v", team(m), team(again), team(other))
	}
	if weights := p.Popularity(p.Workspaces[0]); weights[0] != 0 || slices.Max(weights) != 32*slices.Min(weights[1:]) {
		t.Errorf("the channels' weights are %v", weights)
	}
}

func TestNoDeviceIsDrawnIntoMoreGroupsThanAConnectionMayHave(t *testing.T) {
	_, m := company(t, "population: {devices: 20, channels: [{count: 500, size: 10}]}")
	most := 0
	for device := range 20 {
		most = max(most, len(m.Of(device)))
	}
	if most != 256 || m.Subscriptions() != 20+5000 {
		t.Errorf("one device is in %d groups, of %d subscriptions", most, m.Subscriptions())
	}
}
