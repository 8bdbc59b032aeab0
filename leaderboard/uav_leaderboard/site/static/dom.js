// Making elements. Strings become text nodes and nothing is ever parsed as HTML, so data stays text.
"use strict";

function build(node, attributes, children = []) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}
const html = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const byId = (id) => document.getElementById(id);

const inWords = (name) => name.toLowerCase().replaceAll("_", " ").replace(/\b(stl|ltl|unsat|sat)\b/g, (word) => word.toUpperCase());
const chip = (text, kind = "") => html("span", { class: `chip ${kind}` }, text);
const hint = (text) => text && html("p", { class: "hint" }, text);
const verbatim = (text) => text && html("pre", { tabindex: 0 }, text);
const folded = (title, text, ...more) => text && html("details", {}, html("summary", {}, title), verbatim(text), more);
const least = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);
const most = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);

/** Round numbers from `low` to `high`, at most about `count` of them. */
function ticks(low, high, count) {
  const power = 10 ** Math.floor(Math.log10((high - low) / count));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= (high - low) / count);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => +((first + index) * step).toPrecision(6));
}
