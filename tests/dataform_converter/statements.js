// Prints what `dataform run` sends for a table. The CLI works that out only with an account, so its class is called here.
const fs = require("fs");
const Module = require("module");

const bundle = process.argv[2];
const cli = new Module(bundle);
cli.paths = Module._nodeModulePaths(bundle);
cli._compile(fs.readFileSync(bundle, "utf8").replace(/^runCli\(\);$/m, "exports.internals = { ExecutionSql, dataform };"), bundle);
const { ExecutionSql, dataform } = cli.exports.internals;

require("readline")
  .createInterface({ input: process.stdin })
  .on("line", (line) => {
    const { graph, table, columns, fullRefresh } = JSON.parse(line);
    const existing = columns && { type: dataform.TableMetadata.Type.TABLE, fields: columns.map((name) => ({ name })) };
    const tasks = new ExecutionSql(graph.projectConfig, graph.dataformCoreVersion).publishTasks(
      dataform.Table.fromObject(table),
      { fullRefresh },
      existing,
    );
    console.log(JSON.stringify(tasks.build().map((task) => task.statement)));
  });
