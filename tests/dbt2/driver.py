"""dbt 2 would download its DuckDB driver, so it is given conda-forge's."""

import subprocess


def install_driver(folder):
    """The variable that shows dbt 2 the driver."""
    library = folder / "lib" / "libduckdb.so"
    if not library.exists():
        subprocess.run(["micromamba", "create", "-qy", "-p", folder, "-c", "conda-forge", "libduckdb"], check=True)
    manifest = f"manifest_version = 1\n[Driver]\nentrypoint = 'duckdb_adbc_init'\nshared = '{library}'\n"
    (folder / "duckdb.toml").write_text(manifest)
    return {"ADBC_DRIVER_PATH": str(folder)}
