// Draws the boxes and edges of a diagram as SVG.

import { classes, svg } from "./dom.js";
import { clip, count, METRICS, percent } from "./format.js";
import { isGroup, titleOf, typicalCopy } from "./groups.js";
import { CAPTION_HEIGHT, pathOf } from "./layout.js";
import { kindOf } from "./model.js";

const CHARACTER_WIDTH = 6.7;
const LINE_HEIGHT = 14;
const MAX_LABEL_LENGTH = { instruction: 34, group: 44 };
const STEP_BUTTON_WIDTH = 20;

const widthOf = (text) => Math.ceil(text.length * CHARACTER_WIDTH) + 12;
const at = (x, y) => `translate(${x} ${y})`;

function linesOfGroup({ module, grouping, place }, group) {
  const size =
    group.kind === "block"
      ? `${count(typicalCopy(group).members.length, "instruction")} each`
      : count(group.members.length, "instruction");
  const part = group.cost[place.metric];
  const share = part > 0 ? percent(part, module.total[place.metric]) : "<";
  const { label } = METRICS.get(place.metric);
  return [
    `▸ ${titleOf(group)}`,
    grouping.summaryOf(group),
    share.startsWith("<") ? size : `${size}, ${share} of ${label}`,
  ];
}

function captionOf({ item, copy }) {
  const callee = item.callees?.length === 1 ? `: ${item.callees[0].name}` : "";
  const title = `▾ ${clip(titleOf(item) + callee, 60)}`;
  if (!copy) return [title];
  return [title, copy.isTypical ? copy.name : `${copy.name}, which differs`];
}

/** Gives a box its `lines`, and the size that layOut needs. */
export function labelBox(viewer, box) {
  const { item } = box;
  if (box.kids) {
    box.lines = captionOf(box);
    box.captionWidth = box.lines.reduce((sum, each) => sum + widthOf(each), 0);
    if (box.copy) box.captionWidth += 2 * STEP_BUTTON_WIDTH;
    box.width = box.captionWidth;
    return;
  }
  const lines = isGroup(item)
    ? linesOfGroup(viewer, item)
    : [titleOf(item), `${kindOf(item)} ${item.shape.text}`];
  const limit = MAX_LABEL_LENGTH[isGroup(item) ? "group" : "instruction"];
  box.title = clip(lines.join("\n"), 500);
  box.lines = lines.map((line, i) => (i < 2 ? clip(line, limit) : line));
  box.width = Math.max(...box.lines.map(widthOf)) + 12;
  box.height = lines.length * LINE_HEIGHT + 10;
}

/** A band for each colour, as wide as its share of the box's instructions. */
function colorBands({ item, width, height }, colors) {
  let end = 0;
  return [...colors.sharesOf(item)].map(([fill, share]) => {
    end += share * width;
    const band = { x: end - share * width, width: share * width };
    return svg("rect", { ...band, height, fill });
  });
}

/** `actions` has `toggle(box)`, `select(box)` and `step(box, direction)`. */
export class Drawing {
  elements;
  #viewer;
  #actions;
  #captions = new Map();
  #hiddenInputs = new Set();
  #hiddenOutputs = new Set();

  constructor(viewer, { root, boxes, edges }, actions) {
    this.#viewer = viewer;
    this.#actions = actions;
    const frames = boxes.filter((box) => box.kids && box !== root);
    for (const box of frames) this.#captions.set(box, this.#caption(box));
    this.elements = [
      ...frames.map((box) => this.#frame(box)),
      ...edges.map((edge) => this.#edge(edge)),
      ...boxes.filter((box) => !box.kids).map((box) => this.#node(box)),
      ...this.#captions.values(),
    ];
  }

  /** Slides each caption along its frame, to stay in sight while that is. */
  placeCaptions(corner) {
    const lowest = new Map();
    for (const [box, caption] of this.#captions) {
      const slide = (wanted, start, room) =>
        Math.min(Math.max(wanted, start), start + room);
      const x = slide(corner.x, box.x, box.width - box.captionWidth);
      const below = Math.max(corner.y, lowest.get(box.parent) ?? corner.y);
      const y = slide(below, box.y, box.height - CAPTION_HEIGHT);
      lowest.set(box, y + CAPTION_HEIGHT);
      caption.setAttribute("transform", at(x, y));
    }
  }

  #flags({ item }) {
    const { selected, matches } = this.#viewer;
    return {
      [item.kind ?? "instruction"]: true,
      root: item === item.computation.root,
      selected: item === selected,
      match: (item.members ?? [item]).some((each) => matches.set.has(each)),
    };
  }

  #frame(box) {
    const { x, y, width, height } = box;
    const flags = { ...this.#flags(box), frame: true, match: false };
    return svg("rect", { class: classes(flags), x, y, width, height, rx: 8 });
  }

  #caption(box) {
    const { toggle, step } = this.#actions;
    const [title, copy] = box.lines;
    let x = 0;
    const part = (name, text, width, click) => {
      x += width;
      return svg("g", { class: name, transform: at(x - width, 0), click }, [
        svg("rect", { width, height: CAPTION_HEIGHT, rx: 6 }),
        svg("text", { x: 6, y: 15 }, [text]),
      ]);
    };
    const parts = [part("caption", title, widthOf(title), () => toggle(box))];
    if (copy) {
      parts.push(
        part("previous-copy", "‹", STEP_BUTTON_WIDTH, () => step(box, -1)),
        part("next-copy", "›", STEP_BUTTON_WIDTH, () => step(box, 1)),
        part("which-copy", copy, widthOf(copy)),
      );
    }
    return svg("g", { class: "captions" }, parts);
  }

  /** One that is not routed shows only while an end is selected. Else its ends
   * get a dot. */
  #edge(edge) {
    const { from, to, kind, isRouted } = edge;
    const isSelected = (box) => !box.kids && box.item === this.#viewer.selected;
    const near = isSelected(from) || isSelected(to);
    if (!isRouted && !near) {
      this.#hiddenOutputs.add(from);
      this.#hiddenInputs.add(to);
      return undefined;
    }
    const flags = { edge: true, [kind]: true, near, faint: !isRouted };
    return svg("path", { class: classes(flags), d: pathOf(edge) });
  }

  #node(box) {
    const { item, x, y, width, height } = box;
    const { toggle, select } = this.#actions;
    const click = () => (isGroup(item) ? toggle(box) : select(box));
    const outline = { class: "outline", width, height, rx: 6 };
    const sheet = (offset) =>
      svg("rect", { ...outline, class: "sheet", x: offset, y: offset });
    const line = (text, i) => {
      const place = { x: width / 2, y: 16 + i * LINE_HEIGHT };
      return svg("text", { class: i === 0 ? "name" : "kind", ...place }, [
        text,
      ]);
    };
    const dot = (cy) =>
      svg("circle", { class: "dot", cx: width - 12, cy, r: 3.5 }, [
        svg("title", {}, [
          "It has more edges, which show when it is selected.",
        ]),
      ]);
    const flags = { node: true, group: isGroup(item), ...this.#flags(box) };
    return svg("g", { class: classes(flags), transform: at(x, y), click }, [
      svg("title", {}, [box.title]),
      ...(item.kind === "block" ? [8, 4].map(sheet) : []),
      svg("g", { class: "bands" }, colorBands(box, this.#viewer.colors)),
      svg("rect", outline),
      ...box.lines.map(line),
      this.#hiddenInputs.has(box) && dot(0),
      this.#hiddenOutputs.has(box) && dot(height),
      item.callees?.length > 0 && this.#calleeToggle(box),
    ]);
  }

  #calleeToggle(box) {
    const click = (event) => {
      event.stopPropagation();
      this.#actions.toggle(box);
    };
    const transform = at(0, box.height / 2);
    return svg("g", { class: "toggle", transform, click }, [
      svg("title", {}, [box.item.callees.map(({ name }) => name).join("\n")]),
      svg("circle", { r: 8 }),
      svg("text", { y: 4 }, ["▸"]),
    ]);
  }
}
