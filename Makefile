PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
# franky has wheels for this platform alone, so it is not in the lock file. Elsewhere its tests are skipped.
FRANKY_SIM := $(if $(filter Linux-x86_64,$(shell uname -s)-$(shell uname -m)),build/franky-sim/.installed)
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

# Each gives the Debian package to install, unless the machine has the program or library already.
program = $(if $(shell command -v $(1)),,$(2))
library = $(if $(shell /sbin/ldconfig -p 2>/dev/null | grep -F $(1)),,$(2))
MISSING = $(call program,redis-server,redis-server) $(call library,libOSMesa.so,libosmesa6) \
	$(call library,libGL.so,libgl1) $(call library,libglib-2.0.so,libglib2.0-0)
# pip compiles evdev, which robosuite needs. Debian ships Python's headers and venv module apart from Python.
MISSING += $(call program,cc,build-essential) $(shell $(PYTHON) -c 'import importlib.util, os, sysconfig; \
	os.path.exists(sysconfig.get_path("include") + "/Python.h") or print("python3-dev"); \
	importlib.util.find_spec("ensurepip") or print("python3-venv")')
test: MISSING += $(if $(shell command -v chromium-browser || command -v google-chrome),,$(call program,chromium,chromium))
test: MISSING += $(call program,ps,procps) $(call program,pg_virtualenv,postgresql) $(call library,libusb-1.0.so,libusb-1.0-0)

.PHONY: run test lint format bench bench-console bench-learning bench-success bench-tracking lock system-packages

run: $(INSTALLED)
	@exec $(BIN)/pivotlab up $(ARGS)

test: lint $(FRANKY_SIM)
	$(BIN)/pytest $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(INSTALLED)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

bench: $(INSTALLED)
	$(BIN)/python -m benchmarks.plans
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.rearrange_step
	$(BIN)/python -m benchmarks.interfaces

bench-learning: $(INSTALLED)
	$(BIN)/pip install --constraint requirements.lock --editable '.[bench]'
	$(BIN)/python -m benchmarks.learning

bench-console: $(INSTALLED)
	$(BIN)/pivotlab run examples/paper-box.toml --out build/console-result
	$(BIN)/python -m benchmarks.console build/console-result

bench-success: $(INSTALLED)
	$(BIN)/python -m benchmarks.success

# MLflow gets an environment of its own, as it would change the versions in ours.
bench-tracking: $(INSTALLED)
	$(PYTHON) -m venv build/mlflow
	build/mlflow/bin/pip install mlflow==3.19.0
	$(BIN)/python -m benchmarks.tracking --mlflow $(CURDIR)/build/mlflow/bin/mlflow

# Resolves in an environment of its own, so that nothing installed by hand gets in.
lock:
	$(PYTHON) -m venv --clear build/lock
	build/lock/bin/pip install --editable '.[dev]'
	sed -i '2,$$d' requirements.lock
	build/lock/bin/pip freeze --exclude-editable | sed 's/+cpu$$//' >> requirements.lock

$(INSTALLED): requirements.lock | system-packages
	@$(PYTHON) -c 'import sys; sys.version_info[:2] in [(3, 11), (3, 12)] or sys.exit( \
		"Pivot Lab needs Python 3.11 or 3.12. Name one, as in: make run PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --requirement requirements.lock
	test -x $(BIN)/pivotlab || $(BIN)/pip install --no-deps --editable .
	touch $@

# The emulator gets an environment of its own, as its Pinocchio needs a newer NumPy than ours.
build/franky-sim/.installed: tests/rearrange/franky-sim.lock $(INSTALLED)
	$(BIN)/pip install --no-deps franky-control==2.0.0 --editable .
	$(PYTHON) -m venv --clear build/franky-sim
	build/franky-sim/bin/pip install --requirement $<
	touch $@

system-packages:
	@missing="$(strip $(MISSING))"; \
	if [ -z "$$missing" ]; then :; \
	elif command -v apt-get >/dev/null; then \
		echo "Installing system packages with $(strip $(SUDO) apt-get): $$missing"; \
		$(SUDO) apt-get update -qq; \
		$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $$missing; \
	else \
		echo "There is no apt-get here. If a later step fails, install your system's equivalents of: $$missing"; \
	fi
