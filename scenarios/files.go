package scenarios

import "slices"

const (
	maxFile        = Size(1 << 30)
	defaultFile    = Size(1 << 20)
	defaultReaders = Share(0.3)
)

// Files are attachments. A sender uploads one by HTTP and names it in an envelope, and some of that envelope's readers download it.
type Files struct {
	Rate    Rate  `yaml:"rate" doc:"Files from each device."`
	Size    Size  `yaml:"size" doc:"Ciphertext bytes in each file."`
	Readers Share `yaml:"readers" doc:"Share of the group's other devices that download each file."`
}

func (f *Files) preset() {
	*f = Files{Rate: 1.0 / (8 * 3600), Size: defaultFile, Readers: defaultReaders}
}

func (s Scenario) validateFiles(p *problems) {
	if f := s.Files; f != nil {
		p.note("files.rate", optional(f.Rate, minRate, maxRate))
		p.note("files.size", within(f.Size, 1, maxFile))
		p.note("files.readers", within(f.Readers, 0, 1))
	}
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
