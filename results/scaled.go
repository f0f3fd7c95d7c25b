package results

import (
	"fmt"

	"wealdsim/internal/words"
)

// Scaled is what a run that was slowed would have taken at full speed.
type Scaled struct {
	Factor int `json:"factor"`
	// Cores is the mean for the whole stack. It is nil if the relay was not watched.
	Cores *float64 `json:"cores"`
	// These are for each second, in frames and files.
	BytesIn     float64 `json:"bytes_in_per_s"`
	BytesOut    float64 `json:"bytes_out_per_s"`
	BytesStored float64 `json:"bytes_stored_per_s"`
}

func (s Scaled) String() string {
	cpu := ""
	if s.Cores != nil {
		cpu = fmt.Sprintf("%.2f cores, ", *s.Cores)
	}
	return fmt.Sprintf("Every rate was divided by %d. At full speed this load takes %s%.1f Mbit/s in and %.1f out, and stores %s an hour. "+
		"Its latencies, and contention among cores, do not scale, so the verdict is for the slowed load alone.",
		s.Factor, cpu, s.BytesIn*8/1e6, s.BytesOut*8/1e6, words.Bytes(3600*s.BytesStored))
}
