// Package memo keeps the results of work that goroutines would otherwise repeat.
package memo

import "sync"

// A Map holds one result for each key. Its zero value is empty, and it is safe for concurrent use.
type Map[K comparable, V any] struct {
	mu      sync.Mutex
	results map[K]func() (V, error)
}

// Get returns what work gave for a key, be that an error. Only the first
// caller's work is done, and any others wait for it.
func (m *Map[K, V]) Get(key K, work func() (V, error)) (V, error) {
	m.mu.Lock()
	result, isKnown := m.results[key]
	if !isKnown {
		if m.results == nil {
			m.results = map[K]func() (V, error){}
		}
		result = sync.OnceValues(work)
		m.results[key] = result
	}
	m.mu.Unlock()
	return result()
}
