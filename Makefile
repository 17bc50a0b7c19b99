# With ROS 2 sourced its rclpy is used; without, the ROS wheels go into a venv of their own.
PYTHON ?= python3
# An rclpy inside an active venv is no sourced ROS, since a new venv could not import it.
SOURCED = import rclpy, sys; exit(sys.prefix != sys.base_prefix and sys.prefix in rclpy.__file__)
ifeq ($(shell $(PYTHON) -c '$(SOURCED)' 2>/dev/null && echo sourced),sourced)
VENV ?= .venv-ros
VENV_FLAGS = --system-site-packages
SIM_EXTRAS =
TEST_EXTRAS = [test]
else
VENV ?= .venv
SIM_EXTRAS = [ros]
TEST_EXTRAS = [ros,bag,test,test-wheels]
endif
BIN = $(VENV)/bin
# Only what is imported gets compiled, and only once.
INSTALL = $(BIN)/python -m pip install --quiet --no-compile
unexport PYTHONDONTWRITEBYTECODE

.PHONY: sim test thorough lint figures animation

sim: $(VENV)/for-sim
	@mkdir -p out && rm -f out/sim.jsonl
	$(BIN)/python -m forage_bandit sim --log out/sim.jsonl $(ARGS)
	@$(BIN)/python -m forage_bandit report out/sim.jsonl --out out/sim.html

animation: sim
	$(BIN)/python -m forage_bandit report out/sim.jsonl --out docs/images/demo.gif
	rm -f out/plume.jsonl
	$(BIN)/python -m forage_bandit sim --field plume --set source_radius=0.8 --log out/plume.jsonl
	$(BIN)/python -m forage_bandit report out/plume.jsonl --out docs/images/plume.gif

# The nodes' tests mostly wait, so four run side by side.
test: $(VENV)/for-tests
	$(BIN)/python -m pytest --numprocesses 4 --dist loadfile $(ARGS)

thorough: $(VENV)/for-tests
	$(BIN)/python -m pytest --numprocesses 3 --dist worksteal --thorough -m thorough $(ARGS)

figures: $(VENV)/for-tests
	$(BIN)/python benchmarks/figures.py $(ARGS)

lint: $(VENV)/for-tests
	$(INSTALL) ruff==0.17.8 mypy==2.5.0
	$(BIN)/python -m ruff check .
	$(BIN)/python -m mypy

$(VENV)/made:
	$(PYTHON) -m venv $(VENV_FLAGS) $(VENV)
	@echo "Installing into $(VENV); this takes about a minute."
	@touch $@

$(VENV)/for-sim: setup.py | $(VENV)/made
	$(INSTALL) --editable '.$(SIM_EXTRAS)'
	@touch $@

# launch_testing's plugin does not work with pytest 8.4 or later.
$(VENV)/for-tests: setup.py | $(VENV)/made
	$(INSTALL) --editable '.$(TEST_EXTRAS)' 'pytest<8.4'
	@touch $@
