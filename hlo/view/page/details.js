// Tells all that is known about the selected instruction or group.

import {
  button,
  byId,
  changeDetector,
  html,
  link,
  quiet,
  setChildren,
  someOf,
} from "./dom.js";
import { hintFacet } from "./facets.js";
import { count, METRICS, number, percent } from "./format.js";
import { isGroup, titleOf } from "./groups.js";
import { nameInLine } from "./model.js";

const SHOWN_LINKS = 40;

const lineOf = (content) => html("div", {}, content);

export class Details {
  #viewer;
  #changed = changeDetector();
  /** By the name of an instruction that is gone, the number of its last pass. */
  #lastPasses;

  constructor(viewer) {
    this.#viewer = viewer;
  }

  show() {
    const { selected } = this.#viewer;
    const pane = byId("details");
    pane.hidden = !selected;
    if (!this.#changed(selected) || !selected) return;
    const facts = isGroup(selected)
      ? this.#ofGroup(selected)
      : this.#ofInstruction(selected);
    const list = Object.entries(facts)
      .filter(([, content]) => content.length > 0)
      .flatMap(([name, content]) => [
        html("dt", {}, [name]),
        html("dd", { "aria-label": name }, content),
      ]);
    const close = () => this.#viewer.select(undefined);
    setChildren(pane, [
      button("×", close, { "aria-label": "Clear the selection" }),
      html("h2", {}, [
        titleOf(selected),
        quiet(` in ${selected.computation.name}`),
      ]),
      html("dl", {}, list),
    ]);
    pane.scrollTop = 0;
  }

  #ofGroup(group) {
    const viewer = this.#viewer;
    const size = count(group.members.length, "instruction");
    const odd = group.children.filter((each) => each.isTypical === 0).length;
    const exceptions = odd > 0 ? `; ${number(odd)} unlike the others` : "";
    return {
      Holds: [link(size, () => viewer.search(`group:${group.key}`))],
      Copies:
        group.kind === "block"
          ? [number(group.children.length) + exceptions]
          : [],
      Mostly: [viewer.grouping.summaryOf(group)],
      Cost: this.#cost(group),
    };
  }

  #ofInstruction(instruction) {
    const viewer = this.#viewer;
    const { computation, attributes, callees, opName } = instruction;
    const hint = ([key, value]) =>
      lineOf([
        link(`${key} = ${value}`, () =>
          viewer.search(hintFacet(key).query(value)),
        ),
      ]);
    return {
      Operands: this.#links(instruction.operands),
      After: this.#links(instruction.after),
      Users: this.#links(instruction.users),
      Attributes: [...attributes].map(hint),
      op_name: opName ? [opName] : [],
      History: this.#history(instruction),
      Cost: this.#cost(instruction),
      Calls: this.#links(callees, (each) => viewer.showComputation(each)),
      "Called by": this.#links(computation.callers),
      Text: [instruction.text],
    };
  }

  #links(targets, follow = (target) => this.#viewer.select(target)) {
    return someOf(targets, SHOWN_LINKS, (target) =>
      html("span", {}, [link(target.name, () => follow(target)), "  "]),
    );
  }

  #cost({ cost, computation: { runs } }) {
    const { total } = this.#viewer.module;
    const parts = [...METRICS]
      .filter(([id]) => cost[id] > 0)
      .map(
        ([id, { label, format }]) =>
          `${label} ${format(cost[id])} (${percent(cost[id], total[id])})`,
      );
    if (parts.length === 0) return [];
    return [parts.join(", "), runs > 1 && `, in ${count(runs, "run")}`];
  }

  #history({ history = ["It was in the input."], computation }) {
    if (this.#viewer.module.passes.length === 0) return [];
    const withLinks = (step) =>
      step
        .split(/%([^\s,]+)/)
        .map((text, i) => (i % 2 ? this.#linkName(text, computation) : text));
    return history.map((step) => lineOf(withLinks(step)));
  }

  /** To the instruction, or else to its text in the pass that removed it. */
  #linkName(name, computation) {
    const viewer = this.#viewer;
    const { named, passes } = viewer.module;
    this.#lastPasses ??= new Map(
      passes.flatMap(({ lines }, i) =>
        lines
          .filter(({ after }) => !after)
          .map(({ before }) => [nameInLine(before), `${i + 1}`]),
      ),
    );
    const living = named.get(name) ?? [];
    const pass = this.#lastPasses.get(name);
    const target =
      living.find((each) => each.computation === computation) ??
      (pass ? undefined : living[0]);
    if (target) return link(name, () => viewer.select(target));
    // One that came and went within a pass has left no text.
    if (!pass) return name;
    return link(name, () => viewer.go({ tab: "passes", pass, line: name }));
  }
}
