# Fails a pull request or a release that breaks a pinned MCP contract.
name: contract

on:
  pull_request:
  merge_group:
  workflow_call: # from the workflow that publishes, before it does
    inputs:
      version:
        description: The tag or version being released.
        required: true
        type: string
  release: # too late to stop a release made by hand, but it tells you
    types: [published]

permissions: {}

concurrency:
  group: contract-${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
      pull-requests: write # for one comment
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # to compare with the contracts of the base branch or the last tag
          persist-credentials: false
      # Install and build here whatever the servers' commands need.
      - uses: actions/setup-go@v6
        with:
          go-version: stable
      - uses: ./
        with:
          mode: gate # mcpdrift check --pr, or for a release, check --release
          as: ${{ inputs.version || github.event.release.tag_name }}
