// Lists the passes that changed the module, and shows the lines of one of them
// before and after.

import {
  button,
  byId,
  changeDetector,
  html,
  link,
  linkTo,
  onPlainClick,
  quiet,
  setChildren,
} from "./dom.js";
import { METRICS, number } from "./format.js";
import { nameInLine } from "./model.js";
import { RowList } from "./row_list.js";

/** `text`, with a mark on the words between what it shares with `other`. */
function markDifference(text, other) {
  if (!other) return [text];
  const [words, others] = [text, other].map((each) => each.split(/([^\w.-])/));
  const shorter = Math.min(words.length, others.length);
  let [head, tail] = [0, 0];
  while (head < shorter && words[head] === others[head]) head++;
  while (head + tail < shorter && words.at(-1 - tail) === others.at(-1 - tail))
    tail++;
  const part = (start, end) => words.slice(start, end).join("");
  const end = words.length - tail;
  return [part(0, head), html("mark", {}, [part(head, end)]), part(end)];
}

function rowsOfPass({ lines }) {
  const byComputation = Map.groupBy(lines, (line) => line.computation);
  const rowsOfLine = (line) =>
    ["before", "after"]
      .filter((side) => line[side])
      .map((side) => ({ line, side }));
  return [...byComputation].flatMap(([heading, members]) => [
    { heading },
    ...members.flatMap(rowsOfLine),
  ]);
}

/** The figures that it changed, as "operations 7 → 5". */
function effectsOf({ before, after }) {
  const effect = (label, from, to) =>
    from === to ? [] : [`${label} ${from} → ${to}`];
  const sizes = [before, after].map((each) => number(each.instructions));
  return [
    ...effect("instructions", ...sizes),
    ...[...METRICS].flatMap(([id, { label, format }]) =>
      effect(label, format(before.cost[id]), format(after.cost[id])),
    ),
  ].join("; ");
}

function tallyOf({ lines }) {
  const tally = (name, sign, test) => {
    const size = lines.filter(test).length;
    const text = size > 0 && sign + number(size);
    return html("span", { class: `tally ${name}`, title: name }, [text]);
  };
  return [
    tally("added", "+", ({ before }) => !before),
    tally("removed", "−", ({ after }) => !after),
    tally("changed", "~", ({ before, after }) => before && after),
  ];
}

export class PassesPane {
  #viewer;
  #list = new RowList(
    byId("pass-lines"),
    (row) => this.#drawRow(row),
    (element, row) => element.classList.toggle("selected", this.#isMeant(row)),
  );
  #passChanged = changeDetector();
  #lineChanged = changeDetector();

  constructor(viewer) {
    this.#viewer = viewer;
    const draw = (pass, i) =>
      html("div", { class: "part", ...linkTo(() => this.#open(i + 1)) }, [
        html("span", { class: "label", title: effectsOf(pass) }, [
          html("b", {}, [`${i + 1}. ${pass.name}`]),
          quiet(` ${effectsOf(pass)}`),
        ]),
        ...tallyOf(pass),
      ]);
    setChildren(byId("pass-list"), viewer.module.passes.map(draw));
  }

  show() {
    const { module, place } = this.#viewer;
    const pass = module.passes[place.pass - 1];
    byId("pass-list").hidden = Boolean(pass);
    byId("pass-bar").hidden = byId("pass-lines").hidden = !pass;
    if (this.#passChanged(pass) && pass) {
      setChildren(byId("pass-bar"), this.#bar(pass, Number(place.pass)));
      this.#list.setRows(rowsOfPass(pass));
    }
    if (this.#lineChanged(pass, place.line) && place.line)
      this.#list.reveal(this.#list.rows.findIndex((row) => this.#isMeant(row)));
    this.#list.markAll();
  }

  #open(pass) {
    this.#viewer.go({ pass: `${pass}`, line: "" });
  }

  #bar(pass, position) {
    const step = (label, name, to) =>
      button(label, () => this.#open(to), {
        "aria-label": name,
        disabled: this.#viewer.module.passes[to - 1] ? undefined : "",
      });
    const showRest = () => this.#viewer.search(`pass:${position}`);
    return [
      button("All", () => this.#open("")),
      step("‹", "Previous pass", position - 1),
      step("›", "Next pass", position + 1),
      html("b", {}, [`${position}. ${pass.name}`]),
      quiet(
        pass.lines.length > 0
          ? effectsOf(pass)
          : "It changed only the order, or the module's header.",
      ),
      pass.lines.some((line) => line.instruction) &&
        link("List those that remain", showRest),
    ];
  }

  #isMeant({ line, side }) {
    const name = this.#viewer.place.line;
    return Boolean(line && name) && nameInLine(line[side]) === name;
  }

  #drawRow({ heading, line, side }) {
    if (!line) return html("div", { class: "title" }, [heading]);
    const { instruction, [side]: text } = line;
    const select = () =>
      this.#viewer.select(instruction, { line: nameInLine(text) });
    return html(
      "div",
      { class: `line ${side}`, click: instruction && onPlainClick(select) },
      markDifference(text, side === "before" ? line.after : line.before),
    );
  }
}
