# keyx on one machine. Copy .env.example to .env, fill it in, and run `docker compose up --build --detach` here.
name: keyx

x-running: &running
  restart: unless-stopped
  logging:
    driver: local # Unlike the default, it rotates its files.

x-settings: &settings
  # The password stays out of this URL, and so may hold any character.
  KEYX_DATABASE_URL: postgresql://keyx@postgres:5432/keyx
  PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
  KEYX_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
  KEYX_DEVICE: cpu

x-build: &build
  context: ..
  dockerfile: docker/Dockerfile
  target: cpu

x-keyx: &keyx
  <<: *running
  build: *build
  env_file:
    - path: .env
      required: false
  environment: *settings
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy
  init: true
  stop_grace_period: 15s
  read_only: true
  volumes:
    - /tmp # On disk, since uploads pass through it.
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-check: &check
  interval: 30s
  timeout: 20s
  retries: 3
  start_period: 2m

services:
  postgres:
    <<: *running
    image: postgres:17
    environment:
      POSTGRES_USER: keyx
      POSTGRES_DB: keyx
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    shm_size: 256mb
    stop_grace_period: 1m
    healthcheck:
      <<: *check
      interval: 5s
      # Over TCP, where the server that sets up a new volume does not listen.
      test: [CMD, pg_isready, --host, "127.0.0.1", --port, "5432", --username, keyx]

  redis:
    <<: *running
    image: redis:7.2
    user: redis
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    command:
      - sh
      - -c
      - |
        case "$$REDISCLI_AUTH" in *[!A-Za-z0-9._~-]*)
          echo "REDIS_PASSWORD goes into URLs, so it may hold only letters, digits and . _ ~ -" >&2
          exit 1
        esac
        exec redis-server --bind 0.0.0.0 --port 6379 --requirepass "$$REDISCLI_AUTH" \
          --appendonly yes --save "" --maxmemory-policy noeviction
    volumes:
      - redis:/data
    healthcheck:
      <<: *check
      interval: 5s
      # Without -e, an answer such as LOADING would count as success.
      test: [CMD, redis-cli, -e, -h, "127.0.0.1", -p, "6379", ping]

  migrate:
    <<: *keyx
    command: [keyx, db, upgrade]
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy
      redis: # So that only its own message shows where its password is refused.
        condition: service_healthy

  intake:
    <<: *keyx
    command: [keyx, worker, intake, harvest]
    healthcheck:
      <<: *check
      test: [CMD, keyx, health, intake, harvest]

  scorer:
    <<: *keyx
    command: [keyx, worker, cpu, --concurrency, "${WORKER_PROCESSES:-2}"]
    healthcheck:
      <<: *check
      test: [CMD, keyx, health, cpu]

  tagger:
    <<: *keyx
    command: [keyx, worker, gpu, --concurrency, "${WORKER_PROCESSES:-2}"]
    deploy:
      replicas: ${CPU_TAGGERS:-1}
    healthcheck:
      <<: *check
      test: [CMD, keyx, health, gpu]

  tagger-gpu:
    <<: *keyx
    profiles: [gpu]
    build:
      <<: *build
      target: gpu
    command: [keyx, worker, gpu]
    environment:
      <<: *settings
      KEYX_DEVICE: cuda # It exits rather than run on the CPU unseen.
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]
    healthcheck:
      <<: *check
      test: [CMD, keyx, health, gpu]

  train:
    <<: *keyx
    build:
      <<: *build
      target: train
      args:
        TORCH_INDEX_URL: ${TORCH_INDEX_URL:-}
    command: [keyx, worker, train]
    healthcheck:
      <<: *check
      test: [CMD, keyx, health, train]

  beat:
    <<: *keyx
    command: [keyx, worker, beat]
    healthcheck:
      <<: *check
      test: [CMD, keyx, health, beat]

  api:
    <<: *keyx
    command: [keyx, serve, --host, "0.0.0.0", --port, "8000"]
    environment:
      <<: *settings
      KEYX_API_TOKEN: ${KEYX_API_TOKEN:?set it in .env}
    ports:
      - ${API_ADDRESS:-127.0.0.1:8000}:8000
    healthcheck:
      <<: *check
      test:
        - CMD
        - python
        - -c
        # Not urlopen, which would go through any proxy that Docker sets.
        - |
          from http.client import HTTPConnection
          api = HTTPConnection("127.0.0.1", 8000)
          api.request("GET", "/healthz")
          raise SystemExit(api.getresponse().status != 200)

volumes:
  postgres:
  redis:
