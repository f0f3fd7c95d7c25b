package child

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

func TestALongLogKeepsWholeLinesOfItsStartAndItsEnd(t *testing.T) {
	var l log
	for i := range 100_000 {
		fmt.Fprintf(&l, "line %d ends\n", i)
	}
	text := l.String()
	rest := regexp.MustCompile(`(?m)^line \d+ ends\n`).ReplaceAllString(text, "")
	if len(text) > 2*logPart+100 || !strings.HasPrefix(text, "line 0 ") || !strings.HasSuffix(text, "line 99999 ends\n") ||
		!regexp.MustCompile(`^\[wealdsim left out \d+ bytes here]\n$`).MatchString(rest) {
		t.Errorf("%d bytes, with %q beside the lines", len(text), rest)
	}
}
