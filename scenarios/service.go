package scenarios

import (
	"cmp"
	"time"
)

// Service is how quickly a relay must serve devices that are under no fault. A level that is left out has its default.
type Service struct {
	Ack      Duration `yaml:"ack,omitempty" doc:"99% of envelopes and commits are acknowledged within this. The default is 1s."`
	Delivery Duration `yaml:"delivery,omitempty" doc:"99% of envelopes and commits reach each reader within this. The default is 1s."`
	Worst    Duration `yaml:"worst,omitempty" doc:"Nothing but a beat takes longer than this to reach any one device. The default is 5s, or five times a longer ack or delivery."`
	Beat     Duration `yaml:"beat,omitempty" doc:"Every beat and cursor reaches each reader within this. The default is 20s."`
	Sound    Duration `yaml:"sound,omitempty" doc:"99% of a call's media arrives within this, and within the jitter buffer. The default is 400ms."`
	Return   Duration `yaml:"return,omitempty" doc:"Every device is back and has caught up within this of a fault's end. The default is 15s, plus 1s for each 100 devices."`
}

// Levels returns the scenario's service levels, with every default filled in.
func (s Scenario) Levels() Service {
	l := s.Service
	l.Ack, l.Delivery = cmp.Or(l.Ack, second), cmp.Or(l.Delivery, second)
	l.Worst = cmp.Or(l.Worst, 5*max(l.Ack, l.Delivery, second))
	l.Beat, l.Sound = cmp.Or(l.Beat, 20*second), cmp.Or(l.Sound, Duration(400*time.Millisecond))
	l.Return = cmp.Or(l.Return, 15*second+Duration(s.Population.Devices)*second/100)
	return l
}

func (s Scenario) validateService(p *problems) {
	const longest = 3600 * second
	given, l := s.Service, s.Levels()
	p.note("service.ack", optional(given.Ack, second/1000, longest))
	p.note("service.delivery", optional(given.Delivery, second/1000, longest))
	p.note("service.worst", optional(given.Worst, second/1000, longest))
	p.note("service.beat", optional(given.Beat, second/1000, longest))
	p.note("service.sound", optional(given.Sound, second/1000, longest))
	p.note("service.return", optional(given.Return, second/1000, longest))
	p.when(given.Worst > 0 && given.Worst < max(l.Ack, l.Delivery), "service.worst", "must be at least service.ack and service.delivery")
}
