// One thing that needs attention, as the overview, a job run and a node all show it.

const findingTitle = (kind, link, ...rest) => el(".finding-title", icon(kind), el("h3", link), rest);

const labelled = (label, ...content) => el("p.labelled", el("span.muted", label), el("span", content));

/** A line with carets under it is not wrapped, or they would point at the wrong word. */
const messageBlock = (message) =>
  el(
    "pre",
    { tabindex: 0 },
    message.split(/^(.*\n *\^+ *)$/m).map((part, place) => (place % 2 ? el("span.unwrapped", part) : part)),
  );

function problemFinding(problem, shownJobId) {
  const { node, blocked, blocked_count: blockedCount, exposures } = problem;
  const built = blocked.filter((other) => !isTest(other));
  const isWhole = blocked.length === blockedCount || built.length < blocked.length;
  const rest = blockedCount - built.length;
  const restText = isWhole ? counted(rest, "test") : `${whole(rest)} more`;
  const failingSince = node.reliability?.failing_since;
  return [
    findingTitle(
      problem.outcome,
      nodeLink(node),
      el("span.tag", `${node.type} ${problem.outcome === "error" ? "failed" : "warned"}`),
    ),
    problem.message && messageBlock(problem.message),
    isTest(node) && node.parents.length > 0 && labelled("Checks", joined(node.parents.map(nodeLink), ", ")),
    blockedCount > 0 &&
      labelled(
        "Blocked",
        joined([built.length > 0 && joined(built.map(nodeLink), ", "), rest > 0 && restText], " and "),
      ),
    exposures.length > 0 && labelled("Affects", joined(exposures.map(nodeLink), ", ")),
    Date.parse(failingSince) < Date.parse(problem.run_started_at) && labelled("Since", fullTime(failingSince)),
    problem.job_run_id !== shownJobId &&
      labelled("Job run", jobLink(problem.job_run_id), `, ${fullTime(problem.run_started_at)}`),
  ];
}

function regressionFinding(regression, { hasChart = false } = {}) {
  const node = scope.nodesById.get(regression.node_id);
  const { likely_cause: cause, ratio } = regression;
  const time = Date.parse(regression.run_started_at);
  const change = node.changes.findLast((candidate) => candidate.kinds.includes(cause) && candidate.time <= time);
  const firstJob = change && node.results.find((result) => result.invocation.time >= change.time)?.job;
  return [
    findingTitle(
      "slow",
      nodeLink(node),
      ratio !== null && el("span.tag", `${ratio < 10 ? ratio.toFixed(1) : whole(Math.round(ratio))}× slower`),
    ),
    labelled(
      "Took",
      el("strong", duration(regression.total_node_runtime)),
      `, usually ${duration(regression.baseline_seconds)}`,
    ),
    labelled(
      "Why",
      el("strong", cause === "unknown" ? "Unknown" : REPORT.causes[cause]),
      cause === "unknown" && `. ${REPORT.causes.unknown}; look at its inputs and the warehouse's load.`,
      cause === "rows" && `: ${whole(regression.rows_affected)}, usually ${whole(regression.usual_rows_affected)}`,
      firstJob && [" before ", jobLink(firstJob.id)],
      change?.git_sha && [", seen at commit ", el("code", change.git_sha.slice(0, 8))],
    ),
    hasChart && runtimeChart(node, true),
  ];
}

function flakyFinding(test) {
  const node = scope.nodesById.get(test.node_id);
  return [
    findingTitle("flaky", nodeIdLink(test.node_id), el("span.tag", `flipped ${counted(test.flip_count, "time")}`)),
    el(
      ".beside",
      el("span", `Passed ${whole(test.pass_count)} of ${counted(test.run_count, "run")}`),
      node && resultStrip(node, 12),
    ),
  ];
}

function exposureFinding(exposure) {
  const causeId = exposure.failed_node_id ?? exposure.stale_node_id;
  const cause = exposure.failed_node_id ? "failed" : "is out of date";
  return [
    findingTitle("stale", nodeIdLink(exposure.node_id), exposure.type && el("span.tag", exposure.type)),
    el(
      "p",
      nodeIdLink(causeId),
      ` ${cause}`,
      exposure.owner_name && el("span.muted", " · owner ", el("span.name", exposure.owner_name)),
    ),
  ];
}

const incidentFinding = (incident) => [
  findingTitle(
    incident.kind === "node_creeping" ? "slow" : "error",
    incident.node_id ? nodeIdLink(incident.node_id) : el("span.name", incident.job_name),
  ),
  el("p", incident.text),
];

/** Oldest first. Each is `{ outcome, label, href }`. */
const strip = (entries) =>
  el(
    ".strip",
    entries.map(({ outcome, label, href }) => el("a", { href, title: label, "aria-label": label }, icon(outcome))),
  );

const resultStrip = (node, count) =>
  strip(
    node.results.slice(-count).map((result) => ({
      outcome: result.outcome,
      label: `${result.status}, ${fullTime(result.invocation.time)}`,
      href: jobAddress(result.job.id),
    })),
  );

const findingsCard = (title, findings, show, count = 5) =>
  findings.length > 0 && card(title, whole(findings.length), firstFew(findings, show, count));
