PYTHON ?= python3
TOX := .venv/bin/tox
# Two suites at a time, in the order given; each prints its output when it ends.
IN_PARALLEL := $(TOX) run-parallel --parallel 2 --parallel-no-spinner

# Each list has the longest first.
QUICK := duckdb,postgres,airflow,report,dataform,lint
ENGINES ?= athena,trino,bigquery,spark,spark3,databricks,snowflake,clickhouse
VERSIONS := dbt-1.8,dbt-1.12,dbt-1.10,airflow2,dbt-2

.PHONY: demo airflow-demo test test-warehouses test-versions test-all lint format reference benchmark lock

demo airflow-demo lint format reference: $(TOX)
	$(TOX) -q -e $@

test: $(TOX)
	$(IN_PARALLEL) -e $(QUICK)

# One engine alone: make test-warehouses ENGINES=spark
test-warehouses: $(TOX)
	$(IN_PARALLEL) -e $(ENGINES)

test-versions: $(TOX)
	$(IN_PARALLEL) -e $(VERSIONS)

test-all: $(TOX)
	$(IN_PARALLEL) -e $(ENGINES),$(QUICK),$(VERSIONS)

# Another one: make benchmark NAME=status
NAME := commands
benchmark: $(TOX)
	$(TOX) -q -e benchmark -- -m benchmarks.$(NAME) $(OPTIONS)

lock: $(TOX)
	scripts/lock.sh $$(echo $(QUICK),$(ENGINES),$(VERSIONS) | tr , ' ')

$(TOX): tests/locks/tools.txt
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --constraint $< tox tox-uv uv
	touch $@
