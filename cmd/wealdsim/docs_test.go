package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"wealdsim/results"
	"wealdsim/scenarios"
)

func pages(t *testing.T) map[string]string {
	guides, _ := filepath.Glob("../../docs/*.md")
	reference, _ := filepath.Glob("../../docs/reference/*.md")
	all := map[string]string{}
	for _, path := range slices.Concat(guides, reference, []string{"../../README.md", "../../CHANGELOG.md"}) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		all[strings.TrimPrefix(path, "../../")] = string(text)
	}
	return all
}

func blocks(page, language string) (all []string) {
	for _, m := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(page, -1) {
		all = append(all, m[1])
	}
	return all
}

// parses holds a command line to the commands, flags and arguments that exist.
func parses(t *testing.T, line string) {
	t.Helper()
	line, _, _ = strings.Cut(line, ">")
	line, _, _ = strings.Cut(line, " #")
	cmd, args, err := root().Find(regexp.MustCompile(`'[^']*'|\S+`).FindAllString(line, -1)[1:])
	if err == nil {
		err = cmd.ParseFlags(args)
	}
	if err == nil {
		err = cmd.ValidateArgs(cmd.Flags().Args())
	}
	if err != nil {
		t.Errorf("%s: %v", line, err)
	}
}

// quick matches the commands that need no other relay or machine, and take seconds.
// The lines with conform --virtual and explore are run by testdata/scripts/verdicts, which also reads what they print.
var quick = regexp.MustCompile(`^wealdsim (scenarios|validate|schema|merge|run .*--virtual|run smoke --shard)`)

func TestCommandsInTheDocs(t *testing.T) {
	t.Parallel()
	for name, page := range pages(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			for line := range strings.Lines(strings.Join(blocks(page, "sh"), "")) {
				if !strings.HasPrefix(line, "wealdsim ") {
					continue
				}
				parses(t, line)
				if !strings.HasPrefix(name, "docs/reference/") || !quick.MatchString(line) || strings.Contains(line, "1,000,000") {
					continue
				}
				// A run in virtual time takes all the CPU that it can get, and must not hold up the runs on sockets beside it.
				cmd := exec.Command("nice", "sh", "-c", line)
				if strings.Contains(line, "--shard") {
					cmd = exec.Command("sh", "-c", line)
				}
				cmd.Dir = dir
				out, err := cmd.CombinedOutput()
				failsOnPurpose := strings.Contains(line, "# exits 1")
				if (exitCode(err) == 1) != failsOnPurpose || exitCode(err) > 1 {
					t.Errorf("%s: %v\n%s", line, err, out)
				}
			}
			for _, block := range blocks(page, "yaml") {
				if _, err := scenarios.Parse(name, []byte(block)); err != nil {
					t.Error(err)
				}
			}
		})
	}
}

// TestSamplesInTheDocs holds each line of a sample to what the command above it prints, if that command always gives the same answer.
func TestSamplesInTheDocs(t *testing.T) {
	t.Parallel()
	sample, checked := regexp.MustCompile("(?m)^(wealdsim (?:size|run .*--virtual).*)\n```\n\n```text\n([^`]*(?:`[^`]+)*)```"), 0
	squeezed := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	for name, page := range pages(t) {
		for _, m := range sample.FindAllStringSubmatch(page, -1) {
			cmd := exec.Command("nice", "sh", "-c", m[1])
			cmd.Dir = t.TempDir()
			out, err := cmd.CombinedOutput()
			for line := range strings.Lines(m[2]) {
				if err != nil || !strings.Contains(squeezed(string(out)), squeezed(line)) {
					t.Fatalf("%s shows %q, but %s prints (%v):\n%s", name, line, m[1], err, out)
				}
			}
			checked++
		}
	}
	if checked == 0 {
		t.Error("no page shows a sample")
	}
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	for _, cmd := range root().Commands() {
		if cmd.Example == "" {
			t.Errorf("%s has none", cmd.Name())
		}
		for line := range strings.Lines(cmd.Example) {
			parses(t, line)
		}
	}
}

func listed[S ~string](t *testing.T, page string, names []S) {
	t.Helper()
	text := pages(t)["docs/reference/"+page]
	missing := slices.DeleteFunc(names, func(name S) bool { return strings.Contains(text, "`"+string(name)+"`") })
	if len(missing) > 0 {
		t.Errorf("%s does not describe %v", page, missing)
	}
}

func TestDocsDescribeEveryName(t *testing.T) {
	listed(t, "scenarios.md", scenarios.Names())
	listed(t, "scenarios.md", scenarios.Kinds())
	listed(t, "checks.md", results.CheckNames())
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	all, notInAnchor := pages(t), regexp.MustCompile(`[^\pL\pN_ -]`)
	for name, page := range all {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(page, -1) {
			target := name
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(name), link[1])
			}
			_, err := os.Stat(filepath.Join("../..", target))
			anchored := slices.ContainsFunc(regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(all[target], -1), func(heading []string) bool {
				return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-") == link[2]
			})
			if err != nil || (link[2] != "" && !anchored) {
				t.Errorf("%s links to %s", name, link[0])
			}
		}
	}
}

func TestHelpLeadsWithTheFlagsThatMostRunsNeed(t *testing.T) {
	run, _, _ := root().Find([]string{"run"})
	help := run.UsageString()
	_, flags, _ := strings.Cut(help, flagGroups[0].title)
	if first, _, _ := strings.Cut(flags, "\n\n"); strings.Count(first, "\n      --") != 6 {
		t.Error(help)
	}
	run.Flags().VisitAll(func(f *pflag.Flag) {
		if n := strings.Count(flags, "\n      --"+f.Name+" "); n != 1 {
			t.Errorf("--%s is listed %d times", f.Name, n)
		}
	})
}
