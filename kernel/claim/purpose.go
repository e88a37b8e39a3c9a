package claim

import (
	"path"
	"strings"
)

// Aim is what a command is for, as far as the stop gate cares.
type Aim int

// The aims.
const (
	// Unknown may do anything, running tests included.
	Unknown Aim = iota
	// Inert certainly runs no tests, and neither commits nor pushes.
	Inert
	Tests
	Commits
	Pushes
)

const (
	testRunners vocabulary = "pytest py.test unittest nose2 nosetests tox nox jest vitest mocha ava jasmine karma tap rspec cucumber behave " +
		"phpunit pest ctest bats prove gotestsum ginkgo busted"
	// plainPrograms change no file but those that their arguments name.
	plainPrograms vocabulary = "ls cat head tail less more wc grep egrep fgrep rg ag tree stat file du df pwd cd pushd popd echo printf " +
		"true false test [ : exit set unset export read shift sleep date which type whoami id uname hostname env printenv ps kill " +
		"cut tr sort uniq diff cmp comm jq nl tac column basename dirname realpath readlink xxd od sha256sum md5sum mkdir mktemp"
	inertPrograms vocabulary = "find fd sed awk tee yq cp mv rm rmdir touch ln chmod chown tar gzip gunzip zip unzip patch apply_patch " +
		"gofmt goimports gofumpt golangci-lint staticcheck prettier eslint biome tsc black isort ruff flake8 pylint mypy pyright " +
		"rustfmt clang-format shellcheck shfmt rubocop gcc g++ cc clang rustc javac pip pip3"
)

// Purpose classifies one simple command, given without wrappers such as env or npx. An empty word is an unknown one.
func Purpose(argv []string) Aim {
	if len(argv) == 0 || argv[0] == "" {
		return Unknown
	}
	name, args := path.Base(argv[0]), words(argv[1:])
	if name == "git" {
		return gitPurpose(args)
	}
	aim := programPurpose(name, args)
	if aim == Tests && args.contains("--help --version --collect-only --co --no-run --list --listTests -list --dry-run") {
		return Inert
	}
	if aim == Inert && strings.Contains(argv[0], "/") && !strings.Contains(argv[0], "bin/") {
		return Unknown // ./test is somebody's script
	}
	return aim
}

// IsPlain reports whether a command is known to change no file behind the reader's back.
func IsPlain(argv []string) bool { return len(argv) > 0 && plainPrograms.has(argv[0]) }

func programPurpose(name string, args words) Aim {
	operands := args.operands("-C -f -p -w --prefix --workspace --filter --dir --cwd --manifest-path -pl")
	verb := operands.at(0)
	// byVerb classifies a program that has subcommands.
	byVerb := func(tests, inert vocabulary) Aim {
		switch {
		case tests.has(verb):
			return Tests
		case inert.has(verb):
			return Inert
		}
		return Unknown
	}
	switch name {
	case "go":
		if verb == "test" && args.contains("-c") {
			return Inert
		}
		return byVerb("test", "build vet fmt mod get list doc env version install clean work")
	case "cargo":
		return byVerb("test t nextest", "build b check c clippy fmt add remove update tree metadata clean doc")
	case "npm", "pnpm", "yarn", "bun":
		if verb == "run" || verb == "run-script" {
			verb = operands.at(1)
		}
		if isTestTarget(verb) || testRunners.has(verb) {
			return Tests
		}
		return byVerb("t", "install i ci add remove uninstall ls list view outdated audit lint format typecheck")
	case "make", "gmake", "just", "task", "rake", "mvn", "mvnw", "gradle", "gradlew", "sbt", "ninja", "composer", "nx", "turbo":
		if operands.any(isTestTarget) && !args.contains("-n -x -DskipTests") {
			return Tests
		}
	case "dotnet", "swift", "mix", "deno", "dart", "flutter", "zig", "bazel", "bazelisk", "stack", "cabal", "lein", "rails", "meson", "forge",
		"playwright", "ng", "hatch", "dune":
		return byVerb("test runtest", "fmt format lint restore")
	case "cypress":
		return byVerb("run", "")
	case "node":
		if args.contains("--test") {
			return Tests
		}
	case "uv", "poetry":
		return byVerb("", "add remove sync lock install pip venv")
	case "source", ".":
		if path.Base(verb) == "activate" {
			return Inert
		}
	case "dos":
		if !args.contains("--") {
			return Inert
		}
	case "gh":
		if verb == "issue" || verb == "pr" && vocabulary("view list diff").has(operands.at(1)) {
			return Inert
		}
	}
	switch {
	case strings.HasPrefix(name, "python") || name == "coverage":
		if _, module := args.cut("-m"); len(module) > 1 {
			return Purpose(module[1:])
		}
		if path.Base(verb) == "manage.py" && operands.at(1) == "test" {
			return Tests
		}
	case testRunners.has(name):
		return Tests
	case plainPrograms.has(name), inertPrograms.has(name):
		return Inert
	}
	return Unknown
}

// isTestTarget reports whether a script or a build target is named for running tests.
func isTestTarget(name string) bool {
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == ':' || r == '-' || r == '_' }) {
		if vocabulary("build clean lint deps setup install data db generate up down").has(part) {
			return false
		}
	}
	first, _, _ := strings.Cut(strings.NewReplacer("-", ":", "_", ":").Replace(name), ":")
	return vocabulary("test tests spec unittest").has(first) || strings.HasSuffix(name, ":test") || strings.HasSuffix(name, "-test")
}

func gitPurpose(args words) Aim {
	operands := args.operands("-C -c --git-dir --work-tree")
	switch verb := operands.at(0); {
	case verb == "push" && !args.contains("-n --dry-run -d --delete --help"):
		return Pushes
	case verb == "commit" && !args.contains("--dry-run --help"), verb == "rebase" && !args.contains("-x --exec"),
		vocabulary("merge cherry-pick revert am").has(verb):
		return Commits
	case verb == "bisect" && operands.at(1) != "run":
		return Inert
	case vocabulary("push commit status diff log show add rm mv restore checkout switch branch stash reset fetch pull remote tag clean config " +
		"blame grep ls-files ls-tree ls-remote rev-parse rev-list cat-file describe reflog shortlog worktree apply init clone merge-base " +
		"check-ignore").has(verb):
		return Inert
	}
	return Unknown
}

// operands returns the arguments that are neither options, nor values of the options in valued, nor cargo's +toolchain.
func (w words) operands(valued vocabulary) words {
	var operands words
	for i, word := range w {
		if !strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "+") && (i == 0 || !valued.has(w[i-1])) {
			operands = append(operands, word)
		}
	}
	return operands
}

// IsCode reports whether editing a file can invalidate a test run. Prose, images and logs cannot.
func IsCode(file string) bool {
	const (
		extensions vocabulary = ".md .markdown .mdx .rst .adoc .org .txt .pdf .log .out .patch .diff .bak .orig " +
			".png .jpg .jpeg .gif .svg .webp .ico .bmp .mp4 .gitignore .gitattributes .editorconfig .mailmap"
		names vocabulary = "readme license licence copying notice authors changelog contributors codeowners todo"
	)
	name := strings.ToLower(path.Base(file))
	if name == "cmakelists.txt" || strings.HasPrefix(name, "requirements") && path.Ext(name) == ".txt" {
		return true
	}
	return !extensions.has(path.Ext(name)) && !names.has(name)
}
