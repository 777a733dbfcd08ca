PYTHON ?= python3
TOX := .venv/bin/tox
# Two suites at a time; each prints its output when it ends.
IN_PARALLEL := $(TOX) run-parallel --parallel 2 --parallel-no-spinner

.PHONY: demo airflow-demo test test-warehouses test-versions lint

demo: $(TOX)
	$(TOX) -q -e demo

airflow-demo: $(TOX)
	$(TOX) -q -e airflow-demo

test: $(TOX)
	$(IN_PARALLEL)

# One engine alone: make test-warehouses ENGINES=spark
test-warehouses: $(TOX)
	$(IN_PARALLEL) $(if $(ENGINES),-e $(ENGINES),-m warehouses)

test-versions: $(TOX)
	$(IN_PARALLEL) -m versions

lint: $(TOX)
	$(TOX) -e lint

$(TOX):
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet tox tox-uv uv
