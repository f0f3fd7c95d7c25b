package scenarios

import (
	"cmp"
	"slices"
	"time"
)

const (
	maxFile        = Size(1 << 30)
	defaultFile    = Size(1 << 20)
	defaultReaders = Share(0.3)
	// maxFileHistory is as many as a manifest holds. maxOldFiles bounds its product with the devices, and so the rows that are seeded.
	maxFileHistory, maxOldFiles = 4096, 5_000_000
)

// Files are attachments. A sender uploads one by HTTP and names it in an envelope, and some of that envelope's readers download it.
type Files struct {
	Rate    Rate  `yaml:"rate" doc:"Files from each device."`
	Size    Size  `yaml:"size" doc:"Ciphertext bytes in each file."`
	Readers Share `yaml:"readers" doc:"Share of the group's other devices that download each file."`
	History Count `yaml:"history,omitempty" doc:"Files that each group has claimed before the run, beside those that its age leaves."`
}

func (f *Files) preset() {
	*f = Files{Rate: 1.0 / (8 * 3600), Size: defaultFile, Readers: defaultReaders}
}

func (s Scenario) validateFiles(p *problems) {
	if f := s.Files; f != nil {
		p.note("files.rate", optional(f.Rate, minRate, maxRate))
		p.note("files.size", within(f.Size, 1, maxFile))
		p.note("files.readers", within(f.Readers, 0, 1))
		p.note("files.history", within(f.History, 0, maxFileHistory))
		p.when(float64(f.History)*float64(s.Population.Devices) > maxOldFiles, "files.history", "is too much for so many devices; lower either")
	}
	p.note("relay.janitor_interval", optional(s.Relay.JanitorInterval, Duration(time.Second), Day))
	p.note("relay.unclaimed_grace", optional(s.Relay.UnclaimedGrace, Duration(time.Second), Day))
}

// Janitor is the time between the janitor's passes.
func (r Relay) Janitor() time.Duration { return cmp.Or(r.JanitorInterval.D(), 15*time.Minute) }

// Grace is how long an upload may go unclaimed.
func (r Relay) Grace() time.Duration { return cmp.Or(r.UnclaimedGrace, Day).D() }

// JanitorTime is how long an unclaimed upload may last: its grace, and then a pass that just misses it and one that does not.
func (r Relay) JanitorTime() time.Duration { return r.Grace() + 2*r.Janitor() }

// TestsJanitor reports whether the scenario has files, and shortens their grace so far that the janitor can be seen at work.
func (s Scenario) TestsJanitor() bool {
	return s.HasFiles() && s.Relay.UnclaimedGrace > 0 && s.Relay.JanitorTime() < s.Duration.D()
}

// HasOldFiles reports whether groups have claimed files before the run.
func (s Scenario) HasOldFiles() bool {
	return s.Files != nil && (s.Files.History > 0 || (s.Files.Rate > 0 && s.Aged() > 0))
}

// HasFiles reports whether the population shares any file.
func (s Scenario) HasFiles() bool {
	return (s.Files != nil && s.Files.Rate > 0) || slices.ContainsFunc(s.Events, func(e Event) bool { return e.Do == FileBurst })
}

// FileSize is the size of a file for which an event gives none.
func (s Scenario) FileSize() Size {
	if s.Files == nil {
		return defaultFile
	}
	return s.Files.Size
}

func (e Event) validateFileBurst(p *problems, at string) {
	p.note(at+"size", within(e.Size, 0, maxFile))
	p.note(at+"rate", optional(e.Rate, minRate, maxRate))
	p.when(e.Readers <= 0 || e.Readers > 1, at+"readers", "must be more than 0%, and 100% at most")
	p.when(e.Rate > 0 && e.For == 0, at+"for", "a rate needs a `for`; with neither, each device shares one file")
	p.when(e.Rate == 0 && e.RampTo > 0, at+"ramp_to", "needs a rate to start from")
}
