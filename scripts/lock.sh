#!/bin/sh
# Rewrites tests/locks with the newest versions that tox.ini and the requirement files allow.
set -eu
cd "$(dirname "$0")/.."
PATH="$PWD/.venv/bin:$PATH"
compile() { uv pip compile --quiet --no-header --no-annotate "$@"; }

printf '%s\n' tox tox-uv uv hatchling | compile - > tests/locks/tools.txt
for file in tests/engines/requirements/*.txt; do
    compile "$file" > "tests/locks/server-$(basename "$file")"
done
for name in "$@"; do
    : > "tests/locks/$name.txt"
    tox --quiet --recreate --notest -e "$name"
    uv pip freeze --quiet --exclude dbt-artifacts --python ".tox/$name" > "tests/locks/$name.txt"
done
