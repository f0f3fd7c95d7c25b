package scenarios

const maxAge = 10 * 12 * Month

// Aged is how long the relay has carried the scenario's load before the run.
func (s Scenario) Aged() Duration {
	if s.Age == nil {
		return 0
	}
	return *s.Age
}

func (s Scenario) validateAge(p *problems) {
	p.note("age", within(s.Aged(), 0, maxAge))
	p.note("retention", optional(s.Retention, Day, maxAge))
}
