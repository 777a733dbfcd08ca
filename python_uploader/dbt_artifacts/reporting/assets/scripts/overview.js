function overviewPage() {
  const job = scope.jobs.at(-1);
  const { failures, warnings, regressions, flaky_tests: flakyTests, stale_exposures: exposures } = scope.attention;
  const showProblem = (problem) => problemFinding(problem, job.id);
  const showRegression = (regression) =>
    regressionFinding(regression, { hasChart: regressions.indexOf(regression) < 3 });
  const sections = [
    ["error", "Failures", failures, showProblem],
    ["warn", "Warnings", warnings, showProblem],
    ["slow", "Slower than usual", regressions, showRegression],
    ["flaky", "Flaky tests", flakyTests, flakyFinding],
    ["stale", "Stale exposures", exposures, exposureFinding],
  ];
  const cards = sections.map(([, title, findings, show]) => findingsCard(title, findings, show, 3));
  const tiles = sections.map(([kind, title, findings], place) =>
    el(
      "button.tile",
      { type: "button", disabled: !findings.length && "disabled", onclick: () => cards[place].scrollIntoView() },
      el("strong", whole(findings.length)),
      el("span", icon(kind), title),
    ),
  );
  const recent = scope.jobs.slice(-14).map((other) => ({
    outcome: other.outcome,
    label: `${other.id}: ${JOB_OUTCOMES[other.outcome]}, ${fullTime(other.time)}`,
    href: jobAddress(other.id),
  }));

  return [
    el(
      ".headline",
      el(
        "",
        el("h1", icon(job.outcome), `The latest job run ${REPORT.verdicts[job.outcome]}`),
        el(
          "p.muted.phrases",
          joined(
            [
              el("span.name", job.title),
              jobLink(job.id),
              el("span", fullTime(job.time)),
              job.elapsed_seconds !== null && el("span", `took ${duration(job.elapsed_seconds)}`),
              el("a", { href: jobAddress(job.id) }, "See its timeline"),
            ],
            " · ",
          ),
        ),
      ),
      el(".recent", el("span.muted", "Recent job runs"), strip(recent)),
    ),
    interruptionNote(job),
    findingsCard("Jobs and trends", scope.incidents, incidentFinding),
    el(".tiles", tiles),
    sideBySide([cards.slice(0, 2), cards.slice(2)]),
    !cards.some(Boolean) &&
      !scope.incidents.length &&
      job.outcome === "success" &&
      el(
        ".card.all-clear",
        icon("success"),
        el("h2", "Nothing needs attention"),
        el("p.muted", "No job is failing or late, no node is failing or slower than usual, no test is flaky, and no exposure is stale."),
      ),
  ];
}

const interruptionNote = (job) =>
  job.outcome === "error"
    ? !job.failed_count && el("p.card.notice", REPORT.interrupted)
    : job.unended_step && el("p.card.notice", "No end of ", el("code", job.unended_step), " is recorded.");

function emptyHistoryPage() {
  const step = (text, code) => el("li", text, el("pre", code));
  return el(
    ".card.welcome",
    el("h1", "No runs have been recorded yet"),
    el(
      "ol",
      step(
        "Add the hooks to dbt_project.yml:",
        'on-run-start: ["{{ dbt_artifacts.record_start() }}"]\non-run-end: ["{{ dbt_artifacts.upload_results(results) }}"]',
      ),
      step("Run your project, or upload the files of earlier runs:", "dbt build\n# or\ndbt-artifacts upload target/"),
      step("Write this page again:", "dbt-artifacts report"),
    ),
  );
}

const notFoundPage = (what) =>
  el(
    ".card.welcome",
    el("h1", `This report does not have that ${what}`),
    el("p", "The link may be for a report of another time. ", el("a", { href: addressOf({}) }, "Go to the overview")),
  );
