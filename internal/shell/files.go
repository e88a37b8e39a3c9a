package shell

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"dosd/kernel/hook"
)

// The ways to write a path.
var (
	edits       = hook.Write{}
	unlinks     = hook.Write{Unlinks: true}
	editsTree   = hook.Write{Tree: true}
	unlinksTree = hook.Write{Tree: true, Unlinks: true}
)

// write records that the path named by word is written in the given way.
func (r *reader) write(s *scope, word string, how hook.Write) {
	how.Path = s.abs(word)
	switch {
	case word == "" || isDevice(how.Path):
		return
	case how.Path == "":
		r.giveUp()
		return
	case strings.ContainsAny(word, "*?") && !exists(how.Path): // a pattern that matched nothing
		return
	}
	if how.Tree {
		if strings.HasSuffix(word, "/") && isSymlink(how.Path) {
			how.Unlinks = false // `link/` is the directory behind the link
		}
		stat := os.Stat
		if how.Unlinks {
			stat = os.Lstat
		}
		if info, err := stat(how.Path); err == nil && !info.IsDir() {
			how.Tree = false
		}
	}
	if !r.written[how] {
		put(&r.written, how, true)
		r.effects.Writes = append(r.effects.Writes, how)
	}
}

// writeFiles records the words that name no directory, for commands that fail on one or pick files from it.
func (r *reader) writeFiles(s *scope, words []string, how hook.Write) {
	for _, word := range words {
		if path := s.abs(word); word != "-" && (!r.isDir(path) || how.Unlinks && isSymlink(path)) {
			r.write(s, word, how)
		}
	}
}

func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

func isDevice(path string) bool {
	return strings.HasPrefix(path, "/dev/") && !strings.HasPrefix(path, "/dev/shm/") || strings.HasPrefix(path, "/proc/")
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isSymlink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

// isDir reports whether path is a directory, or will be one by this point of the line.
func (r *reader) isDir(path string) bool {
	if r.made[path] {
		return true
	}
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// makeDir notes that path and its parents become directories.
func (r *reader) makeDir(path string) {
	for path != "" && !r.made[path] && r.spend(&r.entries, 1) {
		put(&r.made, path, true)
		path = filepath.Dir(path)
	}
}

// fill remembers a file's text, so that a script or patch written by the line can be read when the line uses it.
func (r *reader) fill(to sink, text string) {
	if to.path == "" || isDevice(to.path) {
		return
	}
	if to.appends {
		text = join(r.content(to.path), text)
	}
	put(&r.contents, to.path, text)
}

func (r *reader) content(path string) string {
	if text, ok := r.contents[path]; ok {
		return text
	}
	return unknown
}

// readDir is os.ReadDir within the budget of entries.
func (r *reader) readDir(path string) ([]fs.DirEntry, error) {
	if !filepath.IsAbs(path) || !r.spend(&r.entries, 1) {
		return nil, fs.ErrNotExist
	}
	dir, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	entries, err := dir.ReadDir(r.entries + 1)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if !r.spend(&r.entries, len(entries)) {
		return nil, fs.ErrNotExist
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, nil
}

// checkoutRoot returns the nearest directory at or above dir that has a .git, or unknown.
func checkoutRoot(dir string) string {
	for dir != "" {
		if exists(filepath.Join(dir, ".git")) {
			return dir
		}
		if dir == "/" {
			break
		}
		dir = filepath.Dir(dir)
	}
	return unknown
}
