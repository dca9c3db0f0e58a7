# A fleet on one machine: Redis, three workers and the dashboard. See docs/deployment.md.
#
# Put SEEDS and WEBCRAWL_TOKEN in a file named .env, and run `docker compose up --build`.

x-webcrawl: &webcrawl
  build: .
  init: true
  restart: on-failure
  volumes:
    - storage:/storage
  environment:
    - WEBCRAWL_TOKEN
    - AWS_ACCESS_KEY_ID
    - AWS_SECRET_ACCESS_KEY
    - AWS_SESSION_TOKEN
    - AWS_DEFAULT_REGION
    - AWS_ENDPOINT_URL

services:
  redis:
    image: redis:7
    command: [redis-server, --appendonly, "yes"]
    restart: unless-stopped
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s

  worker:
    <<: *webcrawl
    restart: on-failure:5
    command:
      - crawl
      - ${SEEDS:-}
      - --job=job
      - --crawl-id=${CRAWL_ID:-crawl}
      - --set=REDIS_URL=redis://redis:6379
      - --set=WEBCRAWL_STORAGE=${STORAGE:-/storage}/${CRAWL_ID:-crawl}
      - --set=WEBCRAWL_CONTACT=${CONTACT:-}
    deploy:
      replicas: ${WORKERS:-3}
    depends_on:
      redis:
        condition: service_healthy

  # It exits until a worker has published its first piece, and is then started again.
  dashboard:
    <<: *webcrawl
    command: [serve, "${STORAGE:-/storage}/${CRAWL_ID:-crawl}", --host=0.0.0.0]
    ports:
      - 127.0.0.1:8080:8080
    depends_on:
      redis:
        condition: service_healthy

volumes:
  redis:
  storage:
