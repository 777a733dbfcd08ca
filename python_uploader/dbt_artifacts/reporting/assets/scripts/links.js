// All that the page shows follows from the address after `#`, so any view can be shared.

/** The project and target being shown. */
let scope = null;

const address = () => new URLSearchParams(location.hash.slice(1));

function addressOf(parameters) {
  return `#${new URLSearchParams({ project: scope.project ?? "", target: scope.target ?? "", ...parameters })}`;
}

/** Notes a choice in the address, with no new entry in the browser's history. */
function remember(name, value) {
  const parameters = new URLSearchParams(addressOf(Object.fromEntries(address())).slice(1));
  if (value) parameters.set(name, value);
  else parameters.delete(name);
  history.replaceState(null, "", `#${parameters}`);
}

const nodeAddress = (node) => addressOf({ page: "node", id: node.id });

const jobAddress = (id) => addressOf({ page: "job", id });

const nodeLink = (node) => el("a.name", { href: nodeAddress(node), title: node.id }, node.name);

const nodeIdLink = (id) => (scope.nodesById.has(id) ? nodeLink(scope.nodesById.get(id)) : el("span.name", id));

const jobLink = (id) => (scope.jobsById.has(id) ? el("a.name", { href: jobAddress(id) }, id) : el("span.name", id));

/** A link that a run supplied. Any scheme but the web's could run code. */
const outsideLink = (url, text) =>
  /^https?:\/\//i.test(url ?? "") &&
  el("a", { href: url, title: url, target: "_blank", rel: "noopener noreferrer" }, text);
