package device

import (
	"errors"
	"slices"
	"testing"

	"wealdsim/sim/internal/judge/cause"
	"wealdsim/sim/internal/protocol/wire"
)

// meets plays a relay that refuses every version above highest, until the device is in or has failed. It returns the offers.
func (c *client) meets(highest uint16) (offers []uint16) {
	for failures := len(c.failures); !c.Online() && len(c.failures) == failures; c.wait(0) {
		for c.state != dialing {
			c.clock.Fire()
		}
		c.Opened()
		offer := take[wire.Connect](c)[0].Version
		offers = append(offers, offer)
		if offer > highest {
			c.gets(wire.Unsupported)
		} else {
			c.gets(wire.ConnectAck{Version: offer}, wire.AuthChallenge{Challenge: []byte("c")}, wire.AuthAck{})
		}
	}
	return offers
}

func TestALowerVersionIsOfferedRememberedAndForgottenAtARestart(t *testing.T) {
	c := dialled(t, 1)
	if offers := c.meets(1); !slices.Equal(offers, []uint16{4, 3, 2, 1}) || len(c.failures) > 0 || c.clock.Now > 0 {
		t.Errorf("it offered %v by %s, with the failures %v", offers, c.clock.Now, c.failures)
	}
	for _, step := range []struct {
		what    string
		end     func()
		highest uint16
		want    []uint16
	}{
		{"a hang-up soon after", func() { c.Closed(cause.Reset) }, 1, []uint16{1}},
		{"its own reconnection", func() { c.wait(60 * s); c.Reconnect(Reset) }, 1, []uint16{1}},
		{"a later hang-up", func() { c.Closed(cause.Reset) }, 3, []uint16{4, 3}},
		{"a relay that was down", func() { c.Closed(cause.Reset); c.wait(2 * s); c.Closed(cause.NoListener) }, 4, []uint16{4}},
	} {
		step.end()
		if offers := c.meets(step.highest); !slices.Equal(offers, step.want) || c.Version() != step.highest {
			t.Errorf("after %s it offered %v, and speaks %d", step.what, offers, c.Version())
		}
	}
}

func TestARelayThatRefusesEveryVersionIsAFailure(t *testing.T) {
	c := dialled(t, 1)
	c.meets(0)
	if len(c.failures) != 1 || !errors.Is(c.Trouble(), cause.NoCommonVersion) {
		t.Errorf("the failures are %v", c.failures)
	}
	if offers := c.meets(4); !slices.Equal(offers, []uint16{4}) {
		t.Errorf("it then offered %v", offers)
	}
}
