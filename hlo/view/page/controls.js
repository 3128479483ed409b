// The controls around the panes: the search box, the menus and the tabs.

import { byId, changeDetector, html, options, setChildren } from "./dom.js";
import { count, number } from "./format.js";

/** A search waits this long for the next key. */
const TYPING_PAUSE_MS = 150;

export class SearchBox {
  #viewer;
  #box = byId("search");
  #timer;
  /** The place that typing last led to. Back skips the half-typed ones. */
  #typed;

  constructor(viewer) {
    this.#viewer = viewer;
    this.#box.oninput = () => {
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.#search(), TYPING_PAUSE_MS);
    };
    byId("previous-match").onclick = () => this.#step(-1);
    byId("next-match").onclick = () => this.#step(1);
    document.onkeydown = (event) => this.#onKey(event);
  }

  show() {
    const { place, matches } = this.#viewer;
    const { length } = matches.list;
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#box.value !== place.q) this.#box.value = place.q;
    const none = place.q.trim() === "" ? "" : "no match";
    byId("match-count").value =
      length > 0 ? `${number(Number(place.match))} of ${number(length)}` : none;
    byId("previous-match").disabled = byId("next-match").disabled =
      length === 0;
  }

  #search() {
    const viewer = this.#viewer;
    const replace = viewer.place === this.#typed;
    viewer.search(this.#box.value, "", { replace });
    this.#typed = viewer.place;
  }

  /** From the current match, wherever the selection has gone since. */
  #step(direction) {
    if (this.#timer !== undefined) this.#search();
    else this.#viewer.goToMatch(this.#viewer.place.match - 1 + direction);
  }

  #onKey(event) {
    const { key, target, shiftKey } = event;
    if (key === "Escape") {
      this.#viewer.search("");
    } else if (key === "/" && target !== this.#box) {
      event.preventDefault();
      this.#box.select();
    } else if (key === "Enter" && !target.matches("button, select")) {
      this.#step(shiftKey ? -1 : 1);
    }
  }
}

export class Menus {
  #viewer;

  constructor(viewer) {
    this.#viewer = viewer;
    const { name, instructions, computations } = viewer.module;
    document.title = byId("name").textContent = name;
    byId("summary").textContent =
      `${count(instructions.length, "instruction")} in ${count(computations.length, "computation")}`;
    const fill = (id, choices) => {
      const { hints, others = [] } = Object.groupBy(choices, ([value]) =>
        value.startsWith("hint:") ? "hints" : "others",
      );
      setChildren(byId(id), [
        ...options(others),
        hints && html("optgroup", { label: "Hints" }, options(hints)),
      ]);
    };
    fill("group-by", viewer.ways);
    fill(
      "color-by",
      [...viewer.facets].map(([id, { label }]) => [id, label]),
    );
    byId("group-by").onchange = ({ target }) => viewer.groupBy(target.value);
    byId("color-by").onchange = ({ target }) =>
      viewer.go({ color: target.value });
  }

  show() {
    byId("group-by").value = this.#viewer.place.group;
    byId("color-by").value = this.#viewer.place.color;
  }
}

/** Shows one of `panes`, which are by their tabs' names. Others do no work. */
export class Tabs {
  #viewer;
  #panes;
  #changed = changeDetector();

  constructor(viewer, panes) {
    this.#viewer = viewer;
    this.#panes = panes;
    for (const tab of Object.keys(panes)) {
      byId(`${tab}-tab`).hidden = !viewer.tabs.has(tab);
      byId(`${tab}-tab`).onclick = () => viewer.go({ tab });
    }
  }

  show() {
    const { tab } = this.#viewer.place;
    if (this.#changed(tab)) {
      for (const name of Object.keys(this.#panes)) {
        byId(`${name}-tab`).setAttribute("aria-selected", name === tab);
        byId(name).classList.toggle("behind", name !== tab);
      }
    }
    this.#panes[tab].show();
  }
}
