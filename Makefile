# With ROS 2 sourced its rclpy is used; without, the ROS wheels go into a venv of their own.
PYTHON ?= python3
ifeq ($(shell $(PYTHON) -c 'import rclpy' 2>/dev/null && echo sourced),sourced)
VENV ?= .venv-ros
VENV_FLAGS = --system-site-packages
EXTRAS ?= test
else
VENV ?= .venv
EXTRAS ?= test,bag,ros
endif
BIN = $(VENV)/bin

.PHONY: sim test lint setup

sim: setup
	@mkdir -p out && rm -f out/sim.jsonl
	$(BIN)/python -m forage_bandit sim --log out/sim.jsonl $(ARGS)
	@$(BIN)/python -m forage_bandit report out/sim.jsonl --out out/sim.html

test: setup
	$(BIN)/python -m pytest $(ARGS)

lint: setup
	$(BIN)/python -m pip install --quiet ruff==0.17.8 mypy==2.5.0
	$(BIN)/python -m ruff check .
	$(BIN)/python -m mypy

setup: $(VENV)/installed

# launch_testing's plugin does not work with pytest 8.4 or later.
$(VENV)/installed: setup.py
	$(PYTHON) -m venv $(VENV_FLAGS) $(VENV)
	@echo "Installing into $(VENV); this takes about a minute."
	$(BIN)/python -m pip install --quiet --editable '.[$(EXTRAS)]' 'pytest<8.4'
	touch $@
