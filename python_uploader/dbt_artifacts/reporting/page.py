"""Puts the data, the scripts and the styles into one HTML file."""

import base64
import hashlib
from pathlib import Path

import jinja2
import orjson

from dbt_artifacts.reporting.history import History
from dbt_artifacts.reporting.page_data import page_data

ASSETS = Path(__file__).parent / "assets"
STYLES = ("theme", "layout", "components", "timeline")
# They share one scope, and `app` starts the page.
SCRIPTS = (
    "dom",
    "format",
    "data",
    "links",
    "table",
    "charts",
    "timeline",
    "findings",
    "overview",
    "jobs",
    "nodes",
    "app",
)


def render_page(history: History | None) -> str:
    data = orjson.dumps(page_data(history), option=orjson.OPT_NAIVE_UTC | orjson.OPT_UTC_Z).decode()
    code = {
        "styles": "".join(_asset(f"styles/{name}.css") for name in STYLES),
        "library": f"/*\n{_asset('vendor/chart.LICENSE.md')}*/\n{_asset('vendor/chart.umd.min.js')}",
        "scripts": '"use strict";\n' + "".join(_asset(f"scripts/{name}.js") for name in SCRIPTS),
    }
    return jinja2.Template(_asset("page.html"), autoescape=True).render(
        # With no `<` in the data, no name or message can end its element.
        data=data.replace("<", "\\u003c"),
        hashes={name: _policy_hash(text) for name, text in code.items()},
        **code,
    )


def _asset(path: str) -> str:
    return (ASSETS / path).read_text(encoding="utf-8")


def _policy_hash(text: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}"
