package stack

import (
	"regexp"
	"strings"

	"wealdsim/internal/words"
)

// mostRestarts is how many of a service's lives have their logs kept: the first, and the newest ones.
const mostRestarts = 4

var (
	colours = regexp.MustCompile("\x1b\\[[0-9;]*m")
	// invites matches what founds a relay or signs a URL, and rowValues the content of a row that PostgreSQL quotes in an error.
	invites   = regexp.MustCompile(`(?i)(/join/|[?&]sig=|X-Amz-Signature=|invite code[ :=]+)[\w-]+`)
	rowValues = regexp.MustCompile(`\\x[0-9a-f]{16,}`)
)

// withoutSecrets takes passwords, tokens and invites out of what a process printed.
func (t *Target) withoutSecrets(text string) string {
	for _, secret := range t.secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "[secret]")
		}
	}
	return rowValues.ReplaceAllString(invites.ReplaceAllString(text, "${1}[secret]"), "[bytes]")
}

// logs are what the processes that the run started have printed, bounded and without secrets, by the name of a file for each.
func (t *Target) logs() map[string]string {
	logs := map[string]string{}
	for file, services := range map[string][]*service{"relay.log": t.relays, "database.log": {t.postgres}, "proxy.log": {t.proxy}, "storage.log": {t.storage}} {
		var text strings.Builder
		for _, s := range services {
			for line := range strings.Lines(t.withoutSecrets(colours.ReplaceAllString(s.log(), ""))) {
				text.WriteString(words.Plain(strings.TrimRight(line, "\r\n")) + "\n")
			}
		}
		if text.Len() > 0 {
			logs[file] = text.String()
		}
	}
	return logs
}

func (s *service) log() string {
	if s == nil {
		return ""
	}
	var lives []string
	all := s.processes()
	for i, p := range all {
		if i == 0 || len(all)-i < mostRestarts {
			lives = append(lives, p.Log())
		}
	}
	return strings.Join(lives, "\n[wealdsim started "+s.name+" again]\n")
}
