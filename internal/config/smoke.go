package config

// Smoke is a server's smoke_test block.
type Smoke struct{}
