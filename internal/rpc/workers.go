package rpc

import "sync"

// maxIdleWorkers bounds the goroutines, and so the stacks, that are kept between calls.
const maxIdleWorkers = 128

// Workers runs each job at once, on a goroutine that has run one before if any
// is idle. A new goroutine spends longer growing its stack than a lease takes
// to decide. The zero value is ready to use.
type Workers struct {
	mu   sync.Mutex
	idle []chan func()
}

// Go starts a job.
func (w *Workers) Go(job func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if last := len(w.idle) - 1; last >= 0 {
		w.idle[last] <- job
		w.idle = w.idle[:last]
	} else {
		go w.work(job)
	}
}

func (w *Workers) work(job func()) {
	for next := make(chan func(), 1); ; job = <-next {
		job()
		w.mu.Lock()
		stays := len(w.idle) < maxIdleWorkers
		if stays {
			w.idle = append(w.idle, next)
		}
		w.mu.Unlock()
		if !stays {
			return
		}
	}
}
