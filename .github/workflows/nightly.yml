# Checks the live MCP servers every night, and keeps an issue and a re-pin pull request per server.
name: nightly

on:
  schedule:
    - cron: "23 3 * * *"
  workflow_dispatch:

permissions: {}

concurrency:
  group: mcpdrift-nightly

jobs:
  # This job runs the servers' code, so it can write nothing.
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # for earlier pins
          persist-credentials: false
      # Install and build here whatever the servers' commands need.
      - uses: actions/setup-go@v6
        with:
          go-version: stable
      - uses: ./
        with:
          fail-on: warning # a rewritten description changes what an agent does
          smoke: results # calls the reads of servers that have had: mcpdrift smoke NAME --pin
          report-dir: ${{ runner.temp }}/mcpdrift-report
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: mcpdrift-report
          path: ${{ runner.temp }}/mcpdrift-report
          overwrite: true

  # This job can write, so it starts no server and holds none of their secrets.
  publish:
    needs: check
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: write # for the re-pin branches
      issues: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # for earlier pins
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          name: mcpdrift-report
          path: ${{ runner.temp }}/mcpdrift-report
      - uses: ./
        with:
          mode: publish
          report-dir: ${{ runner.temp }}/mcpdrift-report
