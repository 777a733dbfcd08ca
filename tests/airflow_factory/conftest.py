import json
import logging
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.airflow_factory.projects import BIN, REPOSITORY, DagFolder, run, succeed
from tests.airflow_factory.stand_ins import http_server

# Airflow reads its settings on import, before any fixture runs.
AIRFLOW_HOME = Path(tempfile.mkdtemp(prefix="airflow_home_"))
for name in [name for name in os.environ if name.startswith(("AIRFLOW", "DBT_", "KUBERNETES_"))]:
    del os.environ[name]
os.environ.update(line.split("=", 1) for line in (REPOSITORY / "scripts" / "quiet.env").read_text().split())
os.environ.update(
    AIRFLOW_HOME=str(AIRFLOW_HOME),
    AIRFLOW__CORE__LOAD_EXAMPLES="False",
    AIRFLOW__COSMOS__CACHE_DIR=str(AIRFLOW_HOME / "cache"),
    # Airflow 2 cannot encrypt with the newest `cryptography`.
    AIRFLOW__CORE__FERNET_KEY="",
    # No test may find the machine's own cluster or Docker engine.
    KUBECONFIG=str(AIRFLOW_HOME / "no_cluster"),
    DOCKER_HOST=f"unix://{AIRFLOW_HOME}/no_docker",
)


def pytest_unconfigure():
    shutil.rmtree(AIRFLOW_HOME)


SHOP = {
    "seeds/countries.csv": "code\nNL\n",
    "models/orders.sql": "select 1 as id from {{ ref('countries') }}",
    "models/paid.sql": "{{ config(materialized='ephemeral') }} select * from {{ ref('orders') }}",
    "models/recent.sql": "{{ config(materialized='ephemeral') }} select * from {{ ref('paid') }}",
    "models/revenue.sql": "select * from {{ ref('recent') }}",
    "models/lone.sql": "select 1 as id",
    "selectors.yml": """
        selectors:
          - name: nightly
            definition: {method: path, value: models/lone.sql}
    """,
    "models/schema.yml": """
        models:
          - {name: orders, columns: [{name: id, data_tests: [unique]}]}
          - {name: paid, columns: [{name: id, data_tests: [not_null]}]}
    """,
    "tests/revenue_has_orders.sql": "select id from {{ ref('revenue') }} except select id from {{ ref('orders') }}",
}


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """A project without this package, parsed by dbt."""
    return DagFolder(tmp_path_factory.mktemp("shop")).with_project(SHOP, package=False)


@pytest.fixture(scope="session")
def airflow_database():
    succeed(run(BIN / "airflow", "db", "migrate"))


@pytest.fixture
def folder(tmp_path, shop):
    """The three files that a DAG needs, for `shop`."""
    shutil.copy(shop.path / "manifest.json", tmp_path)
    return DagFolder(tmp_path).write(
        {
            "base/airflow": "dag: {dag_id: shop}",
            "base/dbt": f"target: dev\nproject_dir_path: {shop.project}\nprofile_dir_path: {shop.project}",
            "base/execution_env": "type: bash",
        }
    )


@pytest.fixture
def server():
    with http_server() as running:
        yield running


@pytest.fixture
def cluster(server, monkeypatch):
    """The stand-in server as Airflow's Kubernetes cluster."""
    kube_config = {
        "current-context": "here",
        "contexts": [{"name": "here", "context": {"cluster": "here"}}],
        "clusters": [{"name": "here", "cluster": {"server": server.url}}],
    }
    connection = {"conn_type": "kubernetes", "extra": {"kube_config": json.dumps(kube_config)}}
    monkeypatch.setenv("AIRFLOW_CONN_KUBERNETES_DEFAULT", json.dumps(connection))
    return server


@pytest.fixture
def caplog(caplog):
    """Airflow replaces the root logger's handlers whenever it first sets up logging."""
    logger = logging.getLogger("dbt_artifacts_airflow")
    logger.addHandler(caplog.handler)
    yield caplog
    logger.removeHandler(caplog.handler)
