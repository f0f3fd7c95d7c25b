// Package junit writes the XML that CI systems show as test results.
package junit

import (
	"encoding/xml"
	"io"
	"slices"
	"strings"

	"wealdsim/internal/display"
	"wealdsim/results"
)

type suite struct {
	XMLName  xml.Name   `xml:"testsuite"`
	Name     string     `xml:"name,attr"`
	Tests    int        `xml:"tests,attr"`
	Failures int        `xml:"failures,attr"`
	Errors   int        `xml:"errors,attr"`
	Skips    int        `xml:"skipped,attr"`
	Cases    []testCase `xml:"testcase"`
}

type testCase struct {
	Name    string  `xml:"name,attr"`
	Class   string  `xml:"classname,attr"`
	Failure *detail `xml:"failure"`
	Error   *detail `xml:"error"`
	Skipped *detail `xml:"skipped"`
	Output  string  `xml:"system-out,omitempty"`
}

type detail struct {
	Message string `xml:"message,attr"`
	Body    string `xml:",chardata"`
}

// add counts a verdict that it does not know as an error, so that nothing passes by omission.
func (s *suite) add(one display.Case) {
	c, d := testCase{Name: one.Name, Class: s.Name}, &detail{one.Message, one.Body}
	switch one.Verdict {
	case results.Pass:
	case results.Fail:
		c.Failure, s.Failures = d, s.Failures+1
	case results.NotExercised:
		c.Skipped, s.Skips = d, s.Skips+1
	default:
		c.Error, s.Errors = d, s.Errors+1
	}
	s.Cases, s.Tests = append(s.Cases, c), s.Tests+1
}

// Write writes an answer's cases, and then one for its verdict.
func Write(w io.Writer, a display.Answer) error {
	verdict := display.Case{Name: "verdict", Verdict: a.Verdict, Message: strings.Join(append([]string{strings.TrimSpace(a.Headline + " " + a.Margin)}, a.Reasons...), " ")}
	if d := a.Diagnosis; d != nil {
		verdict.Body = strings.Join([]string{d.What + " " + d.When(), d.Evidence, d.Try, d.Command}, "\n")
	}
	s := &suite{Name: a.Suite}
	for _, c := range append(slices.Clip(a.Cases), verdict) {
		s.add(c)
	}
	s.Cases[len(s.Cases)-1].Output = a.Margin // a case that passed has no message
	if _, err := io.WriteString(w, xml.Header); err != nil {
		return err
	}
	enc := xml.NewEncoder(w)
	enc.Indent("", "  ")
	return enc.Encode(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   *suite
	}{Suite: s})
}
