package lease

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// The limits on a region.
const (
	MaxGlobs        = 1000
	MaxGlobBytes    = 4096
	MaxAlternatives = 1024
	// MaxPatterns and MaxPatternBytes bound a region once its braces are expanded.
	MaxPatterns     = 10_000
	MaxPatternBytes = MaxGlobs * MaxGlobBytes
)

// ErrLeavesRepository is returned for a glob that reaches outside the checkout.
var ErrLeavesRepository = errors.New("it leaves the repository")

// Region is a set of paths, relative to a checkout's root. Case is folded.
type Region struct {
	// Globs are as they were asked for.
	Globs []string `json:"globs"`
	// Patterns say the same with nothing implied: no braces, anchored at the
	// root, symlinks resolved, and directories spelled out as dir/**.
	Patterns []string `json:"patterns"`
	compiled []pattern
}

// FileKind is what is at a path.
type FileKind int

// The kinds of file.
const (
	Absent FileKind = iota
	File
	Directory
)

// Probe says what is at a clean relative path, and where its symlinks lead.
type Probe func(path string) (resolved string, kind FileKind, err error)

// NothingExists is the [Probe] of an empty checkout.
func NothingExists(path string) (string, FileKind, error) { return path, Absent, nil }

// NewRegion reads globs as docs/leases.md describes them.
func NewRegion(globs []string, probe Probe) (Region, error) {
	if len(globs) > MaxGlobs {
		return Region{}, fmt.Errorf("%d globs; the limit is %d", len(globs), MaxGlobs)
	}
	region := Region{Globs: globs}
	count, size := 0, 0
	for _, glob := range globs {
		if len(glob) > MaxGlobBytes {
			return Region{}, fmt.Errorf("glob %.40q… has %d bytes; the limit is %d", glob, len(glob), MaxGlobBytes)
		}
		alternatives, err := expandBraces(glob)
		if err != nil {
			return Region{}, fmt.Errorf("glob %.80q: %w", glob, err)
		}
		for _, alternative := range alternatives {
			if count, size = count+1, size+len(alternative); count > MaxPatterns || size > MaxPatternBytes {
				return Region{}, fmt.Errorf("the braces expand past the limit of %d patterns or %d bytes", MaxPatterns, MaxPatternBytes)
			}
			patterns, err := spellOut(alternative, probe)
			if err != nil {
				return Region{}, fmt.Errorf("glob %.80q: %w", glob, err)
			}
			region.Patterns = append(region.Patterns, patterns...)
		}
	}
	slices.Sort(region.Patterns)
	region.Patterns = slices.Compact(region.Patterns)
	return region, region.compile()
}

// OneFile is the region of exactly one clean relative path.
func OneFile(path string) Region {
	return Region{Globs: []string{path}, Patterns: []string{Escape(path)}, compiled: []pattern{literalPattern(path)}}
}

// Beneath is the region of everything under a clean relative directory; "." is the root.
func Beneath(dir string) Region {
	region := Region{Globs: []string{dir + "/"}, Patterns: []string{path.Join(Escape(dir), "**")}}
	_ = region.compile() // an escaped path always compiles
	return region
}

// Empty reports whether the region has no globs.
func (r Region) Empty() bool { return len(r.compiled) == 0 }

// Roots returns, for each pattern, the deepest path that all its matches lie at or beneath.
func (r Region) Roots() []string {
	roots := make([]string, len(r.compiled))
	for i, p := range r.compiled {
		roots[i] = "."
		for _, s := range p.segments {
			if s.isWild() {
				break
			}
			roots[i] = path.Join(roots[i], s.text)
		}
	}
	return slices.Compact(roots)
}

// Covers reports whether the region holds a clean relative path.
func (r Region) Covers(path string) bool {
	_, found := r.overlap([]pattern{literalPattern(path)})
	return found
}

// Overlap returns a path in both regions, if there is one. If the regions are
// too intricate to compare, they count as overlapping and the example is empty.
func (r Region) Overlap(o Region) (example string, found bool) { return r.overlap(o.compiled) }

func (r Region) overlap(others []pattern) (string, bool) {
	var c comparison
	for i := range r.compiled {
		for j := range others {
			if example, found := c.overlap(&r.compiled[i], &others[j]); found {
				return example, true
			}
		}
	}
	return "", false
}

// UnmarshalJSON restores a stored region without looking at the file tree again.
func (r *Region) UnmarshalJSON(data []byte) error {
	type stored Region
	if err := json.Unmarshal(data, (*stored)(r)); err != nil {
		return err
	}
	return r.compile()
}

func (r *Region) compile() (err error) {
	r.compiled = make([]pattern, len(r.Patterns))
	for i, text := range r.Patterns {
		if r.compiled[i], err = compilePattern(text); err != nil {
			return fmt.Errorf("glob %.80q: %w", text, err)
		}
	}
	return nil
}

// spellOut turns one brace-free glob into explicit patterns.
func spellOut(glob string, probe Probe) ([]string, error) {
	names, err := cleanNames(glob)
	if err != nil {
		return nil, err
	}
	fixed, kind, wild, err := resolveLead(names, probe)
	if err != nil {
		return nil, err
	}
	whole := path.Join(Escape(fixed), strings.Join(wild, "/"))
	if len(wild) == 1 && !strings.Contains(strings.TrimRight(glob, "/"), "/") {
		whole = "**/" + whole
	}
	last := path.Base(whole)
	switch {
	case whole == "" || whole == ".":
		return []string{"**"}, nil
	case last == "**":
		return []string{whole}, nil
	case strings.HasSuffix(glob, "/") || len(wild) == 0 && kind == Directory:
		return []string{whole + "/**"}, nil
	case last == "*":
		return []string{whole + "*"}, nil
	case len(wild) == 0 && kind == File || hasExtension(last):
		return []string{whole}, nil
	}
	return []string{whole, whole + "/**"}, nil
}

// cleanNames splits a glob at its slashes and takes out "." and "..".
func cleanNames(glob string) ([]string, error) {
	switch {
	case strings.TrimSpace(glob) == "":
		return nil, errors.New("it is empty")
	case strings.ContainsRune(glob, 0):
		return nil, errors.New("it holds a NUL byte")
	case glob[0] == '!':
		return nil, errors.New(`a region cannot exclude paths; write \! for a name that starts with "!"`)
	case glob[0] == '/':
		return nil, ErrLeavesRepository
	}
	var names []string
	for name := range strings.SplitSeq(glob, "/") {
		if text, isLiteral := asLiteral(name); isLiteral && (text == "." || text == "..") {
			name = text
		}
		switch {
		case name == "" || name == ".":
		case name != "..":
			names = append(names, name)
		case len(names) == 0:
			return nil, ErrLeavesRepository
		case names[len(names)-1] == "**":
			return nil, errors.New(`".." cannot follow "**"`)
		default:
			names = names[:len(names)-1]
		}
	}
	return names, nil
}

// resolveLead resolves the leading names that hold no wildcard, and returns the rest.
// A name such as [id] is taken literally where a file of that very name exists.
func resolveLead(names []string, probe Probe) (fixed string, kind FileKind, wild []string, err error) {
	for wild = names; len(wild) > 0; wild = wild[1:] {
		text, isLiteral := asLiteral(wild[0])
		if !isLiteral {
			if text = wild[0]; strings.ContainsAny(text, "*?") {
				break
			}
			if _, found, _ := probe(path.Join(fixed, text)); found == Absent {
				break
			}
		}
		if fixed != "" {
			fixed += "/"
		}
		fixed += text
	}
	if fixed != "" {
		fixed, kind, err = probe(fixed)
	}
	return fixed, kind, wild, err
}

// hasExtension is true of a.go and *.md, and false of .github and "v1.".
func hasExtension(name string) bool {
	dot := strings.LastIndexByte(name, '.')
	return dot > 0 && dot < len(name)-1 && !strings.Contains(name[dot:], "]") ||
		dot > 0 && strings.Contains(name[dot:], "[")
}
