name: mcpdrift
description: Checks MCP servers against their pinned contracts, and fails on breaking drift.
branding: {icon: shield, color: blue}

inputs:
  mode:
    description: >-
      gate runs check --pr for a pull request, and check --release for a tag or the version in as.
      check compares servers with their contracts as the other inputs say. publish takes the report-dir of an earlier check,
      starts no server, and keeps an issue and a re-pin pull request per server up to date.
    default: check
  servers:
    description: Names of the servers to check, separated by spaces, commas or lines. By default, all.
    default: ""
  working-directory:
    description: Where to run. The config and contracts paths start here.
    default: .
  config:
    description: The config file, if not mcpdrift.yaml.
    default: ""
  contracts:
    description: The contracts folder, if not contracts/ beside the config.
    default: ""
  fail-on:
    description: "The least severity that fails the step: breaking, warning, info or never."
    default: breaking
  base:
    description: >-
      The git ref whose contracts to compare with, so that a re-pin cannot hide a break. auto is a pull
      request's base; for a tag or a version in as, it runs check --release.
      none is the checkout. Needs fetch-depth 0.
    default: auto
  locked:
    description: Fail if a live list differs at all from its pin in the checkout.
    default: "false"
  semver:
    description: Pass breaking changes only under a major version, and fail a bump that is too small.
    default: "false"
  unreleased:
    description: >-
      Report the version step needed since the last release, and require none. A run for a tag, or with as,
      ignores this. auto is true for a pull request under semver, once the repository has a release's tag.
    default: auto
  as:
    description: The version or tag being released. By default, the tag that the run is for.
    default: ""
  strict:
    description: Judge by pure schema containment, with no allowances.
    default: "false"
  smoke:
    description: >-
      After the check, send the calls that smoke may send unattended. results does so for the servers that have
      pinned result shapes, and reports changed results and failed calls. all does so for every server, and reports
      all that the calls show. none calls nothing.
    default: none
  published:
    description: After the check, run check --published, which holds a fresh install of your latest release to its contract.
    default: "false"
  jobs:
    description: How many servers to check at once.
    default: ""
  shard:
    description: I/N checks one share of the servers, for a matrix.
    default: ""
  timeout:
    description: How long one server may take, as in 90s.
    default: ""
  report-dir:
    description: The folder that check writes reports and snapshots to, and publish reads. By default, a temporary one.
    default: ""
  comment:
    description: Keep one comment on the pull request up to date. Needs write permission on pull-requests.
    default: "true"
  comment-key:
    description: Tells apart the comments of several checks on one pull request.
    default: ""
  issues:
    description: In publish mode, keep an issue per server that does not pass. Needs write permission on issues.
    default: "true"
  repin:
    description: In publish mode, offer each changed contract as a pull request. Needs write permission on contents and pull-requests.
    default: "true"
  binary:
    description: >-
      An mcpdrift command to use, by its path from the workspace or its name on PATH. With a mcpdrift-action
      of this Action's version beside it, as in a release's archive, nothing is fetched or built.
    default: ""
  token:
    description: The token for comments, issues and pull requests. The step that starts servers is not given it.
    default: ${{ github.token }}

outputs:
  result:
    description: passed, failed (findings), unreachable (a server could not be checked) or error (bad set-up).
    value: ${{ steps.check.outputs.result || steps.find.outputs.result }}
  exit-code:
    description: The exit code of mcpdrift check.
    value: ${{ steps.check.outputs.exit-code || steps.find.outputs.exit-code }}
  breaking:
    description: The number of breaking findings that are not waived.
    value: ${{ steps.check.outputs.breaking }}
  warnings:
    description: The number of warnings that are not waived.
    value: ${{ steps.check.outputs.warnings }}
  failed-servers:
    description: A JSON array of the servers whose findings fail the check.
    value: ${{ steps.check.outputs.failed-servers }}
  drifted-servers:
    description: A JSON array of the servers that differ from their contracts, harmlessly or not.
    value: ${{ steps.check.outputs.drifted-servers }}
  unreachable-servers:
    description: A JSON array of the servers that could not be checked.
    value: ${{ steps.check.outputs.unreachable-servers }}
  report-dir:
    description: The folder with report.json, report.md, report.html, report.sarif, junit.xml, metrics.prom and snapshots/.
    value: ${{ steps.check.outputs.report-dir }}
  binary:
    description: The path of the mcpdrift command, for later steps.
    value: ${{ steps.build.outputs.binary }}

runs:
  using: composite
  steps:
    - id: find
      name: Find mcpdrift
      shell: bash
      env:
        INPUT_BINARY: ${{ inputs.binary }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
      run: bash "$GITHUB_ACTION_PATH/cmd/mcpdrift-action/install.sh" find

    # Jobs that run servers can write to the cache, so the job that may push takes nothing from it.
    - id: cache
      if: steps.find.outputs.key != '' && inputs.mode != 'publish'
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/mcpdrift-built
        key: ${{ steps.find.outputs.key }}

    # A Go that the job set up stays in place.
    - if: steps.find.outputs.lacks-go == 'true' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/setup-go@924ae3a1cded613372ab5595356fb5720e22ba16 # v6.5.0
      with: {go-version: "1.26", cache: false}

    - id: build
      name: Build what is missing
      shell: bash
      env:
        INPUT_BINARY: ${{ inputs.binary }}
        ACTION_REF: ${{ github.action_ref }}
      run: bash "$GITHUB_ACTION_PATH/cmd/mcpdrift-action/install.sh" finish

    # Saved now, before any server has run.
    - if: steps.find.outputs.key != '' && inputs.mode != 'publish' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/mcpdrift-built
        key: ${{ steps.find.outputs.key }}

    - id: check
      name: Check the servers
      if: inputs.mode != 'publish'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        MCPDRIFT_BINARY: ${{ steps.build.outputs.binary }}
        INPUT_MODE: ${{ inputs.mode }}
        INPUT_SERVERS: ${{ inputs.servers }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_CONTRACTS: ${{ inputs.contracts }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_LOCKED: ${{ inputs.locked }}
        INPUT_UNRELEASED: ${{ inputs.unreleased }}
        INPUT_SEMVER: ${{ inputs.semver }}
        INPUT_AS: ${{ inputs.as }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_SMOKE: ${{ inputs.smoke }}
        INPUT_PUBLISHED: ${{ inputs.published }}
        INPUT_JOBS: ${{ inputs.jobs }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_TIMEOUT: ${{ inputs.timeout }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_REPORT_DIR: ${{ inputs.report-dir }}
      run: '"$RUNNER_TEMP/mcpdrift-bin/mcpdrift-action" check'

    - name: Comment on the pull request
      if: inputs.mode != 'publish'
      shell: bash
      env:
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_COMMENT_KEY: ${{ inputs.comment-key }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_REPORT_DIR: ${{ steps.check.outputs.report-dir }}
      run: '"$RUNNER_TEMP/mcpdrift-bin/mcpdrift-action" comment'

    - name: Update issues and pull requests
      if: inputs.mode == 'publish'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        MCPDRIFT_BINARY: ${{ steps.build.outputs.binary }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_CONTRACTS: ${{ inputs.contracts }}
        INPUT_ISSUES: ${{ inputs.issues }}
        INPUT_REPIN: ${{ inputs.repin }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_REPORT_DIR: ${{ inputs.report-dir }}
      run: '"$RUNNER_TEMP/mcpdrift-bin/mcpdrift-action" publish'

    - name: Give the verdict
      if: inputs.mode != 'publish'
      shell: bash
      env:
        CODE: ${{ steps.check.outputs.exit-code }}
      run: exit "$CODE"
