package recall

import (
	"path"
	"strconv"
	"strings"
)

const (
	// sourceExtensions make a name without a directory a file rather than an
	// identifier such as config.load. Under a directory, any extension does.
	sourceExtensions = "py pyi toml yaml yml md mdx rst cfg conf txt sh bash zsh ini go mod sum js jsx mjs cjs ts tsx mts " +
		"vue svelte astro json jsonc jsonl rs c h cc cpp cxx hpp hh m mm java kt kts scala groovy gradle cs csproj sln fs " +
		"swift dart rb rake gemspec php pl pm lua r jl ex exs erl hs ml clj el zig nim sql proto graphql tf hcl nix " +
		"html htm xml css scss sass less lock csv ps1 bat cmake mk ipynb properties sol"
	wellKnownFiles = "Makefile Dockerfile Gemfile Rakefile Justfile Jenkinsfile Procfile Vagrantfile CODEOWNERS " +
		".gitignore .gitattributes .dockerignore .editorconfig .env .npmrc .nvmrc"
	// products are written like files.
	products = "node.js next.js nuxt.js vue.js react.js express.js nest.js angular.js ember.js backbone.js three.js " +
		"d3.js chart.js moment.js day.js alpine.js solid.js p5.js pdf.js video.js highlight.js discord.js ethers.js llama.cpp whisper.cpp"
	// conventionalRoots are directory names that mean "in this project" even when it has none.
	conventionalRoots = "src tests test docs scripts examples benchmark spikes"
	maxName           = 300
)

var (
	pathShape   = lazyRegexp(`^([\pL\pN_.~/@+\[\]()-]+?)(?:(?::|#L)(\d{1,7})(?:[-:,]L?\d+)*)?$`)
	hostPrefix  = lazyRegexp(`^(?:[\w-]+\.)+(?:com|org|net|io|dev|ai|app|co|in|gov|edu)/`)
	extension   = lazyRegexp(`\.\pL[\pL\pN]{0,11}$`)
	flagShape   = lazyRegexp(`^(--\w[\w-]*)(?:[= ]\S+)?$`)
	importShape = lazyRegexp(`^(?:from \S+ import \S|import\b.|(?:pub )?use [\w\\]+(?:::|\\|;|$)|using [\w.]+;?$|# ?include\b|require(?:_relative|_once)?[ (]|(?:const|let|var) .+= ?require\()`)
	// symbolShape captures the name in `name`, `a.b::c`, `name(args)` and `func name`.
	symbolShape = lazyRegexp(`^(?:(?:async|pub|export|def|func|fn|function|class|struct|type|interface|enum|const|var|let) )*([@$]?[\pL_][\pL\pN_]*(?:(?:\.|::|->|#|-)[\pL\pN_]+)*)(?:\(.*\))?$`)
)

// spanTerm classifies the text of a code span.
func spanTerm(text string) term {
	if t, ok := namedTerm(text, true); ok {
		return t
	}
	if len(text) <= maxName && (isStatementOrFlag(text) || symbolShape().MatchString(text)) {
		return term{kind: code, text: text}
	}
	return term{kind: opaque, text: text}
}

func isStatementOrFlag(text string) bool {
	return importShape().MatchString(text) || flagShape().MatchString(text)
}

// namedTerm recognises a commit or a path, in prose or in a code span.
func namedTerm(text string, inSpan bool) (term, bool) {
	if isCommitID(text) {
		return term{kind: commit, text: text}, true
	}
	if len(text) > maxName || !strings.ContainsAny(text, "./:") && !listed(wellKnownFiles, text) {
		return term{}, false
	}
	m := pathShape().FindStringSubmatch(strings.ReplaceAll(text, `\`, "/"))
	if m == nil || !isPath(m[1], inSpan, m[2] != "") {
		return term{}, false
	}
	line, _ := strconv.Atoi(m[2]) // 0 when there is none
	return term{kind: file, text: m[1], line: line}, true
}

func isCommitID(text string) bool {
	if len(text) < 7 || len(text) > 40 && len(text) != 64 || strings.Trim(text, "0123456789abcdef") != "" {
		return false
	}
	// A longer run of numerals alone is a date or a ticket.
	return strings.ContainsAny(text, "0123456789") && (len(text) == 7 || strings.ContainsAny(text, "abcdef"))
}

func isPath(name string, inSpan, hasLine bool) bool {
	base := path.Base(name)
	named := listed(wellKnownFiles, base) || extension().MatchString(base)
	root, _, nested := strings.Cut(name, "/")
	switch {
	case strings.Contains(name, "..."), strings.Contains(name, "//"), hostPrefix().MatchString(name),
		strings.HasPrefix(name, "@"), !strings.ContainsFunc(name, isWordRune), listed(products, strings.ToLower(root)):
		return false
	case !nested:
		ext := path.Ext(name)
		return listed(wellKnownFiles, name) || named && ext != name && (hasLine || listed(sourceExtensions, ext[1:]))
	case name[0] == '/':
		return named // without an extension it is more likely a route or a slash command
	}
	// In prose, a slash also writes "and/or".
	return named || inSpan || strings.HasSuffix(name, "/")
}
