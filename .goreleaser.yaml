version: 2
project_name: mcpdrift

builds:
  - &build
    id: mcpdrift
    main: ./cmd/mcpdrift
    binary: mcpdrift
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    hooks:
      post:
        - go run ./packaging -version "{{ .Version }}" -platform "{{ .Os }}/{{ .Arch }}" -binary "{{ .Path }}"
  - <<: *build
    id: mcpdrift-action
    main: ./cmd/mcpdrift-action
    binary: mcpdrift-action
    hooks: {}

archives:
  # The Action's install.sh asks for this name.
  - name_template: "mcpdrift_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    files: [LICENSE, README.md, CHANGELOG.md, docs/*, bench/README.md, internal/schema/subset/README.md]
    format_overrides:
      - goos: windows
        formats: [zip]

checksum:
  name_template: checksums.txt
  extra_files: &packages
    - glob: dist/packages/*

release:
  extra_files: *packages
