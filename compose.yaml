# Two nodes, with the log on KurrentDB and the read models and blobs on PostgreSQL. See docs/eventstoredb.md.
name: turnlog

x-node: &node
  build: .
  init: true
  restart: unless-stopped
  # Longer than the time that a stopping node gives its running turns.
  stop_grace_period: 70s
  environment:
    TURNLOG_LOG_URL: esdb://kurrentdb:2113?tls=false
    TURNLOG_DATABASE_URL: postgres://turnlog@postgres/turnlog
    # Outside the URL, it needs no percent-encoding.
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it to a secret of your own}
    TURNLOG_OWNER_KEY: ${TURNLOG_OWNER_KEY:?set it to a secret of your own}
    TURNLOG_OWNER_PASSWORD: ${TURNLOG_OWNER_PASSWORD:?set it to a secret of your own}
  depends_on:
    kurrentdb:
      condition: service_healthy
    postgres:
      condition: service_healthy

services:
  node-1:
    <<: *node
    ports: ['127.0.0.1:3000:3000']

  node-2:
    <<: *node
    ports: ['127.0.0.1:3001:3000']

  kurrentdb:
    image: docker.kurrent.io/kurrent-lts/kurrentdb:26.0.3
    restart: unless-stopped
    environment:
      KURRENTDB_CLUSTER_SIZE: '1'
      # No TLS and no login: whoever reaches the port can read and write the whole log.
      KURRENTDB_INSECURE: 'true'
      # The stream browser of its web UI needs this.
      KURRENTDB_ENABLE_ATOM_PUB_OVER_HTTP: 'true'
    ports: ['127.0.0.1:2113:2113']
    volumes: ['kurrentdb:/var/lib/kurrentdb']
    healthcheck:
      test: ['CMD', 'curl', '--fail', '--silent', 'http://127.0.0.1:2113/health/live']
      interval: 5s
      retries: 24

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: turnlog
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to a secret of your own}
    volumes: ['postgres:/var/lib/postgresql/data']
    healthcheck:
      # Over TCP, since the server that sets up a new volume listens on its socket alone.
      test: ['CMD', 'pg_isready', '--host', '127.0.0.1', '--username', 'turnlog']
      interval: 5s
      retries: 24

volumes:
  kurrentdb:
  postgres:
