"""Where the converted project builds: from the options, else from the dbt profile if there is one, else defaults."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jinja2
import yaml
from jinja2.sandbox import SandboxedEnvironment

PLACEHOLDER_PROJECT = "your-gcp-project"


@dataclass(frozen=True)
class Options:
    project: str | None = None
    dataset: str | None = None
    location: str | None = None
    target: str | None = None
    catalog: Path | None = None
    variables: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Settings:
    project: str
    dataset: str
    location: str
    target: str
    variables: dict[str, Any]

    @property
    def assertion_dataset(self) -> str:
        return f"{self.dataset}_assertions"


def choose_settings(
    options: Options, source: Path, dbt_project: Mapping[str, Any], environment: Mapping[str, str]
) -> Settings:
    def rendered(value: Any) -> str | None:
        def env_var(name: str, default: Any = None) -> Any:
            return environment[name] if default is None else environment.get(name, default)

        try:
            return SandboxedEnvironment().from_string(str(value or "")).render(env_var=env_var)
        except (jinja2.TemplateError, KeyError):
            return None

    profile = _profile(rendered(dbt_project.get("profile")), source, environment)
    target = options.target or rendered(profile.get("target")) or "prod"
    output = _mapping(_mapping(profile.get("outputs")).get(target))
    bigquery = output if output.get("type") == "bigquery" else {}
    return Settings(
        project=options.project or rendered(bigquery.get("project") or bigquery.get("database")) or PLACEHOLDER_PROJECT,
        dataset=options.dataset
        or rendered(output.get("dataset") or output.get("schema"))
        or re.sub(r"\W", "_", str(dbt_project.get("name"))),
        location=options.location or rendered(bigquery.get("location")) or "US",
        target=target,
        variables=options.variables,
    )


def _profile(name: str | None, source: Path, environment: Mapping[str, str]) -> Mapping[str, Any]:
    for folder in (Path(environment.get("DBT_PROFILES_DIR", source)), source, Path.home() / ".dbt"):
        try:
            return _mapping(_mapping(yaml.safe_load((folder / "profiles.yml").read_bytes())).get(name or ""))
        except (OSError, yaml.YAMLError):
            continue
    return {}


def _mapping(value: Any) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}
