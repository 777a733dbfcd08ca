"""Generate TPC-H's orders and line items, and load them into a DuckDB file."""

import argparse
import os
import subprocess
import sysconfig
import tempfile
from pathlib import Path

import duckdb

TABLES = ("orders", "lineitem")
# Smaller scales can repeat keys, which the pipeline's tests reject.
SMALLEST_SCALE = 0.01


def generate(database: Path, scale: float = SMALLEST_SCALE) -> dict[str, int]:
    """Replace the tables in the schema `tpch` of `database`, and return the number of rows in each."""
    if scale < SMALLEST_SCALE:
        raise ValueError(f"The scale must be at least {SMALLEST_SCALE}.")
    generator = Path(sysconfig.get_path("scripts")) / "tpchgen-cli"
    database.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        options = [f"--scale-factor={scale}", f"--tables={','.join(TABLES)}", f"--output-dir={folder}", "--quiet"]
        subprocess.run([str(generator), "parquet", *options], check=True)
        with duckdb.connect(database, config={"autoinstall_known_extensions": False}) as connection:
            # DuckDB names the catalog after the file, so a bare `tpch` is ambiguous in tpch.duckdb.
            catalog = connection.sql("select current_database()").fetchall()[0][0].replace('"', '""')
            connection.execute(f'create schema if not exists "{catalog}".tpch')
            return {
                table: connection.execute(
                    f'create or replace table "{catalog}".tpch.{table} as from read_parquet(?)',
                    [f"{folder}/{table}.parquet"],
                ).fetchall()[0][0]
                for table in TABLES
            }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = os.environ.get("TPCH_DUCKDB_PATH", Path(__file__).parent / "warehouse.duckdb")
    parser.add_argument("database", type=Path, nargs="?", default=default, help="default: %(default)s")
    parser.add_argument("--scale", type=float, default=SMALLEST_SCALE, help="default: %(default)s")
    arguments = parser.parse_args()
    try:
        row_counts = generate(arguments.database, arguments.scale)
    except ValueError as error:
        parser.error(str(error))
    for table, rows in row_counts.items():
        print(f"tpch.{table}: {rows:,} rows")


if __name__ == "__main__":
    main()
