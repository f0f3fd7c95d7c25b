package results

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

const (
	summaryFile      = "summary.json"
	measurementsFile = "histograms.json"
	scenarioFile     = "scenario.yaml"
	journalFile      = "series.jsonl"
)

// ErrOccupied means that a folder already holds files, which are never overwritten.
var ErrOccupied = errors.New("the output folder is not empty")

// Claim makes dir, or accepts it if it is empty. What runs that could not be made have left there is cleared away.
func Claim(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("cannot make the output folder: %w", err)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	spent := notMade(dir)
	for _, e := range entries {
		if !spent && !notMade(filepath.Join(dir, e.Name())) {
			return fmt.Errorf("%w: %s holds %s; name another with --out, or remove it", ErrOccupied, dir, e.Name())
		}
	}
	for _, e := range entries {
		err = errors.Join(err, os.RemoveAll(filepath.Join(dir, e.Name())))
	}
	return err
}

// notMade reports whether dir holds the account of a run that could not be made, and nothing else.
func notMade(dir string) bool {
	ours := []string{
		summaryFile, measurementsFile, scenarioFile, journalFile, "junit.xml", "series.csv", "report.html",
		"relay.log", "database.log", "proxy.log", "storage.log",
	}
	var s Summary
	entries, err := os.ReadDir(dir)
	foreign := slices.ContainsFunc(entries, func(e os.DirEntry) bool { return !slices.Contains(ours, e.Name()) && !onlyPlots(dir, e.Name()) })
	return err == nil && !foreign && readJSON(filepath.Join(dir, summaryFile), &s) == nil && s.NotMade
}

func onlyPlots(dir, name string) bool {
	entries, err := os.ReadDir(filepath.Join(dir, name))
	return name == "plots" && err == nil && !slices.ContainsFunc(entries, func(e os.DirEntry) bool {
		return filepath.Ext(e.Name()) != ".png" && filepath.Ext(e.Name()) != ".svg"
	})
}

// Folder is a result being written. After each Save it can be opened, whatever becomes of the writer.
type Folder struct {
	dir     string
	made    bool // by Create, and not by the user
	journal *os.File
}

// leastRoom is less than the smallest result takes.
const leastRoom = 128 << 10

// Create starts a result in dir, which must be empty or absent, on a disk that has room.
func Create(dir string) (*Folder, error) {
	_, absent := os.Stat(dir)
	if err := Claim(dir); err != nil {
		return nil, err
	}
	journal, err := os.OpenFile(filepath.Join(dir, journalFile), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("%w: another run has just begun in %s", ErrOccupied, dir)
	} else if err != nil {
		return nil, err
	}
	f := &Folder{dir, absent != nil, journal}
	if _, err := journal.WriteAt(make([]byte, leastRoom), 0); err != nil {
		return nil, errors.Join(fmt.Errorf("there is no room for a result; name another folder with --out: %w", err), f.Close())
	}
	return f, journal.Truncate(0)
}

// Append adds a sample to the per-second series.
func (f *Folder) Append(s Sample) error { return json.NewEncoder(f.journal).Encode(s) }

// Save writes everything but the per-second series, replacing each file whole.
func (f *Folder) Save(r *Result) error {
	return errors.Join(
		WriteJSON(filepath.Join(f.dir, summaryFile), r.Summary),
		writeFile(filepath.Join(f.dir, measurementsFile), func(w io.Writer) error { return json.NewEncoder(w).Encode(r.Measurements) }),
		writeFile(filepath.Join(f.dir, scenarioFile), func(w io.Writer) error { _, err := w.Write(r.Scenario); return err }),
	)
}

// Export writes a further file into the folder, replacing it whole.
func (f *Folder) Export(name string, write func(io.Writer) error) error {
	return writeFile(filepath.Join(f.dir, name), write)
}

// Complete follows the last Save. It gives r the series that was appended, and writes that as a table.
func (f *Folder) Complete(r *Result) error {
	if err := r.readJournal(f.journal.Name()); err != nil {
		return err
	}
	return writeFile(filepath.Join(f.dir, "series.csv"), r.Series.writeCSV)
}

// Close ends the writing. If nothing was saved, it leaves things as Create found them.
func (f *Folder) Close() error {
	err := f.journal.Close()
	if _, missing := os.Stat(filepath.Join(f.dir, summaryFile)); missing != nil {
		err = errors.Join(err, os.Remove(f.journal.Name()))
		if f.made {
			_ = os.Remove(f.dir) // it stays if a part of the result could be written
		}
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
