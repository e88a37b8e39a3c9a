package evidence

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dosd/internal/git"
	"dosd/internal/gittest"
	"dosd/internal/workspace"
	"dosd/kernel/audit"
	"dosd/kernel/verify"
)

// fixture is a real repository and a Service that stays warm across a test.
type fixture struct {
	*gittest.Repo
	t       *testing.T
	service *Service
	ws      workspace.Workspace
	files   int
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newService(t testing.TB) *Service {
	pool := &git.Pool{}
	service := New(pool)
	t.Cleanup(pool.Close)
	return service
}

func newFixture(t *testing.T, initFlags ...string) *fixture {
	repo := gittest.New(t, initFlags...)
	return &fixture{Repo: repo, t: t, service: newService(t), ws: must(workspace.Find(repo.Dir))}
}

// work commits a new source file.
func (f *fixture) work(message string) string {
	f.files++
	return f.Commit(message, map[string]string{fmt.Sprintf("shop/part%d.go", f.files): message})
}

func (f *fixture) verify(plan, phase string) verify.Result {
	return must(f.service.Verify(f.t.Context(), f.ws, plan, phase))
}

func (f *fixture) audit(ref string) []audit.Result {
	return must(f.service.Audit(f.t.Context(), f.ws, ref, audit.Options{}, nil))
}

func readCases[T any](file string) []T {
	var cases []T
	for line := range strings.Lines(string(must(os.ReadFile(filepath.Join("testdata", file))))) {
		var c T
		cases = append(cases, *must(&c, json.Unmarshal([]byte(line), &c)))
	}
	return cases
}

func TestVerifyCases(t *testing.T) {
	type verifyCase struct {
		Name, Plan, Phase, TOML string
		Commits                 []struct {
			Subject, Body string
			Files         map[string]*string
			Side          bool
		}
		Worktree map[string]string
		Want     verify.Result
	}
	for _, c := range readCases[verifyCase]("verify.jsonl") {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			var hashes []string
			for i, commit := range c.Commits {
				if commit.Side {
					f.Git("switch", "-qc", fmt.Sprint("side", i))
				}
				for path, content := range commit.Files {
					if content == nil {
						f.Git("rm", "-q", path)
					} else {
						f.Write(path, *content)
					}
				}
				id := f.Commit(commit.Subject+"\n\n"+strings.NewReplacer(hashes...).Replace(commit.Body), nil)
				hashes = append(hashes, fmt.Sprintf("{{sha:%d}}", i), id)
				if commit.Side {
					f.Git("switch", "-q", "main")
				}
			}
			for path, content := range c.Worktree {
				f.Write(path, strings.NewReplacer(hashes...).Replace(content))
			}
			if c.TOML != "" {
				f.Write(workspace.ConfigName, c.TOML)
			}
			if got := f.verify(c.Plan, c.Phase); got.Shipped != c.Want.Shipped || got.Source != c.Want.Source {
				t.Errorf("got %+v, want shipped %v by %s", got, c.Want.Shipped, c.Want.Source)
			}
		})
	}
}

func TestAuditCases(t *testing.T) {
	type auditCase struct {
		Name, Subject string
		Before, After map[string]string
		Want          audit.Result
	}
	for _, c := range readCases[auditCase]("audit.jsonl") {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			f.Commit("before", c.Before)
			for path := range c.Before {
				f.Git("rm", "-q", path)
			}
			f.Commit(c.Subject, c.After)
			if got := f.audit("HEAD")[0]; got.Verdict != c.Want.Verdict || got.ClaimKind != c.Want.ClaimKind || got.Witness != c.Want.Witness {
				t.Errorf("got %+v, want %s %s %s", got, c.Want.Verdict, c.Want.ClaimKind, c.Want.Witness)
			}
		})
	}
}
