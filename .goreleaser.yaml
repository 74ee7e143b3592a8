version: 2
project_name: mcpdrift

builds:
  - main: ./cmd/mcpdrift
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - files: [LICENSE, README.md, docs/*]
    format_overrides:
      - goos: windows
        formats: [zip]

checksum:
  name_template: checksums.txt
