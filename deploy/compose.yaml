# One NATS server, `relay serve` and, with `--profile workers`, a worker, on one host. See docs/operations.md.
#
# Set `host = "0.0.0.0"` under [web] in the clone's relay.toml, and put tokens in relay.env here. Then, in this folder:
#
#   sed -i.bak 's/PROJECT/shop-3fa9/g' nats/permissions.conf   # your project's name
#   export NATS_RELAY_PASSWORD=... NATS_ADMIN_PASSWORD=... NATS_READER_PASSWORD=... NATS_SUBSCRIBER_PASSWORD=...
#   export SERVER_CLONE=/srv/shop                              # a clone that user 1000 owns
#   docker compose up -d                                       # with WORKER_CLONE and --profile workers, a worker too
#
# The image has no agent program, toolchain or git login: build your own on it, and name that in RELAY_IMAGE.
# NATS is not published, so run commands with `docker compose exec serve relay ...`, beginning with `doctor`.
name: relay

x-relay: &relay
  image: ${RELAY_IMAGE:-relay}
  build: { context: .., dockerfile: deploy/Dockerfile }
  depends_on: [nats]
  restart: unless-stopped
  stop_grace_period: 60s
  # Slack, forge and model tokens.
  env_file: [{ path: relay.env, required: false }]
  environment:
    RELAY_STORE: nats://relay:${NATS_RELAY_PASSWORD:?choose a password of letters and digits}@nats:4222

services:
  nats:
    image: nats:2.15
    command: [--config, /etc/relay-nats/single.conf]
    restart: unless-stopped
    environment:
      NATS_DATA: '"/data"'
      NATS_RELAY_PASSWORD: '"${NATS_RELAY_PASSWORD:?choose a password of letters and digits}"'
      NATS_ADMIN_PASSWORD: '"${NATS_ADMIN_PASSWORD:?choose another password}"'
      NATS_READER_PASSWORD: '"${NATS_READER_PASSWORD:?choose a third}"'
      NATS_SUBSCRIBER_PASSWORD: '"${NATS_SUBSCRIBER_PASSWORD:?choose a fourth}"'
    volumes: ["./nats:/etc/relay-nats:ro", "nats:/data"]

  serve:
    <<: *relay
    ports: ["127.0.0.1:7400:7400"]
    volumes: ["${SERVER_CLONE:?name a clone of your repository}:/srv/project", "serve:/var/lib/relay"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:7400/health', timeout=8)"]
      interval: 30s
      timeout: 10s

  worker:
    <<: *relay
    profiles: [workers]
    command: [worker, --name, compose]
    volumes: ["${WORKER_CLONE:-./worker-clone}:/srv/project", "worker:/var/lib/relay"]

volumes:
  nats:
  serve:
  worker:
