// Decides what the graph shows: nested boxes, and the edges between them.
//
// A box stands for an instruction or a group, its `item`. An open one has
// `kids`: the children of a group, those of one copy of a block, or the callees
// of an instruction. So a shared callee is drawn in each caller that is open.

import { isGroup } from "./groups.js";

/** Callees that are open in each other multiply. */
const MAX_BOXES = 4000;

/** The box and those around it, innermost first. */
export function lineage(box) {
  const boxes = [];
  for (let at = box; at; at = at.parent) boxes.push(at);
  return boxes;
}

export class Diagram {
  root;
  /** Each after the one that it is in. */
  boxes = [];
  edges = [];
  #grouping;
  #openings;

  constructor(grouping, openings) {
    this.#grouping = grouping;
    this.#openings = openings;
    this.root = this.#newBox(grouping.topOf(openings.base));
    this.#fillWithComputation(this.root, openings.base);
  }

  #newBox(item, parent) {
    const isPiled = item.kind === "pile" || parent?.isPiled;
    const box = { item, parent, isPiled, inputs: new Set() };
    this.boxes.push(box);
    return box;
  }

  #isOpen(item) {
    return this.#openings.isOpen(item) && this.boxes.length < MAX_BOXES;
  }

  #fillWithComputation(box, computation) {
    const boxAt = new Array(computation.instructions.length);
    this.#fillWithGroup(box, this.#grouping.topOf(computation), boxAt);
    for (const { position, operands, after } of computation.instructions) {
      const to = boxAt[position];
      for (const each of operands) this.#link(boxAt[each.position], to, "data");
      for (const each of after) this.#link(boxAt[each.position], to, "control");
    }
  }

  #fillWithGroup(box, group, boxAt) {
    box.copy = group.kind === "block" && this.#openings.shownCopy(group);
    box.kids = (box.copy || group).children.map((item) => {
      const kid = this.#newBox(item, box);
      const isOpen = this.#isOpen(item);
      // The frame of an open block stands for the copies that it does not show.
      if (!isOpen || !isGroup(item) || item.kind === "block")
        for (const { position } of item.members ?? [item])
          boxAt[position] = kid;
      if (isOpen && isGroup(item)) this.#fillWithGroup(kid, item, boxAt);
      else if (isOpen) this.#fillWithCallees(kid);
      return kid;
    });
  }

  #fillWithCallees(box) {
    const callees = [...new Set(box.item.callees)];
    if (callees.length === 0) return;
    if (callees.length === 1) {
      this.#fillWithComputation(box, callees[0]);
      return;
    }
    box.kids = callees.map((callee) => {
      const kid = this.#newBox(this.#grouping.topOf(callee), box);
      if (this.#isOpen(kid.item)) this.#fillWithComputation(kid, callee);
      return kid;
    });
  }

  #link(from, to, kind) {
    if (from === to || to.inputs.has(from)) return;
    to.inputs.add(from);
    this.edges.push({ from, to, kind });
  }
}
