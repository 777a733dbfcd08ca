"""What became of each of the project's macros. One that no node calls is tried on sample arguments."""

import re
from collections.abc import Iterable
from typing import Any

from jinja2 import nodes

from .actions import Entry
from .errors import NodeError, Untranslatable
from .macros import definition
from .nodes import new_entry
from .translation import Shared, Translation

NAMING_MACRO = re.compile(r"(\w+__)?generate_(schema|alias|database)_name|ref|source")
OTHER_ADAPTER = re.compile(
    r"(athena|clickhouse|databricks|duckdb|exasol|fabric|mysql|oracle|postgres|presto|redshift|snowflake|spark"
    r"|sqlite|sqlserver|synapse|teradata|trino|vertica)__\w+"
)


def macro_entries(shared: Shared, definitions: Iterable[str]) -> tuple[list[Entry], dict[str, str]]:
    """The entries, and the files for includes/."""
    library = shared.library
    kept = library.with_callees(library.called_in(definitions))
    was_run = set(shared.project.macros_run)
    names = {macro.name for macro in library.macros.values()}
    built_in = {
        macro.name
        for macro in shared.project.manifest.macros.values()
        if macro.package_name in ("dbt", "dbt_bigquery") and "utils" not in macro.original_file_path
    }
    entries = {key: new_entry(macro, library.package) for key, macro in library.macros.items()}
    unused: dict[str, str] = {}
    for key, macro in library.macros.items():
        entry = entries[key]
        if key in library.expanded:
            entry.differences.append(
                f"{'some calls are' if key in kept else 'it is'} expanded in place: {library.expanded[key]}"
            )
        elif key in kept:
            continue
        elif NAMING_MACRO.fullmatch(macro.name):
            entry.notes.append("dbt applied it, and the names that it gave are in each action's config")
        elif OTHER_ADAPTER.fullmatch(macro.name) or macro.name.replace("default__", "bigquery__", 1) in names - {
            macro.name
        }:
            entry.left_out = "dbt does not use it on BigQuery"
        elif macro.name.startswith("materialization_"):
            entry.to_do.append("Dataform has no custom materializations")
        elif macro.name.split("__")[-1] in built_in and key not in was_run:
            entry.to_do.append("it changes what dbt sends for every node, and Dataform has nothing like it")
        elif key in was_run:
            entry.differences.append(
                "dbt applied it in place, inside another macro, in config, or in a node left to do"
            )
        elif reason := _try_on_samples(shared, macro):
            unused[key] = reason
        else:
            kept |= library.with_callees([key])
            entry.notes.append("no node calls it, so it was compared with dbt on sample arguments")
    for key, entry in entries.items():
        if key in kept:
            entry.output_file = library.functions[key].file
        elif key in unused:
            entry.to_do.append(f"no node calls it, and it has no checked translation: {unused[key]}")
    return list(entries.values()), library.files(kept)


def _try_on_samples(shared: Shared, macro: Any) -> str | None:
    """Why the translation is not to be trusted, if it is not. Each sample is a parameter's name, or a list of two."""
    host = next((node for node in shared.relations.nodes.values() if node.resource_type == "model"), None)
    if host is None:
        return "the project has no model to try it in"
    tree = definition(macro)
    looped = {loop.iter.name for loop in tree.find_all(nodes.For) if isinstance(loop.iter, nodes.Name)}
    required = [argument.name for argument in tree.args[: len(tree.args) - len(tree.defaults)]]
    samples = [nodes.Const([f"{name}_1", f"{name}_2"] if name in looped else name) for name in required]
    call = nodes.Call(
        nodes.Getattr(nodes.Name(macro.package_name, "load"), macro.name, "load"), samples, [], None, None
    )
    try:
        translation = Translation(shared, host)
        compiled = translation.renderer.run([nodes.Output([call])], {})
        translation.check(translation.expressions().translate(call).as_sql(), compiled)
    except (NodeError, Untranslatable) as error:
        return str(error)
    return None
