package scenarios

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Duration is written 20s, 1m30s, 250 ms or 2 hours.
type Duration time.Duration

// The long units. A month is a twelfth of 365 days.
const (
	Day   = Duration(24 * time.Hour)
	Month = 365 * Day / 12
)

// Devices are taken to be online for one Workday, on five days of each week. OnlineShare is what that makes of all time.
const (
	Workday     = Duration(10 * time.Hour)
	OnlineShare = float64(5*Workday) / float64(7*Day)
)

// Count is a whole number, written 1000, 1,000 or 1_000.
type Count int

// Size is bytes, written 512, 4KiB or 1 MB.
type Size int

// Rate is events in a second online, written 12/min, 500/s or 1/20s. In 2/day or 1/week, only the working hours count.
type Rate float64

// Share is a part of a whole from 0 to 1, written 5%.
type Share float64

// Bandwidth is bytes a second, written 256KiB/s or 2 Mbit/s.
type Bandwidth float64

// Switch is written on or off.
type Switch bool

// D converts to the standard type.
func (d Duration) D() time.Duration { return time.Duration(d) }

var (
	quantityPattern = regexp.MustCompile(`^([0-9.][0-9.,_]*)\s*([^0-9.\s]*)\s*`)
	thousands       = regexp.MustCompile(`^[1-9]\d{0,2}(,\d{3})+(\.\d+)?$`)
	bitsOrBytes     = regexp.MustCompile(`[kKmMgG]b\b`)

	timeUnits    = timeUnitTable("d day days", Day, 1)
	workingUnits = timeUnitTable("d day days workday workdays", Workday, OnlineShare)
	sizeUnits    = unitTable(map[string]float64{
		"b byte bytes": 1, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
		"bit": 0.125, "kbit": 125, "mbit": 125e3, "gbit": 125e6,
	})
)

// timeUnitTable returns the nanoseconds in each unit of time. A day has that length, and weeks, months and years count only that share of their time.
func timeUnitTable(spellingsOfDay string, day Duration, share float64) map[string]float64 {
	return unitTable(map[string]float64{
		"ns": 1, "us µs": 1e3, "ms msec millisecond milliseconds": 1e6, "s sec secs second seconds": 1e9,
		"m min mins minute minutes": 60e9, "h hr hrs hour hours": 3600e9, spellingsOfDay: float64(day),
		"w wk week weeks": share * float64(7*Day), "mo month months": share * float64(Month), "y yr year years": share * float64(12*Month),
	})
}

func unitTable(spellings map[string]float64) map[string]float64 {
	table := map[string]float64{}
	for names, factor := range spellings {
		for _, name := range strings.Fields(names) {
			table[name] = factor
		}
	}
	return table
}

// tidy folds letter case and the kinds of space that word processors put between a number and its unit.
func tidy(text []byte) string {
	return strings.ToLower(strings.Join(strings.Fields(string(text)), " "))
}

// quantity splits a number and its unit from the front of s.
func quantity(s string) (n float64, unit, rest string, err error) {
	m := quantityPattern.FindStringSubmatch(s)
	if m == nil {
		return 0, "", "", fmt.Errorf("%.40q does not start with a number of zero or more", s)
	}
	if strings.Contains(m[1], ",") && !thousands.MatchString(m[1]) {
		return 0, "", "", fmt.Errorf("the comma in %.40q is ambiguous: use a point for decimals, and commas only between thousands", s)
	}
	n, err = strconv.ParseFloat(strings.NewReplacer(",", "", "_", "").Replace(m[1]), 64)
	if err != nil || n > 1e15 {
		return 0, "", "", fmt.Errorf("%.40q is not a usable number", m[1])
	}
	return n, m[2], s[len(m[0]):], nil
}

// whole reads a string that is one number and one of the units.
func whole(s string, units map[string]float64, example string) (float64, error) {
	n, unit, rest, err := quantity(s)
	if err != nil {
		return 0, err
	}
	factor, ok := units[unit]
	switch {
	case unit == "" && rest == "" && n == 0:
		return 0, nil
	case unit == "" && rest == "" && !ok:
		return 0, fmt.Errorf("%q has no unit; write it like %s", s, example)
	case !ok || rest != "" || n*factor > 1e15:
		return 0, fmt.Errorf("cannot read %.40q; write it like %s", s, example)
	}
	return n * factor, nil
}

// UnmarshalText reads a duration, which needs a unit unless it is zero.
func (d *Duration) UnmarshalText(text []byte) error { return d.read(text, timeUnits) }

func (d *Duration) read(text []byte, units map[string]float64) error {
	s, negative := strings.CutPrefix(tidy(text), "-")
	var sum float64
	for rest, first := s, true; first || rest != ""; first = false {
		n, unit, more, err := quantity(rest)
		if err != nil {
			return err
		}
		factor, ok := units[unit]
		if unit == "" && n != 0 {
			return fmt.Errorf("%.40q has no unit; write it like 20s, 250ms or 5min", s)
		}
		if unit != "" && !ok {
			return fmt.Errorf("%.40q is not a unit of time; use ms, s, min, h, d, w, mo or y", unit)
		}
		sum, rest = sum+n*factor, more
	}
	if sum > 1e18 {
		return fmt.Errorf("%.40q is too long a time", s)
	}
	if *d = Duration(math.Round(sum)); negative {
		*d = -*d
	}
	return nil
}

// UnmarshalText reads a whole number.
func (c *Count) UnmarshalText(text []byte) error {
	s := tidy(text)
	n, err := whole(s, map[string]float64{"": 1, "k": 1e3}, "2000, 2,000 or 2k")
	if err == nil && (math.Abs(n-math.Round(n)) > 1e-6 || (strings.Contains(s, ".") && !strings.HasSuffix(s, "k"))) {
		return fmt.Errorf("%q is not a whole number; between thousands use a comma or nothing", s)
	}
	*c = Count(math.Round(n))
	return err
}

// UnmarshalText reads a size. A bare number is bytes.
func (z *Size) UnmarshalText(text []byte) error {
	s := tidy(text)
	if _, unit, _, _ := quantity(s); unit == "" {
		return (*Count)(z).UnmarshalText(text)
	}
	n, err := whole(s, sizeUnits, "512B, 4KiB or 1MB")
	*z = Size(math.Round(n))
	return err
}

// perSecond splits an amount from the time that it takes, and returns that time in seconds.
func perSecond(text []byte, example string) (amount string, seconds float64, err error) {
	s := tidy(text)
	amount, per, found := strings.Cut(strings.Replace(s, " per ", "/", 1), "/")
	if !found && s == "0" {
		return s, 1, nil
	}
	if per = strings.TrimSpace(per); workingUnits[per] != 0 {
		per = "1" + per
	}
	var d Duration
	if !found || d.read([]byte(per), workingUnits) != nil || d <= 0 {
		return "", 0, fmt.Errorf("%.40q does not say per what time; write it like %s", s, example)
	}
	return strings.TrimSpace(amount), d.D().Seconds(), nil
}

// UnmarshalText reads a rate.
func (r *Rate) UnmarshalText(text []byte) error {
	const example = "12/min or 500/s"
	amount, seconds, err := perSecond(text, example)
	if err != nil {
		return err
	}
	n, err := whole(amount, map[string]float64{"": 1}, example)
	*r = Rate(n / seconds)
	return err
}

// UnmarshalText reads a bandwidth.
func (b *Bandwidth) UnmarshalText(text []byte) error {
	const example = "256KiB/s or 2Mbit/s"
	if bitsOrBytes.Match(text) {
		return fmt.Errorf("%.40q could be bits or bytes; write it like %s", text, example)
	}
	amount, seconds, err := perSecond(text, example)
	if err != nil {
		return err
	}
	n, err := whole(amount, sizeUnits, example)
	*b = Bandwidth(n / seconds)
	return err
}

// UnmarshalText reads a percentage. A bare number could be a fraction, a percentage or a count, and is refused.
func (p *Share) UnmarshalText(text []byte) error {
	n, err := whole(tidy(text), map[string]float64{"%": 1}, "5%")
	if n > 100 {
		return fmt.Errorf("%q is more than 100%%", text)
	}
	*p = Share(n / 100)
	return err
}

// UnmarshalText reads on, off, yes, no, true or false.
func (w *Switch) UnmarshalText(text []byte) error {
	switch s := tidy(text); s {
	case "on", "yes", "true":
		*w = true
	case "off", "no", "false":
		*w = false
	default:
		return fmt.Errorf("%.40q is neither on nor off", s)
	}
	return nil
}
