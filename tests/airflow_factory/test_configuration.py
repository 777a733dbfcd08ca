from datetime import datetime, timedelta, timezone

import pytest
import yaml
from airflow.providers.common.compat.sdk import DAG
from cosmos import DbtTaskGroup

from dbt_artifacts_airflow import AirflowDagFactory, ConfigError, DbtAirflowFactory, translate_configs
from dbt_artifacts_airflow.links import IS_AIRFLOW_2
from tests.airflow_factory.projects import REPOSITORY, rendered

LONE = "dbt.lone_run"


def schedule_of(dag):
    return dag.schedule_interval if IS_AIRFLOW_2 else dag.schedule


def command_of(task):
    return task.build_cmd(rendered(task), task.add_cmd_flags())[0]


def test_the_environment_is_merged_over_base(folder):
    dag = folder.write(
        {
            "base/airflow": """
                dag: {dag_id: shop, schedule_interval: "0 12 * * *", tags: [a, b]}
                default_args: {owner: data, retries: 0, retry_delay: 5m, start_date: 2021-10-20T00:00:00}
            """,
            "prod/airflow": "dag: {tags: [c]}\ndefault_args: {retries: 3}",
            "base/bash": "envs: {KEPT: base, CHANGED: base, REMOVED: base}",
            "prod/bash": "envs: {CHANGED: prod, REMOVED: null}",
            "base/cosmos": "operator_args: {vars: {sample: true}}",
            "prod/cosmos": "operator_args: {vars: {}}",
        }
    ).dag()
    task = dag.get_task(LONE)
    assert (dag.dag_id, schedule_of(dag), set(dag.tags)) == ("shop", "0 12 * * *", {"c"})
    assert (task.owner, task.retries, task.retry_delay) == ("data", 3, timedelta(minutes=5))
    assert task.env == {"KEPT": "base", "CHANGED": "prod"}
    assert task.vars is None


def test_the_factory_names_the_dag_and_may_rename_files(folder):
    folder.write({"base/hourly": "dag: {dag_id: ignored, schedule: 1h, start_date: 2026-01-01}"})
    dag = folder.dag(dag_id="mine", file_names={"airflow": "hourly.yml"})
    assert (dag.dag_id, schedule_of(dag)) == ("mine", timedelta(hours=1))


@pytest.mark.parametrize(
    "text",
    [
        "2021-10-20",
        "'2021-10-20'",
        "20211020",
        "2021-10-20 00:00:00",
        '"2021-10-20T02:00:00+02:00"',
        "2021-10-20T00:00Z",
    ],
)
def test_dates(folder, text):
    dag = folder.write({"prod/airflow": f"default_args:\n  start_date: {text}\ndag:\n  end_date: {text}"}).dag()
    assert dag.get_task(LONE).start_date == dag.end_date == datetime(2021, 10, 20, tzinfo=timezone.utc)


@pytest.mark.parametrize("text", ["90m", "1h30m", "90 minutes", "5400", "'5400'", "1:30:00", "01:30:00", "1.5h"])
def test_durations(folder, text):
    yaml_text = f"default_args:\n  retry_delay: {text}\n  execution_timeout: {text}\ndag:\n  dagrun_timeout: {text}"
    dag = folder.write({"prod/airflow": yaml_text}).dag()
    task = dag.get_task(LONE)
    assert task.retry_delay == task.execution_timeout == dag.dagrun_timeout == timedelta(minutes=90)


@pytest.mark.parametrize("text", ["123", "1.10", "0123", "1e10", "1_0", "12345678901234567890", "2024-01-31", "on"])
def test_what_must_be_text_stays_as_typed(folder, text):
    folder.write(
        {
            "prod/execution_env": f"type: K8S\nimage:\n  repository: dbt\n  tag: {text}",
            "prod/k8s": f"namespace: {text}\nenvs:\n  A: {text}\nlabels:\n  a: {text}",
        }
    )
    task = folder.dag().get_task(LONE)
    assert (task.image, task.namespace, task.env, task.labels) == (f"dbt:{text}", text, {"A": text}, {"a": text})


@pytest.mark.parametrize("text", ["", "# nothing yet\n", "---\n", "{}"])
def test_an_empty_file_changes_nothing(folder, text):
    folder.write(dict.fromkeys(["prod/airflow", "prod/dbt", "prod/cosmos", "base/datahub", "base/ingestion"], text))
    assert folder.dag().get_task(LONE).profile_config.target_name == "dev"


def test_yaml_as_it_is_saved(folder):
    text = "\ufeffdefault_args:\r\n  <<: &shared {retries: 1, owner: Zoë}\r\n  retries: 2\r\n"
    text += "seed_task: no\r\nseed_task: no"
    dag = folder.write({"prod/airflow.yaml": text.encode()}).dag()
    assert (dag.get_task(LONE).owner, dag.get_task(LONE).retries) == ("Zoë", 2)


def test_variables_stay_text(folder, monkeypatch):
    owner = 'O\'Brien: "data" # {{ 7 * 7 }}'
    for name, value in {"OWNER": owner, "RETRIES": "4", "TAGS": '["x", "y"]', "TARGET": "blue"}.items():
        monkeypatch.setenv(f"AIRFLOW_VAR_{name}", value)
    dag = folder.write(
        {
            "prod/airflow": """
                # {{ ds }} has no value here.
                default_args:
                  owner: "{{ var.value.owner }}"
                  retries: {{ var.value.retries }}
                  {% if var.value.target == "blue" %}
                  pool: {{ var.value.get("pool", "small") }}_pool
                  {% endif %}
                dag:
                  tags: "{{ var.json.tags }}"
            """,
            "prod/dbt": 'target: "{{ var.value.target }}"',
        }
    ).dag()
    task = dag.get_task(LONE)
    assert (task.owner, task.retries, task.pool, set(dag.tags)) == (owner, 4, "small_pool", {"x", "y"})
    assert task.profile_config.target_name == "blue"


def test_vars_keep_their_types_and_are_rendered_by_the_task(folder):
    folder.write(
        {
            "prod/dbt": 'vars: {day: "{{ ds }}", rows: 10, strict: true, since: 2024-01-31, none: null, lost: 1}',
            "prod/cosmos": "operator_args: {vars: {lost: 2}}",
        }
    )
    command = command_of(folder.dag().get_task(LONE))
    expected = {"day": "2026-03-01", "rows": 10, "strict": True, "since": "2024-01-31", "none": None, "lost": 2}
    assert yaml.safe_load(command[command.index("--vars") + 1]) == expected


@pytest.mark.parametrize(
    ("cosmos", "start"),
    [
        ("", ["./run dbt.sh", "--no-use-colors"]),
        ("operator_args: {dbt_executable_path: /opt/dbt}", ["/opt/dbt", "run"]),
        ("execution_config: {dbt_executable_path: /opt/dbt}", ["/opt/dbt", "run"]),
    ],
)
def test_execution_script_unless_cosmos_names_the_executable(folder, cosmos, start):
    folder.write({"prod/execution_env": "execution_script: \"'./run dbt.sh' --no-use-colors\"", "prod/cosmos": cosmos})
    task = folder.dag().get_task(LONE)
    assert command_of(task)[:2] == start
    assert task.invocation_mode.value == "subprocess"


def test_operator_args_reach_the_task(folder):
    folder.write(
        {
            "prod/airflow": "default_args: {retries: 2}",
            "prod/datahub": "datahub_gms_url: http://datahub:8080\ndatahub_env_vars: {DATAHUB_ENV: DEV}",
            "prod/cosmos": """
                operator_args:
                  full_refresh: true
                  dbt_cmd_global_flags: [--debug]
                  dbt_cmd_flags: [--threads, 4]
                  envs: {DATAHUB_ENV: PROD}
                  retry_on_failure: false
                  partial_parse: false
                  emit_datasets: false
            """,
        }
    )
    task = folder.dag().get_task(LONE)
    expected = "--debug --no-partial-parse run --select fqn:shop.lone --full-refresh --threads 4"
    assert command_of(task)[1:] == expected.split()
    assert task.env == {"DATAHUB_GMS_URL": "http://datahub:8080", "DATAHUB_ENV": "PROD"}
    assert (task.retries, task.emit_datasets) == (0, False)


@pytest.mark.parametrize(
    ("installed", "cosmos", "installs"),
    [(False, "", True), (True, "", False), (True, "operator_args: {install_deps: true}", True)],
)
def test_tasks_install_packages_only_where_none_are(folder, installed, cosmos, installs):
    (folder.project / ("dbt_packages" if installed else "models")).mkdir(parents=True)
    (folder.project / "packages.yml").write_text("packages: [{local: ..}]")
    folder.write({"prod/dbt": "project_dir_path: project", "prod/cosmos": cosmos})
    assert folder.dag().get_task(LONE).install_deps is installs


def test_settings_without_effect_are_reported(folder, caplog):
    folder.write(
        {
            "prod/airflow": "use_task_group: false\nsave_points: [stage]\ndag: {default_view: graph}",
            "prod/cosmos": "load_mode: dbt_ls",
            "base/k8s": "namespace: data",
        }
    ).dag()
    for expected in ("`use_task_group`", "`save_points`", "`load_mode`", "k8s.yml: not used"):
        assert expected in caplog.text
    assert ("`dag.default_view`" in caplog.text) != IS_AIRFLOW_2


def test_translate_configs_builds_a_task_group(folder):
    with DAG("own") as dag:
        DbtTaskGroup(group_id="dbt", **translate_configs(folder.path, "prod"))
    assert set(dag.task_ids) == set(folder.dag().task_ids) - {"start", "end"}


def profile_of(folder):
    with folder.dag().get_task(LONE).profile_config.ensure_profile() as (file, env):
        return yaml.safe_load(file.read_text()), env


def test_the_profile_is_named_by_the_project_where_no_other_name_fits(folder):
    assert folder.write({"prod/dbt": "target_type: duckdb"}).dag().get_task(LONE).profile_config.profile_name == "shop"


def test_the_profile_from_a_file_keeps_secrets_off_the_disk(folder, monkeypatch):
    monkeypatch.setenv("AIRFLOW_VAR_HOST", "db.internal")
    folder.write(
        {
            "prod/dbt": "target_type: postgres\nprofile_dir_path: null",
            "base/postgres": "host: '{{ var.value.host }}'\nport: 5432\nuser: \"{{ env_var('USER') }}\"",
            "prod/postgres": "password: 007",
        }
    )
    profile, env = profile_of(folder)
    assert profile["postgres"]["outputs"]["dev"] == {
        "type": "postgres",
        "host": "db.internal",
        "port": 5432,
        "user": "{{ env_var('USER') }}",
        "password": "{{ env_var('DBT_ENV_SECRET_PROFILE_PASSWORD') }}",
    }
    assert env == {"DBT_ENV_SECRET_PROFILE_PASSWORD": "007"}


@pytest.mark.parametrize("mapping", ["", "profile_mapping: SnowflakeUserPasswordProfileMapping"])
def test_the_example_maps_a_snowflake_connection(folder, monkeypatch, mapping):
    connection = '{"conn_type": "snowflake", "login": "me", "password": "dummy", "extra": {"account": "acme"}}'
    monkeypatch.setenv("AIRFLOW_CONN_SNOWFLAKE_DEFAULT", connection)
    example = REPOSITORY / "integrations/airflow/example/config/snowflake/dbt.yml"
    profile, env = profile_of(folder.write({"prod/dbt": example.read_text() + mapping}))
    expected = {"type": "snowflake", "account": "acme", "role": "dbt_role", "warehouse": "dbt_wh", "database": "dbt_db"}
    assert expected.items() <= profile["snowflake"]["outputs"]["snowflake"].items()
    assert list(env.values()) == ["dummy"]
    assert "dummy" not in str(profile)


@pytest.mark.parametrize("start", ["", "default_args: {start_date: 2026-03-01}"])
def test_a_time_zone(folder, start):
    dag = folder.write({"prod/airflow": f"dag: {{timezone: Europe/Berlin, schedule: 0 6 * * *}}\n{start}"}).dag()
    assert dag.timezone.name == "Europe/Berlin"
    assert not start or dag.get_task("start").start_date.timestamp() == 1772319600, "midnight in Berlin"
    with pytest.raises(ConfigError, match="must be a time zone"):
        folder.write({"prod/airflow": "dag: {timezone: Europe/Berlim}"}).dag()


@pytest.mark.parametrize("schedule", ["s3://lake/orders", ["s3://lake/orders"]])
def test_assets_as_the_schedule(folder, schedule):
    dag = folder.write({"prod/airflow": f"dag: {{schedule: {schedule}, start_date: 2026-01-01}}"}).dag()
    condition = getattr(dag.timetable, "asset_condition", None) or dag.timetable.dataset_condition
    assert [asset.uri for asset in condition.objects] == ["s3://lake/orders"]


@pytest.mark.parametrize("environment", ["dev", "without_a_folder"])
def test_the_dag_file_and_layout_of_dbt_airflow_factory(folder, environment):
    (folder.path / "config" / "base" / "execution_env.yml").unlink()
    folder.write(
        {
            "base/airflow": "dag: {dag_id: shop, schedule_interval: '0 12 * * *', start_date: 2026-01-01}",
            "base/dbt": "target: local\ntarget_type: bigquery\nvars: {a: 1}",
            "base/k8s": "image: dbt:1\nnamespace: data",
            "dev/dbt": "vars: {b: 2}",
        }
    )
    task = AirflowDagFactory(str(folder.path), environment).create().get_task("dbt.lone_run")
    assert (task.image, task.namespace) == ("dbt:1", "data")
    assert task.vars == ({"b": 2} if environment == "dev" else {"a": 1})


def test_a_task_group_in_a_dag_of_ones_own_holds_back_as_the_whole_dag_does(folder):
    with DAG("own") as dag:
        DbtAirflowFactory(dag_path=folder.path, environment="prod").task_group("shop")
    assert dag.get_task("shop.revenue_has_orders_test").upstream_task_ids == {"shop.revenue_run", "shop.orders.run"}
