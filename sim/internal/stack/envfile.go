package stack

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var (
	assignment = regexp.MustCompile(`(?i)^(?:export\s+)?(` + settingPrefix + `\w+)\s*(=?)\s*(.*)$`)
	// Every setting that is taken is one word or number, or a digest such as sha256:0a1b.
	plainValue = regexp.MustCompile(`^(?:"([\w.:-]*)"|'([\w.:-]*)'|([\w.:-]*))\s*(?:#.*)?$`)
)

// ReadEnv takes the limits and switches from an operator's .env file into Settings, and returns the
// names of the relay's other settings there. Their values are never read, so no error can quote a secret.
func (s *Spec) ReadEnv(path string) (left []string, err error) {
	text, err := ReadText(path)
	if err != nil {
		return nil, fmt.Errorf("--relay-env: %w", err)
	}
	settings, others := map[string]string{}, map[string]bool{}
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ").Replace(string(text)), "\n") {
		m := assignment.FindStringSubmatch(strings.TrimSpace(line))
		if m == nil {
			continue
		}
		name, value := strings.ToUpper(m[1]), plainValue.FindStringSubmatch(m[3])
		switch {
		case !slices.Contains(passedOn, strings.TrimPrefix(name, settingPrefix)):
			others[name] = true
		case m[2] == "" || value == nil:
			return nil, fmt.Errorf("%s:%d: write %s=VALUE, where the value is one word or a number without separators", path, i+1, name)
		default:
			settings[name] = strings.ToLower(value[1] + value[2] + value[3])
		}
	}
	if len(settings)+len(others) == 0 {
		return nil, fmt.Errorf("%s sets no %s variable", path, settingPrefix+"*")
	}
	s.Settings = settings
	return slices.Sorted(maps.Keys(others)), nil
}
