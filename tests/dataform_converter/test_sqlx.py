"""Any text at all must come out of Dataform's compiler as it went into the SQLX file."""

import random

from dbt_artifacts_dataform import javascript, sqlx, toolchain
from tests.dataform_converter.running import actions_by_name, write_files

NAME = object()
PIECES = [
    *("'", '"', "'''", '"""', "`", "\\", "\\\\", "$", "${", "{", "}", "--", "---", "/*", "*/", "//", "#"),
    *("\n", "\r\n", " ", "\t", "\u2028", "é", "😀", "a", "n", "u", "js {", "config {", "post_operations {", NAME),
]


def test_random_text_survives_in_queries_hooks_and_descriptions(tmp_path):
    choices = random.Random(7)
    samples = {f"t{number}": choices.choices(PIECES, k=choices.randint(1, 14)) for number in range(400)}

    def text(pieces, name):
        return "a " + "".join(name if piece is NAME else piece for piece in pieces) + "\nz"

    files = {"workflow_settings.yaml": "{defaultProject: p, defaultDataset: d}", "package.json": "{}"}
    for name, pieces in samples.items():
        code = text(pieces, javascript.hole("name()"))
        config = {"type": "table", "description": text(pieces, name)}
        files[f"definitions/{name}.sqlx"] = sqlx.render(
            config, code, [code], [javascript.hole(javascript.string(code))]
        )
    actions = actions_by_name(toolchain.compile_project(write_files(tmp_path, files)))

    for name, pieces in samples.items():
        action, expected = actions[name], text(pieces, name)
        assert action["query"].strip() == expected
        assert action["actionDescriptor"]["description"] == expected
        assert action["postOps"][0].strip() == expected
        # A hook is indented.
        assert action["preOps"][0].split() == expected.split()
