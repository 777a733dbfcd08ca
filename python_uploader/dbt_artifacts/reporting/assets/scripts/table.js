const COLLATOR = new Intl.Collator("en", { numeric: true });

/**
 * A sortable table whose order is kept in the address under `name`.
 * A column has a `title`, a `value` to sort by, and perhaps `show`, `isNumber` and `isMinor` (hidden on a phone).
 */
function table(name, rows, columns, defaultOrder, firstRows = 25) {
  const container = el("");
  let limit = firstRows;

  function draw() {
    const asked = address().get(name) ?? "";
    const named = (order) => columns.find((column) => column.title === order.replace(/^-/, ""));
    const order = named(asked) ? asked : defaultOrder;
    const sortedBy = named(order);
    const direction = order.startsWith("-") ? -1 : 1;
    const sorted = rows.map((row) => [sortedBy.value(row) ?? null, row]).sort(([a], [b]) => compare(a, b, direction));

    function heading(column, place) {
      function sort() {
        const descends = column === sortedBy ? direction > 0 : column.isNumber || column.startsDescending;
        remember(name, (descends ? "-" : "") + column.title);
        draw();
        container.querySelectorAll("th button")[place].focus();
      }
      const state = column === sortedBy && (direction > 0 ? "ascending" : "descending");
      const button = el("button", { type: "button", onclick: sort }, column.title);
      return el(`th${classesOf(column)}`, { scope: "col", "aria-sort": state }, button);
    }
    const cell = (column, row) => el(`td${classesOf(column)}`, (column.show ?? column.value)(row));
    const body = sorted.slice(0, limit).map(([, row]) =>
      el(
        "tr",
        columns.map((column) => cell(column, row)),
      ),
    );
    const showMore = () => {
      limit *= 4;
      draw();
    };
    fill(
      container,
      el(".scrolls", el("table", el("thead", el("tr", columns.map(heading))), el("tbody", body))),
      rows.length > limit &&
        el("button.more", { type: "button", onclick: showMore }, `Show more (${whole(rows.length - limit)} left)`),
    );
  }

  draw();
  return container;
}

const classesOf = (column) => (column.isNumber ? ".number" : "") + (column.isMinor ? ".minor" : "");

/** What is missing comes last in either direction. */
function compare(a, b, direction) {
  if (a === null || b === null) return (a === null) - (b === null);
  return direction * (typeof a === "string" ? COLLATOR.compare(a, b) : a - b);
}

/** Buttons of which one is pressed, and the content that goes with it. The choice is kept in the address. */
function switcher(name, choices, contentFor) {
  const container = el(`.choice-of-${name}`);
  function draw() {
    const chosen = choices.includes(address().get(name)) ? address().get(name) : choices[0];
    const button = (choice, place) => {
      function choose() {
        remember(name, choice);
        draw();
        drawWaitingCharts();
        container.querySelectorAll(".switcher button")[place].focus();
      }
      return el("button", { type: "button", "aria-pressed": `${choice === chosen}`, onclick: choose }, choice);
    };
    fill(container, choices.length > 1 && el(".switcher", choices.map(button)), contentFor(chosen));
  }
  draw();
  return container;
}

const resultBadge = (result) => badge(result.outcome, capitalised(result.status));

const jobBadge = (job) => badge(job.outcome, JOB_OUTCOMES[job.outcome]);

const RESULT_COLUMNS = {
  status: {
    title: "Status",
    startsDescending: true,
    value: (result) => SEVERITY[result.outcome] + (regressionOf(result) ? 0.5 : 0),
    show: (result) => [
      resultBadge(result),
      regressionOf(result) && badge("slow", "Slow"),
      result.invocation.isTrial && el("span.tag", "empty or sampled"),
    ],
  },
  runtime: {
    title: "Runtime",
    isNumber: true,
    value: (result) => (didRun(result) ? result.seconds : null),
    show: (result) => didRun(result) && duration(result.seconds),
  },
  rows: {
    title: "Rows",
    isNumber: true,
    isMinor: true,
    value: (result) => result.rows,
    show: (result) => whole(result.rows),
  },
};
