package results

import (
	"fmt"
	"strconv"
	"strings"

	"wealdsim/internal/words"
)

// Refusal is a kind of ERROR frame. It is stored as text, such as "quota/rate_limited (limit 600)".
type Refusal struct {
	Class, Code string
	// Limit is the figure that the relay stated, or 0.
	Limit int
}

// NewRefusal makes the relay's own words, which may hold anything, safe to store and to show.
func NewRefusal(class, code string, limit int) Refusal {
	return Refusal{fmt.Sprintf("%.20s", words.Plain(class)), fmt.Sprintf("%.60s", words.Plain(code)), limit}
}

func (r Refusal) String() string {
	if r.Limit == 0 {
		return r.Class + "/" + r.Code
	}
	return fmt.Sprintf("%s/%s (limit %d)", r.Class, r.Code, r.Limit)
}

// MarshalText implements encoding.TextMarshaler.
func (r Refusal) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler. It accepts any text.
func (r *Refusal) UnmarshalText(text []byte) error {
	name, stated, _ := strings.Cut(string(text), " (limit ")
	r.Class, r.Code, _ = strings.Cut(name, "/")
	r.Limit, _ = strconv.Atoi(strings.TrimSuffix(stated, ")"))
	return nil
}
