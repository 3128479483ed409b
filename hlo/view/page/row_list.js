// A list of any length whose rows have one height. Only those near the ones in
// sight exist as elements, and an element lives as long as it can, since text
// that is selected in it would go with it.

import { html } from "./dom.js";

const ROW_HEIGHT = 20;
const SPARE_ROWS = 10;
/** So many rows stay while a selection of text grows over them. */
const MAX_SELECTED_ROWS = 5000;

export class RowList {
  rows = [];
  #frame;
  #sheet = html("div", { class: "sheet" });
  #window = html("div", { class: "rows" });
  #draw;
  #mark;
  /** The index of the first row that has an element. */
  #first = 0;

  /** `draw(row)` makes an element, and `mark(element, row)` sets what changes. */
  constructor(frame, draw, mark) {
    this.#frame = frame;
    this.#draw = draw;
    this.#mark = mark;
    this.#sheet.append(this.#window);
    frame.append(this.#sheet);
    frame.onscroll = () => this.#fill();
    new ResizeObserver(() => this.#fill()).observe(frame);
  }

  get topIndex() {
    return Math.round(this.#frame.scrollTop / ROW_HEIGHT);
  }

  setRows(rows, topIndex = 0) {
    this.rows = rows;
    this.#window.replaceChildren();
    this.#window.style.top = "0";
    this.#sheet.style.height = `${rows.length * ROW_HEIGHT}px`;
    this.scrollTo(topIndex);
  }

  scrollTo(topIndex) {
    this.#frame.scrollTop = topIndex * ROW_HEIGHT;
    this.#fill();
  }

  /** Scrolls only if the row is out of sight. */
  reveal(index) {
    const inSight = Math.floor(this.#frame.clientHeight / ROW_HEIGHT);
    const top = this.#frame.scrollTop / ROW_HEIGHT;
    if (index >= 0 && (index < top || index + 1 > top + inSight))
      this.scrollTo(index - Math.floor(inSight / 2));
  }

  markAll() {
    for (const [i, element] of [...this.#window.children].entries())
      this.#mark(element, this.rows[this.#first + i]);
  }

  #fill() {
    const list = this.#window;
    const { scrollTop, clientHeight } = this.#frame;
    let first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    let end = Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT) + SPARE_ROWS;
    end = Math.min(end, this.rows.length);
    let oldEnd = this.#first + list.childElementCount;
    const { isCollapsed, anchorNode } = getSelection();
    const both = [Math.min(first, this.#first), Math.max(end, oldEnd)];
    const isSelecting = !isCollapsed && list.contains(anchorNode);
    if (isSelecting && both[1] - both[0] <= MAX_SELECTED_ROWS)
      [first, end] = both;

    if (end <= this.#first || first >= oldEnd || !list.firstChild) {
      list.replaceChildren();
      this.#first = oldEnd = first;
    }
    const make = (index) => {
      const element = this.#draw(this.rows[index]);
      this.#mark(element, this.rows[index]);
      return element;
    };
    for (; this.#first < first; this.#first++) list.firstChild.remove();
    for (; oldEnd > end; oldEnd--) list.lastChild.remove();
    while (this.#first > first) list.prepend(make(--this.#first));
    while (oldEnd < end) list.append(make(oldEnd++));
    list.style.top = `${first * ROW_HEIGHT}px`;
  }
}
