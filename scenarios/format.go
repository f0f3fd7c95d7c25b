package scenarios

import (
	"math"
	"strconv"
	"time"

	"github.com/goccy/go-yaml"
)

// YAML returns the scenario as a file that loads back to the same scenario.
func (s Scenario) YAML() []byte {
	b, err := yaml.MarshalWithOptions(s.Stated(), yaml.IndentSequence(true), yaml.CustomMarshaler(quoted))
	if err != nil {
		panic(err) // every field is of a type that marshals
	}
	return b
}

// quoted keeps free text from being read back as YAML.
func quoted(s string) ([]byte, error) { return []byte(strconv.Quote(s)), nil }

// decimal drops the noise that dividing by 60 or 100 leaves in a float.
func decimal(n float64) string {
	n, _ = strconv.ParseFloat(strconv.FormatFloat(n, 'g', 12, 64), 64)
	return strconv.FormatFloat(n, 'f', -1, 64)
}

func (d Duration) String() string {
	switch {
	case d > 0 && d%Month == 0:
		return strconv.Itoa(int(d/Month)) + "mo"
	case d >= 7*Day && d%Day == 0:
		return strconv.Itoa(int(d/Day)) + "d"
	}
	return d.D().String()
}

func (c Count) String() string { return strconv.Itoa(int(c)) }

func (z Size) String() string {
	switch {
	case z > 0 && z%(1<<20) == 0:
		return strconv.Itoa(int(z>>20)) + "MiB"
	case z > 0 && z%(1<<10) == 0:
		return strconv.Itoa(int(z>>10)) + "KiB"
	}
	return strconv.Itoa(int(z)) + "B"
}

func (r Rate) String() string {
	// This never writes "/day". Early releases wrote that for 24 hours, and it now means a working day, so its presence marks an old stored scenario.
	n, daily := float64(r), float64(r)*Workday.D().Seconds()
	switch {
	case n == math.Trunc(n):
		return decimal(n) + "/s"
	case n*3600 < 1 && isWhole(daily):
		return decimal(daily) + "/workday"
	case n < 1 && n*60 >= 1 && !isWhole(n*6000) && isWhole(n*360_000):
		return decimal(n*3600) + "/h"
	case n < 1 && n*60 >= 1 && !isWhole(n*6000) && isWhole(n*86400):
		return decimal(n*86400) + "/24h"
	case n*3600 > 1 && n*3600 < 60 && !isWhole(n*360_000) && isWhole(n*86400):
		return decimal(n*86400) + "/24h"
	case n*60 >= 1:
		return decimal(n*60) + "/min"
	case n*3600 < 1 && r >= minRate: // rounded as a decimal, the lowest rate would fall below its limit
		return "1/" + time.Duration(float64(time.Second)/n).Round(time.Millisecond).String()
	}
	return decimal(n*3600) + "/h"
}

func isWhole(n float64) bool { return n > 0.5 && math.Abs(n-math.Round(n)) < 1e-6 }

func (p Share) String() string { return decimal(float64(p)*100) + "%" }

func (b Bandwidth) String() string { return Size(math.Round(float64(b))).String() + "/s" }

func (w Switch) String() string {
	if w {
		return "on"
	}
	return "off"
}

// MarshalText writes what UnmarshalText reads.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// MarshalText writes what UnmarshalText reads.
func (z Size) MarshalText() ([]byte, error) { return []byte(z.String()), nil }

// MarshalText writes what UnmarshalText reads.
func (r Rate) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// MarshalText writes what UnmarshalText reads.
func (p Share) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// MarshalText writes what UnmarshalText reads.
func (b Bandwidth) MarshalText() ([]byte, error) { return []byte(b.String()), nil }

// MarshalText writes what UnmarshalText reads.
func (w Switch) MarshalText() ([]byte, error) { return []byte(w.String()), nil }
