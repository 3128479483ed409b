// The legend. It shows what fits into two rows, and says how many are left out.

import { byId, changeDetector, html, setChildren, someOf } from "./dom.js";
import { clip, number } from "./format.js";

const LEGEND_ROWS = 2;
/** More than fit into those rows of any screen. */
const MAX_FITTING_ENTRIES = 120;

export class Legend {
  #viewer;
  #isWhole = false;
  #changed = changeDetector();

  constructor(viewer) {
    this.#viewer = viewer;
    byId("legend-more").onclick = () => {
      this.#isWhole = !this.#isWhole;
      this.#draw();
    };
    addEventListener("resize", () => this.#draw());
  }

  show() {
    if (this.#changed(this.#viewer.colors)) this.#draw();
  }

  #draw() {
    const { colors } = this.#viewer;
    const values = colors.values();
    if (colors.classes.has(undefined)) values.push(undefined);
    const draw = (value) => this.#entry(value);
    const [legend, more] = [byId("legend"), byId("legend-more")];
    more.hidden = !this.#isWhole;
    if (this.#isWhole) {
      setChildren(legend, someOf(values, 4 * MAX_FITTING_ENTRIES, draw));
      more.textContent = "Fewer";
      return;
    }
    setChildren(legend, values.slice(0, MAX_FITTING_ENTRIES).map(draw));
    // The button takes room too, so there is a second round.
    for (let round = 0; round < 2; round++) {
      const rows = Map.groupBy(legend.children, (entry) => entry.offsetTop);
      for (const entry of [...rows.values()].slice(LEGEND_ROWS).flat())
        entry.remove();
      const hidden = values.length - legend.children.length;
      more.hidden = hidden === 0;
      more.textContent = `${number(hidden)} more`;
    }
  }

  #entry(value) {
    const { colors } = this.#viewer;
    const { facet } = colors;
    const label = value === undefined ? `no ${facet.label}` : value || '""';
    const click = () => this.#viewer.search(facet.query(value));
    return html("button", { type: "button", title: label, click }, [
      html("i", { style: `background:${colors.ofValue(value) ?? "white"}` }),
      html("span", {}, [clip(label, 48)]),
      html("small", {}, [number(colors.classes.get(value).length)]),
    ]);
  }
}
