// Uses the pictures of hlo-opt as a person would. Start it with ./run.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import {
  browser,
  caption,
  cleanUp,
  fact,
  hloOpt,
  linkTo,
  node,
  nodes,
  open,
  openUrl,
  ready,
  save,
  search,
  selection,
  texts,
  urlOfPage,
} from "./browser.js";

const TAGGED = "tests/browser/tagged.hlo";
const MARKUP = "tests/browser/markup.hlo";
const MARKUP_VALUE = `</script><img id="made"> "]; 'a' \\N &lt; <!--`;

after(cleanUp);

test("shows the graph, the text and a legend for each key", async (t) => {
  const page = await open(t, TAGGED, "--passes=cse", "--color-by=unit");
  assert.equal(await page.title(), "classifier");
  assert.equal((await nodes(page)).length, 11);
  assert.equal(await page.locator(".row").count(), 14);
  const legend = () => texts(page, "#legend span");
  const fill = (name) =>
    node(page, name).locator(".bands rect").getAttribute("fill");
  assert.deepEqual(await legend(), ["matrix", "vector", "no unit"]);
  assert.equal(await fill("hidden"), await fill("logits"));
  await page.selectOption("#color-by", { label: "layer" });
  assert.deepEqual(await legend(), ["encoder", "head", "softmax", "no layer"]);
  assert.notEqual(await fill("hidden"), await fill("logits"));
  await page.click("#legend button:has-text('encoder')");
  assert.deepEqual(await texts(page, ".row.match b"), ["hidden", "act"]);
});

test("a click gives details and history, and a drag does not", async (t) => {
  const page = await open(t, TAGGED, "--passes=cse");
  await node(page, "exp").click();
  const details = await page.textContent("#details");
  assert.match(details, /layer = softmax/);
  assert.match(details, /cse merged exp_again into exp/);
  assert.deepEqual(await texts(page, ".row.selected b"), ["exp"]);
  await linkTo(fact(page, "Operands"), "logits").click();
  assert.deepEqual(await texts(page, ".node.selected .name"), ["logits"]);
  await page.click(".row b:text-is('act')");

  const before = await node(page, "x").boundingBox();
  await node(page, "x").hover();
  await page.mouse.down();
  await page.mouse.move(300, 400, { steps: 3 });
  await page.mouse.up();
  assert.notDeepEqual(await node(page, "x").boundingBox(), before);
  assert.deepEqual(await texts(page, ".node.selected .name"), ["act"]);
});

test("collapses and expands scopes and computations", async (t) => {
  const page = await open(t, TAGGED, "--passes=none");
  await caption(page, "softmax").click();
  assert.ok(!(await nodes(page)).includes("norm"));
  await node(page, "▸ softmax").click();
  await node(page, "norm").locator(".toggle").click();
  assert.ok((await nodes(page)).includes("total"));
  await caption(page, "norm: sum").click();
  assert.ok(!(await nodes(page)).includes("total"));

  await page.click(".heading:has-text('main')");
  assert.deepEqual(await texts(page, ".row b"), ["a", "b", "total"]);
  await page.click("#collapse-groups");
  assert.ok(!(await nodes(page)).includes("norms"));
  await search(page, "norms");
  assert.deepEqual(await texts(page, ".node.selected .name"), ["norms"]);
  assert.deepEqual(await texts(page, ".row.selected b"), ["norms"]);
  await page.click("#expand-groups");
  assert.equal((await nodes(page)).length, 12);
});

test("shows each pass's lines before and after", async (t) => {
  const page = await open(t, TAGGED, "--passes=dce,cse");
  await page.click("#passes-tab");
  assert.deepEqual(await texts(page, "#pass-list .label"), [
    "1. cse instructions 15 → 14; operations 38.5 k → 38.4 k; bytes accessed 18.4 KiB → 17.8 KiB",
  ]);
  await page.click("#pass-list .part");
  const heads = async (side) =>
    (await texts(page, side)).map((line) => line.split("),")[0]);
  assert.deepEqual(await heads(".before"), [
    "exp_again = f32[8,10]{1,0} exponential(logits",
    "norm = f32[8]{0} reduce(exp_again, zero",
  ]);
  assert.deepEqual(await heads(".after"), [
    "norm = f32[8]{0} reduce(exp, zero",
  ]);
  assert.deepEqual(await texts(page, "mark"), ["exp_again", "exp"]);
  await page.click(".after");
  assert.equal(await selection(page), "norm");
});

test("names in a history lead to the instruction, or its last text", async (t) => {
  const page = await open(t, TAGGED, "--passes=cse");
  await node(page, "exp").click();
  assert.deepEqual(
    await fact(page, "History").getByRole("link").allTextContents(),
    ["exp_again", "exp"],
  );
  await linkTo(fact(page, "History"), "exp_again").click();
  assert.match(await page.innerText(".before.selected"), /^exp_again = /);
});

test("a module that does not verify has no figures", async (t) => {
  const text = "ENTRY e { x = f32[2] parameter(0)\n y = f32[3] tanh(x) }";
  const path = save("wrong.hlo", text);
  const page = await open(t, path, "--passes=none", "--no-verify");
  assert.deepEqual(await nodes(page), ["x", "y"]);
  await page.click("#computations-tab");
  await page.click("#overview-tab");
  assert.match(await page.innerText("#overview"), /does not verify/);
  assert.equal(await search(page, "tanh"), "1 of 1");
});

test("works in a notebook's frame, which has no address", async (t) => {
  const page = await openUrl(t, urlOfPage(TAGGED, "--passes=cse"));
  await page.evaluate(
    (srcdoc) => {
      const frame = Object.assign(document.createElement("iframe"), {
        sandbox: "allow-scripts",
        srcdoc,
        style: "width: 900px; height: 36em",
      });
      document.body.replaceChildren(frame);
    },
    `${hloOpt(TAGGED, "--passes=cse", "--emit=html")}`,
  );
  const frame = await (await page.$("iframe")).contentFrame();
  await frame.click(".row b:text-is('exp')");
  await ready(frame);
  assert.match(await frame.textContent("#details"), /cse merged/);
});

test("markup in a value stays text in the page", async (t) => {
  const page = await open(t, MARKUP, "--passes=none", "--color-by=note");
  assert.equal(await search(page, MARKUP_VALUE), "1 of 1");
  assert.equal((await texts(page, "#legend span"))[0], MARKUP_VALUE);
  assert.equal(
    await fact(page, "Attributes").textContent(),
    `note = ${MARKUP_VALUE}`,
  );
  assert.deepEqual(await texts(page, "#color-by optgroup option"), [
    "__proto__",
    "note",
  ]);
  await page.selectOption("#group-by", { label: "note" });
  await page.click("#legend button >> nth=0");
  await page.reload();
  await ready(page);
  assert.equal(await selection(page), "y");
  for (const tab of ["overview", "matches", "computations"])
    await page.click(`#${tab}-tab`);
  assert.ok((await texts(page, "#by-color b")).includes(MARKUP_VALUE));
  assert.equal(await page.locator("#made").count(), 0);
});

test("odd bytes and quotes can be read, found and shared", async (t) => {
  const text = String.raw`ENTRY e {
    y = f32[] custom-call(), custom_call_target="a \"b\"", frontend_attributes={k="\377 & #%41+\n"}
  }`;
  const page = await open(t, save("odd.hlo", text), "--passes=none");
  assert.deepEqual(await texts(page, "#legend span"), ["\\377 & #%41+\n"]);
  assert.deepEqual(await texts(page, ".kind"), [String.raw`a \"b\" f32[]`]);
  await page.click("#legend button");
  await page.reload();
  await ready(page);
  assert.equal(await page.textContent("#match-count"), "1 of 1");
});

test("markup in a value stays text when Graphviz renders it", async (t) => {
  const input = hloOpt(
    MARKUP,
    "--passes=none",
    "--emit=dot",
    "--color-by=note",
  );
  const { status, stdout, stderr } = spawnSync("dot", ["-Tsvg"], { input });
  assert.deepEqual([status, `${stderr}`], [0, ""]);
  const page = await browser.newPage();
  t.after(() => page.close());
  await page.goto(pathToFileURL(save("graph.svg", stdout)).href);
  assert.equal(await page.locator(".node").count(), 3);
  for (const place of [".node text", ".cluster text"])
    assert.ok((await texts(page, place)).includes(`note=${MARKUP_VALUE}`));
});
