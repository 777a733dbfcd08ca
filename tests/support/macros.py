"""The package's macros in this process, for those that need no project and no warehouse."""

from functools import partial
from types import SimpleNamespace

from dbt.context.base import generate_base_context
from dbt_common.clients.jinja import extract_toplevel_blocks, get_template
from dbt_common.exceptions.macros import MacroReturn
from dbt_common.utils import get_dbt_macro_name

from tests.engines.engine import REPOSITORY


def pure_macros():
    """Each macro as a function. They run in dbt's own sandbox, with what dbt gives any Jinja."""
    package = SimpleNamespace()
    context = generate_base_context({}) | {"dbt_artifacts": package}
    templates = {}

    def call(name, source, /, *arguments, **keywords):
        if name not in templates:
            templates[name] = get_template(source, context).make_module(context)
        try:
            return getattr(templates[name], get_dbt_macro_name(name))(*arguments, **keywords)
        except MacroReturn as returned:
            return returned.value

    for file in (REPOSITORY / "macros").rglob("*.sql"):
        text = file.read_text(encoding="utf-8")
        for block in extract_toplevel_blocks(text, {"macro", "materialization"}, collect_raw_data=False):
            setattr(package, block.block_name, partial(call, block.block_name, block.full_block))
    return package
