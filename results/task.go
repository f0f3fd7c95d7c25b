package results

// Task is a kind of work whose cost a comparison tells apart from that of the others.
type Task struct {
	// Unit is one of it, in the name of a figure, and Subject is how a sentence names it.
	Unit, Subject string
	// Counters add up to how much of it was done.
	Counters []Counter
	// Per is how many of what those count make one unit, if that is more than one.
	Per float64
}

// Tasks lists the parts of Work that name a Task, and the RECON itself, for which a model has no cost of its own.
func Tasks() (all []Task) {
	for _, p := range parts {
		if p == reconWork {
			all = append(all, Task{Unit: "recon", Subject: "RECON", Counters: []Counter{ReconRounds}})
		}
		t := p.Task
		for _, c := range counterSpecs {
			if c.makes == p {
				t.Counters = append(t.Counters, c.Counter)
			}
		}
		if t.Unit != "" {
			all = append(all, t)
		}
	}
	return all
}

// Done is how much of the task a sample counts.
func (t Task) Done(s Sample) (n float64) {
	for _, c := range t.Counters {
		n += float64(s.Counts[c])
	}
	return n / max(t.Per, 1)
}
