package beats

import (
	"slices"
	"testing"
	"time"

	"wealdsim/results"
	"wealdsim/sim/internal/engine/clock"
	"wealdsim/sim/internal/judge/excuse"
	"wealdsim/sim/internal/judge/observe"
	"wealdsim/sim/internal/judge/tally"
	"wealdsim/sim/internal/load/device"
	"wealdsim/sim/internal/load/plan"
	"wealdsim/sim/internal/load/traffic"
	"wealdsim/sim/internal/protocol/presence"
	"wealdsim/sim/internal/protocol/wire"
)

// loneDevice is one device whose link leads nowhere, with the test in place of its relay.
type loneDevice struct {
	*device.Device
	beats    *Module
	refusals []Refused
}

func (*loneDevice) Dial()               {}
func (*loneDevice) Send([]byte)         {}
func (*loneDevice) Close(device.Ending) {}

func (c *loneDevice) gets(frames ...wire.Frame) {
	for _, f := range frames {
		c.Receive(wire.Encode(f))
	}
}

func connected(version uint16) *loneDevice {
	counts := tally.New(&clock.Clock{Epoch: time.Unix(1_800_000_000, 0)}, func(time.Duration) results.Phase { return results.Calm })
	p, keys := &plan.Plan{}, presence.Secret{1}.Keyring(presence.Checksum{}, 0, 2, 1)
	p.Scenario.Population.Devices, p.Scenario.Population.Groups = 2, 1
	layout := plan.Workspace{Size: 2, Groups: 1}
	w := traffic.NewWorkspace(p, layout, keys, p.Members(layout), []uint64{0}, &excuse.Run{Tally: counts})
	w.Add(Kind)
	w.Devices = []*device.Device{device.New(&w.Home, 0, wire.MaxVersion), device.New(&w.Home, 1, wire.MaxVersion)}
	c := &loneDevice{Device: w.Devices[0], beats: Of(w)}
	observe.On(w.Stream, func(o Refused) { c.refusals = append(c.refusals, o) })
	c.Attach(c)
	c.Start()
	c.Opened()
	settled := wire.Recon{Group: keys.Groups[0], Payload: wire.EncodeRanges([]wire.Range{{Upper: wire.EndOfLog}})}
	c.gets(wire.ConnectAck{Version: version}, wire.AuthChallenge{Challenge: []byte("c")}, wire.AuthAck{})
	c.gets(wire.SubAck{Group: keys.Groups[0], Head: 1}, settled)
	return c
}

func (c *loneDevice) beat(s Style) *Beat { return c.beats.Send(c.Device, s, 0) }

func TestWithoutPresenceTheRosterIsUnavailable(t *testing.T) {
	old := connected(1)
	sent := old.beat(Style{})
	if sent != nil || old.Roster.Status(1, 0) != presence.Unavailable {
		t.Error("at version 1 the device beats, or its roster is not unavailable")
	}
	off := connected(wire.MaxVersion)
	if !off.Roster.Available() {
		t.Error("the roster is unavailable before any refusal")
	}
	off.beat(Style{})
	off.gets(wire.Unsupported)
	if !off.Online() || off.Roster.Status(1, 0) != presence.Unavailable {
		t.Error("with presence off the device leaves, or its roster is not unavailable")
	}
}

func TestWhichRefusalsAreTakenForABeat(t *testing.T) {
	for name, want := range map[string]struct {
		style   Style
		beats   int
		refusal wire.Error
		fit     device.Fit
		sure    bool
	}{
		"over budget":          {Style{}, 61, wire.RateLimited.After(60).Stating(60), device.Recognised, true},
		"a budget not yet met": {Style{}, 1, wire.RateLimited.Stating(6000), device.Possible, false},
		"oversize":             {Style{Size: 4097}, 1, wire.TooLarge.Stating(4096), device.Recognised, false},
		"foreign":              {Style{Into: &wire.ID{1}}, 1, wire.NotAdmitted, device.Recognised, false},
		"presence off":         {Style{}, 1, wire.Unsupported, device.Recognised, true},
		"no beat was sent":     {Style{}, 0, wire.Unsupported, device.Unrelated, false},
	} {
		c := connected(wire.MaxVersion)
		for range want.beats {
			c.beat(want.style)
		}
		fit := c.beats.Fits(c.Device, want.refusal)
		c.gets(want.refusal)
		sure := slices.ContainsFunc(c.refusals, func(r Refused) bool { return r.Sure })
		if fit != want.fit || len(c.refusals) != min(want.beats, 1) || sure != want.sure || !c.Online() {
			t.Errorf("%s: the fit is %d, with refusals %+v", name, fit, c.refusals)
		}
	}
}
