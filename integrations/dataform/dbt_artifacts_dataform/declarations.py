"""Declarations: for sources, and for tables that the converted project reads but does not build."""

from typing import Any

from jinja2 import nodes

from .actions import Action, Entry
from .errors import Untranslatable
from .expressions import dotted
from .javascript import Code
from .models import documentation
from .rendering import ENVIRONMENT
from .translation import Shared


def declare(shared: Shared, node: Any, entry: Entry) -> Action:
    action = Action({"type": "declaration", **documentation(node, entry)})
    if node.resource_type != "source":
        return action
    if node.freshness and (node.freshness.warn_after or node.freshness.error_after):
        entry.differences.append("Dataform does not check the source's freshness")
    for setting, written in (("database", node.unrendered_database), ("schema", node.unrendered_schema)):
        if "target." in (written or "") and "var(" not in written:
            entry.differences.append(f"the {setting} keeps today's target")
        if "var(" in (written or ""):
            try:
                action.config[setting] = _variable(shared, node, written, getattr(node, setting))
            except Untranslatable as error:
                entry.differences.append(f"the {setting} keeps today's value of its variables: {error}")
    return action


def _variable(shared: Shared, source: Any, written: str, value: str) -> Code:
    """For the usual `schema: "{{ var('name', 'default') }}"`."""
    if len(shared.relations.shortest_path(shared.relations.tables[source.unique_id])) > 1:
        raise Untranslatable("another table has the same name, so ref() spells out the dataset")
    match ENVIRONMENT.parse(written).body:
        case [nodes.Output(nodes=[nodes.Call(node=callee, args=[nodes.Const(value=name), *default])])]:
            if dotted(callee) in ("var", "env_var"):
                if default != [nodes.Const("")] or value != shared.settings.project:
                    return shared.variables.declare(name, value)
                # dbt takes an empty database for the default one.
                code = shared.variables.declare(name, shared.variables.values.get(name, ""))
                return Code(f"{code.source} || dataform.projectConfig.defaultDatabase")
    raise Untranslatable("it is more than one call of var()")
