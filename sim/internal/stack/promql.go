package stack

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// promQL is a user's query. Only its spans of time and its sums are read here, and Prometheus judges the rest.
type promQL string

const quotedPattern = `"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`"

var (
	quoted = regexp.MustCompile(quotedPattern)
	// rateCall matches a rate of a plain selector, which means the same over a window of any length. Strings match too, to be passed over.
	rateCall = regexp.MustCompile(quotedPattern + `|\bi?rate\s*\(([\w\s]*(?:\{(?:` + quotedPattern + `|[^}"'])*\})?)\s*\[\s*([\w.]+)\s*\]\s*\)`)
	lookBack = regexp.MustCompile(`(?:\[|\boffset\s)\s*([\w.]+)`)
	spanPart = regexp.MustCompile(`([\d.]+)(ms|[smhdwy]?)`)
	labels   = regexp.MustCompile(`\{[^}]*\}|\[[^\]]*\]`)
	sumCall  = regexp.MustCompile(`\bsum\s*(?:(?:by|without)\s*\([^)]*\)\s*)?\(`)
	counter  = regexp.MustCompile(`\w_total\b`)
)

func span(text string) (total time.Duration) {
	const day = 24 * time.Hour
	units := map[string]time.Duration{
		"ms": time.Millisecond, "": time.Second, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": day, "w": 7 * day, "y": 365 * day,
	}
	for _, part := range spanPart.FindAllStringSubmatch(text, -1) {
		n, _ := strconv.ParseFloat(part[1], 64) // Prometheus refuses what is no number.
		total += time.Duration(n * float64(units[part[2]]))
	}
	return total
}

// withRates rewrites each rate(selector[window]) in the query as the text that the function returns for it.
func (q promQL) withRates(with func(selector string, window time.Duration) string) promQL {
	return promQL(rateCall.ReplaceAllStringFunc(string(q), func(call string) string {
		if m := rateCall.FindStringSubmatch(call); m[2] != "" {
			return with(m[1], span(m[2]))
		}
		return call
	}))
}

// over is the query with the window of every rate() replaced.
func (q promQL) over(window time.Duration) promQL {
	return q.withRates(func(selector string, _ time.Duration) string {
		return fmt.Sprintf("rate(%s[%dms])", selector, max(window.Milliseconds(), 1))
	})
}

// windows returns the longest window of the query's rate() calls, and how far back its other ranges and offsets look.
func (q promQL) windows() (rate, fixed time.Duration) {
	rest := q.withRates(func(_ string, window time.Duration) string {
		rate = max(rate, window)
		return "0"
	})
	for _, m := range lookBack.FindAllStringSubmatch(quoted.ReplaceAllString(string(rest), ""), -1) {
		fixed = max(fixed, span(m[1]))
	}
	return rate, fixed
}

// notCores says why the query does not measure the cores in use over a known time. It returns "" if the query may.
func (q promQL) notCores() string {
	bare := quoted.ReplaceAllString(string(q), "")
	switch names := labels.ReplaceAllString(bare, ""); {
	case strings.Contains(bare, "["):
		return ""
	case strings.Contains(names, ":"):
		return "it reads a recording rule, which hides the time that it covers"
	case counter.MatchString(names):
		return "it reads a counter of seconds, and not cores"
	}
	return ""
}

// summed returns what each sum() of the query adds up.
func (q promQL) summed() (parts []promQL) {
	bare := quoted.ReplaceAllStringFunc(string(q), func(text string) string { return strings.Repeat("_", len(text)) })
	for _, call := range sumCall.FindAllStringIndex(bare, -1) {
		for end, depth := call[1], 1; end < len(bare); end++ {
			if depth += map[byte]int{'(': 1, ')': -1}[bare[end]]; depth == 0 {
				parts = append(parts, q[call[1]:end])
				break
			}
		}
	}
	return parts
}
