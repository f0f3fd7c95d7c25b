package results

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

const (
	summaryFile      = "summary.json"
	measurementsFile = "histograms.json"
	scenarioFile     = "scenario.yaml"
	journalFile      = "series.jsonl"
)

// ErrOccupied means that a folder already holds files, which are never overwritten.
var ErrOccupied = errors.New("the output folder is not empty")

// Claim makes dir, or accepts it if it is empty.
func Claim(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("cannot make the output folder: %w", err)
	}
	entries, err := os.ReadDir(dir)
	if err == nil && len(entries) > 0 {
		return fmt.Errorf("%w: %s holds %s; name another with --out, or remove it", ErrOccupied, dir, entries[0].Name())
	}
	return err
}

// Folder is a result being written. After each Save it can be opened, whatever becomes of the writer.
type Folder struct {
	dir     string
	journal *os.File
}

// Create starts a result in dir, which must be empty or absent.
func Create(dir string) (*Folder, error) {
	if err := Claim(dir); err != nil {
		return nil, err
	}
	journal, err := os.OpenFile(filepath.Join(dir, journalFile), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	return &Folder{dir, journal}, err
}

// Append adds a sample to the per-second series.
func (f *Folder) Append(s Sample) error { return json.NewEncoder(f.journal).Encode(s) }

// Save writes everything but the per-second series, replacing each file whole.
func (f *Folder) Save(r *Result) error {
	return errors.Join(
		WriteJSON(filepath.Join(f.dir, summaryFile), r.Summary),
		writeFile(filepath.Join(f.dir, measurementsFile), func(w io.Writer) error { return json.NewEncoder(w).Encode(r.Measurements) }),
		writeFile(filepath.Join(f.dir, scenarioFile), func(w io.Writer) error { _, err := w.Write(r.Scenario); return err }),
		writeFile(filepath.Join(f.dir, "junit.xml"), r.Summary.writeJUnit),
	)
}

// Complete follows the last Save. It gives r the series that was appended, and writes that as a table.
func (f *Folder) Complete(r *Result) error {
	if err := r.readJournal(f.journal.Name()); err != nil {
		return err
	}
	return writeFile(filepath.Join(f.dir, "series.csv"), r.Series.writeCSV)
}

// Close ends the writing. A folder in which nothing was saved is removed.
func (f *Folder) Close() error {
	err := f.journal.Close()
	if _, missing := os.Stat(filepath.Join(f.dir, summaryFile)); missing != nil {
		return errors.Join(err, os.Remove(f.journal.Name()), os.Remove(f.dir))
	}
	return err
}

// WriteJSON replaces a file with the indented JSON of v.
func WriteJSON[T any](path string, v T) error {
	return writeFile(path, func(w io.Writer) error {
		enc := json.NewEncoder(w)
		enc.SetIndent("", "  ")
		return enc.Encode(v)
	})
}

// writeFile renames a finished file into place, so that a full disk or a kill leaves the earlier one whole.
func writeFile(path string, write func(io.Writer) error) error {
	file, err := os.Create(path + ".tmp")
	if err != nil {
		return err
	}
	w := bufio.NewWriter(file)
	if err := errors.Join(write(w), w.Flush(), file.Close()); err != nil {
		_ = os.Remove(file.Name())
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return os.Rename(file.Name(), path)
}
