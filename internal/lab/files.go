package lab

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"dosd/internal/git"
)

// filePlan is the order in which a checkout's files are changed.
type filePlan struct {
	root string
	// clearing holds the removals that make room for a write, and removals the rest.
	clearing, writes, removals []git.Change
}

// planFiles also returns what is in the way: whatever stands where a new file
// goes and is in no snapshot, such as an ignored file or another repository.
func planFiles(root string, changes []git.Change) (plan filePlan, inTheWay []string) {
	plan.root = root
	removed, clears := map[string]bool{}, map[string]bool{}
	for _, c := range changes {
		removed[c.Path] = c.New == git.Entry{}
	}
	needs := func(path string) {
		if clears[path] = true; !removed[path] {
			inTheWay = append(inTheWay, path)
		}
	}
	files := git.Files{Root: root}
	for _, c := range changes {
		if removed[c.Path] {
			continue
		}
		switch info, blocker := files.At(c.Path); {
		case c.Old != git.Entry{}:
		case blocker != "":
			needs(blocker)
		case info == nil:
			if nested := nestedRepository(root, c.Path); nested != "" {
				needs(nested)
			}
		case info.IsDir():
			_ = filepath.WalkDir(filepath.Join(root, c.Path), func(path string, entry fs.DirEntry, err error) error {
				if err != nil || !entry.IsDir() {
					needs(path[len(root)+1:])
				}
				return nil
			})
		case holds(filepath.Join(root, c.Path), c.New.Blob): // it is ignored, but is just what is wanted
			continue
		default:
			needs(c.Path)
		}
		plan.writes = append(plan.writes, c)
	}
	for _, c := range changes {
		if removed[c.Path] && clears[c.Path] {
			plan.clearing = append(plan.clearing, c)
		} else if removed[c.Path] {
			plan.removals = append(plan.removals, c)
		}
	}
	slices.Sort(inTheWay)
	return plan, slices.Compact(inTheWay)
}

// nestedRepository returns the submodule or other repository that a path lies in, or "".
func nestedRepository(root, path string) string {
	for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(root, dir, ".git")); err == nil {
			return dir
		}
	}
	return ""
}

// holds reports whether a file or a symlink has a blob's content. No blob stands for no file.
func holds(path, blob string) bool {
	info, err := os.Lstat(path)
	var content []byte
	switch {
	case err != nil || blob == "":
		return blob == "" && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR))
	case info.Mode().IsRegular():
		content, err = os.ReadFile(path)
	default:
		var target string
		target, err = os.Readlink(path)
		content = []byte(target)
	}
	return err == nil && git.BlobID(content, blob) == blob
}

// apply changes the files, each in one step, so that after a kill each is either
// old or new. It returns those that it did not remove, because the ignore rules
// just written cover them: the snapshot may lack them for that reason alone.
func (p filePlan) apply(ctx context.Context, from git.Private, checkout *git.Repo) (kept []string, err error) {
	if err := p.remove(p.clearing); err != nil {
		return nil, err
	}
	if err := from.ReadNew(ctx, p.writes, p.write); err != nil || len(p.removals) == 0 {
		return nil, err
	}
	if kept, err = checkout.Ignored(ctx, pathsOf(p.removals)); err != nil {
		return nil, err
	}
	slices.Sort(kept)
	return kept[:min(len(kept), maxShown)], p.remove(slices.DeleteFunc(p.removals, func(c git.Change) bool {
		_, found := slices.BinarySearch(kept, c.Path)
		return found
	}))
}

// unchanged guards against a writer that takes no lease, such as the person's editor.
func (p filePlan) unchanged(c git.Change) error {
	if !holds(filepath.Join(p.root, c.Path), c.Old.Blob) {
		return fmt.Errorf("someone has just changed %s", c.Path)
	}
	return nil
}

// remove removes files, and the directories that this leaves empty.
func (p filePlan) remove(changes []git.Change) error {
	for _, c := range changes {
		if err := p.unchanged(c); err != nil {
			return err
		}
		if err := os.Remove(filepath.Join(p.root, c.Path)); err != nil {
			return err
		}
		for dir := filepath.Dir(c.Path); dir != "." && syscall.Rmdir(filepath.Join(p.root, dir)) == nil; {
			dir = filepath.Dir(dir)
		}
	}
	return nil
}

func (p filePlan) write(c git.Change, content io.Reader, size int64) error {
	path := filepath.Join(p.root, c.Path)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	old, _ := os.Lstat(path)
	if old != nil && old.IsDir() {
		removeEmpty(path)
	}
	draft := filepath.Join(filepath.Dir(path), ".dos-"+rand.Text())
	defer os.Remove(draft)
	if err := create(draft, c.New, old, content, size); err != nil {
		return fmt.Errorf("writing %s: %w", c.Path, err)
	}
	if err := p.unchanged(c); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

// removeEmpty removes a directory, as far as it holds only directories.
func removeEmpty(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() {
			removeEmpty(filepath.Join(dir, entry.Name()))
		}
	}
	_ = syscall.Rmdir(dir) // what stays is reported as a change
}

// create makes a file or a symlink. One that replaces a file keeps its permissions, of which git knows one bit.
func create(path string, entry git.Entry, old fs.FileInfo, content io.Reader, size int64) error {
	if entry.IsLink() {
		var target strings.Builder
		if _, err := io.CopyN(&target, content, size); err != nil {
			return err
		}
		return os.Symlink(target.String(), path)
	}
	const execute, read = 0o111, 0o444
	mode, inherits := fs.FileMode(0o666), old != nil && old.Mode().IsRegular()
	if inherits {
		mode = old.Mode().Perm()
	}
	if !entry.IsExecutable() {
		mode &^= execute
	} else if mode&0o100 == 0 {
		mode |= mode & read >> 2
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if _, err = io.CopyN(file, content, size); err == nil && inherits {
		err = file.Chmod(mode) // whatever the umask
	}
	return errors.Join(err, file.Close())
}
