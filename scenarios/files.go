package scenarios

const maxFile = Size(1 << 30)

// Files are attachments. A sender uploads one by HTTP and names it in an envelope, and some of that envelope's readers download it.
type Files struct {
	Rate    Rate  `yaml:"rate" doc:"Files from each device."`
	Size    Size  `yaml:"size" doc:"Ciphertext bytes in each file."`
	Readers Share `yaml:"readers" doc:"Share of the group's other devices that download each file."`
}

func (f *Files) preset() { *f = Files{Rate: 1.0 / (8 * 3600), Size: 1 << 20, Readers: 0.3} }

func (s Scenario) validateFiles(p *problems) {
	if f := s.Files; f != nil {
		p.note("files.rate", optional(f.Rate, minRate, maxRate))
		p.note("files.size", within(f.Size, 1, maxFile))
		p.note("files.readers", within(f.Readers, 0, 1))
	}
}
