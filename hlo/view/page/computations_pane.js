// Lists the computations, the costliest first, with fusions and reducers apart.

import { byId, changeDetector, html, quiet, setChildren } from "./dom.js";
import { count, METRICS, number } from "./format.js";
import { importance } from "./model.js";
import { shareTable } from "./share_table.js";

const SECTIONS = [
  { id: "program", title: "The program", limit: 30 },
  { id: "fusions", title: "Fusions", limit: 10 },
  { id: "reducers", title: "Reducers and comparators", limit: 3 },
];

function sectionOf({ callers }) {
  if (callers.length === 0) return "program";
  if (callers.every(({ applies }) => applies)) return "reducers";
  const isFused = callers.every(({ opcode }) => opcode === "fusion");
  return isFused ? "fusions" : "program";
}

function roleOf(module, computation) {
  const [caller, ...others] = computation.callers;
  if (computation === module.entry) return "entry";
  if (!caller) return "unused";
  if (others.length > 0) return count(others.length + 1, "caller");
  if (caller.opcode !== "while") return `in ${caller.name}`;
  const part = computation === caller.callees[0] ? "condition" : "body";
  return `${part} of ${caller.name}`;
}

export class ComputationsPane {
  #viewer;
  #changed = changeDetector();

  constructor(viewer) {
    this.#viewer = viewer;
  }

  show() {
    const { module, place } = this.#viewer;
    if (!this.#changed(place.metric)) return;
    const ranked = module.computations.toSorted(
      (a, b) =>
        b.cost[place.metric] - a.cost[place.metric] ||
        importance(module, b.cost) - importance(module, a.cost) ||
        b.deepSize - a.deepSize,
    );
    const sections = Map.groupBy(ranked, sectionOf);
    setChildren(
      byId("computations"),
      SECTIONS.map((each) => this.#section(each, sections.get(each.id))),
    );
  }

  #section({ id, title, limit }, computations) {
    if (!computations) return undefined;
    const { module, place } = this.#viewer;
    const { label, format } = METRICS.get(place.metric);
    const parts = computations.map((each) => ({
      label: each.name,
      note: [
        count(each.instructions.length, "instruction"),
        roleOf(module, each),
        ...(each.runs > 1 ? [count(each.runs, "run")] : []),
      ].join(", "),
      amount: each.cost[place.metric],
      action: () => this.#viewer.showComputation(each),
    }));
    // A reducer's caller has its cost.
    const hasCost = module.total && id !== "reducers";
    const total = module.total?.[place.metric];
    return html("section", { id }, [
      html("h3", {}, [
        `${title} (${number(parts.length)})`,
        hasCost && quiet(`${label}, with callees`),
      ]),
      shareTable(parts, { total, format: hasCost && format, limit }),
    ]);
  }
}
