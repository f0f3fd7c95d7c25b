package stack

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/http/httpguts"
)

// handshakeHeaders, and all whose names begin with Sec-WebSocket-, would break the request for a WebSocket.
var handshakeHeaders = []string{"Connection", "Upgrade", "Content-Length", "Transfer-Encoding", "Trailer", "Expect"}

// ReadHeaders returns the spec's headers, with each @FILE replaced by the lines of that file.
// A caller that may be given a pipe puts them in Headers, so that the pipe is read only once.
func (s Spec) ReadHeaders() (lines []string, err error) {
	all := http.Header{}
	for i, given := range s.Headers {
		path, isFile := strings.CutPrefix(given, "@")
		if !isFile {
			if err := addHeader(all, given); err != nil {
				return nil, fmt.Errorf("--header number %d %w", i+1, err)
			}
			lines = append(lines, given)
			continue
		}
		text, err := ReadText(path)
		if err != nil {
			return nil, fmt.Errorf("--header: %w", err)
		}
		before := len(lines)
		for n, line := range strings.Split(string(text), "\n") {
			line = strings.TrimSpace(line)
			if line == "" || line[0] == '#' {
				continue
			}
			if err := addHeader(all, line); err != nil {
				return nil, fmt.Errorf("--header: line %d of %s %w", n+1, path, err)
			}
			lines = append(lines, line)
		}
		if len(lines) == before {
			return nil, fmt.Errorf("--header: %s holds no header", path)
		}
	}
	return lines, nil
}

func (s Spec) header() (http.Header, error) {
	lines, err := s.ReadHeaders()
	header := http.Header{}
	for _, line := range lines {
		_ = addHeader(header, line) // ReadHeaders has checked it
	}
	return header, err
}

// addHeader reads a header as curl does: "Name: value" sends it, "Name;" sends it empty, and "Name:" leaves out one that would be sent.
// Its errors follow the words that say where the header is. They do not quote it, since any part of a mistyped one may be secret.
func addHeader(header http.Header, line string) error {
	if strings.ContainsAny(line, "\r\n") {
		return errors.New("has a line break in it; give each header its own --header")
	}
	name, value, hasColon := strings.Cut(line, ":")
	name, value = strings.TrimSpace(name), strings.Trim(value, " \t")
	empty := !hasColon && strings.HasSuffix(name, ";")
	if empty {
		name = strings.TrimSuffix(name, ";")
	}
	name = http.CanonicalHeaderKey(name)
	switch {
	case (!hasColon && !empty) || !httpguts.ValidHeaderFieldName(name):
		return errors.New("cannot be read; write it like 'Name: value'")
	case !httpguts.ValidHeaderFieldValue(value) || !utf8.ValidString(value):
		return errors.New("has a control character in its value, or is not UTF-8")
	case slices.Contains(handshakeHeaders, name) || strings.HasPrefix(name, "Sec-Websocket-"):
		return fmt.Errorf("sets %s, which would break the WebSocket handshake", name)
	case name == "Host" && (value == "" || !httpguts.ValidHostHeader(value)):
		return errors.New("sets Host to something that is no host name; write it like 'Host: relay.example.com'")
	case name == "Host" && header.Get(name) != "":
		return errors.New("sets Host a second time")
	case value != "" || empty:
		header.Add(name, value)
	case header[name] == nil:
		header[name] = []string{}
	}
	return nil
}
