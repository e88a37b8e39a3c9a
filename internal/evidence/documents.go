package evidence

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"dosd/internal/workspace"
	"dosd/kernel/verify"
)

// registry is the execution state file. Rows that could be read count even when others could not.
type registry struct {
	Rows []verify.Row `yaml:"recently_completed"`
	err  error
}

type soakIndex struct {
	Soaks []verify.Soak `yaml:"soaks"`
	err   error
}

func (at site) path(configured string) string {
	if filepath.IsAbs(configured) {
		return configured
	}
	return filepath.Join(at.ws.Root, configured)
}

func (at site) readRegistry(paths workspace.Paths) registry {
	file := at.path(paths.ExecutionState)
	return at.registry.get(file, func(seen *observations, _ registry) (r registry) {
		r.err = readYAML(seen, file, &r)
		return r
	})
}

func (at site) readSoaks(paths workspace.Paths) soakIndex {
	file := at.path(paths.SoaksIndex)
	return at.soaks.get(file, func(seen *observations, _ soakIndex) (s soakIndex) {
		s.err = readYAML(seen, file, &s)
		return s
	})
}

// readYAML treats an absent file as an empty one.
func readYAML(seen *observations, file string, into any) error {
	text, err := seen.read(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return yaml.Unmarshal(text, into)
}

// planSet is the documents that match plans_glob.
type planSet struct {
	files []string
	docs  []verify.PlanDoc
}

// lazyPlans is a [verify.Plans] that looks at the disk only when asked, as most verdicts never do.
type lazyPlans struct {
	at   site
	glob string
}

func (p lazyPlans) Files() []string        { return p.load().files }
func (p lazyPlans) Docs() []verify.PlanDoc { return p.load().docs }

func (p lazyPlans) load() *planSet {
	return p.at.plans.get(p.glob, func(seen *observations, _ *planSet) *planSet {
		// Only the configured part is a pattern: the root's own name may hold [ or *.
		base, pattern := doublestar.SplitPattern(filepath.Clean(p.glob))
		dir := p.at.path(base)
		// A malformed glob matches nothing, like one whose directory is absent.
		matches, _ := doublestar.Glob(observedDir{os.DirFS(dir), dir, seen}, pattern, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
		slices.Sort(matches)
		set := &planSet{}
		for _, match := range matches {
			text, _ := seen.read(filepath.Join(dir, match)) // an unreadable plan still has its name
			file := filepath.Join(base, match)
			set.files = append(set.files, file)
			set.docs = append(set.docs, verify.ParsePlanDoc(file, string(text)))
		}
		return set
	})
}

// observedDir notes every path that a glob looks at.
type observedDir struct {
	fs.FS
	dir  string
	seen *observations
}

func (d observedDir) ReadDir(name string) ([]fs.DirEntry, error) {
	d.note(name)
	return fs.ReadDir(d.FS, name)
}

func (d observedDir) Stat(name string) (fs.FileInfo, error) {
	d.note(name)
	return fs.Stat(d.FS, name)
}

func (d observedDir) note(name string) {
	path := filepath.Join(d.dir, name)
	if !slices.ContainsFunc(d.seen.files, func(o observation) bool { return o.path == path }) {
		d.seen.note(path)
	}
}
