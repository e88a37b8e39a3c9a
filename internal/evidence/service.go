// Package evidence gathers the facts that verify and commit-audit judge: git
// history, the registry, the soak index and plan documents. It keeps them warm
// between questions, and never answers from a fact that has changed.
package evidence

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"dosd/internal/git"
	"dosd/internal/workspace"
)

const (
	// The budgets together bound a Service's memory, in bytes.
	indexBudget = 42 << 20
	auditBudget = 4 << 20
	filesBudget = 2 << 20
	// maxCheckouts bounds the workspaces whose files are kept parsed.
	maxCheckouts = 32
)

// Service answers for any number of repositories. It is safe for concurrent use.
type Service struct {
	pool *git.Pool

	mu        sync.Mutex
	checkouts *simplelru.LRU[string, *checkout]

	indexes *weighted[indexKey, *sharedIndex]
	files   *weighted[git.DiffPair, []string]
	audits  *weighted[auditKey, auditResults]
}

// New returns a Service that reads repositories through pool. It starts no process.
func New(pool *git.Pool) *Service {
	// The only error is for a size below one.
	checkouts, _ := simplelru.NewLRU[string, *checkout](maxCheckouts, nil)
	return &Service{
		pool:      pool,
		checkouts: checkouts,
		indexes:   newWeighted[indexKey, *sharedIndex](indexBudget),
		files:     newWeighted[git.DiffPair, []string](filesBudget),
		audits:    newWeighted[auditKey, auditResults](auditBudget),
	}
}

// checkout is what is kept for one workspace, apart from its repository's index.
type checkout struct {
	shallow  watched[string]
	registry watched[registry]
	soaks    watched[soakIndex]
	plans    watched[*planSet]
}

// site is a workspace as one question finds it.
type site struct {
	*checkout
	ws   workspace.Workspace
	repo *git.Repo
	// edge lists the commits whose parents a shallow clone lacks. Deepening
	// the clone changes what history holds, so it is part of every cache key.
	edge string
}

func (s *Service) visit(ctx context.Context, ws workspace.Workspace) (site, error) {
	if ws.GitDir == "" {
		return site{}, fmt.Errorf("%s is not in a git repository", ws.Dir)
	}
	if ctx.Err() != nil {
		return site{}, context.Cause(ctx)
	}
	at := s.siteOf(ws)
	at.repo = s.pool.Open(ws.GitDir, ws.WorkTree())
	at.edge = at.shallowEdge()
	return at, nil
}

// siteOf also serves a plain directory, which has files but no history.
func (s *Service) siteOf(ws workspace.Workspace) site {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := ws.Root + "\x00" + ws.GitDir
	c, ok := s.checkouts.Get(key)
	if !ok {
		c = &checkout{}
		s.checkouts.Add(key, c)
	}
	return site{checkout: c, ws: ws}
}

func (at site) shallowEdge() string {
	file := at.ws.Repo + "/shallow"
	return at.shallow.get(file, func(seen *observations, previous string) string {
		text, _ := seen.read(file) // absent in a full clone
		if edge := string(text); edge != previous {
			at.repo.Close() // a running git keeps the old edge, and would misread HEAD~n
			return edge
		}
		return previous
	})
}

// atEdge reports whether a shallow clone lacks the commit's parents.
func (at site) atEdge(id string) bool { return strings.Contains(at.edge, id) }
