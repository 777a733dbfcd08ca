// Unpacks what page_data.py packs. Names are keys of Maps only, since a node may be called `constructor`.

const REPORT = JSON.parse(document.getElementById("data").textContent);
const unpackedScopes = new Map();

function unpacked(packed) {
  if (!unpackedScopes.has(packed)) unpackedScopes.set(packed, unpack(packed));
  return unpackedScopes.get(packed);
}

function unpack(packed) {
  const nodes = packed.nodes.map((node) => ({
    ...node,
    type: node.id.split(".")[0].replaceAll("_", " "),
    results: [],
    parents: [],
    children: [],
    changes: [],
    regressions: new Map(),
  }));
  const nodesById = new Map(nodes.map((node) => [node.id, node]));
  for (const [parent, child] of packed.edges) {
    nodes[child].parents.push(nodes[parent]);
    nodes[parent].children.push(nodes[child]);
  }
  for (const change of packed.changes) {
    nodesById.get(change.node_id)?.changes.push({ ...change, time: Date.parse(change.valid_from) });
  }
  for (const row of packed.regressions) nodesById.get(row.node_id).regressions.set(row.command_invocation_id, row);
  for (const row of packed.exposures) nodesById.get(row.node_id).exposure = row;
  for (const row of packed.unreliable_tests) {
    if (nodesById.has(row.node_id)) nodesById.get(row.node_id).reliability = row;
  }

  const unpackProblem = (problem) => ({
    ...problem,
    node: nodes[problem.node],
    message: packed.messages[problem.message],
    blocked: problem.blocked.map((place) => nodes[place]),
    exposures: problem.exposures.map((place) => nodes[place]),
  });
  const jobs = packed.job_runs.map((row) => {
    const job = { ...row, id: row.job_run_id, time: Date.parse(row.run_started_at) };
    job.invocations = row.invocations.map(([id, startedAt, command, selection, task, isRetry, isTrial]) => ({
      id,
      time: Date.parse(startedAt),
      command,
      selection,
      task,
      isRetry,
      isTrial,
    }));
    job.results = row.results.map(([node, place, state, thread, offset, seconds, rows, message]) => {
      const invocation = job.invocations[place];
      const [status, outcome] = packed.statuses[state];
      const start = offset === null ? null : invocation.time + offset * 1000;
      const result = {
        job,
        invocation,
        status,
        outcome,
        thread,
        start,
        seconds,
        rows,
        node: nodes[node],
        message: packed.messages[message],
      };
      result.node.results.push(result);
      return result;
    });
    job.criticalPath = row.critical_path.map(([node, seconds], place) => ({
      node: nodes[node],
      seconds,
      step: place + 1,
    }));
    const { command, selection } = job.invocations[0] ?? { command: row.unended_step };
    job.title = row.job_name ?? ["dbt", command, selection?.replace(/(.{60}).+/su, "$1…")].filter(Boolean).join(" ");
    job.problems = row.problems.map(unpackProblem);
    return job;
  });
  for (const node of nodes) node.results.sort((a, b) => a.invocation.time - b.invocation.time);

  const { failures, warnings } = packed.attention;
  return {
    project: packed.project,
    target: packed.target,
    nodes,
    nodesById,
    jobs,
    jobsById: new Map(jobs.map((job) => [job.id, job])),
    regressions: packed.regressions,
    incidents: packed.incidents,
    attention: { ...packed.attention, failures: failures.map(unpackProblem), warnings: warnings.map(unpackProblem) },
  };
}

const didRun = (result) => result.outcome !== "skipped" && result.outcome !== "idle";

const isTest = (node) => node.type === "test" || node.type === "unit test";

const regressionOf = (result) => result.node.regressions.get(result.invocation.id);
