function jobsPage() {
  const points = scope.jobs
    .filter((job) => job.elapsed_seconds !== null)
    .map((job) => ({
      time: job.time,
      value: job.elapsed_seconds,
      kind: LOOKS_LIKE[job.outcome] ?? job.outcome,
      note: JOB_OUTCOMES[job.outcome],
      href: jobAddress(job.id),
      job,
    }));
  const byName = grouped(points.toReversed(), (point) => point.job.title);
  const names = [...byName.keys()].filter((name) => byName.get(name).length > 1).slice(0, 12);
  const chart = (name) => runChart({ title: "Duration", points: byName.get(name).toReversed() });
  return [
    el(".headline", el("h1", "Job runs")),
    names.length > 0 && card("Duration", null, switcher("job", names, chart)),
    card("All job runs", whole(scope.jobs.length), jobTable(scope.jobs)),
    scope.regressions.length > 0 &&
      card("Slow executions", whole(scope.regressions.length), regressionTable(scope.regressions)),
  ];
}

const countColumn = (title, field) => ({
  title,
  isNumber: true,
  isMinor: true,
  value: (job) => job[field],
  show: (job) => whole(job[field]),
});

const jobTable = (jobs) =>
  table(
    "jobs",
    jobs,
    [
      { title: "Job run", value: (job) => job.id, show: (job) => jobLink(job.id) },
      { title: "Job", isMinor: true, value: (job) => job.title, show: (job) => el("span.name", job.title) },
      { title: "Outcome", startsDescending: true, value: (job) => SEVERITY[job.outcome], show: jobBadge },
      { title: "Started", startsDescending: true, value: (job) => job.time, show: (job) => shortTime(job.time) },
      {
        title: "Duration",
        isNumber: true,
        isMinor: true,
        value: (job) => job.elapsed_seconds,
        show: (job) => duration(job.elapsed_seconds),
      },
      countColumn("Results", "execution_count"),
      countColumn("Failed", "failed_count"),
      countColumn("Skipped", "skipped_count"),
    ],
    "-Started",
  );

const secondsColumn = (title, field, isMinor) => ({
  title,
  isNumber: true,
  isMinor,
  value: (row) => row[field],
  show: (row) => duration(row[field]),
});

const regressionTable = (regressions) =>
  table(
    "slow",
    regressions,
    [
      { title: "Node", value: (row) => row.name, show: (row) => nodeIdLink(row.node_id) },
      {
        title: "Started",
        startsDescending: true,
        value: (row) => Date.parse(row.run_started_at),
        show: (row) => shortTime(row.run_started_at),
      },
      {
        title: "Likely cause",
        isMinor: true,
        value: (row) => (row.likely_cause === "unknown" ? "Unknown" : REPORT.causes[row.likely_cause]),
      },
      secondsColumn("Runtime", "total_node_runtime"),
      secondsColumn("Usually", "baseline_seconds", true),
    ],
    "-Started",
  );

const secondsLost = (regression) => regression.total_node_runtime - regression.baseline_seconds;

function jobPage(job) {
  const regressions = scope.regressions
    .filter((regression) => regression.job_run_id === job.id)
    .sort((a, b) => secondsLost(b) - secondsLost(a));
  const commands = [
    ...new Set(job.invocations.map((invocation) => (invocation.isRetry ? "retry" : invocation.command))),
  ];
  const columns = [
    [findingsCard("Failures and warnings", job.problems, (problem) => problemFinding(problem, job.id), 3)],
    [
      findingsCard("Slower than usual", regressions, regressionFinding, 3),
      job.criticalPath.length > 0 && criticalPathCard(job),
    ],
  ];
  return [
    el(".headline", el("", el("p.muted", "Job run"), el("h1", el("span.name", job.id), jobBadge(job)))),
    facts([
      ["Job", (job.job_url && outsideLink(job.job_url, job.job_name ?? "Open")) || job.title],
      ["Started", fullTime(job.time)],
      ["Duration", duration(job.elapsed_seconds)],
      [
        "Results",
        `${whole(job.execution_count)}: ${whole(job.failed_count)} failed, ${whole(job.skipped_count)} skipped`,
      ],
      ["Invocations", `${whole(job.invocation_count)}: ${commands.filter(Boolean).join(", ")}`],
      ["Commit", job.git_sha?.slice(0, 8)],
    ]),
    interruptionNote(job),
    job.has_results
      ? [
          card("Timeline", null, timeline(job)),
          sideBySide(columns),
          job.results.length > 0 && card("Results", whole(job.results.length), jobResultTable(job)),
        ]
      : el(
          ".card",
          emptyNote(
            "To stay small, this report holds the results of newer job runs only. This one's are in ",
            el("code", "fct_dbt__executions"),
            ".",
          ),
        ),
  ];
}

function criticalPathCard(job) {
  const total = job.criticalPath.reduce((sum, step) => sum + step.seconds, 0);
  const share = (step) => (total ? (100 * step.seconds) / total : 0);
  return card(
    "Critical path",
    `${duration(total)}, which more threads cannot shorten`,
    table(
      "path",
      job.criticalPath,
      [
        { title: "Step", value: (step) => step.step },
        { title: "Node", value: (step) => step.node.name, show: (step) => nodeLink(step.node) },
        secondsColumn("Runtime", "seconds"),
        {
          title: "Share",
          isNumber: true,
          isMinor: true,
          value: share,
          show: (step) => [
            `${Math.round(share(step))}%`,
            el("span.meter", el("i", { style: { width: `${share(step)}%` } })),
          ],
        },
      ],
      "Step",
      10,
    ),
  );
}

const jobResultTable = (job) =>
  table(
    "results",
    job.results,
    [
      { title: "Node", value: (result) => result.node.name, show: (result) => nodeLink(result.node) },
      { title: "Type", isMinor: true, value: (result) => result.node.type },
      RESULT_COLUMNS.status,
      RESULT_COLUMNS.runtime,
      RESULT_COLUMNS.rows,
    ],
    "-Status",
  );
