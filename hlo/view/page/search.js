// Finds the instructions that a query means; docs/pictures.md has its forms.
// Every figure of the page leads to its instructions through a query, which the
// address can hold.

import { METRICS } from "./format.js";

/** All that is said of the instruction itself, so not its operands' names. */
function ownText(instruction) {
  const { text, opcode, operands, attributes, opName } = instruction;
  const start = text.indexOf(` ${opcode}(`) + opcode.length + 2;
  const line =
    operands.length === 0
      ? text
      : text.slice(0, start) + text.slice(text.indexOf(")", start));
  // HLO text quotes and escapes values; people type them plain.
  const pairs = [...attributes].map((pair) => pair.join("="));
  return [line, opName, ...pairs].join("\n").toLowerCase();
}

/** A number matches only as a whole, unless a * follows it; so does a key. */
function textTest(term) {
  const escaped = term
    .toLowerCase()
    .replace(/\*$/, "")
    .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const before = /^\w+=/.test(term) ? "\\b" : "";
  const after = /\d$/.test(term) ? "(?!\\d)" : "";
  const pattern = new RegExp(before + escaped + after);
  return (instruction) => {
    instruction.ownText ??= ownText(instruction);
    if (pattern.test(instruction.ownText)) return true;
    // Operands are meant only within their parentheses, as in `add(x`.
    return term.includes("(") && pattern.test(instruction.text.toLowerCase());
  };
}

/** The keys that `term` may be about, each with the rest of it. */
function hintsIn({ keys }, term) {
  return keys
    .filter((key) => term.startsWith(`${key}=`))
    .map((key) => [key, term.slice(key.length + 1)]);
}

function hasHint(hints) {
  return ({ attributes }) =>
    hints.some(([key, value]) => attributes.get(key) === value);
}

function hintTest(module, term) {
  const hints = hintsIn(module, term);
  if (hints.length === 0) return undefined;
  if (module.instructions.some(hasHint(hints))) return hasHint(hints);
  const [[key, value]] = hints;
  if (value === "" || value.endsWith("*"))
    return ({ attributes }) =>
      attributes.get(key)?.startsWith(value.slice(0, -1));
  return hasHint([[key, value.replace(/^"(.*)"$/, "$1")]]);
}

/** The bytes that each instruction holds at `CHART/STEP`. */
function heldAt(module, when) {
  const [chart, step] = when.split("/").map(Number);
  const held = new Map();
  for (const [id, bytes, first, last] of module.memory[chart]?.holdings ?? []) {
    if (!(first <= step && step <= last)) continue;
    const holder = module.instructionWithId(id);
    held.set(holder, (held.get(holder) ?? 0) + bytes);
  }
  return held;
}

function memberTest(instructions = []) {
  const members = new Set(instructions);
  return (instruction) => members.has(instruction);
}

class Search {
  /** Set if the query asks what is in memory. */
  held;
  #module;
  #facets;
  #grouping;

  constructor({ module, facets, grouping }) {
    this.#module = module;
    this.#facets = facets;
    this.#grouping = grouping;
  }

  /** A hint's value may hold anything, so the query is first tried as one. */
  run(query) {
    const { instructions } = this.#module;
    const exact = instructions.filter(hasHint(hintsIn(this.#module, query)));
    if (exact.length > 0) return exact;
    const tests = query.split(" & ").map((term) => this.#test(term.trim()));
    return instructions.filter((each) => tests.every((test) => test(each)));
  }

  #test(term) {
    const { instructions, named } = this.#module;
    const [, word, value] = term.match(/^(\w+):(.*)$/s) ?? [];
    const test = hintTest(this.#module, term) ?? this.#wordTest(word, value);
    if (test) return test;
    const hasOpcode = ({ opcode }) => opcode === term;
    if (instructions.some(hasOpcode)) return hasOpcode;
    const name = term.replace(/^%/, "");
    return named.has(name) ? memberTest(named.get(name)) : textTest(name);
  }

  #wordTest(word, value) {
    switch (word) {
      case "no":
        return ({ attributes }) => !attributes.has(value);
      case "has":
        return ({ own }) => METRICS.has(value) && own[value] > 0;
      case "uncounted":
        return value === "loops"
          ? ({ opcode, trips }) => opcode === "while" && trips === undefined
          : ({ opcode, own }) => opcode === "custom-call" && own.flops === 0;
      case "in":
        return ({ computation }) => computation.name === value;
      case "group":
        return memberTest(this.#grouping.groupWithKey(value)?.members);
      case "pass": {
        const pass = this.#module.passes[value - 1];
        return memberTest(pass?.lines.map((line) => line.instruction));
      }
      case "live":
        this.held = heldAt(this.#module, value);
        return memberTest(this.held.keys());
      default: {
        const facet = this.#facets.get(word);
        return facet && ((each) => (facet.of(each) ?? "none") === value);
      }
    }
  }
}

/** `order` is a metric, for the costliest first, or empty for the text's. */
export function findMatches(viewer, query, order) {
  const search = new Search(viewer);
  const list = query.trim() === "" ? [] : search.run(query);
  const { held } = search;
  if (METRICS.has(order)) list.sort((a, b) => b.cost[order] - a.cost[order]);
  else if (held) list.sort((a, b) => held.get(b) - held.get(a));
  return { list, set: new Set(list), held };
}
