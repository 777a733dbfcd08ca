// Chart.js draws on a canvas, so each chart also has its numbers in a table nearby.

const POINT_SHAPES = { error: "crossRot", warn: "triangle", slow: "rectRot" };
const POINT_LABELS = { error: "✕ failed", warn: "▲ warning", slow: "◆ slow" };
const waitingCharts = [];

const themeColour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/** A chart can only be measured once its canvas is in the page. */
function drawWaitingCharts() {
  for (const draw of waitingCharts.splice(0)) draw();
}

function destroyCharts() {
  for (const chart of Object.values(Chart.instances)) chart.destroy();
}

/**
 * One point a run: `{ time, value, kind, note, href }`. `marks` are `{ place, label }`, each drawn before that point.
 * A `compact` chart has no legend and no times.
 */
function runChart({ title, points, marks = [], compact = false, isCount = false }) {
  const description = [`${title} over ${counted(points.length, "run")}`, ...marks.map(describeMark(points))].join("; ");
  const format = isCount ? whole : roundDuration;
  const highest = 1.05 * points.reduce((most, point) => Math.max(most, point.value), 0) || 1;
  const tickCount = compact ? 3 : 5;
  const canvas = el("canvas", { role: "img", "aria-label": description });
  waitingCharts.push(() => {
    const palette = Object.fromEntries(
      ["error", "warn", "slow", "accent", "muted", "line"].map((name) => [name, themeColour(name)]),
    );
    const colours = points.map((point) => palette[point.kind] ?? palette.accent);
    const ticks = { color: palette.muted, font: { family: getComputedStyle(document.body).fontFamily, size: 11 } };
    const pointAt = (elements) => elements[0] && points[elements[0].index];
    new Chart(canvas, {
      type: "line",
      data: {
        labels: points.map((point) => shortTime(point.time)),
        datasets: [
          {
            data: points.map((point) => point.value),
            borderColor: palette.accent,
            borderWidth: 1.5,
            pointStyle: points.map((point) => POINT_SHAPES[point.kind] ?? "circle"),
            pointRadius: points.map((point) => (POINT_SHAPES[point.kind] ? 5 : points.length > 100 ? 0 : 2)),
            pointHoverRadius: 6,
            pointBorderWidth: 2,
            pointHoverBorderWidth: 2,
            pointBackgroundColor: colours,
            pointBorderColor: colours,
            clip: false,
          },
        ],
      },
      options: {
        animation: false,
        maintainAspectRatio: false,
        layout: { padding: { top: marks.length ? 20 : 8, right: 8, bottom: compact ? 6 : 0 } },
        interaction: { mode: "index", intersect: false },
        onClick: (_, elements) => pointAt(elements) && setTimeout(() => location.assign(pointAt(elements).href)),
        scales: {
          x: {
            display: !compact,
            offset: true,
            grid: { display: false },
            border: { display: false },
            ticks: { ...ticks, maxRotation: 0, maxTicksLimit: 8, autoSkipPadding: 24 },
          },
          y: {
            beginAtZero: true,
            max: highest,
            grid: { color: palette.line, drawTicks: false },
            border: { display: false },
            ticks: {
              ...ticks,
              padding: 8,
              includeBounds: false,
              callback: format,
              ...(isCount
                ? { precision: 0, maxTicksLimit: tickCount + 1 }
                : { stepSize: tickSeconds(highest, tickCount) }),
            },
          },
        },
        plugins: {
          legend: { display: false },
          tooltip: {
            displayColors: false,
            callbacks: { label: ({ dataIndex }) => `${format(points[dataIndex].value)} · ${points[dataIndex].note}` },
          },
        },
      },
      plugins: [{ id: "marks", beforeDatasetsDraw: (chart) => drawMarks(chart, marks, ticks) }],
    });
  });
  const legend = Object.entries(POINT_LABELS).filter(([kind]) => points.some((point) => point.kind === kind));
  return [
    el(compact ? ".chart.compact" : ".chart", canvas),
    !compact &&
      el(
        "p.legend",
        legend.map(([kind, label]) => el(`span.${kind}`, label)),
        marks.length > 0 && el("span", "┆ change"),
      ),
  ];
}

const describeMark = (points) => (mark) => `${mark.label} before ${fullTime(points[mark.place].time)}`;

function drawMarks({ ctx, chartArea, scales }, marks, ticks) {
  ctx.save();
  ctx.strokeStyle = ctx.fillStyle = ticks.color;
  ctx.font = `${ticks.font.size}px ${ticks.font.family}`;
  ctx.setLineDash([3, 3]);
  let labelledUpTo = -Infinity;
  for (const { place, label } of marks) {
    const x = (scales.x.getPixelForValue(place - 1) + scales.x.getPixelForValue(place)) / 2;
    ctx.beginPath();
    ctx.moveTo(x, chartArea.top - 4);
    ctx.lineTo(x, chartArea.bottom);
    ctx.stroke();
    const { width } = ctx.measureText(label);
    const left = Math.min(x - width / 2, chartArea.right - width);
    if (left > labelledUpTo) {
      ctx.fillText(label, left, chartArea.top - 8);
      labelledUpTo = left + width + 8;
    }
  }
  ctx.restore();
}

/** A node's results as a chart of `value`, with a mark wherever its code or config changed. */
function nodeChart(node, value, options) {
  const results = node.results.filter(
    (result) => didRun(result) && !result.invocation.isTrial && value(result) !== null,
  );
  if (!results.length) return null;
  const marks = new Map();
  for (const change of node.changes) {
    const kind = ["code", "config"].find((candidate) => change.kinds.includes(candidate));
    const place = results.findIndex((result) => result.invocation.time >= change.time);
    if (kind && place >= 0 && (kind === "code" || !marks.has(place)))
      marks.set(place, { place, label: `${kind} changed` });
  }
  const points = results.map((result) => ({
    time: result.invocation.time,
    value: value(result),
    kind: result.outcome === "success" && regressionOf(result) ? "slow" : result.outcome,
    note: result.status,
    href: jobAddress(result.job.id),
  }));
  return runChart({ points, marks: [...marks.values()], ...options });
}

const runtimeChart = (node, compact) => nodeChart(node, (result) => result.seconds, { title: "Runtime", compact });
