const TABS = [
  ["overview", "Overview"],
  ["jobs", "Job runs"],
  ["nodes", "Nodes"],
];
const byId = (id) => document.getElementById(id);
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

function pageContent(parameters) {
  const query = parameters.get("q")?.trim();
  if (query) return searchPage(query);
  const id = parameters.get("id");
  switch (parameters.get("page")) {
    case "jobs":
      return jobsPage();
    case "nodes":
      return nodesPage();
    case "job":
      return scope.jobsById.has(id) ? jobPage(scope.jobsById.get(id)) : notFoundPage("job run");
    case "node":
      return scope.nodesById.has(id) ? nodePage(scope.nodesById.get(id)) : notFoundPage("node");
    default:
      return overviewPage();
  }
}

function render() {
  destroyCharts();
  if (!REPORT.scopes.length) {
    byId("search").hidden = true;
    fill(byId("main"), emptyHistoryPage());
    return;
  }
  const parameters = address();
  const fits = (candidate, name) => !parameters.has(name) || parameters.get(name) === (candidate[name] ?? "");
  const asked = REPORT.scopes.find((candidate) => fits(candidate, "project") && fits(candidate, "target"));
  scope = unpacked(asked ?? REPORT.scopes[0]);

  const page = parameters.get("page") ?? "overview";
  const isCurrent = (name) => !parameters.get("q") && (name === page || name === `${page}s`);
  fill(
    byId("tabs"),
    TABS.map(([name, title]) =>
      el("a", { href: addressOf({ page: name }), "aria-current": isCurrent(name) && "page" }, title),
    ),
  );
  byId("home").href = addressOf({});
  fill(
    byId("scope"),
    scopeChoice("project", REPORT.scopes),
    scopeChoice(
      "target",
      REPORT.scopes.filter((other) => other.project === scope.project),
    ),
  );
  fill(byId("main"), asked ? pageContent(parameters) : notFoundPage("project and target"));
  fill(
    byId("footer"),
    `${counted(scope.jobs.length, "job run")} since ${fullTime(scope.jobs[0].time)}. Written ${fullTime(REPORT.written_at)} by dbt-artifacts. Times are UTC.`,
  );
  document.title = `${document.querySelector("h1 .name, h1:not(:has(.name))").textContent} · dbt run history`;
  drawWaitingCharts();
}

/** A menu of the projects, or of the project's targets. */
function scopeChoice(name, candidates) {
  const options = [...grouped(candidates, (candidate) => candidate[name]).values()];
  function choose({ target: menu }) {
    const group = options[menu.selectedIndex];
    const chosen = group.find((candidate) => candidate.target === scope.target) ?? group[0];
    const page = ["jobs", "nodes"].find((list) => list.startsWith(address().get("page"))) ?? "overview";
    location.assign(addressOf({ project: chosen.project ?? "", target: chosen.target ?? "", page }));
  }
  const option = ([first]) =>
    el("option", { selected: first[name] === scope[name] && "selected" }, first[name] ?? `(no ${name})`);
  const menu = el("select", { "aria-label": capitalised(name), onchange: choose }, options.map(option));
  return el("label", el("span.muted.minor", capitalised(name)), menu);
}

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  const label = `Switch to the ${theme === "dark" ? "light" : "dark"} theme`;
  fill(byId("theme"), icon("theme")).setAttribute("aria-label", label);
  byId("theme").title = label;
}

function showAddress() {
  byId("search").value = address().get("q") ?? "";
  render();
  scrollTo(0, 0);
}

function changeTheme(isDark) {
  setTheme(isDark ? "dark" : "light");
  render();
}

addEventListener("hashchange", () => {
  showAddress();
  byId("main").focus({ preventScroll: true });
});
addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input, select")) {
    event.preventDefault();
    byId("search").focus();
  }
});
byId("search").addEventListener("input", (event) => {
  remember("q", event.target.value);
  render();
});
byId("theme").addEventListener("click", () => changeTheme(document.documentElement.dataset.theme !== "dark"));
systemIsDark.addEventListener("change", (event) => changeTheme(event.matches));

setTheme(systemIsDark.matches ? "dark" : "light");
showAddress();
