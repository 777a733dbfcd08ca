"""The arguments of every dbt task, merged from the files in rising order of precedence."""

from functools import reduce
from importlib import import_module
from typing import Any

from pydantic import ByteSize

from dbt_artifacts_airflow.config.arguments import arguments
from dbt_artifacts_airflow.config.schema import DatahubFile, Image
from dbt_artifacts_airflow.config.setting import Setting, merge
from dbt_artifacts_airflow.config.values import Envs, Texts
from dbt_artifacts_airflow.config.variables import with_variables
from dbt_artifacts_airflow.configuration import Configuration

_ENV_KEYS = ("envs", "env", "environment")
_TYPES: dict[str, Any] = {
    "envs": Envs,
    "env": Envs,
    "vars": dict[str, Any],
    "install_deps": bool | str,
    "retry_on_failure": bool,
}
# Cosmos takes these arguments and then overwrites them.
_SET_ELSEWHERE = {
    "project_dir": "Set `project_dir_path` in dbt.yml.",
    "profile_config": "Set the profile in dbt.yml.",
    "manifest_filepath": "Set `manifest_file_name` in airflow.yml.",
    "cache_dir": "Set `cache_dir` in the [cosmos] section of Airflow's settings.",
    **dict.fromkeys(("select", "models", "selector"), "Set `render_config.select` in cosmos.yml."),
    **dict.fromkeys(("arguments", "command"), "Set `dbt_cmd_flags`, or `execution_script` in execution_env.yml."),
    **dict.fromkeys(("task_id", "extra_context"), "Remove it."),
}


def operator_class(config: Configuration, command: str = "Run") -> Any:
    """Imported on demand: only the provider in use needs to be installed."""
    mode = "local" if config.mode == "watcher" else config.mode
    try:
        return getattr(import_module(f"cosmos.operators.{mode}"), f"Dbt{command}{mode.capitalize()}Operator")
    except ImportError as failure:
        provider = "apache-airflow-providers-" + {"kubernetes": "cncf-kubernetes"}.get(mode, mode)
        raise config.folder.read("execution_env")["type"].error(f"{failure}. Install {provider}.") from failure


def merged_operator_args(config: Configuration) -> dict[str, Any]:
    """Environment variables of every spelling come back as `envs`."""
    kind = config.execution.type
    layers = [
        {"vars": config.dbt.vars} | _image(config),
        _container_settings_of_k8s(config.folder.read("k8s")) if kind == "docker" else {},
        _layer(config, config.folder.read(kind)),
        _datahub(config.folder.read("datahub").parse(DatahubFile)),
        _layer(config, config.folder.read("cosmos")["operator_args"]),
    ]
    args: dict[str, Any] = reduce(merge, filter(None, layers))
    if not args.pop("retry_on_failure", True):
        args["retries"] = 0
    if not config.runs_on_worker and not {"image", "pod_template_file", "pod_template_dict"} & args.keys():
        image, problem = (
            config.folder.read("execution_env")["image"],
            f"`type: {kind}` needs `repository` and `tag` here.",
        )
        if not config.folder.is_of_dbt_airflow_factory:
            raise image.error(problem)
        image.warn(problem)
    if kind == "k8s":
        from dbt_artifacts_airflow import kubernetes

        return kubernetes.finish(args)
    return args


def _image(config: Configuration) -> dict[str, str]:
    image = config.execution.image
    if not image or config.runs_on_worker:
        return {}
    if isinstance(image, Image):
        return {"image": f"{image.repository}{'@' if image.tag.startswith('sha256:') else ':'}{image.tag}"}
    return {"image": image}


def _layer(config: Configuration, setting: Setting) -> dict[str, Any]:
    watcher = config.mode == "watcher" and import_module("cosmos.operators.watcher").DbtRunWatcherOperator
    operator = watcher or operator_class(config)
    for key, item in setting.items():
        if key in _SET_ELSEWHERE:
            raise item.error(f"Cosmos sets this for each task. {_SET_ELSEWHERE[key]}")
    rendered_by_task = {*operator.template_fields, *_ENV_KEYS}
    if config.execution.type == "k8s":
        from dbt_artifacts_airflow import kubernetes

        rendered = with_variables(setting, keep={*rendered_by_task, *kubernetes.RENDERED_BY_TASK})
        layer = kubernetes.normalize(arguments(rendered, operator, types=_TYPES | kubernetes.TYPES))
    else:
        docker_types = {"environment": Envs, "private_environment": Texts, "labels": Texts | list[str]}
        types = _TYPES if config.runs_on_worker else _TYPES | docker_types
        layer = arguments(with_variables(setting, keep=rendered_by_task), operator, types=types)
    if not config.runs_on_worker and layer.pop("install_deps", False):
        setting["install_deps"].warn("has no effect in a container. Run `dbt deps` when you build the image.")
    envs = {name: value for key in _ENV_KEYS for name, value in layer.pop(key, {}).items()}
    return layer | ({"envs": envs} if envs else {})


def _container_settings_of_k8s(k8s: Setting) -> dict[str, Any]:
    """What a pod and a container have in common, so that one image runs alike in both."""
    layer = {}
    if k8s["envs"].value:
        layer["envs"] = k8s["envs"].validate(Envs)
    if (memory := k8s["resources"]["limit"]["memory"]).value:
        layer["mem_limit"] = int(Setting(memory.validate(str) + "B", memory.layers, memory.keys).validate(ByteSize))
    if k8s.value:
        k8s.warn("Docker takes only `envs` and the memory limit from this file. Its other arguments go in docker.yml.")
    return layer


def _datahub(datahub: DatahubFile) -> dict[str, Any]:
    url = datahub.datahub_gms_url or (datahub.sink and datahub.sink.config.server)
    envs: Envs = {"DATAHUB_GMS_URL": url} if url else {}
    envs |= datahub.datahub_env_vars
    return {"envs": envs} if envs else {}
