// The graph: keeps its diagram and its camera in step with the viewer.

import { Camera } from "./camera.js";
import { Diagram, lineage } from "./diagram.js";
import { byId, changeDetector, setChildren } from "./dom.js";
import { Drawing, labelBox } from "./drawing.js";
import { clip, count } from "./format.js";
import { isGroup } from "./groups.js";
import { layOut } from "./layout.js";
import { Openings } from "./openings.js";

/** How many boxes one click on Expand may add. */
const EXPAND_LIMIT = 150;
const ZOOM_STEP = 1.5;

/** Whether two boxes, of any diagrams, show one item in the same callers. */
function isSameBox(a, b) {
  if (!a || !b) return a === b;
  return a.item === b.item && isSameBox(a.parent, b.parent);
}

/** Where to start reading an open box: the first of its kids that does work. */
function heartOf(box) {
  if (!box.kids?.length) return box;
  const working = box.kids.filter((kid) => !kid.isPiled && !kid.item.isSource);
  const kids = working.length > 0 ? working : box.kids;
  return heartOf(kids.reduce((a, b) => (b.y < a.y ? b : a)));
}

export class GraphPane {
  #viewer;
  #camera = new Camera(byId("graph"), byId("scene"), () =>
    this.#drawing?.placeCaptions(this.#camera.corner),
  );
  #openings;
  #diagram;
  #drawing;
  /** The box whose click is being answered. */
  #clicked;
  #isFitted = false;
  #shapeChanged = changeDetector();
  #lookChanged = changeDetector();
  #selectionChanged = changeDetector();

  constructor(viewer) {
    this.#viewer = viewer;
    byId("to-entry").onclick = () =>
      viewer.showComputation(viewer.module.entry);
    byId("expand-groups").onclick = () => this.#expand();
    byId("collapse-groups").onclick = () => this.#collapse();
    byId("zoom-in").onclick = () => this.#camera.zoom(ZOOM_STEP);
    byId("zoom-out").onclick = () => this.#camera.zoom(1 / ZOOM_STEP);
    byId("fit").onclick = () => {
      this.#isFitted = true;
      this.#reframe();
    };
    new ResizeObserver(() => this.#reframe()).observe(byId("graph"));
  }

  show() {
    const { grouping, place, selected, matches, colors } = this.#viewer;
    this.#openings = new Openings(this.#viewer);
    const { open, in: base } = this.#openings.toPlace();
    const old = this.#diagram;
    if (this.#shapeChanged(grouping, base, open, place.metric)) this.#arrange();
    if (this.#lookChanged(this.#diagram, selected, matches, colors))
      this.#draw();
    if (this.#selectionChanged(selected) || this.#diagram !== old)
      this.#aim(old);
    this.#clicked = undefined;
  }

  #arrange() {
    const { module, grouping } = this.#viewer;
    const { base } = this.#openings;
    this.#diagram = new Diagram(grouping, this.#openings);
    for (const box of this.#diagram.boxes) labelBox(this.#viewer, box);
    layOut(this.#diagram);
    byId("to-entry").hidden = base === module.entry;
    byId("computation").textContent = clip(base.name, 60);
    byId("extent").textContent = count(base.instructions.length, "instruction");
  }

  #draw() {
    this.#drawing = new Drawing(this.#viewer, this.#diagram, {
      select: (box) => this.#answer(box),
      toggle: (box) => {
        this.#openings.set(box.item, !box.kids);
        this.#answer(box);
      },
      step: (box, direction) => {
        const copies = box.item.children;
        const next = (copies.indexOf(box.copy) + direction) % copies.length;
        this.#openings.set(copies.at(next), true);
        this.#answer(box);
      },
    });
    setChildren(byId("scene"), this.#drawing.elements);
    this.#drawing.placeCaptions(this.#camera.corner);
  }

  /** Selects the box. What was open for the last selection stays open. */
  #answer(box) {
    this.#clicked = box;
    this.#viewer.select(box.item, this.#openings.toPlace());
  }

  #selectedBox() {
    const { selected } = this.#viewer;
    const boxes = this.#diagram.boxes.filter(({ item }) => item === selected);
    return boxes.find((box) => this.#camera.hasInSight(box)) ?? boxes[0];
  }

  #aim(old) {
    const { root, boxes } = this.#diagram;
    const [camera, clicked] = [this.#camera, this.#clicked];
    if (this.#diagram === old && clicked) return;
    this.#isFitted = false;
    if (clicked && !camera.isReadableWhole(root)) {
      const box = boxes.find((each) => isSameBox(each, clicked)) ?? root;
      const dx = box.x + box.width / 2 - (clicked.x + clicked.width / 2);
      camera.follow(dx, box.y - clicked.y);
      camera.reveal(box, heartOf(box));
      return;
    }
    const box = this.#selectedBox();
    if (this.#diagram !== old) this.#reframe();
    else if (box && !camera.showsReadably(box)) this.#reframe();
  }

  /** Shows everything if it can be read then, and else the selection. */
  #reframe() {
    if (!this.#diagram) return;
    const { root } = this.#diagram;
    const box = this.#selectedBox() ?? root;
    if (this.#isFitted || this.#camera.isReadableWhole(root)) {
      this.#camera.fit(root);
    } else {
      this.#camera.closeIn(root, heartOf(box));
      if (box.kids) this.#camera.reveal(box, heartOf(box));
    }
  }

  /** Opens groups, the outer ones first, until the picture has grown enough. */
  #expand() {
    const openings = this.#openings;
    const closed = this.#diagram.boxes
      .filter(({ item, kids, isPiled }) => isGroup(item) && !kids && !isPiled)
      .map(({ item }) => item);
    let added = 0;
    for (const group of closed) {
      const { children } =
        group.kind === "block" ? openings.shownCopy(group) : group;
      if (added > 0 && added + children.length > EXPAND_LIMIT) continue;
      added += children.length;
      openings.set(group, true);
      closed.push(
        ...children.filter((each) => isGroup(each) && each.kind !== "pile"),
      );
    }
    this.#viewer.go(openings.toPlace());
  }

  #collapse() {
    const { root, boxes } = this.#diagram;
    for (const { item, kids } of boxes)
      if (kids && item.kind !== "top") this.#openings.set(item, false);
    const inner = this.#selectedBox();
    const outer = lineage(inner).find((box) => box.parent === root);
    this.#viewer.select(outer?.item, this.#openings.toPlace());
  }
}
