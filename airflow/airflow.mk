# The Airflow provider. Its tools run inside airflow/: from the checkout's root,
# Python and mypy would take that folder for Airflow itself.

PYTHON ?= python3
IN_AIRFLOW = venv=$$($(PYTHON) airflow/tools/environment.py) && cd airflow && PATH="$$venv/bin:$$PATH" &&

.PHONY: lint-airflow test-airflow wheel airflow-lock

lint: lint-airflow
test-all: test-airflow
dist: wheel

lint-airflow: ## Run ruff and mypy on the Airflow provider
	$(IN_AIRFLOW) ruff check . && ruff format --check . && mypy

test-airflow: ## Run the Airflow provider's unit tests
	$(IN_AIRFLOW) pytest -q

wheel: ## Build the Airflow provider's wheel in dist/
	mkdir -p "$(DIST)" && rm -f "$(DIST)"/airflow_provider_reconcile-*.whl
	$(IN_AIRFLOW) python -m flit_core.wheel --outdir "$(abspath $(DIST))"

airflow-lock: ## Pin the newest Python packages in airflow/requirements.txt (needs uv)
	cd airflow && uv pip compile --quiet --upgrade --universal --python-version 3.10 --no-python-downloads \
		--no-annotate --custom-compile-command 'make airflow-lock' requirements.in -o requirements.txt
