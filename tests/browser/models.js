// Writes the large modules of the tests.

const ACTIVATION = "f32[8,64]";
const CONTRACTING = "lhs_contracting_dims={1}, rhs_contracting_dims={0}";
const GROUPS = "replica_groups={{0,1,2,3}}";
const FUNCTIONS = ["tanh", "exponential", "negate", "abs", "sqrt", "sine"];

/** A training step on four devices: `layers` layers forward and backward, and
 * the updates of their weights. Each layer has `width` more instructions each
 * way. Unless `isBare`, instructions have scopes and the hint `layer`. */
export function trainingStep({ layers, width, isBare = false }) {
  const reducers = [];
  const lines = [];
  let notes = "";
  const within = (scope, layer) => {
    const metadata = `metadata={op_name="step/${scope}/op"}`;
    if (!isBare)
      notes = `, frontend_attributes={layer="${layer}"}, ${metadata}`;
  };
  const add = (name, text) => {
    lines.push(`${name} = ${text}${notes}`);
    return name;
  };
  const newReducer = () => {
    const name = `sum.${reducers.length}`;
    reducers.push(`${name} {
      a = f32[] parameter(0)
      b = f32[] parameter(1)
      ROOT total = f32[] add(a, b)
    }`);
    return name;
  };
  // In an order that has no period, and differs with the seed.
  const chain = (name, start, seed) => {
    let [last, state] = [start, seed];
    for (let i = 0; i < width; i++) {
      state = (state * 75 + 74) % 65537;
      const opcode = FUNCTIONS[state % FUNCTIONS.length];
      last = add(`${name}.${i}`, `${ACTIVATION} ${opcode}(${last})`);
    }
    return last;
  };

  let value = add("x", `${ACTIVATION} parameter(0)`);
  add("zero", "f32[] constant(0)");
  for (let n = 0; n < layers; n++)
    add(
      `w${n}`,
      `f32[16,64] parameter(${n + 1}), sharding={devices=[4,1]<=[4]}`,
    );
  for (let n = 0; n < layers; n++) {
    within(`forward/layer_${n}/dense`, n);
    add(`whole${n}`, `f32[64,64] all-gather(w${n}), dimensions={0}, ${GROUPS}`);
    add(`h${n}`, `${ACTIVATION} dot(${value}, whole${n}), ${CONTRACTING}`);
    add(
      `norm${n}`,
      `f32[8] reduce(h${n}, zero), dimensions={1}, to_apply=${newReducer()}`,
    );
    add(`norms${n}`, `${ACTIVATION} broadcast(norm${n}), dimensions={0}`);
    add(`scaled${n}`, `${ACTIVATION} divide(h${n}, norms${n})`);
    within(`forward/layer_${n}/activation`, n);
    const last = chain(`f${n}`, `scaled${n}`, 1);
    value = add(`y${n}`, `${ACTIVATION} add(${value}, ${last})`);
  }
  for (let n = layers - 1; n >= 0; n--) {
    within(`backward/layer_${n}`, n);
    add(`product${n}`, `${ACTIVATION} multiply(${value}, h${n})`);
    const last = chain(`b${n}`, `product${n}`, 2);
    add(`turned${n}`, `f32[64,8]{0,1} transpose(${last}), dimensions={1,0}`);
    add(`dw${n}`, `f32[64,64] dot(turned${n}, y${n}), ${CONTRACTING}`);
    add(
      `piece${n}`,
      `f32[16,64] reduce-scatter(dw${n}), dimensions={0}, ${GROUPS}, to_apply=${newReducer()}`,
    );
    value = add(`dy${n}`, `${ACTIVATION} subtract(${value}, ${last})`);
  }
  const updated = Array.from({ length: layers }, (_, n) => {
    within("update", n);
    return add(`new${n}`, `f32[16,64] subtract(w${n}, piece${n})`);
  });
  const shapes = updated.map(() => "f32[16,64]");
  return `HloModule step, replica_count=4
    ${reducers.join("\n")}
    ENTRY main {
      ${lines.join("\n")}
      ROOT result = (${shapes.join(", ")}) tuple(${updated.join(", ")})
    }`;
}

/** A gradient as JAX names it after inlining: its transformations wrap the
 * scopes, and every third instruction has none. `jvp()` is at both ends. */
export function inlinedGradient() {
  const scopes = [
    "jvp()",
    "jvp(embed)",
    "jvp(layer_0/attend)",
    "jvp(layer_0/mlp)",
    "jvp()",
    "transpose(jvp(layer_0/mlp))",
  ];
  const lines = scopes.flatMap((scope, s) =>
    Array.from({ length: 13 }, (_, i) => {
      const n = 13 * s + i;
      const name = i % 3 === 1 ? "max" : `jit(f)/${scope}/op`;
      return `v${n + 1} = f32[${n + 1}] pad(v${n}, zero), padding=0_1, metadata={op_name="${name}"}`;
    }),
  );
  return `ENTRY main {
      v0 = f32[0] parameter(0)
      zero = f32[] constant(0)
      ${lines.join("\n")}
    }`;
}

/** A chain of `count` calls of one computation, whose root is `inner`. */
export function sharedCallee(count) {
  const calls = Array.from(
    { length: count },
    (_, i) => `call${i + 1} = f32[] call(call${i}), to_apply=shared`,
  );
  return `shared {
      p = f32[] parameter(0)
      ROOT inner = f32[] tanh(p)
    }
    ENTRY main {
      call0 = f32[] parameter(0)
      ${calls.join("\n")}
    }`;
}

export function wideTuple(count) {
  const names = Array.from({ length: count }, (_, i) => `p${i}`);
  return `ENTRY main {
      ${names.map((name, i) => `${name} = f32[] parameter(${i})`).join("\n")}
      ROOT all = (${names.map(() => "f32[]").join(", ")}) tuple(${names.join(", ")})
    }`;
}

export function longChain(count) {
  const links = Array.from(
    { length: count },
    (_, i) => `v${i + 1} = f32[] tanh(v${i})`,
  );
  return `ENTRY main { v0 = f32[] parameter(0)\n${links.join("\n")} }`;
}
