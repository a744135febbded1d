PYTHON ?= python3
BIN := .venv/bin
WITH_TOOLS := PATH="$(CURDIR)/.tools/bin:$$PATH"

.PHONY: demo serve test test-all test-agents check-deploy lint schemas broker soak bench

demo: .venv/.workers  ## A call and a speech through both workers, in process
	@$(BIN)/sayline demo

serve: .venv/.workers  ## The handlers over HTTP and WebSocket on 127.0.0.1:8000, until Ctrl-C
	@$(BIN)/sayline serve

broker:  ## Apache Kafka on 127.0.0.1:9092, until Ctrl-C; needs Java 17 and Maven
	@$(PYTHON) deploy/broker/launcher.py

test: .venv/.everything
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal -m 'not slow and not deploy'

test-all: .venv/.bench test-agents
	$(WITH_TOOLS) $(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

test-agents: build/agents/.installed  ## The adapters, with the real Pipecat and LiveKit Agents
	build/agents/bin/pytest tests/agents/frameworks

check-deploy: .venv/.everything  ## The image, Compose and the chart; docs/kubernetes.md lists its tools
	$(WITH_TOOLS) $(BIN)/pytest -n 2 --dist loadfile -m deploy tests/deploy

soak: .venv/.everything  ## 30 minutes of random faults on a real broker; needs kcat too
	$(BIN)/python -m tests.faults.soak

bench: .venv/.bench build/peers/.installed  ## 20 minutes on two quiet cores; rewrites docs/results/speed.md
	OMP_NUM_THREADS=1 $(BIN)/python benchmarks/speed.py --page docs/results/speed.md

lint: .venv/.everything
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

schemas: .venv/.everything  ## schemas/asyncapi.yaml and schemas/json, from the message classes
	$(BIN)/python tools/write_schemas.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.workers: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

# On Linux, pip's default PyTorch brings 4 GB of CUDA libraries, which no test needs. pip keeps a
# PyTorch that is already in .venv, so install its CPU build first to do without them.
.venv/.everything: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[librdkafka,training,translation,dev]'
	@touch $@ .venv/.workers

.venv/.bench: .venv/.everything
	$(BIN)/pip install --quiet --editable '.[bench]'
	@touch $@

build/peers/.installed: pyproject.toml benchmarks/loops/peers.txt
	$(PYTHON) -m venv build/peers
	build/peers/bin/pip install --quiet --editable . --requirement benchmarks/loops/peers.txt
	@touch $@

# The frameworks are large, and hold back packages that .venv has, so they get their own environment.
build/agents/.installed: pyproject.toml
	$(PYTHON) -m venv build/agents
	build/agents/bin/pip install --quiet --editable '.[librdkafka,livekit,pipecat]' hypothesis pytest
	@touch $@
