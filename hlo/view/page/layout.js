// Places a diagram. It gives each box its `x`, `y`, `width` and `height`, after
// which `pathOf` gives the course of an edge.
//
// dagre takes far more than linear time, so it lays out the kids of each open
// box on their own, and only when they have changed. An edge then consists of
// legs, one in each box that it crosses.
//
// Some edges would cover all else, and are not routed (`isRouted`): those of a
// pile, those of a group that a longer way implies, and the longest in a crowd.

import { lineage } from "./diagram.js";
import { isGroup, isSmall } from "./groups.js";

export const CAPTION_HEIGHT = 22;
const PADDING = 12;
const GAP = { across: 16, down: 30 };
/** How many kids the legs of one box may pass in all. */
const MAX_ROUTED = { passed: 1000, legs: 220 };
/** The ends of a leg that comes in from outside, or goes out. */
const [TOP, BOTTOM] = ["top", "bottom"];

const levelLayouts = new Map();

function legIn(box, fromKid, toKid) {
  const [from, to] = [fromKid?.index ?? TOP, toKid?.index ?? BOTTOM];
  const key = `${from} ${to}`;
  if (!box.legs.has(key)) box.legs.set(key, { box, key, from, to });
  return box.legs.get(key);
}

/** Gives the edge its `main` leg, in the innermost box that has both its ends,
 * and the boxes that it leaves (`up`) and enters (`down`) within that. */
function findMainLeg(edge) {
  const [up, down] = [lineage(edge.from), lineage(edge.to)];
  let shared;
  while (up.length > 0 && up.at(-1) === down.at(-1)) {
    shared = up.pop();
    down.pop();
  }
  const main = legIn(shared, up.pop(), down.pop());
  Object.assign(edge, { main, up, down: down.reverse() });
}

function dropImpliedLegs({ kids, legs }) {
  const forward = [...legs.values()].filter(({ from, to }) => from < to);
  // By kid, a bit for each that it leads to. The nearest are added first.
  const reached = kids.map(() => 0n);
  forward.sort((a, b) => b.from - a.from || a.to - b.to);
  for (const { key, from, to } of forward) {
    const bit = 1n << BigInt(to);
    const ends = [kids[from].item, kids[to].item];
    const mayGo = ends.some(isGroup) && !isSmall(ends[0].computation);
    if (mayGo && reached[from] & bit) legs.delete(key);
    reached[from] |= reached[to] | bit;
  }
}

function findLegs({ main, up, down }) {
  if (!main?.box.legs.has(main.key)) return [];
  return [
    ...up.map((box) => legIn(box.parent, box, undefined)),
    main,
    ...down.map((box) => legIn(box.parent, undefined, box)),
  ];
}

function legsToRoute({ kids, legs }) {
  const length = ({ from, to }) =>
    Math.abs((to === BOTTOM ? kids.length : to) - (from === TOP ? -1 : from));
  let passed = 0;
  return [...legs.values()]
    .sort((a, b) => length(a) - length(b))
    .slice(0, MAX_ROUTED.legs)
    .filter((leg) => {
      passed += length(leg) - 1;
      return passed <= MAX_ROUTED.passed;
    });
}

function inRows(kids) {
  const columns = Math.max(2, Math.round(Math.sqrt(kids.length / 4)));
  const size = { width: 0, height: -GAP.across };
  const places = [];
  for (let first = 0; first < kids.length; first += columns) {
    const row = kids.slice(first, first + columns);
    const y = size.height + GAP.across;
    let x = 0;
    for (const { width, height } of row) {
      places.push({ x, y });
      size.width = Math.max(size.width, x + width);
      size.height = Math.max(size.height, y + height);
      x += width + GAP.across;
    }
  }
  return { ...size, places, routes: new Map() };
}

/** Groups may feed each other. They then stand in the order of the text. */
function downwards(from, to) {
  return (from > to ? [to, from] : [from, to]).map(String);
}

/** A route has the heights at which it leaves and reaches the ranks of its ends,
 * and the points at which it enters and leaves each rank between. */
function withDagre(kids, legs) {
  const graph = new dagre.graphlib.Graph();
  graph.setGraph({ nodesep: GAP.across, ranksep: GAP.down, edgesep: 10 });
  for (const { index, width, height } of kids)
    graph.setNode(`${index}`, { width, height });
  for (const { from, to } of legs) {
    const outside = [from, to].find((end) => end === TOP || end === BOTTOM);
    if (outside) graph.setNode(outside, { width: 1, height: 1 });
    graph.setEdge(...downwards(from, to), { weight: outside ? 1 : 4 });
  }
  dagre.layout(graph);

  const nodes = kids.map(({ index }) => graph.node(`${index}`));
  const reach = new Map();
  for (const { y, height } of nodes)
    reach.set(y, Math.max(reach.get(y) ?? 0, height / 2));
  const top = Math.min(...nodes.map(({ y }) => y - reach.get(y)));
  const bottom = Math.max(...nodes.map(({ y }) => y + reach.get(y)));
  const pointsOf = ({ from, to }) => {
    const points = graph
      .edge(...downwards(from, to))
      .points.slice(1, -1)
      .filter(({ y }) => reach.has(y));
    return from > to ? points.reverse() : points;
  };
  // dagre's own extent leaves out the edges.
  const all = [...nodes, ...legs.flatMap(pointsOf)];
  const left = Math.min(...all.map(({ x, width = 0 }) => x - width / 2));
  const right = Math.max(...all.map(({ x, width = 0 }) => x + width / 2));
  const route = ({ key, from, to }) => {
    const [start, end] = [from, to].map((each) => graph.node(`${each}`).y);
    const side = Math.sign(end - start);
    const border = (y, sign) => y + sign * side * (reach.get(y) ?? 0) - top;
    const through = pointsOf({ from, to }).flatMap(({ x, y }) =>
      [-1, 1].map((sign) => ({ x: x - left, y: border(y, sign) })),
    );
    return [key, { start: border(start, 1), through, end: border(end, -1) }];
  };
  return {
    width: right - left,
    height: bottom - top,
    places: nodes.map(({ x, y, width }) => ({
      x: x - width / 2 - left,
      y: y - reach.get(y) - top,
    })),
    routes: new Map(legs.map(route)),
  };
}

function layOutLevel(box) {
  const legs = legsToRoute(box);
  const key = [
    ...box.kids.map(({ width, height }) => `${width} ${height}`),
    ...legs.map((leg) => leg.key),
  ].join();
  if (!levelLayouts.has(key)) {
    const isLinked = legs.length > 0;
    levelLayouts.set(
      key,
      isLinked ? withDagre(box.kids, legs) : inRows(box.kids),
    );
  }
  return levelLayouts.get(key);
}

const middleOf = (box) => box.x + box.width / 2;

/** A point without an `x` lies straight on from the one before or after it. */
function pointsOfLeg({ box, key, from, to }) {
  const route = box.level.routes.get(key);
  const { x, y } = box.origin;
  const points = [];
  if (from === TOP) points.push({ y: box.y, follows: 1 });
  else if (route) points.push({ y: y + route.start, follows: -1 });
  for (const point of route?.through ?? [])
    points.push({ x: x + point.x, y: y + point.y });
  if (to === BOTTOM) points.push({ y: box.y + box.height, follows: -1 });
  else if (route) points.push({ y: y + route.end, follows: 1 });
  return points;
}

/** Where an edge meets the top or the bottom of `box`, on its way `towards`. */
function port(box, towards) {
  const offset = Math.tanh((towards.x - middleOf(box)) / box.width);
  const isAbove = towards.y < box.y + box.height / 2;
  return {
    x: middleOf(box) + (box.width / 2 - PADDING) * offset,
    y: isAbove ? box.y : box.y + box.height,
  };
}

export function pathOf({ from, to, legs }) {
  const points = legs.flatMap(pointsOfLeg);
  const fixed = points.filter(({ x }) => x !== undefined);
  const towards = (other, end) => ({
    x: fixed.at(end)?.x ?? middleOf(other),
    y: points.at(end)?.y ?? other.y + other.height / 2,
  });
  const [start, end] = [
    port(from, towards(to, 0)),
    port(to, towards(from, -1)),
  ];
  // An edge between a block's frame and what is in it ends on that frame.
  if (legs[0]?.box !== from) points.unshift(start);
  if (legs.at(-1)?.box !== to) points.push(end);
  for (const [i, point] of points.entries())
    if (point.follows < 0) point.x = points[i - 1].x;
  for (let i = points.length - 1; i >= 0; i--) points[i].x ??= points[i + 1].x;
  const curves = points.slice(1).map(({ x, y }, i) => {
    const middle = (points[i].y + y) / 2;
    if (x === points[i].x) return y === points[i].y ? "" : `V${y}`;
    return `C${points[i].x},${middle} ${x},${middle} ${x},${y}`;
  });
  return `M${points[0].x},${points[0].y}${curves.join("")}`;
}

/** Each box needs a `width`, which is the least for an open one, and a closed
 * one needs a `height`. */
export function layOut({ root, boxes, edges }) {
  const frames = boxes.filter((box) => box.kids);
  for (const frame of frames) {
    frame.legs = new Map();
    for (const [index, kid] of frame.kids.entries()) kid.index = index;
  }
  for (const edge of edges)
    if (!edge.from.isPiled && !edge.to.isPiled) findMainLeg(edge);
  frames.forEach(dropImpliedLegs);
  for (const edge of edges) edge.legs = findLegs(edge);

  for (const frame of frames.toReversed()) {
    frame.level = layOutLevel(frame);
    frame.width = Math.max(frame.width, frame.level.width + 2 * PADDING);
    frame.height = frame.level.height + 2 * PADDING;
    if (frame !== root) frame.height += CAPTION_HEIGHT;
  }
  root.x = root.y = 0;
  for (const frame of frames) {
    const { width, height, places } = frame.level;
    const x = frame.x + (frame.width - width) / 2;
    const y = frame.y + frame.height - height - PADDING;
    frame.origin = { x, y };
    for (const [i, kid] of frame.kids.entries())
      Object.assign(kid, { x: x + places[i].x, y: y + places[i].y });
  }
  const hasRoute = ({ box, key }) => box.level.routes.has(key);
  for (const edge of edges)
    edge.isRouted = edge.legs.length > 0 && edge.legs.every(hasRoute);
}
