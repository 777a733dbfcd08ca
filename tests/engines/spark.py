"""A real Spark Thrift server."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.engines.engine import Engine
from tests.engines.processes import (
    JAVA_OPTIONS,
    LOOPBACK,
    free_port,
    install_debian_package,
    is_listening,
    running,
    server_environment,
)

# The tables are tiny and no statement runs twice, so compiling code and planning for scale cost more than they save.
SETTINGS = {
    "spark.master": "local[2]",
    "spark.driver.host": LOOPBACK,
    "spark.driver.bindAddress": LOOPBACK,
    "spark.driver.memory": "3g",
    # Spark 4's default.
    "spark.sql.legacy.createHiveTableByDefault": "false",
    "spark.log.level": "ERROR",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.default.parallelism": "1",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.autoBroadcastJoinThreshold": "-1",
    "spark.sql.constraintPropagation.enabled": "false",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.artifact.isolation.enabled": "false",
    "spark.sql.catalogImplementation": "in-memory",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.sources.parallelPartitionDiscovery.threshold": "100000",
    "spark.sql.ui.explainMode": "simple",
    "spark.sql.ui.retainedExecutions": "1",
    "spark.hadoop.fs.file.impl": "org.apache.hadoop.fs.RawLocalFileSystem",
    "spark.hadoop.mapreduce.fileoutputcommitter.algorithm.version": "2",
    "spark.hadoop.mapreduce.fileoutputcommitter.marksuccessfuljobs": "false",
}


def configure(name: str, scratch: Path) -> dict[str, str]:
    """Set up the Spark of the environment `name` to keep its files in `scratch`, and return its variables."""
    if not shutil.which("java"):
        install_debian_package("default-jre-headless")
    java_options = " ".join([*JAVA_OPTIONS, f"-Djava.io.tmpdir={scratch}"])
    settings = {**SETTINGS, "spark.local.dir": scratch, "spark.driver.extraJavaOptions": java_options}
    lines = [f"{key} {value}\n" for key, value in settings.items()]
    (scratch / "spark-defaults.conf").write_text("".join(lines), encoding="utf-8")
    home = next(server_environment(name).glob("lib/python*/site-packages/pyspark"))
    return {"SPARK_CONF_DIR": str(scratch), "SPARK_LOCAL_IP": LOOPBACK, "SPARK_HOME": str(home), "TZ": "UTC"}


@contextmanager
def serve(scratch: Path) -> Iterator[Engine]:
    env = configure(os.environ.get("DBT_ARTIFACTS_TEST_SPARK_REQUIREMENTS", "spark"), scratch)
    port = free_port()
    command = [
        f"{env['SPARK_HOME']}/bin/spark-submit",
        *("--class", "org.apache.spark.sql.hive.thriftserver.HiveThriftServer2", "spark-internal"),
        *("--hiveconf", f"hive.server2.thrift.bind.host={LOOPBACK}"),
        *("--hiveconf", f"hive.server2.thrift.port={port}"),
        *("--hiveconf", "hive.server2.enable.doAs=false"),
        *("--hiveconf", "hive.server2.logging.operation.enabled=false"),
        *("--hiveconf", f"hive.exec.scratchdir={scratch}/hive"),
    ]
    with running(command, scratch, lambda: is_listening(port), env):
        yield Engine("spark", {"method": "thrift", "host": LOOPBACK, "port": port, "user": "dbt", "poll_interval": 0})
