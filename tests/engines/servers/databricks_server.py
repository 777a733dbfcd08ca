"""Speaks Databricks' Thrift protocol over HTTPS on the given port, and runs each statement on local Spark."""

import ssl
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import delta_on_parquet
import pyarrow as pa
import trustme
from databricks.sql.thrift_api.TCLIService import TCLIService, ttypes
from delta_on_parquet import CATALOG
from pyspark.sql import SparkSession
from pyspark.sql.pandas.types import to_arrow_type
from pyspark.sql.types import StringType, StructField
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.transport.TTransport import TMemoryBuffer

OK = ttypes.TStatus(ttypes.TStatusCode.SUCCESS_STATUS)
PROTOCOL = ttypes.TProtocolVersion.SPARK_CLI_SERVICE_PROTOCOL_V7
THRIFT_NAMES = {
    "byte": "tinyint",
    "short": "smallint",
    "integer": "int",
    "long": "bigint",
    "timestamp_ntz": "timestamp",
}

Rows = list[tuple[Any, ...]]


def new_handle() -> ttypes.THandleIdentifier:
    return ttypes.THandleIdentifier(uuid.uuid4().bytes, uuid.uuid4().bytes)


def text_columns(*names: str) -> list[StructField]:
    return [StructField(name, StringType()) for name in names]


def describe(column: StructField, position: int) -> ttypes.TColumnDesc:
    name = column.dataType.typeName()
    kind = getattr(ttypes.TTypeId, f"{THRIFT_NAMES.get(name, name).upper()}_TYPE", ttypes.TTypeId.STRING_TYPE)
    entry = ttypes.TPrimitiveTypeEntry(kind)
    if name == "decimal":
        sizes = {key: ttypes.TTypeQualifierValue(getattr(column.dataType, key)) for key in ("precision", "scale")}
        entry.typeQualifiers = ttypes.TTypeQualifiers(sizes)
    return ttypes.TColumnDesc(column.name, ttypes.TTypeDesc([ttypes.TTypeEntry(entry)]), position)


def to_arrow(column: StructField, values: list[Any]) -> pa.Array:
    if column.dataType.typeName() == "variant":
        return pa.array([None if value is None else value.toJson() for value in values], pa.string())
    return pa.array(values, to_arrow_type(column.dataType))


def answer(response: type, columns: list[StructField], rows: Rows) -> Any:
    """A finished operation with its whole result, so that the client never asks about it again."""
    arrays = [to_arrow(column, [row[index] for row in rows]) for index, column in enumerate(columns)]
    batch = pa.record_batch(arrays, [column.name for column in columns])
    metadata = ttypes.TGetResultSetMetadataResp(
        status=OK,
        schema=ttypes.TTableSchema([describe(column, position) for position, column in enumerate(columns, 1)]),
        resultFormat=ttypes.TSparkRowSetType.ARROW_BASED_SET,
        lz4Compressed=False,
        arrowSchema=batch.schema.serialize().to_pybytes(),
    )
    batches = [ttypes.TSparkArrowBatch(batch.serialize().to_pybytes(), len(rows))]
    results = ttypes.TSparkDirectResults(
        operationStatus=ttypes.TGetOperationStatusResp(status=OK, operationState=ttypes.TOperationState.FINISHED_STATE),
        resultSetMetadata=metadata,
        resultSet=ttypes.TFetchResultsResp(
            status=OK, hasMoreRows=False, results=ttypes.TRowSet(startRowOffset=0, rows=[], arrowBatches=batches)
        ),
        closeOperation=ttypes.TCloseOperationResp(OK),
    )
    return response(status=OK, operationHandle=ttypes.TOperationHandle(new_handle(), 0, True), directResults=results)


class Service:
    def __init__(self, spark: SparkSession) -> None:
        self.spark = spark

    def schemas(self, wanted: str | None) -> list[str]:
        names = [row[0].strip("`") for row in self.spark.sql("show databases").collect()]
        return [name for name in names if wanted is None or name == wanted.strip("`").lower()]

    def OpenSession(self, request: Any) -> Any:
        session = ttypes.TSessionHandle(new_handle(), PROTOCOL)
        return ttypes.TOpenSessionResp(
            status=OK, serverProtocolVersion=PROTOCOL, sessionHandle=session, canUseMultipleCatalogs=True
        )

    def CloseSession(self, request: Any) -> Any:
        return ttypes.TCloseSessionResp(OK)

    def CloseOperation(self, request: Any) -> Any:
        return ttypes.TCloseOperationResp(OK)

    def CancelOperation(self, request: Any) -> Any:
        return ttypes.TCancelOperationResp(OK)

    def GetSchemas(self, request: Any) -> Any:
        rows = [(schema, CATALOG) for schema in self.schemas(request.schemaName)]
        return answer(ttypes.TGetSchemasResp, text_columns("TABLE_SCHEM", "TABLE_CATALOG"), rows)

    def GetTables(self, request: Any) -> Any:
        rows = []
        for schema in self.schemas(request.schemaName):
            views = {row.viewName for row in self.spark.sql(f"show views in `{schema}`").collect()}
            for row in self.spark.sql(f"show tables in `{schema}`").collect():
                if not row.isTemporary:
                    rows.append((CATALOG, schema, row.tableName, "VIEW" if row.tableName in views else "TABLE"))
        return answer(ttypes.TGetTablesResp, text_columns("TABLE_CAT", "TABLE_SCHEM", "TABLE_NAME", "TABLE_TYPE"), rows)

    def ExecuteStatement(self, request: Any) -> Any:
        try:
            schema, rows = delta_on_parquet.execute(self.spark, request.statement)
            return answer(ttypes.TExecuteStatementResp, schema.fields or text_columns("Result"), rows)
        except Exception as error:
            status = ttypes.TStatus(ttypes.TStatusCode.ERROR_STATUS, errorMessage=str(error)[:2000])
            return ttypes.TExecuteStatementResp(status=status)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    processor: TCLIService.Processor
    # Two writers of one Parquet table would spoil each other's files.
    one_at_a_time = threading.Lock()

    def reply(self, body: bytes) -> None:
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self) -> None:
        # The client asks for the workspace's settings and feature flags.
        self.reply(b"{}")

    def do_POST(self) -> None:
        request, response = TMemoryBuffer(self.rfile.read(int(self.headers["Content-Length"]))), TMemoryBuffer()
        with self.one_at_a_time:
            self.processor.process(TBinaryProtocol(request), TBinaryProtocol(response))
        self.reply(response.getvalue())


def main() -> None:
    Handler.processor = TCLIService.Processor(Service(SparkSession.builder.getOrCreate()))
    authority = trustme.CA()
    authority.cert_pem.write_to_path("authority.pem")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
    server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    server.serve_forever()


if __name__ == "__main__":
    main()
