"""A seeded dbt project in three layers, and an archive of its nightly builds with one pull request's run."""

import hashlib
import json
import random
import uuid
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any

Json = dict[str, Any]
PULL_REQUEST = "pull-request-1"
THREADS = 8


def project_files(models: int, seed: int) -> dict[str, Any]:
    """Two fifths are staging models, each over a source. A model has 4 to 30 columns, and two tests on average."""
    chance, files, names = random.Random(seed), {}, []
    for number in range(models):
        layer = "stg" if number < models * 0.4 else "int" if number < models * 0.7 else "fct"
        name, columns = f"{layer}_entity_{number}", [f"field_{place}" for place in range(chance.randint(4, 30))]
        if layer == "stg":
            parents = [f"source('raw', 'table_{number}')"]
        else:
            parents = [f"ref('{parent}')" for parent in chance.sample(names, chance.randint(1, 4))]
        selected = ",\n".join(f"    coalesce(nullif(trim(' '), ''), 'unknown') as {column}" for column in columns)
        depends = "".join(f"-- depends_on: {{{{ {parent} }}}}\n" for parent in parents)
        described = [{"name": column, "description": f"The {column} of one {name}."} for column in columns]
        for column in chance.sample(described, chance.randint(0, 4)):
            column["data_tests"] = [chance.choice(["unique", "not_null"])]
        config = {"materialized": "view" if layer == "stg" else "table", "meta": {"owner": f"team_{number % 7}"}}
        files[f"models/{layer}/{name}.sql"] = f"{depends}select\n{selected}\n"
        files[f"models/{layer}/{name}.yml"] = {"models": [{"name": name, "config": config, "columns": described}]}
        names.append(name)
    tables = [{"name": f"table_{number}"} for number, name in enumerate(names) if name.startswith("stg")]
    exposures = [
        {"name": f"board_{name}", "type": "dashboard", "owner": {"name": "Finance"}, "depends_on": [f"ref('{name}')"]}
        for name in names[-max(1, models // 50) :]
    ]
    return files | {"models/outside.yml": {"sources": [{"name": "raw", "tables": tables}], "exposures": exposures}}


def write_archive(parsed: Path, archive: Path, days: int, seed: int) -> None:
    """A model is edited before each build. Runtimes scatter by 15%, and one result in 1,000 is a failure."""
    chance, manifest = random.Random(seed), json.loads(parsed.read_bytes())
    nodes = [
        node
        for node in manifest["nodes"].values()
        if node["resource_type"] in ("model", "test") and node["package_name"] != "dbt_artifacts"
    ]
    models = [node for node in nodes if node["resource_type"] == "model"]
    hooks = [
        {"unique_id": node_id, "status": "success", "timing": [], "execution_time": 0.5}
        for node_id in manifest["nodes"]
        if node_id.startswith("operation.")
    ]
    usual = {node["unique_id"]: chance.lognormvariate(1, 1) for node in nodes}
    last_start = datetime.now(timezone.utc) - timedelta(hours=6)
    runs = [(last_start - timedelta(days=days - day), "dev", f"nightly-{day}", nodes) for day in range(1, days + 1)]
    runs.append((last_start + timedelta(hours=5), "ci", PULL_REQUEST, models[-10:]))

    for started_at, target, job_run_id, selected in runs:
        edited = chance.choice([node for node in selected if node["resource_type"] == "model"])
        edited["raw_code"] += f"\n-- {job_run_id}"
        edited["checksum"]["checksum"] = hashlib.sha256(edited["raw_code"].encode()).hexdigest()
        clocks = [started_at] * THREADS
        results = [result(node, usual[node["unique_id"]], clocks, chance) for node in selected]
        manifest["metadata"] |= {
            "invocation_id": str(uuid.UUID(int=chance.getrandbits(128))),
            "invocation_started_at": started_at.isoformat(),
            "generated_at": max(clocks).isoformat(),
            "env": {"JOB_NAME": job_run_id.rsplit("-", 1)[0], "JOB_RUN_ID": job_run_id},
        }
        schema = "https://schemas.getdbt.com/dbt/run-results/v6.json"
        run_results = {
            "metadata": manifest["metadata"] | {"dbt_schema_version": schema},
            "results": results + hooks,
            "elapsed_time": (max(clocks) - started_at).total_seconds(),
            "args": {"which": "build", "target": target, "threads": THREADS},
        }
        (archive / job_run_id).mkdir(parents=True)
        for name, document in [("manifest.json", manifest), ("run_results.json", run_results)]:
            (archive / job_run_id / name).write_text(json.dumps(document), encoding="utf-8")


def result(node: Json, usual_seconds: float, clocks: list[datetime], chance: random.Random) -> Json:
    thread, seconds = clocks.index(min(clocks)), usual_seconds * chance.lognormvariate(0, 0.15)
    started_at = clocks[thread]
    clocks[thread] += timedelta(seconds=seconds)
    times = {"started_at": started_at.isoformat(), "completed_at": clocks[thread].isoformat()}
    is_model, fails = node["resource_type"] == "model", chance.random() < 0.001
    rows = round(usual_seconds * 1000 * chance.uniform(0.9, 1.1))
    usual_message = f"SELECT {rows}" if is_model else None
    return {
        "unique_id": node["unique_id"],
        "status": "error" if fails else "success" if is_model else "pass",
        "timing": [{"name": name, **times} for name in ("compile", "execute")],
        "thread_id": f"Thread-{thread + 1}",
        "execution_time": seconds,
        "adapter_response": {"_message": usual_message, "rows_affected": rows} if is_model and not fails else {},
        "message": f"Database Error in {node['name']}\n  deadlock detected" if fails else usual_message,
        "failures": None if is_model or fails else 0,
        "compiled_code": node["raw_code"],
    }
