// The ways to sort instructions into classes. Colours, the legend, the tables of
// the overview and the search all use these, so their counts agree.
//
// A facet's `of` gives an instruction's value, and `query` the search for one.

import { METRICS } from "./format.js";
import { kindOf } from "./model.js";

/** From the costliest down, as shares of the whole module. */
export const COST_BANDS = [
  { label: "over 10%", least: 1e-1, color: "#f4846a" },
  { label: "1–10%", least: 1e-2, color: "#f9a66c" },
  { label: "0.1–1%", least: 1e-3, color: "#fcc780" },
  { label: "0.01–0.1%", least: 1e-4, color: "#fee2a0" },
  { label: "under 0.01%", least: 0, color: "#fff6d6" },
];

export function hintFacet(key) {
  return {
    id: `hint:${key}`,
    label: key,
    isHint: true,
    of: ({ attributes }) => attributes.get(key),
    query: (value) => (value === undefined ? `no:${key}` : `${key}=${value}`),
  };
}

function facet(id, label, of) {
  return { id, label, of, query: (value = "none") => `${id}:${value}` };
}

/** It classes groups as well as instructions. */
function costFacet(metric, total) {
  const of = ({ cost }) =>
    COST_BANDS.find(({ least }) => cost[metric] > least * total[metric])?.label;
  return { ...facet(metric, METRICS.get(metric).label, of), isCost: true };
}

export const OPERATION_FACET = facet("op", "opcode", kindOf);

/** By id. */
export function facetsOf({ keys, colorBy, total }) {
  const facets = [
    ...[...new Set([...keys, ...(colorBy ? [colorBy] : [])])].map(hintFacet),
    ...(total ? [...METRICS.keys()] : []).map((each) => costFacet(each, total)),
    facet("sharding", "sharding", ({ sharding }) => sharding),
    facet("layout", "layout", ({ shape }) => shape.layout),
    facet("type", "element type", ({ shape }) => shape.type),
    OPERATION_FACET,
  ];
  return new Map(facets.map((each) => [each.id, each]));
}
