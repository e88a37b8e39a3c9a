package git

import (
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// maxOpen bounds the long-lived git processes of one pool.
const maxOpen = 32

// Pool shares one [Repo] per checkout. Its zero value is ready to use.
type Pool struct {
	mu    sync.Mutex
	repos *simplelru.LRU[[2]string, *Repo]
}

// Open is [Open], reusing the checkout's warm process if there is one.
func (p *Pool) Open(gitDir, workTree string) *Repo {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.repos == nil {
		// The only error is for a size below one.
		p.repos, _ = simplelru.NewLRU(maxOpen, func(_ [2]string, r *Repo) { go r.Close() })
	}
	key := [2]string{gitDir, workTree}
	repo, ok := p.repos.Get(key)
	if !ok {
		repo = Open(gitDir, workTree)
		p.repos.Add(key, repo)
	}
	return repo
}

// Close ends every long-lived process.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.repos != nil {
		for _, repo := range p.repos.Values() {
			repo.Close()
		}
	}
}
