// Bars are links rather than a canvas, so that they work with a keyboard and a screen reader.

const ZOOMS = new Map([
  ["fit", 1],
  ["4×", 4],
  ["16×", 16],
]);
const LANE_NAMES = {
  "by task": (result) => result.invocation.task ?? "No task",
  "by thread": (result) => (result.thread === null ? "Main thread" : `Thread ${result.thread}`),
};

function timeline(job) {
  const results = job.results
    .filter((result) => didRun(result) && result.start !== null)
    .sort((a, b) => a.start - b.start);
  if (!results.length) return emptyNote("dbt reported no start times for this job run.");
  const laneChoices = new Set(results.map(LANE_NAMES["by task"])).size > 1 ? ["by task", "by thread"] : ["by thread"];
  return switcher("lanes", laneChoices, (lanes) =>
    switcher("zoom", [...ZOOMS.keys()], (zoom) => drawTimeline(job, results, lanes, ZOOMS.get(zoom))),
  );
}

function drawTimeline(job, results, laneChoice, zoom) {
  const origin = Math.min(job.time, results[0].start);
  const span = results.reduce((longest, result) => Math.max(longest, endOf(result) - origin), 1) * 1.02;
  const percent = (milliseconds) => `${(100 * milliseconds) / span}%`;
  const steps = new Map(job.criticalPath.map(({ node, step }) => [node, step]));

  function bar(result, isOnOwnLane) {
    const step = steps.get(result.node);
    const label = [result.node.name, result.status, duration(result.seconds), step && `critical path step ${step}`]
      .filter(Boolean)
      .join(", ");
    const left = percent(result.start - origin);
    const isProblem = result.outcome !== "success";
    const link = { href: nodeAddress(result.node), title: label, "aria-label": label };
    return [
      el(
        `a.bar.${result.outcome}${step ? ".critical" : ""}`,
        { ...link, style: { left, width: percent(result.seconds * 1000) } },
        result.seconds * 1000 > span / 25 / zoom && el("span", isOnOwnLane ? `${step}. ` : "", result.node.name),
      ),
      isProblem &&
        el(
          "a.flag",
          { href: link.href, title: label, tabindex: -1, "aria-hidden": "true", style: { left } },
          icon(result.outcome),
        ),
    ];
  }

  const lane = (name, members, isOwnLane = false) =>
    el(
      isOwnLane ? ".lane.path" : ".lane",
      el(".lane-name", { title: name }, name),
      el(
        ".tracks",
        withoutOverlap(members).map((track) =>
          el(
            ".track",
            track.map((result) => bar(result, isOwnLane)),
          ),
        ),
      ),
    );

  const every = 1000 * tickSeconds(span / 1000, 7 * zoom);
  const ticks = () =>
    Array.from({ length: Math.ceil(((1 - 0.08 / zoom) * span) / every) }, (_, place) =>
      el("span", { style: { left: percent(place * every) } }, roundDuration((place * every) / 1000)),
    );
  const critical = results.filter((result) => steps.has(result.node));
  const lanes = [...grouped(results, LANE_NAMES[laneChoice])];
  if (laneChoice === "by thread") lanes.sort(([a], [b]) => COLLATOR.compare(a, b));
  return [
    el(
      ".scrolls.tall",
      el(
        ".timeline",
        { style: { width: `${100 * zoom}%` } },
        el(".lane.axis", el(".lane-name"), el(".tracks", ticks())),
        critical.length > 0 && lane("Critical path", critical, true),
        lanes.map(([name, members]) => lane(name, members)),
      ),
    ),
    el(
      "p.legend",
      critical.length > 0 && el("span", el("i.swatch.critical"), "on the critical path"),
      el("span", el("i.swatch"), "other work"),
      el("span", icon("error"), "failed"),
      el("span", icon("warn"), "warning"),
    ),
  ];
}

const endOf = (result) => result.start + (result.seconds ?? 0) * 1000;

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(keyOf(item))) groups.set(keyOf(item), []);
    groups.get(keyOf(item)).push(item);
  }
  return groups;
}

/** Invocations that run at once each have a thread 1. */
function withoutOverlap(results) {
  const tracks = [];
  for (const result of results) {
    const isSameThread = (other) => other.invocation === result.invocation && other.thread === result.thread;
    const track = tracks.find(
      (candidate) => isSameThread(candidate.at(-1)) || endOf(candidate.at(-1)) <= result.start + 50,
    );
    if (track) track.push(result);
    else tracks.push([result]);
  }
  return tracks;
}
