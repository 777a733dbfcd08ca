"""`{{ var.value.X }}` and `{{ var.json.X }}`, for values that Airflow does not render itself."""

import re
from collections.abc import Container
from typing import Any

import jinja2
from airflow.providers.common.compat.sdk import Variable
from jinja2.sandbox import SandboxedEnvironment

from dbt_artifacts_airflow.config.setting import Setting

NAMES_A_VARIABLE = re.compile(r"\{[{%].*\bvar\.(value|json)\b", re.DOTALL)


class _Variables:
    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json

    def get(self, name: str, default: Any = None) -> Any:
        value = Variable.get(name, None, self._as_json)
        if value is None and default is None:
            return jinja2.StrictUndefined(hint=f"the Airflow Variable `{name}` is not set")
        return default if value is None else value

    def __getitem__(self, name: str) -> Any:
        return self.get(name)


def environment(**options: Any) -> jinja2.Environment:
    jinja = SandboxedEnvironment(undefined=jinja2.StrictUndefined, keep_trailing_newline=True, **options)
    jinja.globals["var"] = {"value": _Variables(as_json=False), "json": _Variables(as_json=True)}
    return jinja


def template_advice(failure: jinja2.TemplateError) -> str:
    return f"{failure}. A template here can use only Airflow Variables that are set, as in {{{{ var.value.NAME }}}}."


def with_variables(setting: Setting, keep: Container[str] = ()) -> Setting:
    """Render the texts that name a Variable, except under the keys in `keep`. dbt's `env_var` stays as it is."""
    rendered = {key: item.value if key in keep else _rendered(item) for key, item in setting.items()}
    return Setting(rendered, setting.layers, setting.keys)


def _rendered(setting: Setting) -> Any:
    value = setting.value
    if isinstance(value, dict):
        return {key: _rendered(setting[key]) for key in value}
    if isinstance(value, list):
        return [_rendered(setting[index]) for index in range(len(value))]
    if isinstance(value, str) and NAMES_A_VARIABLE.search(value):
        try:
            return environment().from_string(value).render()
        except jinja2.TemplateError as failure:
            raise setting.error(template_advice(failure)) from None
    return value
