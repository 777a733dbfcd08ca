import traceback

import pytest

from dbt_artifacts_airflow import ConfigError, DbtAirflowFactory

K8S = {"prod/execution_env": "type: k8s\nimage: {repository: dbt, tag: 1}"}
NO_ARTIFACTS = {"prod/bash": "dbt_cmd_global_flags: [--no-write-json]"}
AIRBYTE = {"base/ingestion": "enable: true"}
SYNCS = "airbyte_connection_id: a\ntasks: "
SLACK = "failure_handlers: [{type: slack, connection_id: s, %s}]"


@pytest.mark.parametrize(
    ("others", "file", "text", "key", "fix"),
    [
        ({}, "prod/airflow", "defualt_args: {}", "`defualt_args`", "Did you mean `default_args`?"),
        ({}, "prod/airflow", "default_args: {retrys: 1}", "`default_args.retrys`", "`retries`"),
        ({}, "prod/airflow", "default_args: {retries: many}", "`default_args.retries`", "integer"),
        ({}, "prod/airflow", "default_args: {retry_delay: soon}", "`default_args.retry_delay`", "5m"),
        ({}, "prod/airflow", "default_args: {start_date: 01/02/2024}", "`default_args.start_date`", "2025-01-31"),
        ({}, "prod/airflow", "default_args: {start_date: 2024-13-01}", "`default_args.start_date`", "2025-01-31"),
        ({}, "prod/airflow", "default_args: {trigger_rule: all}", "`default_args.trigger_rule`", "all_success"),
        ({}, "prod/airflow", "default_args: {envs: {A: b}}", "`default_args.envs`", "cosmos.yml"),
        ({}, "prod/airflow", "dag: {shedule_interval: '@daily'}", "`dag.shedule_interval`", "`schedule_interval`"),
        ({}, "prod/airflow", "dag: {schedule_interval: daily}", "`dag.schedule_interval`", "@daily"),
        ({}, "prod/airflow", "dag: {catchup: maybe}", "`dag.catchup`", "boolean"),
        ({}, "prod/airflow", "dag: {dag_id: my dag}", "`dag`", "alphanumeric"),
        ({}, "base/airflow", "", "`dag.dag_id`", "pass `dag_id`"),
        ({}, "prod/airflow", "manifest_file_name: gone.json", "`manifest_file_name`", "dbt parse"),
        ({}, "prod/airflow", "manifest_file_name: config/base/dbt.yml", "`manifest_file_name`", "not valid JSON"),
        ({}, "prod/airflow", "dag: {description: '{{ ds }}'}", "`dag.description`", "var.value"),
        ({}, "prod/airflow", "dag: {description: '{{ var.value.x }}'}", "`dag.description`", "`x` is not set"),
        ({}, "prod/airflow", "failure_handlers: [{type: sms}]", "`failure_handlers[0].type`", "'slack'"),
        ({}, "prod/airflow", "failure_handlers: [{type: teams}]", "[0].connection_id`", "required"),
        ({}, "prod/airflow", "failure_handlers: [{type: email}]", "[0].to`", "default_args.email"),
        ({}, "prod/airflow", SLACK % "template: x", "[0].template`", "`message_template`"),
        ({}, "prod/airflow", SLACK % "message_template: '{tsak}'", "[0].message_template`", "{task}"),
        ({}, "prod/airflow", "dag:\n  schedule: @daily", "line 2", "quote"),
        ({}, "prod/dbt", "target: a\ntarget: b", "line 2", "keep one"),
        ({}, "prod/dbt", "vars:\n\tday: 1", "line 2", "spaces"),
        ({}, "prod/dbt", "vars:\n  day: {{ ds }}", "line 2", "quotes"),
        ({}, "prod/dbt", "target: é".encode("cp1252"), "", "Save it as UTF-8"),
        ({}, "prod/dbt", "- target: a", "", "mapping"),
        ({}, "prod/dbt", "vars: [a]", "`vars`", "mapping"),
        ({}, "prod/dbt", "profile_dir_path: nowhere", "`profile_dir_path`", "holds profiles.yml"),
        ({}, "prod/dbt", "profile_args: {a: b}", "`profile_args`", "Add `connection_id`"),
        ({}, "prod/dbt", "connection_id: a\nprofile_mapping: PostgresProfileMapping", "`profile_mapping`", "UserPass"),
        ({}, "prod/execution_env", "type: ecs", "`type`", "'bash', 'k8s' or 'docker'"),
        ({}, "prod/execution_env", "image: {repository: a, tga: 1}", "`image.tga`", "`tag`"),
        ({}, "prod/execution_env", "image: {tag: 1}", "`image.repository`", "required"),
        ({"base/execution_env": "type: k8s"}, "base/execution_env", "type: k8s", "`image`", "`repository`"),
        ({}, "prod/cosmos", "operator_args: {envs: [A=b]}", "`operator_args.envs`", "mapping, not a list"),
        ({}, "prod/cosmos", "operator_args: {namespace: a}", "`operator_args.namespace`", "no such argument"),
        ({}, "prod/cosmos", "operator_args: {select: a}", "`operator_args.select`", "render_config.select"),
        ({}, "prod/cosmos", "operator_args: {dbt_cmd_flags: -x}", "`operator_args.dbt_cmd_flags`", "list"),
        ({}, "prod/cosmos", "render_config: {test_behavior: last}", "`render_config.test_behavior`", "after_all"),
        ({}, "prod/cosmos", "render_config: {select: tag:none}", "`render_config.select`", "matches nothing"),
        ({}, "prod/cosmos", "dbt_artifacts: {uplaod: true}", "`dbt_artifacts.uplaod`", "`upload`"),
        (NO_ARTIFACTS, "prod/cosmos", "dbt_artifacts: {upload: true}", "`dbt_artifacts.upload`", "--no-write-json"),
        ({}, "prod/datahub", "datahub_env_vars: [A]", "`datahub_env_vars`", "mapping"),
        ({}, "prod/comsos", "load_mode: dbt_manifest", "unknown file", "cosmos.yml"),
        (K8S, "base/k8s", "envs:\n  - {name: A, value: b}", "`envs`", "mapping, not a list"),
        (K8S | {"prod/k8s": "labels: {a: b}"}, "base/k8s", "namepsace: a", "`namepsace`", "`namespace`"),
        (K8S, "prod/k8s", "resources: {limits: {cpu: 1}}", "`resources.limits`", "`limit`"),
        (K8S, "prod/k8s", "resources: {tolerations: [{efect: a}]}", "`resources.tolerations[0].efect`", "`effect`"),
        (K8S, "prod/k8s", "secrets: [{secret: a, deploy_type: volume}]", "`secrets[0]`", "deploy_target"),
        (K8S, "prod/k8s", "startup_timeout_seconds: long", "`startup_timeout_seconds`", "integer"),
        (K8S, "prod/k8s", "volumes: [{name: a, emptydir: {}}]", "`volumes[0].emptydir`", "`empty_dir`"),
        (K8S, "prod/dbt", "connection_id: a", "`connection_id`", "profile_dir_path"),
        (K8S, "prod/cosmos", "dbt_artifacts: {upload: true}", "`dbt_artifacts.upload`", "hook"),
        (K8S | {"base/execution_env": "execution_script: x"}, "prod/k8s", "cmds: [sh]", "`cmds`", "Remove it"),
        (K8S | {"base/dbt": "target_type: postgres"}, "prod/postgres", "password: x", "`password`", "env_var"),
        (AIRBYTE, "base/airbyte", SYNCS + "[{task_id: a}]", "`tasks[0].connection_id`", "required"),
        (AIRBYTE, "base/airbyte", SYNCS + "[{task_id: a, timout: 1}]", "`tasks[0].timout`", "`timeout`"),
        (AIRBYTE, "base/airbyte", SYNCS + "[{task_id: end, connection_id: b}]", "`tasks[0].task_id`", "different"),
    ],
)
def test_an_error_names_the_file_the_key_and_the_fix(folder, others, file, text, key, fix):
    with pytest.raises(ConfigError) as raised:
        folder.write(others | {file: text}).dag()
    assert str(raised.value).startswith(f"{folder.path}/config/{file}.yml: ")
    assert key in str(raised.value)
    assert fix in str(raised.value)


def test_an_unknown_environment(folder):
    with pytest.raises(ConfigError, match=r"config: unknown environment `prdo`\. Did you mean `prod`"):
        folder.dag("prdo")


def test_an_unknown_name_in_file_names(folder):
    with pytest.raises(ConfigError, match="Did you mean `airflow`"):
        folder.dag(file_names={"airflow.yml": "hourly.yml"})


def test_a_wrong_dag_path(tmp_path):
    with pytest.raises(ConfigError, match="Set `dag_path`"):
        DbtAirflowFactory(dag_path=tmp_path, environment="prod")


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("config/base/dbt.yml", r"base/dbt\.yml: this file is required"),
        ("manifest.json", r"airflow\.yml: `manifest_file_name`: cannot read the manifest .*manifest\.json.*dbt parse"),
    ],
)
def test_a_missing_file(folder, file, message):
    (folder.path / file).unlink()
    with pytest.raises(ConfigError, match=message):
        folder.dag()


def test_an_error_does_not_quote_the_value(folder):
    folder.write({"prod/cosmos": "operator_args: {envs: [PASSWORD=hunter2]}"})
    with pytest.raises(ConfigError) as raised:
        folder.dag()
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))
