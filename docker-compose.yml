# Passwords come from the environment or from .env; see docs/deployment.md.
name: pivotlab

x-app: &app
  build: .
  init: true
  restart: unless-stopped
  volumes:
    - data:/data
  environment:
    DATABASE_URL: postgres://pivotlab:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}@postgres/pivotlab
    PIVOTLAB_REDIS_URL: redis://:${REDIS_PASSWORD:?set REDIS_PASSWORD}@redis/0
    PIVOTLAB_SECRET_KEY: ${PIVOTLAB_SECRET_KEY:-}
    PIVOTLAB_HOSTS: ${PIVOTLAB_HOSTS:-}
    PIVOTLAB_BEHIND_TLS: ${PIVOTLAB_BEHIND_TLS:-}
    PIVOTLAB_CORES_PER_RUN: ${PIVOTLAB_CORES_PER_RUN:-}

x-worker: &worker
  <<: *app
  command: celery --app workers.tasks worker --queues training
  healthcheck:
    test: [CMD-SHELL, "celery --app workers.tasks inspect ping --timeout 10 --destination celery@$$(uname -n)"]
    interval: 60s
    timeout: 30s
  depends_on:
    web: { condition: service_healthy }

services:
  web:
    <<: *app
    command: >-
      sh -c "django-admin migrate &&
      exec uvicorn webapp.asgi:application --host 0.0.0.0 --lifespan on --no-access-log --timeout-graceful-shutdown 2"
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 60s
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_healthy }

  worker: *worker

  checker:
    <<: *worker
    command: celery --app workers.tasks worker --queues short

  simulated-cells:
    <<: *worker
    command: celery --app workers.tasks worker --queues simulated-cells --concurrency 4

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: 1, capabilities: [gpu] }

  robot-worker:
    <<: *worker
    profiles: [robot]
    command: celery --app workers.tasks worker --queues cell-${PIVOTLAB_CELL:-bench}
    devices:
      - /dev/bus/usb # the camera

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set REDIS_PASSWORD}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

  postgres:
    image: postgres:15
    restart: unless-stopped
    volumes:
      - postgres:/var/lib/postgresql/data
    environment:
      POSTGRES_USER: pivotlab
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, pivotlab]
      interval: 5s

volumes:
  data:
  postgres:
