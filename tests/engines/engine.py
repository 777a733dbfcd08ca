"""How dbt reaches an engine."""

import copy
import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parents[2]


def quiet_environment() -> dict[str, str]:
    """The variables that stop clients from calling out."""
    lines = (REPOSITORY / "scripts" / "quiet.env").read_text(encoding="utf-8").splitlines()
    return dict(line.split("=", 1) for line in lines if line and not line.startswith("#"))


@dataclass(frozen=True)
class Engine:
    name: str
    connection: dict[str, Any]
    is_real_account: bool = False
    env: dict[str, str] = field(default_factory=quiet_environment)

    def target(self, schema: str, folder: Path) -> dict[str, Any]:
        """One output of a profiles.yml. An engine that lives in a file keeps it in `folder`."""
        output = {"type": self.name, "threads": 1, **copy.deepcopy(self.connection), "schema": schema}
        if "path" in output:
            output["path"] = str(folder / output["path"])
        return output

    def save(self, file: Path) -> None:
        # Readers wait for the file, so it must appear whole.
        partial = file.with_name(f"{file.name}.partial")
        partial.write_text(json.dumps(asdict(self), indent=2), encoding="utf-8")
        partial.replace(file)

    @classmethod
    def load(cls, file: Path, name: str) -> "Engine":
        engine = cls(**json.loads(file.read_text(encoding="utf-8")))
        if engine.name != name:
            raise ValueError(f"{file} describes a {engine.name} server, not {name}.")
        return engine


def account_from_environment(
    name: str, required: list[str], optional: tuple[str, ...] = (), secret: tuple[str, ...] = (), **fixed: Any
) -> Engine | None:
    """The account in DBT_ARTIFACTS_TEST_<NAME>_<KEY>, where each key is one of the adapter's profile keys."""
    variables = {key: f"DBT_ARTIFACTS_TEST_{name}_{key}".upper() for key in (*required, *optional)}
    given = {key: variable for key, variable in variables.items() if os.environ.get(variable)}
    if not given:
        return None
    if missing := [variables[key] for key in required if key not in given]:
        raise RuntimeError(f"To test on a real {name} account, also set {', '.join(missing)}.")
    # A secret stays in the environment, so that no profiles.yml or connection file holds it.
    connection = {
        key: f"{{{{ env_var('{variable}') }}}}" if key in secret else os.environ[variable]
        for key, variable in given.items()
    }
    return Engine(name, {**fixed, **connection}, is_real_account=True)
