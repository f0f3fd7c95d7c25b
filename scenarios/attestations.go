package scenarios

import "time"

// Attestations are the envelopes in which a device states what it holds. It writes one to the root group on connecting, and then at intervals.
type Attestations struct {
	Every Duration `yaml:"every" doc:"Time between a connected device's attestations."`
	Size  Size     `yaml:"size" doc:"Ciphertext bytes in each."`
}

func (a *Attestations) preset() { *a = Attestations{Every: Duration(15 * time.Minute), Size: 2 << 10} }

func (s Scenario) validateAttestations(p *problems) {
	if a := s.Attestations; a != nil {
		p.note("attestations.every", within(a.Every, second, Day))
		p.note("attestations.size", within(a.Size, minEnvelope, maxEnvelope))
	}
}
