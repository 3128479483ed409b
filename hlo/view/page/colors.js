// The colours of the values of one facet.

import { COST_BANDS } from "./facets.js";

/** Hues this far apart never meet again. */
const GOLDEN_ANGLE = 137.5;

export class Colors {
  facet;
  /** By value, the instructions; those without one are under `undefined`. */
  classes;
  #colors = new Map();

  constructor({ instructions, palette }, facet) {
    this.facet = facet;
    this.classes = Map.groupBy(instructions, facet.of);
    if (facet.isCost) {
      for (const { label, color } of COST_BANDS) this.#colors.set(label, color);
      return;
    }
    for (const value of this.classes.keys()) {
      if (value === undefined) continue;
      const i = this.#colors.size;
      const another = `hsl(${i * GOLDEN_ANGLE} 65% ${74 + 6 * (i % 3)}%)`;
      this.#colors.set(value, palette[i] ?? another);
    }
  }

  /** The values that instructions have, in the order of a legend. */
  values() {
    const values = [...this.#colors.keys()].filter((each) =>
      this.classes.has(each),
    );
    if (this.facet.isCost) return values;
    const size = (value) => this.classes.get(value).length;
    if (!this.facet.isHint) return values.sort((a, b) => size(b) - size(a));
    return values.sort(new Intl.Collator("en", { numeric: true }).compare);
  }

  /** Undefined for an instruction without a value. */
  of(instruction) {
    return this.ofValue(this.facet.of(instruction));
  }

  ofValue(value) {
    return this.#colors.get(value);
  }

  /** For a group or an instruction: each colour, with its share of it. */
  sharesOf(item) {
    const members = this.facet.isCost ? [item] : (item.members ?? [item]);
    const shares = new Map();
    for (const member of members) {
      const color = this.of(member) ?? "white";
      shares.set(color, (shares.get(color) ?? 0) + 1 / members.length);
    }
    return shares;
  }
}
