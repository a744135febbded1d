# Kafka, the topics and both workers, for one machine. In this folder: docker compose up
# The server needs no broker, and starts only when it is named: docker compose up server
name: sayline

x-sayline: &sayline
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  environment:
    SAYLINE_BOOTSTRAP_SERVERS: kafka:19092
    SAYLINE_HTTP_PORT: 8080
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

# A worker has no name or port on the host, so `--scale` can start several.
x-worker: &worker
  <<: *sayline
  depends_on:
    topics:
      condition: service_completed_successfully
  healthcheck: &ready
    test:
      - CMD
      - python
      - -c
      - >-
        import http.client, sys;
        worker = http.client.HTTPConnection("127.0.0.1:8080");
        worker.request("GET", "/readyz");
        sys.exit(worker.getresponse().status != 200)
    interval: 10s
    timeout: 5s
    start_period: 60s
  restart: on-failure
  stop_grace_period: 60s

services:
  kafka:
    image: apache/kafka:4.4.0
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      # A client goes on to the address that it is told, and the host cannot resolve `kafka`.
      KAFKA_LISTENERS: HOST://:9092,CONTAINERS://:19092,CONTROLLER://127.0.0.1:29092
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,CONTAINERS://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,CONTAINERS:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: CONTAINERS
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:29092
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      # Or an early client would make a topic of one partition.
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 10s
      timeout: 20s
      start_period: 120s

  topics:
    <<: *sayline
    command: [topics, create]
    depends_on:
      kafka:
        condition: service_healthy

  nlg:
    <<: *worker
    command: [worker, nlg]

  punctuation:
    <<: *worker
    command: [worker, punctuation]

  server:
    <<: *sayline
    profiles: [server]
    # A published port arrives on the container's own address, and there the server needs a token.
    command: [serve, --host, 0.0.0.0, --port, "8080"]
    environment:
      SAYLINE_TOKEN:  # from your shell
    ports: ["127.0.0.1:8000:8080"]
    healthcheck: *ready
    restart: on-failure:3
    stop_grace_period: 60s

volumes:
  kafka:
