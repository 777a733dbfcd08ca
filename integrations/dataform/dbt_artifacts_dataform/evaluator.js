// Answers one JSON request a line: runs generated code against a stand-in for Dataform's context.
const readline = require("node:readline");
const vm = require("node:vm");

const sandbox = vm.createContext({ dataform: { projectConfig: {} }, jinja: require("./jinja.js") });
const tablesByName = new Map();
const quoted = (table) => "`" + table.join(".") + "`";

function resolve(...path) {
  const candidates = tablesByName.get(path.at(-1)) ?? [];
  const found = candidates.filter((table) => path.every((part, index) => part === table.at(index - path.length)));
  if (found.length !== 1) throw new Error(`${found.length} actions are called ${path.join(".")}`);
  return quoted(found[0]);
}

const handlers = {
  project({ config, tables }) {
    sandbox.dataform.projectConfig = config;
    for (const table of tables) tablesByName.set(table[2], [...(tablesByName.get(table[2]) ?? []), table]);
  },
  define({ module, name, source }) {
    // Functions of one file call each other by bare name, so those are put in scope.
    sandbox[module] ??= {};
    sandbox[module][name] = vm.runInContext(`(scope) => { with (scope) return ${source} }`, sandbox)(sandbox[module]);
  },
  evaluate({ source, table, incremental, vars }) {
    sandbox.dataform.projectConfig.vars = vars;
    const ctx = {
      ref: resolve,
      resolve,
      self: () => quoted(table),
      database: () => table[0],
      schema: () => table[1],
      name: () => table[2],
      incremental: incremental === null ? undefined : () => incremental,
      when: (condition, yes, no = "") => (condition ? yes : no),
    };
    Object.assign(sandbox, ctx, { ctx });
    return vm.runInContext(source, sandbox);
  },
};

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const { request, ...details } = JSON.parse(line);
  let answer;
  try {
    answer = { value: handlers[request](details) ?? null };
  } catch (error) {
    answer = { error: String(error.message) };
  }
  process.stdout.write(JSON.stringify(answer) + "\n");
});
