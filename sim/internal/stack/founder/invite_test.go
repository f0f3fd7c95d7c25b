package founder

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const (
	link      = "weald:   invite link  https://relay.example/join/ab0100000000000000000000000000cd\n"
	code      = "weald:   invite code  7K2M-Q0ZD-41XH\n"
	otherLink = "weald:   invite link  https://relay.example/join/00000000000000000000000000000001\n"
	noise     = `{"level":"WARN","fields":{"message":"invite code: too short"}}` + "\n"
	plainLog  = noise + link + code + noise
)

func eachLine(format string) (log string) {
	for line := range strings.Lines(plainLog) {
		log += fmt.Sprintf(format, strings.TrimSpace(line))
	}
	return log
}

func savedLogs() map[string]string {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(eachLine("%s\r\n"))
	return map[string]string{
		"plain":              plainLog,
		"compose":            eachLine("relay-1  | 2026-01-02T03:04:05.678Z %s\n"),
		"colour":             eachLine("\x1b[36mrelay-1  |\x1b[0m %s\x1b[0m\n"),
		"colour within":      strings.NewReplacer("code  ", "code  \x1b[1;32m", "link  ", "link\x1b[0m  ").Replace(plainLog),
		"Docker's JSON":      eachLine(`{"log":"%s\n","stream":"stdout"}` + "\n"),
		"one line of JSON":   fmt.Sprintf(`{"message":%q}`, plainLog),
		"escaped JSON":       strings.NewReplacer("/", `\/`, "code  ", `code  \u001b[1m`).Replace(plainLog),
		"BOM and CRLF":       "\uFEFF" + strings.ReplaceAll(link+code, "\n", "\r\n"),
		"UTF-16":             utf16,
		"retyped":            strings.ToUpper(link) + strings.ToLower(strings.ReplaceAll(code, "-", "")),
		"other services":     link + "caddy-1  | serving\n" + noise + code,
		"restarts":           plainLog + link + link,
		"printed twice":      plainLog + plainLog,
		"an earlier link":    otherLink + plainLog,
		"no end of line":     strings.TrimSpace(link + code),
		"a long line before": strings.Repeat("x", 1<<17) + "\n" + plainLog,
	}
}

func TestAnInviteIsReadHoweverTheLogWasSaved(t *testing.T) {
	for name, log := range savedLogs() {
		if got, err := ReadInvites(strings.NewReader(log)); !slices.Equal(got, []Invite{theInvite}) {
			t.Errorf("%s: %d invites, or a wrong one (%v)", name, len(got), err)
		}
	}
}

func TestALogWithoutAWholeInviteSaysWhatIsMissing(t *testing.T) {
	for log, says := range map[string]string{
		"":                            "no `invite link`",
		code:                          "no `invite link`",
		link + link:                   "very first start",
		code + link:                   "very first start",
		link + code[:30]:              "no invite code",
		link[:70] + "\n" + code:       "cut short",
		"both were sealed to the key": "HANDOFF",
	} {
		_, err := ReadInvites(strings.NewReader(log))
		if err == nil || !strings.Contains(err.Error(), says) || strings.Contains(err.Error(), "ab01") {
			t.Errorf("%q gives %v", log, err)
		}
	}
}

func TestSecretsDoNotPrint(t *testing.T) {
	if got := fmt.Sprintf("%v %+v %#v %x", theInvite, []Invite{theInvite}, Key{}, &Key{}); got != "[invite] [[invite]] [key] [key]" {
		t.Error(got)
	}
}

func FuzzReadInvites(f *testing.F) {
	for _, log := range savedLogs() {
		f.Add(log[max(0, len(log)-1000):])
	}
	wellFormed := regexp.MustCompile(`^[0-9A-Z]{4}-[0-9A-Z]{4}-[0-9A-Z]{4}$`)
	f.Fuzz(func(t *testing.T, log string) {
		invites, err := ReadInvites(strings.NewReader(log))
		if (err == nil) != (len(invites) > 0) || slices.ContainsFunc(invites, func(i Invite) bool { return !wellFormed.MatchString(i.code) }) {
			t.Fatalf("%d invites, or a malformed one (%v)", len(invites), err)
		}
		if after, _ := ReadInvites(strings.NewReader(plainLog + log)); len(after) == 0 || after[0] != theInvite {
			t.Fatal("what follows the first invite changed it")
		}
	})
}

func FuzzParseKey(f *testing.F) {
	f.Add(keyComment + keyFormat + "\n" + strings.Repeat(strings.Repeat("ab", 32)+"\n", 2) + foundedMark)
	f.Fuzz(func(t *testing.T, text string) {
		key, err := parseKey(text)
		saved, _ := parseKey("\uFEFF\r\n" + strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\n", "\r\n"))
		if key != saved || (err != nil && key != Key{}) {
			t.Fatalf("a BOM and CRLF change the key (%v)", err)
		}
	})
}
