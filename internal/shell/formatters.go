package shell

import (
	"path"
	"slices"
	"strings"
)

// formatter describes a program that can rewrite the files it is given.
type formatter struct {
	spec string
	// verbs are the subcommands that rewrite, if the program has subcommands.
	verbs string
	// writes are the options of which one turns rewriting on; without any it is on by default.
	// checks are those that turn it off.
	writes, checks string
}

func formatterFor(name string) (formatter, bool) {
	switch name {
	case "gofmt", "goimports", "gofumpt", "golines":
		return formatter{spec: "-r= local= m= srcdir=", writes: "w"}, true
	case "shfmt":
		return formatter{spec: "-w|write i|indent= ln=", writes: "write"}, true
	case "clang-format":
		return formatter{spec: "-n|dry-run style=", writes: "i", checks: "dry-run"}, true
	case "prettier":
		return formatter{spec: "w|write config= ignore-path= parser= plugin= log-level= tab-width= print-width= trailing-comma=", writes: "write"}, true
	case "eslint", "stylelint", "markdownlint", "oxlint":
		return formatter{spec: "fix c|config= ext= rule= f|format= ignore-path= ignore-pattern= i|ignore= max-warnings= o=", writes: "fix"}, true
	case "biome":
		return formatter{spec: "fix|apply|write config-path=", verbs: "format check lint", writes: "write"}, true
	case "black", "isort":
		return formatter{spec: "check-only|check diff c= l|line-length= t|target-version= config= profile= exclude= s|skip= settings-path|sp=", checks: "check diff c"}, true
	case "ruff":
		return formatter{spec: "fix fix-only check diff config= select= ignore= extend-select= exclude= line-length= target-version=", verbs: "format", checks: "check diff"}, true
	case "autopep8", "yapf", "autoflake":
		return formatter{spec: "i|in-place style= max-line-length= e|exclude=", writes: "in-place"}, true
	case "rustfmt":
		return formatter{spec: "check emit= edition= config= config-path=", checks: "check emit"}, true
	case "stylua":
		return formatter{spec: "c|check f|config-path=", checks: "check"}, true
	case "rubocop":
		return formatter{spec: "a|A|x|auto-correct|autocorrect-all|autocorrect c|config= only= except= f|format=", writes: "autocorrect"}, true
	case "google-java-format":
		return formatter{spec: "i|r|replace", writes: "replace"}, true
	case "terraform", "tofu", "deno", "zig", "taplo", "dprint":
		return formatter{spec: "-check write= c|config=", verbs: "fmt", checks: "check write"}, true
	case "mix", "dart":
		return formatter{spec: "check-formatted dry-run o|output= l|line-length=", verbs: "format", checks: "check-formatted dry-run output"}, true
	case "go":
		return formatter{spec: "-n", verbs: "fmt", checks: "n"}, true
	}
	return formatter{}, false
}

// format records named files only: in a directory, a formatter touches just the files of its language that need it.
func format(c call) {
	f, _ := formatterFor(c.name)
	o := parse(c.args, f.spec)
	files := o.operands
	if f.verbs != "" {
		fixes := c.name == "ruff" && first(files) == "check" && o.has("fix", "fix-only")
		if !fixes && !slices.Contains(strings.Fields(f.verbs), first(files)) {
			return
		}
		files = files[1:]
	}
	if f.writes != "" && !o.has(strings.Fields(f.writes)...) || o.has(strings.Fields(f.checks)...) {
		return
	}
	// The value of an option that the spec lacks looks like an operand, but rarely like a file.
	files = slices.DeleteFunc(files, func(word string) bool {
		return known(word) && (strings.HasSuffix(word, "...") || strings.Contains(word, "{") || path.Ext(word) == "" && !exists(c.s.abs(word)))
	})
	c.writeFiles(c.s, files, edits)
}

// pythonModule reads `python -m black` and the like.
func pythonModule(c call) {
	if len(c.args) > 2 && c.args[0] == "-m" {
		if _, ok := formatterFor(c.args[1]); ok {
			c.name, c.args = c.args[1], c.args[2:]
			format(c)
		}
	}
}
