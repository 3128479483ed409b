// Makes elements. Children that are strings become text, never markup.

import { number } from "./format.js";

/** How many more items a list shows when it is asked to. */
const PAGE_OF_ITEMS = 2000;

export const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined) continue;
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  for (const child of children) if (child) element.append(child);
  return element;
}

/** An attribute whose value is a function listens to the event of that name. */
export function html(tag, attributes = {}, children = []) {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, children = []) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return fill(element, attributes, children);
}

export function setChildren(element, children) {
  element.replaceChildren();
  fill(element, {}, children);
}

/** The names whose values are true, as a class attribute. */
export function classes(flags) {
  return Object.keys(flags)
    .filter((name) => flags[name])
    .join(" ");
}

/** Calls `action` unless the click only ended a drag that selected text. */
export function onPlainClick(action) {
  return (event) => {
    const selection = getSelection();
    if (
      selection.isCollapsed ||
      !selection.containsNode(event.currentTarget, true)
    )
      action();
  };
}

/** The attributes of a link. Unlike an `a` or a button, its text can be selected. */
export function linkTo(action) {
  const keydown = (event) => {
    if (event.key !== "Enter") return;
    event.stopPropagation();
    action();
  };
  return { role: "link", tabindex: 0, click: onPlainClick(action), keydown };
}

export const link = (label, action) => html("span", linkTo(action), [label]);

export const quiet = (text) => html("span", { class: "quiet" }, [text]);

export function button(label, click, attributes = {}) {
  return html("button", { type: "button", click, ...attributes }, [label]);
}

/** `choices` are pairs of a value and a label. */
export function options(choices, chosen) {
  return choices.map(([value, label]) =>
    html("option", { value, selected: value === chosen ? "" : undefined }, [
      label,
    ]),
  );
}

export function menu(label, choices, chosen, onChoice) {
  const change = ({ target }) => onChoice(target.value);
  const attributes = { "aria-label": label, change };
  return html("select", attributes, options(choices, chosen));
}

/** Draws the first `limit` items, and a button that adds the others. */
export function someOf(items, limit, draw) {
  const drawn = items.slice(0, limit).map((item) => draw(item));
  const rest = items.slice(limit);
  if (rest.length === 0) return drawn;
  const showRest = ({ target }) =>
    target.replaceWith(...someOf(rest, PAGE_OF_ITEMS, draw));
  const label = `${number(rest.length)} more`;
  return [...drawn, button(label, showRest, { class: "more" })];
}

/** Tells whether its arguments differ from those of the call before. */
export function changeDetector() {
  let last;
  return (...now) => {
    const differs = !last || now.some((each, i) => each !== last[i]);
    last = now;
    return differs;
  };
}
