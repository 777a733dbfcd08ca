// Jinja's rules, for the places where JavaScript's differ.

const isMapping = (value) => value !== null && typeof value === "object" && !Array.isArray(value);

function list(value) {
  return isMapping(value) ? Object.keys(value) : [...(value ?? [])];
}

function truthy(value) {
  return value !== null && typeof value === "object" ? list(value).length > 0 : Boolean(value);
}

function str(value) {
  if (value === undefined) return "";
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  return String(value);
}

module.exports = {
  isMapping,
  list,
  truthy,
  str,
  dataset: (config) => [config.defaultSchema, config.schemaSuffix].filter(Boolean).join("_"),
  project: (config) => [config.defaultDatabase, config.databaseSuffix].filter(Boolean).join("_"),
  flag: (text, fallback) => (/^(true|false)$/i.test(text) ? text.toLowerCase() === "true" : (text ?? fallback)),
  add: (left, right) => (Array.isArray(left) ? left.concat(right) : left + right),
  and: (left, right) => (truthy(left) ? right() : left),
  or: (left, right) => (truthy(left) ? left : right()),
  equal: (left, right) => JSON.stringify(left) === JSON.stringify(right),
  contains: (whole, part) => (typeof whole === "string" ? whole : list(whole)).includes(part),
  get: (mapping, key, fallback = null) => (Object.hasOwn(mapping, key) ? mapping[key] : fallback),
  item: (whole, key) => (typeof key === "number" && key < 0 ? whole[whole.length + key] : whole[key]),
  int: (value, fallback = 0) => (value === "" || isNaN(Number(value)) ? fallback : Math.trunc(Number(value))),
  modulo: (left, right) => ((left % right) + right) % right,
  range: (start, stop, step = 1) => {
    if (stop === undefined) [start, stop] = [0, start];
    return Array.from({ length: Math.max(0, Math.ceil((stop - start) / step)) }, (_, index) => start + index * step);
  },
  fail: (message) => {
    throw new Error(message);
  },
};
