// Package words puts figures and foreign text into messages for people.
package words

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"github.com/dustin/go-humanize"
)

// Count writes 12345 as 12,345.
func Count[N int | int64](n N) string { return humanize.Comma(int64(n)) }

// Bytes writes a size in binary units.
func Bytes[N int64 | float64](n N) string { return humanize.IBytes(uint64(max(n, 0))) }

// Duration writes a latency to about three digits.
func Duration(d time.Duration) string {
	switch ms := d.Seconds() * 1000; {
	case ms < 10:
		return fmt.Sprintf("%.2f ms", ms)
	case ms < 100:
		return fmt.Sprintf("%.1f ms", ms)
	case ms < 1000:
		return fmt.Sprintf("%.0f ms", ms)
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

// Millis writes a stored latency, which may have had no samples.
func Millis(ms *float64) string {
	if ms == nil {
		return "no samples"
	}
	return Duration(time.Duration(*ms * float64(time.Millisecond)))
}

// Plain makes text from a user or a relay safe to show on one line: it cannot move a cursor or set a colour.
func Plain(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case !unicode.IsGraphic(r) && r != '\u200c' && r != '\u200d': // some scripts and emoji need the joiners
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

// Unknown says that a name is not one of the valid ones, and offers the nearest.
func Unknown[S ~string](kind, name string, valid []S) error {
	name = string([]rune(name)[:min(len([]rune(name)), 60)])
	var nearest S
	best := 1 << 30
	for _, v := range valid {
		d := levenshtein.ComputeDistance(strings.ToLower(name), string(v))
		if len(name) >= 3 && strings.Contains(string(v), strings.ToLower(name)) {
			d = min(d, 2)
		}
		if d < best || (d == best && strings.HasPrefix(string(v), strings.ToLower(name))) {
			nearest, best = v, d
		}
	}
	return fmt.Errorf("unknown %s %q; did you mean %q?", kind, name, nearest)
}

// Number writes a figure that may have decimals, such as 12,345 or 0.25.
func Number(n float64) string { return humanize.Commaf(math.Round(n*100) / 100) }

// Plural counts things whose name takes an s.
func Plural[N int | int64](n N, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return Count(n) + " " + thing
}

// List joins texts as a sentence does: "a, b and c".
func List(texts []string) string {
	if last := len(texts) - 1; last > 0 {
		return strings.Join(texts[:last], ", ") + " and " + texts[last]
	}
	return strings.Join(texts, "")
}

var plainWord = regexp.MustCompile(`^[\w./][\w./-]*$`)

// ShellWord quotes a path for a command that someone will paste into a shell.
func ShellWord(path string) string {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	if plainWord.MatchString(path) {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}

// Capital makes text fit to begin a sentence.
func Capital(text string) string { return mapFirst(text, strings.ToUpper) }

// Clause makes a sentence fit to stand inside another.
func Clause(sentence string) string {
	return strings.TrimSuffix(mapFirst(sentence, strings.ToLower), ".")
}

// mapFirst changes the first letter, unless it is part of a name such as no-silent-loss or ack.p99.
func mapFirst(text string, change func(string) string) string {
	if word, _, _ := strings.Cut(text, " "); strings.ContainsAny(strings.TrimSuffix(word, "."), "-._/") {
		return text
	}
	_, size := utf8.DecodeRuneInString(text)
	return change(text[:size]) + text[size:]
}
