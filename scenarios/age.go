package scenarios

import "fmt"

const maxAge = 10 * 12 * Month

// Aged is how long the relay has carried the scenario's load before the run.
func (s Scenario) Aged() Duration {
	if s.Age == nil {
		return 0
	}
	return *s.Age
}

// CheckAge refuses an age or a retention such as 12M, which a Duration takes for minutes and most people mean as months.
func CheckAge(text string) error {
	if n, unit, rest, _ := quantity(tidy([]byte(text))); unit == "m" && rest == "" && n != 0 {
		return fmt.Errorf("%.40q could be months or minutes; write %gmo or %gmin", text, n, n)
	}
	return nil
}

func (s Scenario) validateAge(p *problems) {
	p.note("age", within(s.Aged(), 0, maxAge))
	p.note("retention", optional(s.Retention, Day, maxAge))
	p.note("population.history_limit", within(s.Population.HistoryLimit, 0, 1_000_000_000))
}
