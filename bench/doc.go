// Package bench holds the benchmarks behind bench/README.md. They run the built command.
package bench
