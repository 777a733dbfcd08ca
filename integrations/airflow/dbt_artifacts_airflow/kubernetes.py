"""The keys of k8s.yml that KubernetesPodOperator knows by another name or in another form."""

from typing import Any, Literal

from airflow.providers.cncf.kubernetes.secret import Secret
from kubernetes.client import models as k8s
from pydantic import model_validator

from dbt_artifacts_airflow.config.schema import Section
from dbt_artifacts_airflow.config.values import Envs, Texts


class SecretSection(Section):
    secret: str
    deploy_type: Literal["env", "volume"]
    deploy_target: str | None = None
    key: str | None = None
    items: list[k8s.V1KeyToPath] | None = None

    @model_validator(mode="after")
    def _has_a_target(self) -> "SecretSection":
        if not self.deploy_target and (self.key or self.deploy_type == "volume"):
            raise ValueError("add `deploy_target`: the variable's name, or the volume's path")
        return self


class Resources(Section):
    node_selectors: Texts | None = None
    tolerations: list[k8s.V1Toleration] | None = None
    limit: Texts | None = None
    requests: Texts | None = None


TYPES: dict[str, Any] = {
    "resources": Resources,
    **{name: field.annotation for name, field in Resources.model_fields.items()},
    "secrets": list[SecretSection],
    "container_resources": k8s.V1ResourceRequirements,
    "env_vars": Envs | list[k8s.V1EnvVar],
    "image_pull_secrets": list[k8s.V1LocalObjectReference] | str,
    "image_pull_policy": Literal["Always", "IfNotPresent", "Never"],
    "on_finish_action": Literal["delete_pod", "keep_pod", "delete_succeeded_pod", "delete_active_pod"],
    "security_context": k8s.V1PodSecurityContext,
    "container_security_context": k8s.V1SecurityContext,
    "labels": Texts,
    "annotations": Texts,
    "node_selector": Texts,
}
RENDERED_BY_TASK = ("resources", "limit", "requests", "node_selectors")


def normalize(layer: dict[str, Any]) -> dict[str, Any]:
    """Give each setting of one file a single name, so that files merge."""
    if resources := layer.pop("resources", None):
        layer = {key: value for key, value in resources if value is not None} | layer
    if resources := layer.pop("container_resources", None):
        layer |= {key: value for key, value in (("limit", resources.limits), ("requests", resources.requests)) if value}
    if "node_selectors" in layer:
        layer["node_selector"] = layer.pop("node_selectors") | layer.get("node_selector", {})
    # The operator still takes this argument, but no longer acts on it.
    if "is_delete_operator_pod" in layer:
        layer.setdefault("on_finish_action", "delete_pod" if layer.pop("is_delete_operator_pod") else "keep_pod")
    # Cosmos cannot read `env_vars` as a mapping, and keeps only the name and value of a list's entries.
    variables = layer.pop("env_vars", {})
    if isinstance(variables, list):
        if references := [variable for variable in variables if variable.value_from]:
            layer["pod_runtime_info_envs"] = [*layer.get("pod_runtime_info_envs", []), *references]
        variables = {variable.name: variable.value or "" for variable in variables if not variable.value_from}
    if variables:
        layer["envs"] = layer.get("envs", {}) | variables
    return layer


def finish(args: dict[str, Any]) -> dict[str, Any]:
    """Turn the merged settings into the operator's arguments."""
    limits, requests = args.pop("limit", None), args.pop("requests", None)
    if limits or requests:
        args["container_resources"] = k8s.V1ResourceRequirements(limits=limits, requests=requests)
    if "secrets" in args:
        args["secrets"] = [Secret(**dict(secret)) for secret in args["secrets"]]  # type: ignore[no-untyped-call]
    # Puts the end of dbt's output into the task's error, where failure notices find it.
    args.setdefault("termination_message_policy", "FallbackToLogsOnError")
    return args
