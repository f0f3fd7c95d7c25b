package scenarios

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"wealdsim/internal/words"
)

const maxFileSize = 256 << 10

//go:embed *.yaml
var builtIn embed.FS

// Names lists the built-in scenarios.
func Names() []string {
	files, _ := fs.Glob(builtIn, "*.yaml")
	for i, file := range files {
		files[i] = strings.TrimSuffix(file, ".yaml")
	}
	return files
}

// Source returns a built-in scenario's file, comments and all.
func Source(name string) ([]byte, error) {
	name, err := choose("scenario", name, Names())
	if err != nil {
		return nil, err
	}
	return builtIn.ReadFile(name + ".yaml")
}

// Load reads a built-in scenario or a file, and applies overrides of the form
// key=value, where key is a dotted path such as writers.rate or events.0.for.
// Overriding duration scales the events with it, apart from the times that other overrides give.
// Overriding population.devices or population.people scales the channels, apart from what other overrides say of them.
func Load(nameOrPath string, overrides ...string) (Scenario, error) {
	s, err := load(nameOrPath, overrides, Scenario.problems)
	if err != nil {
		return s, err
	}
	if err := s.checkAccessSet(); err != nil {
		return Scenario{}, fmt.Errorf("%s: %w", nameOrPath, err)
	}
	return s, nil
}

// LoadFleet is Load for a fleet that is to be sized and not run. It may have more devices than a run, or a workspace, can hold.
func LoadFleet(nameOrPath string, overrides ...string) (Scenario, error) {
	return load(nameOrPath, overrides, func(s Scenario) problems { return s.Runnable().problems() })
}

func load(nameOrPath string, overrides []string, check func(Scenario) problems) (Scenario, error) {
	source, unknown := Source(nameOrPath)
	if unknown == nil {
		return parseWith(nameOrPath, source, overrides, check)
	}
	file, err := os.Open(nameOrPath)
	if errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(nameOrPath, `./\`) {
		return Scenario{}, unknown
	} else if err != nil {
		return Scenario{}, fmt.Errorf("cannot read the scenario: %w", err)
	}
	defer file.Close()
	if source, err = io.ReadAll(io.LimitReader(file, maxFileSize+1)); err != nil {
		return Scenario{}, fmt.Errorf("cannot read the scenario: %w", err)
	}
	return parseWith(nameOrPath, source, overrides, check)
}

// Parse is Load for a file's content. Errors name the file and the line.
// It accepts a company too large for its recovery keys, as the scenario of a stored result may be.
func Parse(file string, source []byte, overrides ...string) (Scenario, error) {
	return parseWith(file, source, overrides, Scenario.problems)
}

func parseWith(file string, source []byte, overrides []string, check func(Scenario) problems) (Scenario, error) {
	if len(source) > maxFileSize {
		return Scenario{}, fmt.Errorf("%s: a scenario is %s at most", file, Size(maxFileSize))
	}
	source, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), source)
	if err != nil {
		return Scenario{}, fmt.Errorf("%s: %w", file, err)
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ").Replace(string(source))
	root, err := readTree(text, func(line int) string { return file + ":" + strconv.Itoa(line) })
	if err != nil {
		return Scenario{}, err
	}
	if root.shape == empty {
		return Scenario{}, root.errorf("the file is empty; `wealdsim scenarios steady` prints one to start from")
	}
	s := defaults()
	s.Name = strings.TrimSpace(words.Plain(strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))))
	if f := root.child("format"); f != nil {
		// This comes first, since a newer file may have keys that are unknown here.
		if n, err := strconv.Atoi(f.text); err == nil && n > newestFormat {
			return Scenario{}, f.errorf("format %d is newer than this wealdsim, which reads up to %d", n, newestFormat)
		}
	}
	errs := s.read(root, overrides)
	if len(errs) <= maxErrors && !root.bad {
		for _, p := range check(s).original(root.spoiled) {
			if p.path == "population.devices" && root.nearest(p.path).child("people") != nil {
				p.path, p.err = "population.people", fmt.Errorf("counted in devices, %w", p.err)
			}
			errs = append(errs, root.nearest(p.path).errorf("%s: %w", p.path, p.err))
		}
	}
	if len(errs) > 0 {
		return Scenario{}, joinErrors(errs)
	}
	return s, nil
}

func (s *Scenario) read(root *node, overrides []string) (errs []error) {
	var stretched *node
	stated := statedSize(root)
	for _, o := range overrides {
		if key, text, _ := strings.Cut(o, "="); keyName(key) == "duration" {
			stretched = &node{shape: scalar, key: "duration", text: text, where: settingNamed(o)}
		} else {
			errs = gather(errs, root.set(o))
		}
	}
	population := cmp.Or(root.child("population"), &node{})
	inPeople := population.child("people") != nil
	settleOverrides(population)
	errs = gather(errs, decode(root, reflect.ValueOf(s).Elem()))
	s.Population.settle(population, stated, inPeople)
	s.fill()
	if stretched == nil || s.Duration <= 0 {
		return errs
	}
	var d Duration
	if err := decode(stretched, reflect.ValueOf(&d).Elem()); err != nil {
		return append(errs, err)
	}
	unscaled := s.Events
	*s = s.WithDuration(d.D())
	for i := range s.Events {
		if root.entries("events")[i].overrode("at") {
			s.Events[i].At = unscaled[i].At
		}
		if root.entries("events")[i].overrode("for") {
			s.Events[i].For = unscaled[i].For
		}
	}
	root.items = append(slices.DeleteFunc(root.items, func(n *node) bool { return n.key == "duration" }), stretched)
	return errs
}
