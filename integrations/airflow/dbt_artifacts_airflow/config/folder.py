"""The `config` folder: each file of `base` with the environment's merged over it."""

import difflib
from pathlib import Path

from dbt_artifacts_airflow.config.setting import ConfigError, Setting, log, merge, suggest
from dbt_artifacts_airflow.config.yaml_file import read_yaml

KNOWN_FILES = (
    "airflow",
    "dbt",
    "execution_env",
    "bash",
    "k8s",
    "docker",
    "datahub",
    "cosmos",
    "ingestion",
    "airbyte",
)


class ConfigFolder:
    def __init__(
        self,
        dag_path: str | Path,
        environment: str,
        file_names: dict[str, str] | None = None,
        is_of_dbt_airflow_factory: bool = False,
    ) -> None:
        self.is_of_dbt_airflow_factory = is_of_dbt_airflow_factory
        self.dag_path = Path(dag_path).absolute()
        self._stems = {name: Path(file).stem for name, file in (file_names or {}).items()}
        for name in self._stems.keys() - KNOWN_FILES:
            raise ConfigError(f"`file_names`: unknown file `{name}`. {suggest(name, KNOWN_FILES)}")
        self._settings: dict[str, Setting] = {}
        root = self.dag_path / "config"
        if not root.is_dir():
            raise ConfigError(f"{root}: no such folder. Set `dag_path` to the folder that holds `config/base`.")
        environments = [folder.name for folder in root.iterdir() if folder.is_dir()]
        if environment not in environments:
            advice = suggest(str(environment), environments)
            problem = f"{root}: unknown environment `{environment}`. {advice} Or create a folder of that name."
            if not is_of_dbt_airflow_factory:
                raise ConfigError(problem)
            log.warning("%s Only `base` is used.", problem)
        self._folders = list(dict.fromkeys([root / environment, root / "base"]))
        self._files = [
            file
            for folder in self._folders
            for file in sorted(folder.glob("[!.]*"))
            if file.suffix.lower() in (".yml", ".yaml")
        ]
        self._refuse_misspelt_files()

    def read(self, name: str, required: bool = False) -> Setting:
        if name not in self._settings:
            self._settings[name] = self._merged(name, required)
        return self._settings[name]

    def warn_of_unread_files(self) -> None:
        read = {file for setting in self._settings.values() for file, _ in setting.layers}
        for file in self._files:
            if file not in read:
                log.warning("%s: not used by this configuration.", file)

    def _merged(self, name: str, required: bool) -> Setting:
        stem = self._stems.get(name, name)
        files = [file for file in self._files if file.stem == stem]
        if len({file.parent for file in files}) < len(files):
            raise ConfigError(f"{files[0].parent.parent}: a folder has both {stem}.yml and {stem}.yaml. Keep one.")
        if not files:
            absent = Setting({}, ((self._folders[-1] / f"{stem}.yml", {}),))
            if required:
                raise absent.error("this file is required. Create it.")
            return absent
        layers = tuple((file, read_yaml(file, is_template=name == "airflow")) for file in files)
        if self.is_of_dbt_airflow_factory:
            return Setting({**layers[-1][1], **layers[0][1]}, layers)
        return Setting(merge(layers[-1][1], layers[0][1]) or layers[-1][1], layers)

    def _refuse_misspelt_files(self) -> None:
        known = {*self._stems.values(), *KNOWN_FILES}
        for file in self._files:
            close = difflib.get_close_matches(file.stem.lower(), KNOWN_FILES, n=1, cutoff=0.8)
            if close and file.stem not in known:
                raise ConfigError(f"{file}: unknown file. Rename it to {close[0]}.yml, or move it away.")
