// Package junit writes the XML that CI systems show as test results.
package junit

import (
	"encoding/xml"
	"io"
)

// Outcome is how a case ended.
type Outcome int

// The outcomes. The zero value is an error, so that nothing passes by omission.
const (
	Errored Outcome = iota
	Passed
	Failed
	Skipped
)

// Suite is a named list of cases.
type Suite struct {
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
}

type detail struct {
	Message string `xml:"message,attr"`
	Body    string `xml:",chardata"`
}

// Add appends a case. The message and body are shown unless it passed.
func (s *Suite) Add(name string, outcome Outcome, message, body string) {
	c, d := testCase{Name: name, Class: s.Name}, &detail{message, body}
	switch outcome {
	case Failed:
		c.Failure, s.Failures = d, s.Failures+1
	case Errored:
		c.Error, s.Errors = d, s.Errors+1
	case Skipped:
		c.Skipped, s.Skips = d, s.Skips+1
	}
	s.Cases, s.Tests = append(s.Cases, c), s.Tests+1
}

// Write writes the suite as a whole document.
func (s *Suite) Write(w io.Writer) error {
	if _, err := io.WriteString(w, xml.Header); err != nil {
		return err
	}
	enc := xml.NewEncoder(w)
	enc.Indent("", "  ")
	return enc.Encode(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   *Suite
	}{Suite: s})
}
