// The module, from the JSON that html.cc writes, with objects in place of ids.

const NO_COST = { flops: 0, bytes: 0, sent: 0 };

/** Of instructions, groups or computations. An instruction's `cost` includes
 * its callees, and its `own` does not. */
export function sumOfCosts(items, which = "cost") {
  const sum = { ...NO_COST };
  for (const { [which]: cost } of items) {
    sum.flops += cost.flops;
    sum.bytes += cost.bytes;
    sum.sent += cost.sent;
  }
  return sum;
}

/** The sum of a cost's shares of the module's, for ranking. */
export function importance(module, cost) {
  const share = (metric) => cost[metric] / (module.total?.[metric] || 1);
  return share("flops") + share("bytes") + share("sent");
}

/** A byte that is not UTF-8 comes as a lone surrogate, which can be neither read
 * nor put into an address. This writes it as HLO text does. */
function withOctalBytes(value) {
  const octal = (unit) => `\\${(unit.charCodeAt(0) - 0xdc00).toString(8)}`;
  return value.replace(/[\udc80-\udcff]/gu, octal);
}

function readComputations(data) {
  const sets = (data.attributeSets ?? []).map(
    (pairs) =>
      new Map(pairs.map(([key, value]) => [key, withOctalBytes(value)])),
  );
  const noAttributes = new Map();
  const computations = new Map();
  const instructions = new Map();
  // Callees and operands come before those that refer to them.
  const find = (table, ids = []) => ids.map((id) => table.get(id));

  for (const computation of data.computations ?? []) {
    computation.name ??= "";
    computation.instructions ??= [];
    computation.callers = [];
    computation.blocks = [];
    computation.deepSize = computation.instructions.length;
    for (const [position, each] of computation.instructions.entries()) {
      each.computation = computation;
      each.position = position;
      each.operands = find(instructions, each.operands);
      each.after = find(instructions, each.after);
      each.callees = find(computations, each.callees);
      each.attributes = sets[each.attributes] ?? noAttributes;
      each.shape = data.shapes[each.shape];
      each.sharding = data.shardings?.[each.sharding];
      each.own = data.costs?.[each.own] ?? NO_COST;
      each.cost = data.costs?.[each.cost] ?? each.own;
      each.users = [];
      for (const { users } of each.operands)
        if (users.at(-1) !== each) users.push(each);
      for (const callee of each.callees) {
        callee.callers.push(each);
        if (!each.applies) computation.deepSize += callee.deepSize;
      }
      instructions.set(each.id, each);
    }
    computation.root = instructions.get(computation.root);
    computation.cost = sumOfCosts(computation.instructions);
    computations.set(computation.id, computation);
  }
  const keys = [...new Set(sets.flatMap((set) => [...set.keys()]))].sort();
  return { computations, instructions, keys };
}

/** The passes that changed the module. Gives instructions their `history`. */
async function readRun(packed, instructions) {
  if (!packed) return [];
  const text = atob(packed);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const { readable, writable } = new DecompressionStream("deflate");
  const writer = writable.getWriter();
  writer.write(bytes);
  writer.close();
  const { passes, histories } = await new Response(readable).json();
  for (const { id, steps } of histories) instructions.get(id).history = steps;
  for (const { lines } of passes)
    for (const line of lines) line.instruction = instructions.get(line.id);
  return passes;
}

export async function readModule(data) {
  const { computations, instructions, keys } = readComputations(data);
  for (const block of data.blocks ?? []) {
    const copies = block.map(([first, last, isTypical]) => ({
      first: instructions.get(first),
      last: instructions.get(last),
      isTypical,
    }));
    copies[0].first.computation.blocks.push(copies);
  }
  const memory = (data.memory ?? []).map((use) => ({
    ...use,
    computation: computations.get(use.computation),
    steps: use.steps.map((id) => instructions.get(id)),
  }));
  const list = [...instructions.values()];
  return {
    name: data.name,
    palette: data.palette,
    colorBy: data.colorBy,
    /** Undefined if the module does not verify, and so has no figures. */
    total: data.total,
    computations: [...computations.values()],
    instructions: list,
    computationWithId: (id) => computations.get(id),
    instructionWithId: (id) => instructions.get(id),
    /** Instructions of different computations may have one name. */
    named: Map.groupBy(list, ({ name }) => name),
    entry: computations.get(data.entry) ?? [...computations.values()].at(-1),
    keys,
    memory,
    passes: await readRun(data.run, instructions),
  };
}

/** The opcode, or the target of a custom call. */
export function kindOf({ opcode, text }) {
  if (opcode !== "custom-call") return opcode;
  return text.match(/custom_call_target="((?:[^"\\]|\\.)*)"/)?.[1] ?? opcode;
}

/** The instruction's name in a line of HLO text. */
export function nameInLine(line) {
  return line.slice(0, line.indexOf(" = ")).replace(/^ROOT /, "");
}

/** The scopes of an op_name: `a/b/mul` is in b, which is in a. JAX puts
 * parameters in brackets, and a slash there separates nothing. It wraps scopes
 * in their transformations, so `jvp(a/b)/mul` is in b, which is in `jvp(a)`. */
export function scopeNames({ opName = "" }) {
  const names = opName.match(/(?:\[[^[\]]*\]|[^/])+/g) ?? [];
  return names.slice(0, -1).map(withPairedParentheses);
}

function withPairedParentheses(name) {
  let depth = 0;
  const opened = name.replace(/[()]/g, (sign) => {
    if (sign === ")" && depth === 0) return "";
    depth += sign === "(" ? 1 : -1;
    return sign;
  });
  return opened + ")".repeat(depth);
}
