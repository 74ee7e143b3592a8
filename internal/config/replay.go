package config

// Replay is a server's replay block.
type Replay struct{}
