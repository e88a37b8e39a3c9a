package git

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// update is the files that a mirror must read again, and those that it must forget.
type update struct {
	Mirror
	files       Files
	store, drop []string
	// incomplete is true if the index will lack a wanted name, such as a deleted file's.
	incomplete bool
}

func (u *update) isFile(path string) bool {
	info, _ := u.files.At(path)
	is := info != nil && (info.Mode().IsRegular() || info.Mode()&fs.ModeSymlink != 0) && (u.Skip == "" || !strings.HasPrefix(path, u.Skip+"/"))
	u.incomplete = u.incomplete || !is
	return is
}

// consider takes wanted names that the index has, but whose files look different.
func (u *update) consider(paths ...string) {
	for _, path := range paths {
		if u.isFile(path) {
			u.store = append(u.store, path)
		} else {
			u.drop = append(u.drop, path)
		}
	}
}

// reconcile also takes the differences between two sorted lists: the wanted names and the index's.
func (u *update) reconcile(wanted, known, touched []string) {
	u.consider(slices.DeleteFunc(touched, func(path string) bool {
		_, found := slices.BinarySearch(wanted, path)
		return !found
	})...)
	for _, path := range wanted {
		for len(known) > 0 && known[0] < path {
			u.drop, known = append(u.drop, known[0]), known[1:]
		}
		if len(known) > 0 && known[0] == path {
			known = known[1:]
		} else if u.isFile(path) {
			u.store = append(u.store, path)
		}
	}
	u.drop = append(u.drop, known...)
}

func (u *update) apply(ctx context.Context) (tree string, err error) {
	if len(u.drop) > 0 {
		if _, err := u.run(ctx, u.drop, "update-index", "--force-remove", "-z", "--stdin"); err != nil {
			return "", err
		}
	}
	for some := range slices.Chunk(u.store, filesPerPack) {
		if _, err := u.run(ctx, some, "update-index", "--add", "--replace", "-z", "--stdin"); err != nil {
			// A file may have vanished since it was listed, which --remove forgives.
			if _, err := u.run(ctx, some, "update-index", "--add", "--remove", "--replace", "-z", "--stdin"); err != nil {
				return "", err
			}
			u.incomplete = true
		}
	}
	return line(u.run(ctx, nil, "write-tree"))
}

// Files looks at a checkout's paths as git does, through no symlink.
type Files struct {
	Root string
	// dirs holds the paths that are known to be real directories.
	dirs map[string]bool
}

// At returns what is at a path, or nil. If that is because a file or a symlink
// stands where one of its directories would be, blocker is that one's path.
func (f *Files) At(path string) (info fs.FileInfo, blocker string) {
	if dir := filepath.Dir(path); dir != "." && !f.dirs[dir] {
		parent, blocker := f.At(dir)
		if parent == nil {
			return nil, blocker
		} else if !parent.IsDir() {
			return nil, dir
		}
		if f.dirs == nil {
			f.dirs = map[string]bool{}
		}
		f.dirs[dir] = true
	}
	info, _ = os.Lstat(filepath.Join(f.Root, path))
	return info, ""
}
