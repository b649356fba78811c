# Each target is one `uv run` line. Where uv is missing, it is first installed into .tools/.
UV := $(shell command -v uv 2>/dev/null || echo .tools/bin/uv)

.PHONY: demo test quick lint bench

demo: | $(UV)
	$(UV) run --locked --no-dev swarmboard demo $(ARGS)

test: | $(UV)
	$(UV) run --locked --all-extras pytest -n auto --maxprocesses 4 --dist worksteal $(ARGS)

quick:
	$(MAKE) test ARGS='-m "not browser and not fault" tests/boards tests/spec tests/members tests/evidence $(ARGS)'

lint: | $(UV)
	$(UV) run --locked --all-extras ruff check .
	$(UV) run --locked --all-extras ruff format --check .
	$(UV) run --locked --all-extras mypy
	$(UV) run --locked --all-extras lint-imports

bench: | $(UV)
	$(UV) run --locked --all-extras python -m benchmarks $(ARGS)

# Run from / because pyenv would otherwise insist on the Python that .python-version names.
.tools/bin/uv:
	cd / && { python3 -m venv "$(CURDIR)/.tools" && "$(CURDIR)/.tools/bin/pip" install --quiet uv \
		|| python3 -m pip install --quiet --upgrade --target "$(CURDIR)/.tools" uv; }
