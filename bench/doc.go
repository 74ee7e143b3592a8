// Package bench holds the benchmarks behind docs/figures.md. They run the built command.
package bench
