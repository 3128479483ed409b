// The state of the page. All of it follows from the module and the `place`; a
// pane changes it only through `go`, and then every pane shows it again.

import { Address } from "./address.js";
import { Colors } from "./colors.js";
import { changeDetector } from "./dom.js";
import { facetsOf } from "./facets.js";
import { METRICS } from "./format.js";
import {
  Grouping,
  isGroup,
  isSmall,
  lengthOfBlock,
  outerBlocks,
} from "./groups.js";
import { findMatches } from "./search.js";

/** The ways to group, as pairs of an id and a label. */
function waysToGroup({ keys, instructions }) {
  const hasScopes = instructions.some(({ opName }) => opName?.includes("/"));
  return new Map([
    ["block", "repeated blocks"],
    ...(hasScopes ? [["scope", "scope"]] : []),
    ...keys.map((key) => [`hint:${key}`, key]),
    ["none", "nothing"],
  ]);
}

/** Blocks if they are much of a large entry, and else scopes. */
function bestWayToGroup(module, ways) {
  const { entry } = module;
  const inBlocks = outerBlocks(entry).reduce(
    (sum, copies) => sum + lengthOfBlock(copies),
    0,
  );
  if (!isSmall(entry) && inBlocks > entry.instructions.length / 2)
    return "block";
  if (ways.has("scope")) return "scope";
  return isSmall(module) ? "none" : "block";
}

function firstPlace(module, ways) {
  const { entry, colorBy, total } = module;
  const isLarge = total && !isSmall(module);
  return {
    /** An instruction's name, `COMPUTATION/NAME`, or `@` and a group's key. */
    sel: "",
    /** The query, the number of the current match, and their order. */
    q: "",
    match: "1",
    order: "",
    color: colorBy ? `hint:${colorBy}` : total ? "flops" : "type",
    group: bestWayToGroup(module, ways),
    /** The computation that the graph shows, and what is open in it. */
    in: entry.name,
    open: "",
    tab: isLarge ? "overview" : "text",
    metric: "flops",
    chart: "0",
    fold: "",
    /** The number of a pass, and the name of an instruction that it changed. */
    pass: "",
    line: "",
  };
}

export class Viewer {
  module;
  facets;
  ways;
  tabs;
  place;

  // What the place means.
  grouping;
  colors;
  matches;
  /** An instruction, a group or undefined. */
  selected;

  #defaults;
  #address;
  #panes = [];
  #groupings = new Map();
  #colorChanged = changeDetector();
  #queryChanged = changeDetector();

  constructor(module) {
    this.module = module;
    this.facets = facetsOf(module);
    this.ways = waysToGroup(module);
    this.tabs = new Set(["overview", "text", "matches", "computations"]);
    if (module.passes.length > 0) this.tabs.add("passes");
    this.#defaults = firstPlace(module, this.ways);
    this.#address = new Address(this.#defaults, (place) => this.#enter(place));
  }

  /** Each pane has a method `show`. */
  start(panes) {
    this.#panes = panes;
    this.#enter(this.#address.read());
  }

  go(changes, { replace = false } = {}) {
    const place = { ...this.place, ...changes };
    this.#address.write(place, replace);
    this.#enter(place);
  }

  select(item, changes = {}) {
    this.go({ ...changes, sel: this.#nameOf(item) });
  }

  /** The computation that was chosen for the graph. */
  get base() {
    const { computations, entry } = this.module;
    return computations.find(({ name }) => name === this.place.in) ?? entry;
  }

  showComputation({ name }) {
    this.go({ in: name, sel: "" });
  }

  /** The keys of groups belong to one way of grouping. */
  groupBy(group) {
    const { sel, q } = this.place;
    this.go({
      group,
      open: "",
      sel: sel.startsWith("@") ? "" : sel,
      q: /\bgroup:/.test(q) ? "" : q,
    });
  }

  find(query, order = "") {
    return findMatches(this, query, order);
  }

  /** Selects the first match, and shows the list unless the text is shown. */
  search(q, order = "", how = {}) {
    this.#updateMatches(q, order);
    const [first] = this.matches.list;
    const { tab, sel } = this.place;
    const changes = {
      q,
      order,
      match: "1",
      sel: first ? this.#nameOf(first) : sel,
      tab: tab === "text" || q === "" ? tab : "matches",
    };
    this.go(changes, how);
  }

  /** Counts round from either end. */
  goToMatch(index) {
    const { list } = this.matches;
    if (list.length === 0) return;
    const wrapped = (index + list.length) % list.length;
    this.select(list[wrapped], { match: `${wrapped + 1}` });
  }

  #nameOf(item) {
    if (!item) return "";
    if (isGroup(item)) return `@${item.key}`;
    const isUnique = this.module.named.get(item.name).length === 1;
    return isUnique ? item.name : `${item.computation.name}/${item.name}`;
  }

  #itemNamed(name) {
    if (name.startsWith("@")) return this.grouping.groupWithKey(name.slice(1));
    const { named, instructions } = this.module;
    if (name === "" || named.has(name)) return named.get(name)?.[0];
    return instructions.find((each) => this.#nameOf(each) === name);
  }

  #updateMatches(query, order) {
    if (this.#queryChanged(query, order, this.grouping))
      this.matches = this.find(query, order);
  }

  /** The address may be from another module's page, or mistyped. */
  #enter(place) {
    const known = {
      color: this.facets,
      group: this.ways,
      tab: this.tabs,
      metric: METRICS,
    };
    for (const [name, choices] of Object.entries(known))
      if (!choices.has(place[name])) place[name] = this.#defaults[name];

    if (!this.#groupings.has(place.group))
      this.#groupings.set(place.group, new Grouping(this.module, place.group));
    this.grouping = this.#groupings.get(place.group);
    if (this.#colorChanged(place.color))
      this.colors = new Colors(this.module, this.facets.get(place.color));
    this.#updateMatches(place.q, place.order);
    if (!this.matches.list[place.match - 1]) place.match = "1";
    this.selected = this.#itemNamed(place.sel);
    this.place = place;
    for (const pane of this.#panes) pane.show();
  }
}
