package memory

import (
	"context"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// maxWalk bounds the search for a short name where there is no git index to ask.
const maxWalk = 50_000

// listing is the workspace's files, for resolving names that give only the end of a path.
type listing struct {
	present []string
	// sparse are tracked files that a sparse checkout leaves out.
	sparse []string
}

func (p *prober) files(ctx context.Context) (*listing, error) {
	if p.listing != nil {
		return p.listing, nil
	}
	if p.repo == nil {
		p.listing = walk(p.ws.Root)
		return p.listing, nil
	}
	out, err := p.repo.Output(ctx, "ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	p.listing = &listing{}
	for entry := range strings.SplitSeq(string(out), "\x00") {
		if tag, name, ok := strings.Cut(entry, " "); tag == "S" {
			p.listing.sparse = append(p.listing.sparse, name)
		} else if ok {
			p.listing.present = append(p.listing.present, strings.TrimSuffix(name, "/"))
		}
	}
	return p.listing, nil
}

func walk(root string) *listing {
	files, visited := &listing{}, 0
	// The callback returns no error: what cannot be listed is only not matched.
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, _ error) error {
		switch visited++; {
		case visited > maxWalk || entry == nil:
			return fs.SkipAll
		case !entry.IsDir():
			files.present = append(files.present, name)
		case name != "." && (entry.Name()[0] == '.' || entry.Name() == "node_modules"):
			return fs.SkipDir
		}
		return nil
	})
	return files
}

// hides reports whether name is left out by a sparse checkout, or lies under an
// entry that git lists as a whole: a submodule or a nested repository.
func (l *listing) hides(name string) bool {
	return len(endingIn(l.sparse, name)) > 0 || slices.ContainsFunc(l.present, func(entry string) bool {
		rest, ok := strings.CutPrefix(name, entry)
		return ok && strings.HasPrefix(rest, "/")
	})
}

// endingIn returns the files, and the directories above them, whose path ends in name.
func endingIn(files []string, name string) []string {
	var matches []string
	for _, file := range files {
		if !strings.Contains(file, name) {
			continue
		}
		if at := strings.LastIndex("/"+file+"/", "/"+name+"/"); at >= 0 {
			matches = append(matches, file[:at+len(name)])
		}
	}
	slices.Sort(matches)
	return slices.Compact(matches)
}
