package scenarios

import (
	"encoding"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
)

type unit interface {
	encoding.TextUnmarshaler
	fmt.Stringer
}

func TestSpellingsOfUnits(t *testing.T) {
	for _, c := range []struct {
		into      unit
		want      string
		spellings []string
	}{
		{new(Duration), "1m30s", []string{"90s", "90 s", "90\u00a0S", "1m30s", "1 min 30 sec", "1.5 minutes", "90,000ms"}},
		{new(Duration), "-2m0s", []string{"-2m"}},
		{new(Duration), "0s", []string{"0"}},
		{new(Count), "10000", []string{"10000", "10,000", "10_000", "10k", "10 K"}},
		{new(Count), "16100", []string{"16.1k"}},
		{new(Size), "4KiB", []string{"4096", "4,096", "4KiB", "4 kib", "4096 bytes"}},
		{new(Size), "4000B", []string{"4kB"}},
		{new(Rate), "3/min", []string{"3/min", "3 per minute", "1/20s", "180 / h", "0.05/s"}},
		{new(Share), "7%", []string{"7%", "7 %", "7.0%"}},
		{new(Bandwidth), "250000B/s", []string{"2 Mbit/s", "250kB/s", "250KB/s"}},
		{new(Switch), "off", []string{"off", "No", "FALSE"}},
		{new(Figure), "ack.p99.9", []string{"ack.p99.9", "Ack p99.9"}},
	} {
		for _, text := range c.spellings {
			if err := c.into.UnmarshalText([]byte(text)); err != nil || c.into.String() != c.want {
				t.Errorf("%q is %s (%v), want %s", text, c.into, err, c.want)
			}
		}
	}
}

func TestAmbiguousUnitsAreRefusedWithTheCause(t *testing.T) {
	for _, c := range []struct {
		into       unit
		text, want string
	}{
		{new(Duration), "20", "no unit"},
		{new(Duration), "1m30", "no unit"},
		{new(Duration), "1,5s", "comma"},
		{new(Duration), "2 fortnights", "not a unit of time"},
		{new(Duration), "99999999d", "too long"},
		{new(Count), "1,5", "comma"},
		{new(Count), "1.000", "between thousands"},
		{new(Count), "1.0005k", "whole number"},
		{new(Count), "-1", "zero or more"},
		{new(Size), "1.000", "between thousands"},
		{new(Size), "4k", "4KiB"},
		{new(Rate), "12", "per what time"},
		{new(Rate), "1/0s", "per what time"},
		{new(Share), "0.2", "no unit"},
		{new(Share), "101%", "more than 100%"},
		{new(Bandwidth), "2Mb/s", "bits or bytes"},
		{new(Switch), "1", "neither on nor off"},
	} {
		if err := c.into.UnmarshalText([]byte(c.text)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q as a %T: %v", c.text, c.into, err)
		}
	}
}

// FuzzUnits holds every unit to reading back what it writes, within the range that a scenario allows.
func FuzzUnits(f *testing.F) {
	for _, seed := range []string{"1m30s", "1,000", "4 KiB", "12/min", "1/7d", "5%", "2Mbit/s", "on", "ack.p99", "1.5k"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, u := range []unit{new(Duration), new(Count), new(Size), new(Rate), new(Share), new(Bandwidth), new(Switch), new(Figure), new(Limit)} {
			if u.UnmarshalText([]byte(text)) != nil {
				continue
			}
			if r, ok := u.(*Rate); ok && *r > 1e6 {
				continue
			}
			if b, ok := u.(*Bandwidth); ok && *b > 1<<30 {
				continue
			}
			if written := u.String(); u.UnmarshalText([]byte(written)) != nil {
				t.Errorf("%q as a %T is written %q, which cannot be read", text, u, written)
			}
		}
	})
}

func TestARateForADayOrAWeekCountsWorkingHours(t *testing.T) {
	for text, perHour := range map[string]float64{"2/day": 0.2, "2 per Day": 0.2, "3/2d": 0.15, "1/week": 0.02, "2/workday": 0.2, "24/24h": 1} {
		var r, again Rate
		err := errors.Join(r.UnmarshalText([]byte(text)), again.UnmarshalText([]byte(r.String())))
		if err != nil || math.Abs(float64(r)*3600-perHour) > 1e-9 || math.Abs(float64(again-r)) > 1e-12 || strings.Contains(r.String(), "/day") {
			t.Errorf("%s is %s, or %g an hour: %v", text, r, float64(r)*3600, err)
		}
	}
}

func TestAnAgeInMonthsOrMinutesMustSayWhich(t *testing.T) {
	for text, refused := range map[string]bool{"age: 12M": true, "Age: 12 m": true, "retention: 3M": true, "age: 12min": false, "age: 12m0s": false, "duration: 12M": false} {
		if _, err := Parse("test", []byte(text)); refused != (err != nil) || (refused && !strings.Contains(err.Error(), "months or minutes")) {
			t.Errorf("%s: %v", text, err)
		}
	}
}
