// The module's text, in which computations can be collapsed.

import { byId, changeDetector, html, onPlainClick, quiet } from "./dom.js";
import { count } from "./format.js";
import { drawInstructionRow, markInstructionRow } from "./instruction_row.js";
import { RowList } from "./row_list.js";

/** In the address's `fold`: all are collapsed, but for the ids that follow. */
const FOLD_ALL = "all";

export class TextPane {
  #viewer;
  /** Its rows are instructions, and computations as their headings. */
  #list = new RowList(
    byId("text-lines"),
    (row) => this.#drawRow(row),
    (element, row) => this.#markRow(element, row),
  );
  #fold = new Set();
  /** The row that was at the top when its computation was collapsed, and where
   * the list then came to rest. */
  #lost;
  #foldChanged = changeDetector();
  #targetChanged = changeDetector();

  constructor(viewer) {
    this.#viewer = viewer;
    byId("expand-text").onclick = () => viewer.go({ fold: "" });
    byId("collapse-text").onclick = () => viewer.go({ fold: FOLD_ALL });
  }

  show() {
    const { place, selected, base } = this.#viewer;
    if (this.#foldChanged(place.fold)) this.#refold(place.fold);
    const target = selected?.members?.[0] ?? selected;
    if (this.#targetChanged(target, base)) {
      const indexOf = (row) => this.#list.rows.indexOf(row);
      if (!target) {
        this.#list.reveal(indexOf(base));
      } else if (this.#isCollapsed(target.computation)) {
        this.#toggle(target.computation, { replace: true });
      }
      this.#list.reveal(indexOf(target));
    }
    this.#list.markAll();
  }

  #isCollapsed({ id }) {
    return this.#fold.has(FOLD_ALL) !== this.#fold.has(`${id}`);
  }

  #toggle({ id }, how) {
    const fold = new Set(this.#fold);
    if (!fold.delete(`${id}`)) fold.add(`${id}`);
    this.#viewer.go({ fold: [...fold].join("_") }, how);
  }

  /** Keeps the top row in its place, or else its heading. */
  #refold(fold) {
    const list = this.#list;
    const isUnmoved = this.#lost?.restingAt === list.topIndex;
    const top = isUnmoved ? this.#lost.row : list.rows[list.topIndex];
    this.#fold = new Set(fold.split("_").filter(Boolean));
    const rows = this.#viewer.module.computations.flatMap((each) =>
      this.#isCollapsed(each) ? [each] : [each, ...each.instructions],
    );
    const index = rows.indexOf(top);
    list.setRows(rows, index >= 0 ? index : rows.indexOf(top?.computation));
    const isKept = index === list.topIndex;
    this.#lost = isKept ? undefined : { row: top, restingAt: list.topIndex };
  }

  #drawRow(row) {
    if (row.computation)
      return drawInstructionRow(row, () => this.#viewer.select(row));
    const entry = row === this.#viewer.module.entry ? "ENTRY " : "";
    const attributes = {
      class: this.#isCollapsed(row) ? "heading collapsed" : "heading",
      click: onPlainClick(() => this.#toggle(row)),
    };
    return html("div", attributes, [
      html("b", {}, [entry + row.name]),
      quiet(`  ${count(row.instructions.length, "instruction")}`),
    ]);
  }

  #markRow(element, row) {
    if (!row.computation) return;
    markInstructionRow(this.#viewer, element, row);
    element.classList.toggle("match", this.#viewer.matches.set.has(row));
  }
}
