const HEALTH_KINDS = { failed: "error", stale: "warn", unknown: "idle", healthy: "success" };

function nodesPage() {
  const byType = grouped(scope.nodes, (node) => node.type);
  const list = (type) => nodeTable(byType.get(type) ?? scope.nodes);
  return [
    el(".headline", el("h1", "Nodes")),
    card(
      "Models, tests and the rest",
      whole(scope.nodes.length),
      switcher("type", ["all", ...[...byType.keys()].sort()], list),
    ),
  ];
}

function searchPage(query) {
  const words = query.toLowerCase().split(/\s+/);
  const matches = (...texts) => words.every((word) => texts.some((text) => text?.toLowerCase().includes(word)));
  const nodes = scope.nodes.filter((node) =>
    matches(node.id, node.name, node.path, node.owner_name, node.results.at(-1)?.message),
  );
  const jobs = scope.jobs.filter((job) => matches(job.id, job.title, job.git_sha));
  return [
    el(".headline", el("h1", el("span", "Search: ", el("span.name", query)))),
    nodes.length > 0 && card("Nodes", whole(nodes.length), nodeTable(nodes)),
    jobs.length > 0 && card("Job runs", whole(jobs.length), jobTable(jobs)),
    !nodes.length &&
      !jobs.length &&
      el(".card", emptyNote("Nothing matches. Try a name, a path, an owner, a commit or words of an error.")),
  ];
}

/** How a node last did, as a badge's kind and text. */
function stateOf(node) {
  if (node.is_removed) return ["idle", "Removed"];
  if (node.exposure) return [HEALTH_KINDS[node.exposure.health], capitalised(node.exposure.health)];
  const last = node.results.findLast((result) => !result.invocation.isTrial) ?? node.results.at(-1);
  return last && [last.outcome, capitalised(last.status)];
}

const severityOf = (node) => SEVERITY[stateOf(node)?.[0]] ?? null;

const stateBadge = (node) => stateOf(node) && badge(...stateOf(node));

const timedResults = (node) =>
  node.results.filter((result) => didRun(result) && !result.invocation.isTrial && result.seconds !== null);

const lastRuntime = (node) => timedResults(node).at(-1)?.seconds ?? null;

const totalRuntime = (node) =>
  timedResults(node).length ? timedResults(node).reduce((sum, result) => sum + result.seconds, 0) : null;

const nodeTable = (nodes) =>
  table(
    "nodes",
    nodes,
    [
      { title: "Node", value: (node) => node.name, show: nodeLink },
      { title: "Type", isMinor: true, value: (node) => node.type },
      { title: "Owner", isMinor: true, value: (node) => node.owner_name },
      { title: "Latest", startsDescending: true, value: severityOf, show: stateBadge },
      { title: "Runtime", isNumber: true, value: lastRuntime, show: (node) => duration(lastRuntime(node)) },
      {
        title: "All runs",
        isNumber: true,
        isMinor: true,
        value: totalRuntime,
        show: (node) => duration(totalRuntime(node)),
      },
    ],
    "-Latest",
  );

function nodePage(node) {
  const { failures, warnings, regressions, flaky_tests: flakyTests, stale_exposures: exposures } = scope.attention;
  const isThis = (row) => row.node_id === node.id;
  const findings = [
    ...[...failures, ...warnings].filter((problem) => problem.node === node).map((problem) => problemFinding(problem)),
    ...regressions.filter(isThis).map((regression) => regressionFinding(regression)),
    ...flakyTests.filter(isThis).map(flakyFinding),
    ...exposures.filter(isThis).map(exposureFinding),
  ];
  const { exposure } = node;
  return [
    el(
      ".headline",
      el("", el("p.muted", capitalised(node.type)), el("h1", el("span.name", node.name), stateBadge(node))),
    ),
    facts([
      ["Id", node.id],
      ["File", node.path],
      ["Materialized as", node.type === "model" && node.materialization],
      ["Owner", node.owner_name],
      ["Link", outsideLink(exposure?.url, "Open")],
      [
        "Oldest upstream",
        exposure?.oldest_node_id && [nodeIdLink(exposure.oldest_node_id), `, ${fullTime(exposure.oldest_updated_at)}`],
      ],
    ]),
    findingsCard("Needs attention", findings, (finding) => finding),
    node.results.length > 0 && el(".columns.even", historyCards(node)),
    el(
      ".columns.even",
      neighbourCard("Depends on", node.parents, "Nothing."),
      neighbourCard("Used by", node.children, "Nothing."),
      card(
        "Changes",
        null,
        node.changes.length ? firstFew(node.changes.toReversed(), changeLine, 5) : emptyNote("None in this period."),
      ),
    ),
    node.results.length > 0 && card("Results", whole(node.results.length), nodeResultTable(node)),
  ];
}

function historyCards(node) {
  const title = isTest(node) ? "Failing rows" : "Rows";
  const rows = nodeChart(node, (result) => result.rows, { title, isCount: true });
  return [
    card("Runtime", null, runtimeChart(node) ?? emptyNote("It did not run in this period.")),
    card(title, null, rows ?? emptyNote("The dbt adapter reported no row counts for this node.")),
  ];
}

const neighbourCard = (title, nodes, whenEmpty) =>
  card(
    title,
    null,
    nodes.length
      ? firstFew(
          nodes.toSorted((a, b) => compare(severityOf(a), severityOf(b), -1)),
          (node) => el(".beside", nodeLink(node), stateBadge(node)),
          5,
        )
      : emptyNote(whenEmpty),
  );

const changeLine = (change) =>
  el(
    ".beside",
    el(
      "span",
      `${capitalised(change.kinds.join(", "))} changed`,
      change.git_sha && [" at ", el("code", change.git_sha.slice(0, 8))],
    ),
    el("span.muted", shortTime(change.time)),
  );

const nodeResultTable = (node) =>
  table(
    "results",
    node.results,
    [
      {
        title: "Started",
        startsDescending: true,
        value: (result) => result.invocation.time,
        show: (result) => shortTime(result.invocation.time),
      },
      { title: "Job run", isMinor: true, value: (result) => result.job.id, show: (result) => jobLink(result.job.id) },
      {
        ...RESULT_COLUMNS.status,
        show: (result) => [
          RESULT_COLUMNS.status.show(result),
          result.message && el("details", el("summary", "Message"), messageBlock(result.message)),
        ],
      },
      RESULT_COLUMNS.runtime,
      RESULT_COLUMNS.rows,
    ],
    "-Started",
  );
