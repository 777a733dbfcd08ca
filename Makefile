PYTHON ?= python3
TOX := .venv/bin/tox
# Two suites at a time; each prints its output when it ends.
IN_PARALLEL := $(TOX) run-parallel --parallel 2 --parallel-no-spinner

# Longest first.
ENGINES ?= spark,spark3,databricks,athena,trino,bigquery,clickhouse,snowflake
VERSIONS := dbt-1.8,dbt-1.10,dbt-1.12,airflow2,dbt-2

.PHONY: demo airflow-demo test test-warehouses test-versions test-more lint

demo: $(TOX)
	$(TOX) -q -e demo

airflow-demo: $(TOX)
	$(TOX) -q -e airflow-demo

test: $(TOX)
	$(IN_PARALLEL)

# One engine alone: make test-warehouses ENGINES=spark
test-warehouses: $(TOX)
	$(IN_PARALLEL) -e $(ENGINES)

test-versions: $(TOX)
	$(IN_PARALLEL) -e $(VERSIONS)

# Both of those, in one pool.
test-more: $(TOX)
	$(IN_PARALLEL) -e $(ENGINES),$(VERSIONS)

lint: $(TOX)
	$(TOX) -e lint

$(TOX):
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet tox tox-uv uv
