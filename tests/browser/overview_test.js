// The overview of large modules: groups, figures, colours and computations.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import {
  caption,
  cleanUp,
  fact,
  isInSight,
  linkTo,
  node,
  nodes,
  open,
  save,
  search,
  selection,
  texts,
} from "./browser.js";
import { inlinedGradient, longChain, trainingStep } from "./models.js";

const LOOPS = "tests/browser/loops.hlo";
const BARE = save(
  "bare.hlo",
  trainingStep({ layers: 32, width: 20, isBare: true }),
);
const SCOPED = save("scoped.hlo", trainingStep({ layers: 64, width: 160 }));

after(cleanUp);

const blocks = (page) => texts(page, ".node.block .name");
const part = (page, table, label) =>
  page.locator(`#${table} .part`, {
    has: page.getByText(label, { exact: true }),
  });

test("draws each repeated block once, without scopes or hints", async (t) => {
  const page = await open(t, BARE, "--passes=none");
  assert.deepEqual(await blocks(page), [
    "▸ block A ×32",
    "▸ block B ×32",
    "▸ block C ×32",
  ]);
  assert.ok((await nodes(page)).length < 10);

  await node(page, "▸ block A ×32").click();
  const dots = async () => (await nodes(page)).filter((n) => /^h\d/.test(n));
  assert.deepEqual(await dots(), ["h0"]);
  assert.ok((await nodes(page)).includes("▸ block B ×32"));
  await page.click(".next-copy");
  assert.deepEqual(await dots(), ["h1"]);
  await search(page, "h17");
  assert.deepEqual(await dots(), ["h17"]);
  assert.equal(await page.textContent(".which-copy"), "copy 18");
  assert.ok(await isInSight(node(page, "h17")));
});

test("each figure leads to its instructions", async (t) => {
  const page = await open(t, BARE, "--passes=none");
  const summary = () => page.textContent("#match-bar .quiet");
  // Each dot has 2 * 8 * 64 * 64 operations.
  const dots = part(page, "by-opcode", "dot");
  assert.equal(await dots.locator(".amount").textContent(), "4.19 M");
  await dots.click();
  assert.equal(await summary(), "64 instructions; operations: 4.19 M");
  await page.goBack();

  // Each collective sends three pieces of 4 KiB.
  await search(page, "all-gather");
  assert.equal(await summary(), "32 instructions; traffic: 384 KiB");
  await page.goBack();
  await page.click(".tiles button:has-text('768 KiB')");
  assert.deepEqual(await texts(page, "#by-opcode b"), [
    "all-gather",
    "reduce-scatter",
  ]);
  await part(page, "by-group", "block B ×32").click();
  assert.equal(await summary(), "800 instructions; traffic: 384 KiB");
  assert.equal(await selection(page), "piece31");
  await page.goBack();

  const peak = page.locator("#memory h3").getByRole("link");
  const bytes = (await peak.textContent()).replace("peak ", "");
  await peak.click();
  assert.ok((await summary()).endsWith(`holding ${bytes}`));
  await page.goBack();
  // At the start only the parameters are alive, and soon the first layer.
  await page.click(".chart", { position: { x: 0, y: 40 } });
  assert.equal(await summary(), "34 instructions, holding 130 KiB");
});

test("colours by sharding, layout and cost", async (t) => {
  const page = await open(t, BARE, "--passes=none");
  const legendOf = async (label) => {
    await page.selectOption("#color-by", { label });
    return texts(page, "#legend button");
  };
  assert.equal((await legendOf("sharding"))[0], "{devices=[4,1]<=[4]}32");
  assert.equal((await legendOf("layout"))[1], "{0,1}32");
  assert.equal((await legendOf("traffic"))[0], "1–10%64");
  const fill = (name) =>
    node(page, name).locator(".bands rect").getAttribute("fill");
  assert.notEqual(await fill("▸ block A ×32"), "white");
  assert.equal(await fill("▸ block C ×32"), "white");
});

test("groups a large module by block, by scope and by hint", async (t) => {
  const page = await open(t, SCOPED, "--passes=none");
  assert.deepEqual(await blocks(page), [
    "▸ block A layer_*/activation ×64",
    "▸ block B backward/layer_* ×64",
    "▸ block C step/update ×64",
  ]);

  await page.selectOption("#group-by", { label: "scope" });
  await node(page, "▸ backward").click();
  await node(page, "▸ layer_63").click();
  assert.ok(await isInSight(caption(page, "layer_63")));
  await search(page, "f40.77");
  assert.ok(await isInSight(node(page, "f40.77")));
  assert.ok(await isInSight(caption(page, "layer_40")));

  await page.selectOption("#group-by", { label: "layer" });
  const names = await nodes(page);
  assert.equal(names.filter((each) => each.startsWith("▸ layer=")).length, 63);
  assert.ok(await isInSight(node(page, "f40.77")));
  await caption(page, "layer=40").click();
  assert.equal(await fact(page, "Holds").textContent(), "332 instructions");
  assert.equal(await search(page, "layer=40"), "1 of 332");
});

test("shows a JAX gradient as its scopes, in their order", async (t) => {
  const page = await open(
    t,
    save("jax.hlo", inlinedGradient()),
    "--passes=none",
  );
  const scopes = [
    "jvp()",
    "jvp(embed)",
    "jvp(layer_0)",
    "transpose(jvp(layer_0))/mlp",
  ].map((name) => `▸ ${name}`);
  assert.deepEqual(await nodes(page), ["v0", "zero", ...scopes]);
  const tops = [];
  for (const name of scopes.slice(0, 3))
    tops.push((await node(page, name).boundingBox()).y);
  assert.ok(tops[0] < tops[1] && tops[1] < tops[2], `${tops}`);
  await node(page, "▸ jvp(layer_0)").click();
  await node(page, "▸ attend").click();
  assert.equal(await fact(page, "Holds").textContent(), "13 instructions");
});

test("has all instructions in the picture, however they group", async (t) => {
  const page = await open(t, SCOPED, "--passes=none");
  await page.selectOption("#group-by", { label: "nothing" });
  const labels = await texts(page, ".node");
  assert.ok(labels.length < 40);
  const sizes = labels.map((label) =>
    Number(label.match(/\n([\d,]+) instruction/)?.[1].replace(",", "") ?? 1),
  );
  assert.equal(
    sizes.reduce((a, b) => a + b),
    64 * 333 + 3,
  );
  assert.equal(await page.textContent("#extent"), "21,315 instructions");
});

test("finds its way in a chain of 30,000", async (t) => {
  const path = save("chain.hlo", longChain(30_000));
  const page = await open(t, path, "--passes=none");
  await page.click("#text-tab");
  await search(page, "v12345");
  assert.ok(await isInSight(node(page, "v12345")));
  assert.deepEqual(await texts(page, ".row.selected b"), ["v12345"]);
  assert.ok((await page.locator(".row, .node").count()) < 200);
});

test("counts the trips of loops, and opens them in place", async (t) => {
  const page = await open(t, LOOPS, "--passes=none");
  await node(page, "outer ×12").locator(".toggle").click();
  await node(page, "inner ×5").locator(".toggle").click();
  assert.ok(await isInSight(caption(page, "inner ×5")));
  await search(page, "square");
  // 12 * 5 * 2 * 16 ** 3
  assert.match(
    await fact(page, "Cost").textContent(),
    /^operations 492 k .* in 60 runs$/,
  );
  assert.ok(await isInSight(node(page, "square")));
  assert.ok((await nodes(page)).includes("endless"));

  await page.click("#overview-tab");
  await linkTo(page.locator(".caveats"), "1 loop").click();
  assert.equal(await selection(page), "endless");
});

test("lists computations by importance, and reducers apart", async (t) => {
  const page = await open(t, LOOPS, "--passes=none");
  await page.click("#computations-tab");
  assert.deepEqual((await texts(page, "#program .label")).slice(0, 3), [
    "main 8 instructions, entry",
    "outer_step 10 instructions, body of outer, 12 runs",
    "inner_step 7 instructions, body of inner, 60 runs",
  ]);
  assert.deepEqual(await texts(page, "#reducers b"), ["sum"]);
  await part(page, "program", "shrink").click();
  assert.deepEqual(await nodes(page), ["value", "less"]);
  await page.click("#to-entry");
  assert.ok((await nodes(page)).includes("endless"));
});

// The corpus is not part of the repository. .ci/run names it where it has one.
if (process.env.HLOPIPE_CORPUS) {
  test("finds the 32 layers of a production module", async (t) => {
    const llama = "production/hlo_llama31_8b_bf16_1x8.hlo";
    const path = join(process.env.HLOPIPE_CORPUS, llama);
    const page = await open(t, path, "--passes=none");
    const counts = (await blocks(page)).map((name) => name.split("×")[1]);
    assert.ok(counts.length >= 3);
    assert.deepEqual(new Set(counts), new Set(["32"]));
    assert.equal(await search(page, "all-reduce.1067"), "1 of 1");
    assert.ok(await isInSight(node(page, "all-reduce.1067")));
  });
}
