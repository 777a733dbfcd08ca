// Elements are only ever made here, and strings only ever become text nodes.

function el(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  if (classes.length) element.className = classes.join(" ");
  const attributes = content[0]?.constructor === Object ? content.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (isShown(value)) element.setAttribute(name, value);
  }
  return fill(element, content);
}

function fill(element, ...content) {
  element.replaceChildren();
  for (const child of content.flat(Infinity)) if (isShown(child)) element.append(child);
  return element;
}

const isShown = (value) => value !== null && value !== undefined && value !== false && value !== "";

const joined = (items, separator) => items.filter(isShown).map((item, place) => (place ? [separator, item] : item));

const CIRCLE = "M8 1.5a6.5 6.5 0 1 0 0 13a6.5 6.5 0 0 0 0-13Z";
const ICONS = {
  success: `${CIRCLE}M5.2 8.2l2 2l3.6-4.2`,
  error: "M4.7 0h6.6L16 4.7v6.6L11.3 16H4.7L0 11.3V4.7ZM5.8 5.8l4.4 4.4m0-4.4l-4.4 4.4",
  warn: "M8 1.8L14.8 13.8H1.2ZM8 6.3v3.2m0 2v.1",
  skipped: "M3 3.5L7.5 8L3 12.5M8.5 3.5L13 8l-4.5 4.5",
  idle: `${CIRCLE}M5.2 8h5.6`,
  slow: "M1.5 12L6 7.5l3 2.5L14.5 4M10.5 4h4v4",
  flaky: "M1 11.5h3v-7h4v7h4v-7h3",
  stale: `${CIRCLE}M8 4.5V8l2.3 1.6`,
  theme: "M13.8 9.6A6 6 0 1 1 6.4 2.2a4.9 4.9 0 0 0 7.4 7.4Z",
};

const LOOKS_LIKE = { unfinished: "error", incomplete: "error", running: "idle" };

function icon(kind) {
  const name = LOOKS_LIKE[kind] ?? kind;
  const make = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const svg = make("svg");
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.setAttribute("class", `icon ${name}`);
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(make("path")).setAttribute("d", ICONS[name]);
  return svg;
}

const badge = (kind, text) => el(`span.badge.${LOOKS_LIKE[kind] ?? kind}`, icon(kind), text);

const card = (title, note, ...content) =>
  el("section.card", { "aria-label": title }, el("header", el("h2", title), note && el("span.muted", note)), content);

/** Stacks of cards. One with no card takes no room. */
function sideBySide(stacks) {
  const filled = stacks.filter((stack) => stack.some(Boolean));
  return (
    filled.length > 0 &&
    el(
      ".columns",
      filled.map((stack) => el(".stack", stack)),
    )
  );
}

const emptyNote = (...content) => el("p.empty", content);

const facts = (pairs) =>
  el(
    "dl.facts",
    pairs.filter(([, value]) => isShown(value)).map(([name, value]) => el("", el("dt", name), el("dd", value))),
  );

/** The first few of a list, and a button for more. */
function firstFew(items, show, count) {
  const list = el("ul.items");
  const more = el("button.more", { type: "button", onclick: () => add(100) });
  function add(number) {
    list.append(
      ...items.slice(list.children.length, list.children.length + number).map((item) => el("li", show(item))),
    );
    more.textContent = `Show more (${whole(items.length - list.children.length)} left)`;
    more.hidden = list.children.length === items.length;
  }
  add(count);
  return [list, more];
}
