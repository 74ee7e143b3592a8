// Package oracle holds tests that compare mcpdrift with libraries too large to depend on:
// betterleaks' scanner, and OpenTelemetry's reader of spans. It is a module of its own, so
// that the product's module does not require them. Run go test in this folder.
package oracle
