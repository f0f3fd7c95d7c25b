package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
)

// standIns take the place of whatever would build something or leave the machine. A relay that is built is its tree's list of files.
var standIns = map[string]string{
	"apt-get": ``,
	"make":    `if [ "$1" = -C ]; then mkdir -p "$2/bin" && cp "$STAND_INS/gate" "$2/bin/wealdsim"; else echo *.rs > wealdrelay; fi`,
	"gate": `echo "wealdsim $*" > "$NOTES/command"
echo "base: $(cat "$2"); new: $(cat "$3")" > "$NOTES/builds"
while [ "$1" != --out ]; do shift || exit 2; done
mkdir "$2" && echo 'a promise is lost' > "$2/comparison.md" && touch "$2/junit.xml"
exit 1`,
	"gh": `case "$*" in
*--jq*) while [ "$1" != --jq ]; do shift; done; jq "$2" "$NOTES/comments" ;;
*) echo "$*" >> "$NOTES/posted"; cat comment.md >> "$NOTES/posted" ;;
esac`,
	"curl": `case "$*" in
*body@*) echo "$*" >> "$NOTES/posted"; cat note.md >> "$NOTES/posted" ;;
*) cat "$NOTES/comments" ;;
esac`,
}

// runner is a CI machine, with a relay's repository in which main has moved on since the branch left it.
type runner struct {
	t           *testing.T
	notes, work string
	env         []string
}

func newRunner(t *testing.T) *runner {
	for _, tool := range []string{"bash", "git", "jq"} {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skipf("this needs %s", tool)
		}
	}
	r, bin := &runner{t: t, notes: t.TempDir(), work: t.TempDir()}, t.TempDir()
	r.env = []string{
		"PATH=" + bin + ":" + os.Getenv("PATH"), "STAND_INS=" + bin, "NOTES=" + r.notes, "HOME=" + r.notes, "TMPDIR=" + t.TempDir(),
		"GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file",
	}
	// A shell writes them, since a file that this process has open while another test forks cannot be run.
	for name, script := range standIns {
		r.must(`printf '#!/usr/bin/env bash\n%s\n' "$SCRIPT" > "$FILE"; chmod +x "$FILE"`, "SCRIPT="+script, "FILE="+filepath.Join(bin, name))
	}
	r.must(`git config --global user.name test; git config --global user.email test@example.com
		git init -b main "$NOTES/relay"; cd "$NOTES/relay"
		add() { touch "$1.rs"; git add .; git commit -m "$1"; }
		add first; git branch change; add later; git checkout change; add proposed
		git checkout -b merged main; git merge --no-ff -m merge change
		echo '[{"id": 6, "body": "hello", "user": {"type": "User"}}]' > "$NOTES/comments"`)
	return r
}

func (r *runner) run(script string, env ...string) (string, error) {
	cmd := exec.Command("bash", "-eo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = r.work, append(env, r.env...)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (r *runner) must(script string, env ...string) string {
	r.t.Helper()
	out, err := r.run(script, env...)
	if err != nil {
		r.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return out
}

func (r *runner) noted(name string, texts ...string) {
	r.t.Helper()
	got := r.must(`cat "$NOTES/` + name + `"`)
	for _, text := range texts {
		if !strings.Contains(got, text) {
			r.t.Errorf("%s lacks %q:\n%s", name, text, got)
		}
	}
}

// gates runs a script that ends in the comparison, which must be of those builds and must fail the job.
func (r *runner) gates(script, builds string, env ...string) {
	r.t.Helper()
	if out, err := r.run(script, env...); exitCode(err) != 1 {
		r.t.Fatalf("a lost promise must fail the job: %v\n%s", err, out)
	}
	r.noted("builds", builds)
	r.noted("command", "compare-relays", "--conform")
	parses(r.t, r.must(`cat "$NOTES/command"`))
}

// comments runs a script that posts the comment, and again to see it update that one.
func (r *runner) comments(script, first, again string, env ...string) {
	r.t.Helper()
	r.must(script, env...)
	r.noted("posted", first, "<!-- wealdsim -->\na promise is lost")
	r.must(`rm "$NOTES/posted"; echo '[{"id": 7, "body": "<!-- wealdsim -->", "user": {"type": "Bot"}}]' > "$NOTES/comments"`)
	r.must(script, env...)
	r.noted("posted", again, "a promise is lost")
}

func examplePipeline(t *testing.T, name string) []byte {
	text, err := os.ReadFile(filepath.Join("..", "..", "docs", "examples", name))
	if err != nil {
		t.Fatal(err)
	}
	return text
}

const mergedBuilds = "base: first.rs later.rs; new: first.rs later.rs proposed.rs"

func TestTheGitHubExampleRunsStepByStep(t *testing.T) {
	t.Parallel()
	var workflow struct {
		Env  map[string]string
		Jobs map[string]struct {
			Steps []struct {
				Name, Uses, Run string
				With, Env       map[string]string
			}
		}
	}
	text := examplePipeline(t, "relay-performance.yml")
	if err := yaml.Unmarshal(text, &workflow); err != nil {
		t.Fatal(err)
	}
	for _, unfit := range []string{"vars.", "secrets.", "base.sha"} {
		if strings.Contains(string(text), unfit) {
			t.Errorf("it reads %s", unfit)
		}
	}
	r := newRunner(t)
	r.env = append(r.env, "GITHUB_REPOSITORY=o/r", "GITHUB_STEP_SUMMARY="+filepath.Join(r.notes, "summary"))
	for name, value := range workflow.Env {
		r.env = append(r.env, name+"="+value)
	}
	expressions := map[string]string{"${{ github.token }}": "token", "${{ github.event.pull_request.number }}": "5"}
	for _, step := range workflow.Jobs["compare"].Steps {
		var env []string
		for name, value := range step.Env {
			env = append(env, name+"="+expressions[value])
		}
		switch {
		case strings.HasPrefix(step.Uses, "actions/checkout") && step.With["repository"] == "":
			r.must(fmt.Sprintf(`depth=%s; git clone --depth "${depth:-1}" --branch merged "file://$NOTES/relay" %s`,
				step.With["fetch-depth"], step.With["path"]))
		case step.Name == "Compare":
			r.gates(step.Run, mergedBuilds, env...)
		case step.Env["GH_TOKEN"] != "":
			r.comments(step.Run, "repos/o/r/issues/5/comments", "PATCH repos/o/r/issues/comments/7", env...)
		case step.Run != "":
			r.must(step.Run, env...)
		}
	}
	r.noted("summary", "a promise is lost")
	r.noted("posted")
}

func TestTheGitLabExampleRunsStepByStep(t *testing.T) {
	t.Parallel()
	var jobs map[string]struct {
		Script []string
		After  []string `yaml:"after_script"`
	}
	if err := yaml.Unmarshal(examplePipeline(t, "relay-performance.gitlab-ci.yml"), &jobs); err != nil {
		t.Fatal(err)
	}
	job := jobs["relay-performance"]
	for head, c := range map[string]struct{ target, builds string }{
		"change": {"", "base: first.rs; new: first.rs proposed.rs"},
		"merged": {"origin/main", mergedBuilds},
	} {
		t.Run(head, func(t *testing.T) {
			r := newRunner(t)
			r.must(`git clone --branch ` + head + ` "$NOTES/relay" .`)
			r.gates(strings.Join(job.Script, "\n"), c.builds, "BUILD_RELAY=make wealdrelay", "WEALDSIM_REPOSITORY=file://"+r.notes+"/relay",
				"CI_MERGE_REQUEST_DIFF_BASE_SHA=origin/main~1", "CI_MERGE_REQUEST_TARGET_BRANCH_SHA="+c.target)
			after := strings.Join(job.After, "\n")
			r.must(after + "\n" + `test ! -e "$NOTES/posted"`)
			r.comments(after, "api/projects/2/merge_requests/5/notes", "PUT --data-urlencode body@note.md api/projects/2/merge_requests/5/notes/7",
				"NOTE_TOKEN=token", "CI_API_V4_URL=api", "CI_MERGE_REQUEST_PROJECT_ID=2", "CI_MERGE_REQUEST_IID=5")
		})
	}
}
