name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      matrix:
        node: [20, 24]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      # With it, the script installs the S3 server of the tests.
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  kurrentdb:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    services:
      kurrentdb:
        image: docker.kurrent.io/kurrent-lts/kurrentdb:26.0.3
        env:
          KURRENTDB_CLUSTER_SIZE: '1'
          KURRENTDB_INSECURE: 'true'
        ports: ['127.0.0.1:2113:2113']
        options: >-
          --health-cmd "curl --fail --silent http://127.0.0.1:2113/health/live"
          --health-interval 5s --health-retries 24
    env:
      TURNLOG_TEST_ESDB_URL: esdb://127.0.0.1:2113?tls=false
      TURNLOG_TEST_STORES: eventstoredb
      TURNLOG_TEST_NO_SKIP: '1'
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
          cache: npm
      - run: npm ci
      # The runner's image has PostgreSQL, from which the tests start a cluster of their own.
      - run: npm test -- libs/log/test/esdb apps/server/test

  compose:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - name: Make secrets
        run: |
          for name in POSTGRES_PASSWORD TURNLOG_OWNER_KEY TURNLOG_OWNER_PASSWORD; do
            echo "$name=$(openssl rand -hex 24)"
          done >> "$GITHUB_ENV"
      - run: docker compose up --build --wait
      - name: Write on one node and read on the other
        shell: bash
        run: |
          api() { curl --fail --silent --show-error --header "Authorization: Bearer $TURNLOG_OWNER_KEY" "$@"; }
          id=$(api --json '{"message":"hello"}' http://127.0.0.1:3000/v1/sessions | jq -r .session_id)
          api "http://127.0.0.1:3001/v1/sessions/$id/events" | jq -e '.items[0].type == "session.created"'
      - if: failure()
        run: docker compose logs
