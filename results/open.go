package results

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
)

// longestRun bounds, in seconds, the times that a stored result can hold.
const longestRun = 1e8

// dailyRate finds the rates of releases in which a day had 24 hours online. Later ones never store that spelling.
var dailyRate = regexp.MustCompile(`(?m)^([ -]*(?:rate|ramp_to|connect_rate): [0-9.]+)/day$`)

// Open reads a result folder.
func Open(dir string) (*Result, error) {
	var r Result
	if err := readJSON(filepath.Join(dir, summaryFile), &r.Summary); err != nil {
		return nil, err
	}
	if d := r.Summary.Duration; d < 0 || d > longestRun {
		return nil, damaged(filepath.Join(dir, summaryFile), fmt.Errorf("no run lasts %g s", d))
	}
	path := filepath.Join(dir, measurementsFile)
	b, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	stored := struct {
		*Measurements
		Untyped []string `json:"doubts"`
	}{Measurements: &r.Measurements}
	if err := json.Unmarshal(b, &stored); err != nil {
		return nil, damaged(path, err)
	}
	if s := &r.Summary; s.Why == nil { // earlier releases stored only words
		s.Why, stored.Doubts = s.typed(s.Reasons), append(stored.Doubts, s.typed(stored.Untyped)...)
	}
	if r.Scenario, err = os.ReadFile(filepath.Join(dir, scenarioFile)); err != nil {
		return nil, err
	}
	r.Scenario = dailyRate.ReplaceAll(r.Scenario, []byte("$1/24h"))
	err = r.readJournal(filepath.Join(dir, journalFile))
	r.MarkUnreached() // earlier releases did not
	return &r, err
}

// readJSON reads a stored document, refusing one whose "format" this release does not know.
func readJSON[T any](path string, v *T) error {
	b, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("%s holds no result: %w", filepath.Dir(path), err)
	}
	var head struct{ Format int }
	switch err := json.Unmarshal(b, &head); {
	case err != nil:
		return damaged(path, err)
	case head.Format > Format:
		return fmt.Errorf("%s has format %d, and this wealdsim reads up to %d: use a newer release", path, head.Format, Format)
	case head.Format < 1:
		return fmt.Errorf("%s states no format, so wealdsim did not write it", path)
	}
	if err := json.Unmarshal(b, v); err != nil {
		return damaged(path, err)
	}
	return nil
}

func damaged(path string, err error) error {
	return fmt.Errorf("%s is truncated or damaged: %w", path, err)
}

func (r *Result) readJournal(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	r.Series = NewSeries(r.Summary.Duration)
	counted := map[Counter]int64{}
	for dec := json.NewDecoder(bufio.NewReader(file)); ; {
		var s Sample
		err := dec.Decode(&s)
		// A writer that was killed may have left half a line.
		if errors.Is(err, io.EOF) || (r.Summary.Partial && errors.Is(err, io.ErrUnexpectedEOF)) {
			break
		}
		if err == nil && (s.Second < -longestRun || s.Second > longestRun) {
			err = fmt.Errorf("no run has a second %d", s.Second)
		}
		if err != nil {
			return damaged(path, err)
		}
		r.Series.Add(s)
		addAll(&counted, s.Counts)
	}
	if got, want := counted[BytesReceived], r.Summary.Counters[BytesReceived]; !r.Summary.Partial && got != want {
		return damaged(path, fmt.Errorf("it accounts for %d of the %d bytes received", got, want))
	}
	return nil
}

// Runs lists the result folders that dir stands for: itself, or else its repeats.
func Runs(dir string) ([]string, error) {
	if _, err := os.Stat(filepath.Join(dir, summaryFile)); err == nil {
		return []string{dir}, nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("%s holds no result: %w", dir, err)
	}
	var runs []string
	for _, e := range entries {
		run := filepath.Join(dir, e.Name())
		if _, err := os.Stat(filepath.Join(run, scenarioFile)); err == nil && !notMade(run) {
			runs = append(runs, run)
		}
	}
	if len(runs) == 0 {
		return nil, fmt.Errorf("%s holds no result: there is no %s in it or in its subfolders", dir, summaryFile)
	}
	return runs, nil
}
