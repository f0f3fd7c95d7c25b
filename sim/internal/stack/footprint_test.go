package stack

import "testing"

func TestAFootprintSaysWhatIsOnThisMachine(t *testing.T) {
	here, there := []string{"ws://127.0.0.1:8443"}, []string{"wss://relay.example"}
	for name, c := range map[string]struct {
		target       *Target
		local, whole bool
	}{
		"the hub":                   {&Target{}, true, true},
		"a started relay":           {&Target{spec: Spec{RelayBin: "relay"}, postgres: &service{}}, true, true},
		"one on a named database":   {&Target{spec: Spec{RelayBin: "relay"}}, true, false},
		"loopback":                  {&Target{spec: Spec{URLs: here}}, true, false},
		"loopback by name":          {&Target{spec: Spec{URLs: []string{"ws://localhost", "ws://[::1]"}}}, true, false},
		"loopback by --resolve":     {&Target{spec: Spec{URLs: there, Resolve: []string{"relay.example:443:127.0.0.1"}}}, true, false},
		"watched with its database": {&Target{spec: Spec{URLs: there, Watch: Watch{Relay: "1", Database: "2"}}}, true, true},
		"remote":                    {&Target{spec: Spec{URLs: there}}, false, false},
		"partly remote":             {&Target{spec: Spec{URLs: append(here, there...)}}, false, false},
	} {
		if f := c.target.Footprint(); f.Local != c.local || f.Whole != c.whole {
			t.Errorf("%s: local %t, whole %t", name, f.Local, f.Whole)
		}
	}
}
