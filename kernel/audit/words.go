package audit

import (
	"slices"
	"strings"
	"sync"
)

// vocabulary is a set of words, built on first use so that it costs a program nothing at start.
type vocabulary struct {
	list string
	once sync.Once
	set  map[string]bool
}

func (v *vocabulary) has(word string) bool {
	v.once.Do(func() {
		v.set = map[string]bool{}
		for word := range strings.FieldsSeq(v.list) {
			v.set[word] = true
		}
	})
	return v.set[word]
}

func (v *vocabulary) hasAny(words []string) bool { return slices.ContainsFunc(words, v.has) }

// wordsOf returns the runs of a to z in lower-case text, with apostrophes after the first letter.
func wordsOf(text string) []string {
	words := strings.FieldsFunc(text, func(r rune) bool { return (r < 'a' || r > 'z') && r != '\'' })
	for i, word := range words {
		words[i] = strings.Trim(word, "'")
	}
	return slices.DeleteFunc(words, func(word string) bool { return word == "" })
}

// Words of subjects.
var (
	noClaimWords = vocabulary{list: "wip misc cleanup chore bump version release merge revert format lint whitespace style nit nits"}
	doneWords    = vocabulary{list: "shipped done landed completed finished"}

	docLeads  = vocabulary{list: "doc docs documentation readme comment comments typo changelog wording rephrase clarify"}
	docScopes = vocabulary{list: "doc docs readme changelog"}
	docHeads  = vocabulary{list: "readme claude license contributing changelog authors notice"}
	docNouns  = vocabulary{list: "docs documentation readme changelog guide guides guideline guidelines tutorial tutorials faq glossary docstring docstrings typo"}

	testLeads = vocabulary{list: "test tests testing coverage assertion assertions spec specs"}
	testNouns = vocabulary{list: "test tests testing spec specs coverage"}
	// testProducts follow a test noun without being tests: "test results".
	testProducts = vocabulary{list: "result results output outputs report reports data log logs"}
	// testSequels follow a singular "test" that really is one: "test for rounding".
	testSequels = vocabulary{list: "for to of in that case cases coverage"}
	// moveVerbs reshape tests, which may shrink them honestly.
	moveVerbs = vocabulary{list: "rename renamed move moved migrate migrated convert converted port ported"}
	// writeVerbs promise new tests, as against a change to how tests are run.
	writeVerbs = vocabulary{list: "add adds added adding write writes wrote cover covers implement implemented create increase improve more"}
	// setupWords make a subject about the running of tests.
	setupWords = vocabulary{list: `ci config configuration workflow workflows action actions job jobs matrix travis appveyor tox
		script scripts target command runner dependency dependencies deps badge codecov coveralls dir directory`}
	// upkeepVerbs act on tests in ways that the code under test can do.
	upkeepVerbs = vocabulary{list: `fix fixes fixed fixing skip ignore exclude disable enable run remove removed drop use
		allow avoid make silence unbreak`}

	codeVerbs = vocabulary{list: `fix fixes fixed add adds added implement implements implemented remove removes removed
		delete optimize optimise refactor rename move support handle resolve resolves patch correct introduce enable
		disable drop migrate upgrade downgrade wire hook
		adding fixing removing deleted renamed moved refactored optimized resolved handles prevent avoid bugfix hotfix
		allow ensure perf`}
	// editVerbs are said of a page as readily as of a program.
	editVerbs = vocabulary{list: `add adds added adding remove removes removed removing delete deleted drop move moved rename renamed
		fix fixes fixed fixing correct avoid refactor refactored migrate introduce allow ensure`}
	// faultWords describe a running program, which no page can mend.
	faultWords = vocabulary{list: `crash crashes crashing panic panics leak leaks race deadlock overflow segfault hang hangs
		regression bug bugs vulnerability injection`}
	// buildVerbs claim behaviour, whatever their object: "implement link previews".
	buildVerbs = vocabulary{list: "implement implements implemented support handle handles enable disable wire hook prevent"}
	// pageNouns name the parts and the faults of a page.
	pageNouns = vocabulary{list: `doc docs documentation document documents readme readmes changelog changelogs tutorial faq
		wiki manual manpage typo typos typographical spelling misspelling misspellings misspelled grammar grammatical punctuation wording
		reword sentence paragraph section sections heading headings chapter link links hyperlink badge badges shield example
		examples sample samples snippet snippets note notes mention mentions instructions explanation translation
		translations markdown rst myst quickstart underline sphinx toc backtick backticks sponsor sponsors contributor contributors contributing
		maintainer maintainers author authors credit credits myself thanks license licence copyright roadmap testimonial news blog article`}
	changelogNouns = vocabulary{list: "history news newsfragment fragment changeset changes entry"}
	// textNouns may belong to a page or to a program.
	textNouns = vocabulary{list: `url urls reference references name names syntax formatting indentation indent parentheses
		parenthesis bracket brackets brace comma quote quotes space spaces newline word words text title description
		entry entries date year number anchor table list usage install installation info information warning notice
		template templates policy comment comments signature mistake capitalization duplicate outdated obsolete
		filename block blocks team contributed import imports statement header headers summary changes`}
	mediaNouns = vocabulary{list: `image images img logo logos icon icons favicon screenshot screenshots picture pictures photo
		diagram diagrams banner gif gifs png pngs svg svgs jpg pdf font fonts asset assets artwork graphic graphics demo binary jar`}
	fillerWords = vocabulary{list: `the and for from with that this into when not are was its some more few couple also
		missing wrong incorrect broken minor small old new unused extra file files using use`}
)

// Suffixes and names of files.
var (
	sourceSuffixes = vocabulary{list: `py pyi js jsx ts tsx mjs cjs mts cts go rs java kt kts scala c h cc cpp cxx hpp hh cs rb php
		swift m mm sh bash zsh ps1 psm1 psd1 bat cmd pl pm lua r jl dart ex exs erl clj cljs hs ml fs vb sql proto tf
		gradle cmake mk vue svelte elm nim zig v`}
	proseSuffixes = vocabulary{list: "md rst txt adoc org markdown rdoc"}
	mediaSuffixes = vocabulary{list: "png jpg jpeg gif svg pdf ico woff woff2 ttf zip tar gz tgz whl egg so dll dylib exe o a jar class bin"}
	proseNames    = vocabulary{list: "license copying notice authors readme changelog"}
	testDirs      = vocabulary{list: "test tests spec specs __tests__ testdata"}
	// testSupportWords, anywhere in a path, mark what tests are built from.
	testSupportWords = vocabulary{list: `test tests testing testutil testutils testhelper testhelpers testsuite unittest unittests
		conftest gtest gmock fixture fixtures mock mocks snapshots snap cypress fuzz fuzzing fuzzer bench benches benchmark benchmarks`}
	// buildNames are the source files that say how tests are run.
	buildNames = vocabulary{list: `makefile gnumakefile gemfile rakefile dockerfile justfile jenkinsfile setup.py noxfile.py mix.exs
		build.rs configure build.gradle build.gradle.kts`}
	ciPaths = vocabulary{list: `.gitlab-ci.yml .travis.yml azure-pipelines.yml appveyor.yml .appveyor.yml
		.circleci/config.yml bitbucket-pipelines.yml`}
)
