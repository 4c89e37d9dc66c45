# The Airflow provider. Its tools run inside airflow/: from the checkout's root,
# Python and mypy would take that folder for Airflow itself.

PYTHON ?= python3
IN_AIRFLOW = venv=$$($(PYTHON) airflow/tools/environment.py $(RELEASE_OF_AIRFLOW)) && cd airflow && PATH="$$venv/bin:$$PATH" &&
PIP_COMPILE = uv pip compile --quiet --upgrade --universal --python-version 3.10 --no-python-downloads \
	--no-annotate --custom-compile-command 'make airflow-lock'

.PHONY: lint-airflow test-airflow test-airflow-two wheel airflow-lock

lint: lint-airflow
# test-slow runs the example DAGs, on the same releases.
test-packages: test-airflow $(if $(TESTCLUSTER_MATRIX),test-airflow-two)
dist: wheel

lint-airflow: ## Run ruff and mypy on the Airflow provider
	$(IN_AIRFLOW) ruff check . && ruff format --check . && mypy

test-airflow: ## Run the Airflow provider's unit tests on Airflow 3
	$(IN_AIRFLOW) pytest -q

test-airflow-two: RELEASE_OF_AIRFLOW = 2.10
test-airflow-two: ## Run them on Airflow 2.10
	$(IN_AIRFLOW) pytest -q

wheel: ## Build the Airflow provider's wheel in dist/
	mkdir -p "$(DIST)" && rm -f "$(DIST)"/airflow_provider_reconcile-*.whl
	$(IN_AIRFLOW) python -m flit_core.wheel --outdir "$(abspath $(DIST))"

# Airflow 2.10 gets the packages of its own day, as its users have them.
airflow-lock: ## Pin the Python packages in airflow/requirements*.txt (needs uv)
	cd airflow && $(PIP_COMPILE) requirements.in -o requirements.txt
	cd airflow && $(PIP_COMPILE) --exclude-newer 2025-02-11 requirements-2.10.in -o requirements-2.10.txt
