// Package junit writes test results in the XML that CI systems read.
package junit

import (
	"encoding/xml"
	"io"
	"strconv"
	"time"

	"github.com/capture/capture/internal/base/text/safetext"
)

// Outcome is how a case ended.
type Outcome int

// The outcomes that JUnit knows.
const (
	Passed  Outcome = iota
	Failed          // the check was made, and did not hold
	Errored         // the check could not be made
	Skipped         // the check does not apply
)

// Suite is a group of cases, such as those of one device.
type Suite struct {
	Name  string
	Cases []Case
}

// Case is one check. Its class name is its suite's name.
type Case struct {
	Name     string
	Duration time.Duration
	Outcome  Outcome
	Message  string // one line on why the case did not pass
	Details  string // shown as the failure's text, or as a passed case's output
}

type tally struct {
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Time     seconds `xml:"time,attr"`
}

type suitesElement struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	tally
	Suites []suiteElement `xml:"testsuite"`
}

type suiteElement struct {
	Name string `xml:"name,attr"`
	tally
	Skipped int           `xml:"skipped,attr"`
	Cases   []caseElement `xml:"testcase"`
}

type caseElement struct {
	Name    string         `xml:"name,attr"`
	Class   string         `xml:"classname,attr"`
	Time    seconds        `xml:"time,attr"`
	Failure *reasonElement `xml:"failure"`
	Error   *reasonElement `xml:"error"`
	Skipped *reasonElement `xml:"skipped"`
	Output  string         `xml:"system-out,omitempty"`
}

type reasonElement struct {
	Message string `xml:"message,attr"`
	Details string `xml:",chardata"`
}

type seconds time.Duration

func (s seconds) MarshalText() ([]byte, error) {
	return strconv.AppendFloat(nil, time.Duration(s).Seconds(), 'f', 3, 64), nil
}

// Write writes one document with the given name. Any text is safe in names and messages.
func Write(w io.Writer, name string, suites []Suite) error {
	document := suitesElement{Name: safetext.Line(name)}
	for _, suite := range suites {
		element := suiteElement{Name: safetext.Line(suite.Name)}
		for _, c := range suite.Cases {
			element.Cases = append(element.Cases, c.element(element.Name))
			element.add(c)
			document.add(c)
			if c.Outcome == Skipped {
				element.Skipped++
			}
		}
		document.Suites = append(document.Suites, element)
	}
	text, err := xml.MarshalIndent(document, "", "  ")
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, xml.Header+string(text)+"\n")
	return err
}

func (t *tally) add(c Case) {
	t.Tests++
	t.Time += seconds(c.Duration)
	switch c.Outcome {
	case Failed:
		t.Failures++
	case Errored:
		t.Errors++
	}
}

func (c Case) element(class string) caseElement {
	element := caseElement{Name: safetext.Line(c.Name), Class: class, Time: seconds(c.Duration)}
	reason := &reasonElement{safetext.Line(c.Message), safetext.Block(c.Details)}
	switch c.Outcome {
	case Passed:
		element.Output = reason.Details
	case Failed:
		element.Failure = reason
	case Errored:
		element.Error = reason
	case Skipped:
		element.Skipped = reason
	}
	return element
}
