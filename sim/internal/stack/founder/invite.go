// Package founder gets devices into a relay without its database.
//
// A relay with an empty database prints one invite. Whoever redeems it founds the relay's only workspace, and that
// founder's key can from then on publish the access set: the signed list of the devices that the relay lets in.
package founder

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// mostLog is how much of a log is read. A relay prints its invite as it starts.
	mostLog = 64 << 20
	// mostInvites is how many of a log's invites are kept.
	mostInvites = 16
)

// Invite is the two secrets that a relay prints at its first start.
type Invite struct {
	token [16]byte
	code  string
}

// Format keeps the secrets out of anything that is printed.
func (Invite) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, "[invite]") }

var (
	// colour matches a terminal's escape sequences, bare or as JSON and journalctl write them.
	colour = regexp.MustCompile(`(?i)(\x1b|\\u001b|\\x1b|\\033)\[[0-9;?]*[a-z]`)
	// The lines are found wherever they stand, since log drivers put names and times before them, or wrap them in JSON.
	inviteLine = regexp.MustCompile(`(?i:invite[ \t]+link[ \t:]+\S*?/join\\?/([0-9a-f]*))|` +
		`(?i:invite[ \t]+code)[ \t:]+((?:[0-9A-Za-z]{4}-?){2}[0-9A-Za-z]{4})\b`)
)

// ReadInvites returns the invites in a relay's log, oldest first. There is one for each empty database that the relay started on:
// at a later start it repeats the link alone.
func ReadInvites(log io.Reader) ([]Invite, error) {
	// PowerShell saves a command's output as UTF-16.
	raw, err := io.ReadAll(io.LimitReader(transform.NewReader(log, unicode.BOMOverride(transform.Nop)), mostLog))
	if err != nil {
		return nil, fmt.Errorf("the log cannot be read: %w", err)
	}
	var invites []Invite
	var link *Invite // the newest that has no code yet
	var sawLink, sawCutLink, sealed bool
	for line := range strings.Lines(string(raw)) {
		sealed = sealed || strings.Contains(line, "sealed to the")
		if !strings.Contains(strings.ToLower(line), "invite") {
			continue
		}
		for _, m := range inviteLine.FindAllStringSubmatch(colour.ReplaceAllString(line, ""), -1) {
			token, _ := hex.DecodeString(m[1])
			code := strings.ToUpper(strings.ReplaceAll(m[2], "-", ""))
			switch {
			case len(m[1]) == 32:
				link, sawLink = &Invite{token: [16]byte(token)}, true
			case code == "":
				link, sawCutLink = nil, true
			case link != nil:
				link.code = code[:4] + "-" + code[4:8] + "-" + code[8:]
				if !slices.Contains(invites, *link) && len(invites) < mostInvites {
					invites = append(invites, *link)
				}
				link = nil
			}
		}
	}
	switch {
	case len(invites) > 0:
		return invites, nil
	case sawCutLink:
		return nil, errors.New("the log's invite link does not end in 32 hexadecimal digits; was the line cut short, or wrapped?")
	case sawLink:
		return nil, errors.New("the log has an invite link, but no invite code after it. " +
			"A relay prints the code only at its very first start, " +
			"so give the log from its beginning. If that is lost, start the relay again on an empty database")
	case sealed:
		return nil, errors.New("this relay sealed its invite to WEALD_RELAY_BOOTSTRAP_HANDOFF_PUBKEY and did not print it; " +
			"start it on an empty database without that setting")
	case len(raw) == mostLog:
		return nil, errors.New("the first 64 MiB of the log hold no invite, and no more is read; give the part from the relay's first start")
	}
	return nil, errors.New("the log has no `invite link` line. A relay prints one only until its workspace is founded, " +
		"so give the log of its first start on an empty database, as `docker compose logs relay` prints it")
}
