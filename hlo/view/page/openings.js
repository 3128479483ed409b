// Which computation the graph starts from, and which of its groups and callers
// are open: those that the address names, and those around the selection.

import { isGroup, typicalCopy } from "./groups.js";

/** A selection that is more calls away is shown in its own computation. */
const MAX_CALL_DEPTH = 6;

const keyOf = (item) => (isGroup(item) ? item.key : `${item.id}`);

export class Openings {
  base;
  /** By key, where the state was chosen. The address has `KEY` or `-KEY`. */
  #chosen = new Map();
  #grouping;

  constructor({ module, grouping, place, selected }) {
    this.#grouping = grouping;
    for (const entry of place.open.split("_").filter(Boolean))
      this.#chosen.set(entry.replace(/^-/, ""), !entry.startsWith("-"));
    this.base =
      module.computations.find(({ name }) => name === place.in) ?? module.entry;
    if (selected) this.#openAround(selected, module.entry);
  }

  /** The part of an address that keeps all of this as it is. */
  toPlace() {
    const entries = [...this.#chosen].map(([key, isOpen]) =>
      isOpen ? key : `-${key}`,
    );
    return { in: this.base.name, open: entries.sort().join("_") };
  }

  isOpen(item) {
    return this.#chosen.get(keyOf(item)) ?? item.startsOpen ?? false;
  }

  /** To open a copy is to show it in place of the others. */
  set(item, isOpen) {
    if (item.kind === "copy") {
      const [block] = this.#grouping.around(item);
      for (const { key } of block.children) this.#chosen.delete(key);
    }
    if (isOpen === (item.startsOpen ?? false)) this.#chosen.delete(keyOf(item));
    else this.#chosen.set(keyOf(item), isOpen);
  }

  shownCopy(block) {
    return (
      block.children.find((copy) => this.isOpen(copy)) ?? typicalCopy(block)
    );
  }

  #openAround(selected, entry) {
    let callers = this.#callersBetween(this.base, selected.computation);
    if (!callers) {
      callers = this.#callersBetween(entry, selected.computation);
      this.base = callers ? entry : selected.computation;
    }
    for (const caller of callers ?? []) this.set(caller, true);
    for (const item of [selected, ...(callers ?? [])])
      for (const group of this.#grouping.around(item)) this.set(group, true);
  }

  /** The calls that lead from `outer` to `inner`, through open ones if any. */
  #callersBetween(outer, inner) {
    const isShown = (caller) =>
      this.isOpen(caller) &&
      this.#grouping.around(caller).every((group) => this.isOpen(group));
    const paths = new Map([[inner, []]]);
    for (const [callee, path] of paths) {
      if (callee === outer) return path;
      if (path.length === MAX_CALL_DEPTH) continue;
      const shown = callee.callers.filter(isShown);
      for (const caller of [...shown, ...callee.callers]) {
        if (!paths.has(caller.computation))
          paths.set(caller.computation, [...path, caller]);
      }
    }
    return undefined;
  }
}
