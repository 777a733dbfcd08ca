"""One YAML file, read without losing what was typed."""

import re
from pathlib import Path
from typing import Any

import jinja2
import yaml

from dbt_artifacts_airflow.config import variables
from dbt_artifacts_airflow.config.setting import ConfigError, Scalar, Setting

_PLACEHOLDER = re.compile(r"__expression_(\d+)__")


class _Loader(yaml.SafeLoader):
    def construct_scalar_with_text(self, node: yaml.ScalarNode) -> Scalar:
        return Scalar(yaml.SafeLoader.yaml_constructors[node.tag](self, node), node.value)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen: dict[str, Any] = {}
        for key, value_node in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise yaml.MarkedYAMLError(problem="a template needs quotes", problem_mark=key.start_mark)
            value = self.construct_object(value_node, deep=True)
            if seen.setdefault(key.value, value) != value:
                problem = f"`{key.value}` is set twice, to different values; keep one"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
        mapping = super().construct_mapping(node, deep)
        return {key.text if isinstance(key, Scalar) else str(key): value for key, value in mapping.items()}


for _tag in ("bool", "int", "float"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", _Loader.construct_scalar_with_text)
# Dates stay text, so that quoting one makes no difference.
_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)


def read_yaml(path: Path, is_template: bool = False) -> dict[str, Any]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        content = _load_template(text, path) if is_template else yaml.load(text, _Loader)
    except UnicodeDecodeError:
        raise ConfigError(f"{path}: not UTF-8 text. Save it as UTF-8.") from None
    except jinja2.TemplateError as failure:
        raise ConfigError(f"{path}: {variables.template_advice(failure)}") from None
    except yaml.MarkedYAMLError as failure:
        line = failure.problem_mark.line + 1 if failure.problem_mark else 1
        advice = "Indent with spaces, and quote a value that starts with {, * or @ or holds a colon."
        problem = f"{failure.problem}. {advice}" if failure.context or "allowed" in str(failure) else failure.problem
        raise ConfigError(f"{path}: line {line}: {problem}") from None
    except yaml.YAMLError as failure:
        raise ConfigError(f"{path}: {failure}. Save it as plain UTF-8 text.") from None
    Setting(content, ((path, content),)).validate(dict[str, Any] | None)
    return content or {}


def _load_template(text: str, path: Path) -> Any:
    """Render, then parse. The results of expressions go in last, so a quote or a colon in one is only text."""
    results: list[Any] = []

    def hold_back(result: Any) -> str:
        results.append(result)
        return f"__expression_{len(results) - 1}__"

    def fill_in(setting: Setting) -> Any:
        value = setting.value
        if isinstance(value, dict):
            return {fill_in(Setting(key, setting.layers, setting.keys)): fill_in(setting[key]) for key in value}
        if isinstance(value, list):
            return [fill_in(setting[index]) for index in range(len(value))]
        if not isinstance(value, str):
            return value
        if (whole := _PLACEHOLDER.fullmatch(value)) and isinstance(results[int(whole[1])], list | dict):
            return results[int(whole[1])]
        try:
            return _PLACEHOLDER.sub(lambda match: str(results[int(match[1])]), value)
        except jinja2.UndefinedError as failure:
            raise setting.error(variables.template_advice(failure)) from None

    jinja = variables.environment(finalize=hold_back, loader=jinja2.FileSystemLoader(path.parent))
    content = yaml.load(jinja.from_string(text).render(), _Loader)
    return fill_in(Setting(content, ((path, content),)))
