// Arranges the instructions of each computation as a tree of groups, so that
// all of them are in the picture and no level of it is crowded.
//
// A group's `kind` is one of:
//   top      the computation
//   scope    what shares a scope of its op_name, or the value of a hint
//   block    a repeated block, whose children are its copies
//   copy     one of those
//   stretch  neighbours in a crowded level
//   pile     the parameters or the constants of a crowded level

import { importance, kindOf, scopeNames, sumOfCosts } from "./model.js";

const MAX_SCOPE_DEPTH = 32;
/** Up to this size, all instructions and edges are shown from the start. */
const SMALL_SIZE = 60;
/** The most children of a group, apart from sources. */
const MAX_CHILDREN = 110;
/** Landmarks are the children that matter most. A longer run of others between
 * them becomes a stretch, and in a crowd nearly any run does. */
const MAX_LOOSE_RUN = 16;
const CROWD = 40;
const MAX_LANDMARKS = 70;
const MAX_LOOSE_SOURCES = { alone: 24, amongGroups: 2 };
const STRETCH = { size: 70, perLevel: 16 };
/** A block or a caller with less of its level goes into a stretch. */
const LANDMARK_SHARE = 0.02;

export const isSmall = ({ instructions }) => instructions.length <= SMALL_SIZE;
export const isGroup = (item) => item.children !== undefined;

const amountOfWork = (instructions) =>
  instructions.filter((each) => !each.isSource).length;

/** A, B, ... Z, AA, AB */
function letters(index) {
  const last = String.fromCharCode(65 + (index % 26));
  return index < 26 ? last : letters(Math.floor(index / 26) - 1) + last;
}

/** The blocks that lie in no other, each as the list of its copies. */
export function outerBlocks({ blocks }) {
  let end = -1;
  return blocks.filter((copies) => {
    if (copies[0].first.position <= end) return false;
    end = copies.at(-1).last.position;
    return true;
  });
}

export function lengthOfBlock(copies) {
  return copies.at(-1).last.position + 1 - copies[0].first.position;
}

/** The scopes that most instructions begin with, with * for each number. */
function commonScope(instructions) {
  let paths = instructions.map(scopeNames);
  const common = [];
  for (let depth = 0; depth < MAX_SCOPE_DEPTH; depth++) {
    const [name, sharing] = [
      ...Map.groupBy(paths, (path) => path[depth]),
    ].reduce((a, b) => (b[1].length > a[1].length ? b : a));
    if (name === undefined || sharing.length <= instructions.length / 2) break;
    common.push(name.replace(/\d+(?=\)*$)/, "*"));
    paths = sharing;
  }
  return common.slice(-2).join("/");
}

/** By position. What JAX has inlined names no scope, and as one group it would
 * be linked to all others. So in a large computation such work is in the scopes
 * that the work before and after it share. */
function scopesIn(computation) {
  const { instructions } = computation;
  const scopes = instructions.map((each) =>
    scopeNames(each).slice(0, MAX_SCOPE_DEPTH),
  );
  if (isSmall(computation)) return scopes;
  let [before, waiting] = [[], []];
  for (const { position, isSource } of instructions) {
    if (isSource) continue;
    const own = scopes[position];
    if (own.length === 0) {
      waiting.push(position);
      continue;
    }
    const end = own.findIndex((name, i) => name !== before[i]);
    for (const each of waiting)
      scopes[each] = end < 0 ? own : own.slice(0, end);
    [before, waiting] = [own, []];
  }
  return scopes;
}

class TreeBuilder {
  /** A group's key has its place here. */
  groups = [];
  #module;
  #computation;
  #parents;
  #work;
  /** By position: how many uses of nearby values cross a cut before it. */
  #crossings;

  constructor(module, computation, parents) {
    this.#module = module;
    this.#computation = computation;
    this.#parents = parents;
    this.#work = amountOfWork(computation.instructions);
  }

  build(way) {
    const { instructions, name } = this.#computation;
    const top = this.#group("top", name, []);
    top.startsOpen = true;
    let children = instructions;
    if (way === "block") children = this.#byBlock();
    if (way === "scope")
      children = this.#byScope(instructions, scopesIn(this.#computation));
    if (way.startsWith("hint:")) children = this.#byHint(way.slice(5));
    this.#adopt(
      top,
      children.filter((each) => !each.isSource),
    );
    this.#thinOut(top);
    for (const each of children.toReversed())
      if (each.isSource) this.#placeSource(each, top);
    this.#finish(top);
    return this.groups;
  }

  #group(kind, name, children) {
    const computation = this.#computation;
    const key = `${computation.id}.${this.groups.length}`;
    const group = { key, kind, name, computation };
    this.groups.push(group);
    this.#adopt(group, children);
    return group;
  }

  #adopt(group, children) {
    group.children = children;
    group.position = children[0]?.position ?? 0;
    group.deepSize = 0;
    for (const child of children) {
      this.#parents.set(child, group);
      group.deepSize += deepSizeOf(child);
    }
    group.cost = sumOfCosts(children);
  }

  #byHint(key) {
    const { instructions } = this.#computation;
    const classes = Map.groupBy(
      instructions,
      (each) => each.attributes.get(key) ?? each,
    );
    return [...classes].map(([value, members]) =>
      value === members[0]
        ? value
        : this.#scope(`${key}=${value}`, members, members),
    );
  }

  /** Drops scopes of one instruction, and joins those that only wrap another. */
  #byScope(instructions, scopes, depth = 0) {
    const nameAt = ({ position }, at) => scopes[position][at];
    const classes = Map.groupBy(
      instructions,
      (each) => nameAt(each, depth) ?? each,
    );
    return [...classes.values()].map((members) => {
      const [first] = members;
      if (members.length === 1) return first;
      const isShared = (name, at) =>
        name !== undefined &&
        members.every((each) => nameAt(each, at) === name);
      let end = depth + 1;
      while (isShared(nameAt(first, end), end)) end++;
      const name = scopes[first.position].slice(depth, end).join("/");
      return this.#scope(name, members, this.#byScope(members, scopes, end));
    });
  }

  #scope(name, members, children) {
    const scope = this.#group("scope", name, children);
    scope.startsOpen =
      isSmall(this.#computation) ||
      (amountOfWork(members) > this.#work / 2 && children.some(isGroup));
    return scope;
  }

  #byBlock() {
    const { instructions, blocks } = this.#computation;
    // Of those that start at one place, the outermost is first.
    const starting = Map.groupBy(blocks, ([{ first }]) => first);
    const between = (start, end, nameOf) => {
      const items = [];
      for (let at = start, index = 0; at <= end; at++) {
        const copies = starting.get(instructions[at])?.shift();
        if (copies) {
          items.push(makeBlock(copies, nameOf(copies, index++)));
          at = copies.at(-1).last.position;
        } else if (!instructions[at].isSource) {
          items.push(instructions[at]);
        }
      }
      return items;
    };
    const makeBlock = (copies, name) => {
      const children = copies.map(({ first, last, isTypical }, i) => {
        const inner = (_, index) => `${name}.${index + 1}`;
        const items = between(first.position, last.position, inner);
        const copy = this.#group("copy", `copy ${i + 1}`, items);
        return Object.assign(copy, { isTypical });
      });
      const { first, last } = copies.find((each) => each.isTypical);
      const sample = instructions.slice(first.position, last.position + 1);
      const scope = commonScope(sample.filter((each) => !each.isSource));
      return this.#group("block", `${name} ${scope}`.trim(), children);
    };
    // The first letters go to those that are large enough to stand out.
    const isLarge = (copies) =>
      lengthOfBlock(copies) > LANDMARK_SHARE * instructions.length;
    const ranked = outerBlocks(this.#computation).sort(
      (a, b) => isLarge(b) - isLarge(a),
    );
    const ranks = new Map(ranked.map((copies, i) => [copies, i]));
    const topName = (copies) => `block ${letters(ranks.get(copies))}`;
    return [
      ...between(0, instructions.length - 1, topName),
      ...instructions.filter((each) => each.isSource),
    ];
  }

  #thinOut(group) {
    if (group.kind !== "block") {
      const isLandmark = (item) => this.#isLandmark(item, group);
      this.#adopt(group, this.#stretches(group.children, isLandmark));
    }
    for (const child of group.children)
      if (isGroup(child)) this.#thinOut(child);
  }

  #isLandmark(item, parent) {
    if (item.kind === "scope") return true;
    if (deepSizeOf(item) < 10) return false;
    const weight = (each) => importance(this.#module, each.cost);
    return (
      deepSizeOf(item) > LANDMARK_SHARE * parent.deepSize ||
      weight(item) > LANDMARK_SHARE * weight(parent)
    );
  }

  /** Fewer items that hold all of `items`, if those are too many. */
  #stretches(items, isLandmark) {
    if (isSmall(this.#computation)) return items;
    const landmarks = new Set(items.filter(isLandmark));
    if (landmarks.size === 0 || landmarks.size > MAX_LANDMARKS)
      return items.length <= MAX_CHILDREN ? items : this.#pieces(items);
    const runs = [[]];
    for (const item of items) {
      if (landmarks.has(item)) runs.push([item], []);
      else runs.at(-1).push(item);
    }
    const longest = items.length > CROWD ? 2 : MAX_LOOSE_RUN;
    return runs.flatMap((run) =>
      run.length > longest ? this.#stretch(run) : run,
    );
  }

  #stretch(items) {
    const [first, last] = [items[0], items.at(-1)];
    const endOf = (item, end) =>
      item.kind === "stretch" ? endOf(item.children.at(end), end) : item.name;
    const name = `${endOf(first, 0)} … ${endOf(last, -1)}`;
    return this.#group("stretch", name, items);
  }

  /** Stretches of about one size, cut where few values cross. */
  #pieces(items) {
    const count = Math.ceil(items.length / STRETCH.size);
    const size = items.length / Math.min(count, STRETCH.perLevel);
    const cost = (index) => this.#crossingsAt(items[index].position);
    const pieces = [];
    let start = 0;
    for (let even = size; even < items.length - 1; even += size) {
      let cut = Math.round(even);
      for (let i = Math.ceil(even - size / 4); i < even + size / 4; i++)
        if (cost(i) < cost(cut)) cut = i;
      pieces.push(items.slice(start, cut));
      start = cut;
    }
    return [...pieces, items.slice(start)].map((each) => this.#stretch(each));
  }

  #crossingsAt(position) {
    if (!this.#crossings) {
      const { instructions } = this.#computation;
      const crossings = new Int32Array(instructions.length + 1);
      for (const user of instructions) {
        for (const { isSource, position } of user.operands) {
          if (isSource || user.position - position > STRETCH.size) continue;
          crossings[position + 1]++;
          crossings[user.position + 1]--;
        }
      }
      for (let i = 1; i < crossings.length; i++)
        crossings[i] += crossings[i - 1];
      this.#crossings = crossings;
    }
    return this.#crossings[position];
  }

  /** Puts it into the innermost group that has all its users. A scope holds
   * only what says that it is in it. */
  #placeSource(source, top) {
    let shared;
    for (const user of source.users) {
      const path = ancestors(this.#parents, user).reverse();
      shared = (shared ?? path).filter((group, i) => group === path[i]);
      if (shared.length === 1) break;
    }
    shared ??= [top];
    const scope = shared.findIndex((group) => group.kind === "scope");
    const home = shared
      .slice(0, scope < 0 ? undefined : scope)
      .findLast((group) => group.kind !== "block");
    home.children.push(source);
    this.#parents.set(source, home);
  }

  #pileUp(group) {
    const sources = group.children.filter((each) => each.isSource);
    const limit =
      MAX_LOOSE_SOURCES[group.children.some(isGroup) ? "amongGroups" : "alone"];
    if (isSmall(this.#computation) || sources.length <= limit) return;
    if (sources.length === group.children.length && group.kind !== "top")
      return;
    const piles = Map.groupBy(sources, ({ opcode }) =>
      ["parameter", "get-tuple-element"].includes(opcode)
        ? "parameters"
        : "constants",
    );
    group.children = group.children.filter((each) => !each.isSource);
    for (const [name, members] of piles) {
      const pile = this.#group("pile", name, members);
      this.#thinOut(pile);
      group.children.unshift(pile);
      this.#parents.set(pile, group);
    }
  }

  #finish(group) {
    group.children.sort((a, b) => a.position - b.position);
    this.#pileUp(group);
    for (const child of group.children) if (isGroup(child)) this.#finish(child);
    group.members = group.children.flatMap((each) => each.members ?? each);
    group.cost = sumOfCosts(group.children);
  }
}

/** With what it calls, but for reducers. */
function deepSizeOf(item) {
  if (isGroup(item)) return item.deepSize;
  if (item.applies) return 1;
  return item.callees.reduce((size, callee) => size + callee.deepSize, 1);
}

function ancestors(parents, item) {
  const groups = [];
  for (let at = parents.get(item); at; at = parents.get(at)) groups.push(at);
  return groups;
}

/** The trees of one way to group: `block`, `scope`, `hint:KEY` or `none`. */
export class Grouping {
  #module;
  #way;
  #parents = new Map();
  #groups = new Map();

  constructor(module, way) {
    this.#module = module;
    this.#way = way;
  }

  topOf(computation) {
    return this.#groupsOf(computation)[0];
  }

  /** The groups that a group or an instruction is in, innermost first. */
  around(item) {
    this.#groupsOf(item.computation);
    return ancestors(this.#parents, item);
  }

  groupWithKey(key) {
    const [id, index] = key.split(".").map(Number);
    const computation = this.#module.computationWithId(id);
    return computation && this.#groupsOf(computation)[index];
  }

  /** Its costliest kinds of work, as in "7 dot, 2 reduce". Of a block, those of
   * one copy. */
  summaryOf(group) {
    if (group.summary === undefined) {
      const { members } = group.kind === "block" ? typicalCopy(group) : group;
      const weigh = ([kind, list]) => ({
        text: `${list.length} ${kind}`,
        weight: importance(this.#module, sumOfCosts(list)),
        size: list.length,
      });
      group.summary = [...Map.groupBy(members, kindOf)]
        .map(weigh)
        .sort((a, b) => b.weight - a.weight || b.size - a.size)
        .slice(0, 3)
        .map(({ text }) => text)
        .join(", ");
    }
    return group.summary;
  }

  #groupsOf(computation) {
    if (!this.#groups.has(computation)) {
      const builder = new TreeBuilder(this.#module, computation, this.#parents);
      this.#groups.set(computation, builder.build(this.#way));
    }
    return this.#groups.get(computation);
  }
}

export function typicalCopy(block) {
  return block.children.find((copy) => copy.isTypical);
}

/** A name with the count of a block's copies or of a loop's trips. */
export function titleOf(item) {
  const times = item.kind === "block" ? item.children.length : item.trips;
  return times === undefined ? item.name : `${item.name} ×${times}`;
}
