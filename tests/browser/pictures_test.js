// Uses the pictures of hlo-opt as a person would. Start it with ./run.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

// Unlike `import`, `require` looks in NODE_PATH.
const { chromium } = createRequire(import.meta.url)("playwright-core");

const TAGGED = "tests/browser/tagged.hlo";
const MARKUP = "tests/browser/markup.hlo";
const MARKUP_VALUE = `</script><img id="made"> "]; 'a' \\N &lt; <!--`;

const folder = mkdtempSync(join(tmpdir(), "hlopipe-browser-"));
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

const hloOpt = (...flags) => execFileSync(process.env.HLO_OPT, flags);

/** Opens the page of a module. The test fails if it complains or fetches. */
async function open(t, ...flags) {
  const path = join(folder, "page.html");
  hloOpt(...flags, "--emit=html", "-o", path);
  const url = pathToFileURL(path).href;
  const page = await browser.newPage({
    viewport: { width: 1280, height: 760 },
  });
  page.setDefaultTimeout(120_000);
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => problems.push(message.text()));
  page.on("request", (each) => each.url() === url || problems.push(each.url()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(problems, []);
  });
  await page.goto(url);
  return page;
}

const texts = (page, selector) => page.locator(selector).allTextContents();
const nodes = (page) => texts(page, ".node .name");
const node = (page, name) =>
  page.locator(".node", { has: page.getByText(name, { exact: true }) });
const selected = (page, name) =>
  node(page, name).and(page.locator(".selected")).waitFor();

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
  await page.selectOption("#key", "layer");
  assert.deepEqual(await legend(), ["encoder", "head", "softmax", "no layer"]);
  assert.notEqual(await fill("hidden"), await fill("logits"));
  await page.click("#legend button:has-text('encoder')");
  assert.deepEqual(await texts(page, ".row.match b"), ["hidden", "act"]);
});

test("searches, and steps through the matches", async (t) => {
  const page = await open(t, TAGGED, "--passes=none");
  await page.fill("#search", "unit=matrix");
  assert.equal(await page.textContent("#matches"), "1 of 2");
  await selected(page, "hidden");
  await page.press("#search", "Enter");
  await selected(page, "logits");
  await page.fill("#search", "%total");
  await selected(page, "total");
  await page.fill("#search", "absent");
  assert.equal(await page.textContent("#matches"), "no match");
});

test("a click gives details and history, and a drag does not", async (t) => {
  const page = await open(t, TAGGED, "--passes=cse");
  await node(page, "exp").click();
  const details = await page.textContent("#details");
  assert.match(details, /layer = softmax/);
  assert.match(details, /cse merged exp_again/);
  assert.deepEqual(await texts(page, ".row.selected b"), ["exp"]);
  await page.click("#details button:text-is('logits')");
  await selected(page, "logits");
  await page.click(".row b:text-is('act')");
  await selected(page, "act");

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
  await page.click(".caption:has-text('softmax')");
  assert.ok(!(await nodes(page)).includes("norm"));
  await node(page, "▸ softmax").click();
  await node(page, "norm").locator(".toggle").click();
  assert.ok((await nodes(page)).includes("total"));
  await page.click(".caption:has-text('sum')");
  assert.ok(!(await nodes(page)).includes("total"));

  await page.focus("#computation");
  await page.selectOption("#computation", { label: "sum" });
  assert.deepEqual(await nodes(page), ["a", "b", "total"]);

  await page.click(".heading:has-text('main')");
  assert.deepEqual(await texts(page, ".row b"), ["a", "b", "total"]);
  await page.selectOption("#computation", { label: "ENTRY main" });
  await page.click("#collapse-scopes");
  assert.ok(!(await nodes(page)).includes("norms"));
  await page.fill("#search", "norms");
  await selected(page, "norms");
  assert.deepEqual(await texts(page, ".row.selected b"), ["norms"]);
});

test("markup in a value stays text in the page", async (t) => {
  const page = await open(t, MARKUP, "--passes=none", "--color-by=note");
  await page.fill("#search", MARKUP_VALUE);
  await selected(page, "y");
  assert.equal((await texts(page, "#legend span"))[0], MARKUP_VALUE);
  assert.equal((await texts(page, "dd"))[0], `note = ${MARKUP_VALUE}`);
  assert.deepEqual(await texts(page, "#key option"), ["__proto__", "note"]);
  assert.equal(await page.locator("#made").count(), 0);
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
  const path = join(folder, "graph.svg");
  writeFileSync(path, stdout);
  const page = await browser.newPage();
  t.after(() => page.close());
  await page.goto(pathToFileURL(path).href);
  assert.equal(await page.locator(".node").count(), 3);
  for (const place of [".node text", ".cluster text"])
    assert.ok((await texts(page, place)).includes(`note=${MARKUP_VALUE}`));
});

test("draws only a part of a large module", async (t) => {
  const chain = Array.from(
    { length: 30_000 },
    (_, i) => `v${i + 1} = f32[] tanh(v${i})`,
  );
  const path = join(folder, "chain.hlo");
  writeFileSync(
    path,
    `ENTRY e { v0 = f32[] parameter(0)\n${chain.join("\n")} }`,
  );
  const page = await open(t, path, "--passes=none");
  await page.fill("#search", "v12345");
  await selected(page, "v12345");
  assert.deepEqual(await texts(page, ".row.selected b"), ["v12345"]);
  assert.ok((await page.locator(".row, .node").count()) < 200);
});

// The corpus is not part of the repository. .ci/run names it where it has one.
if (process.env.HLOPIPE_CORPUS) {
  test("searches a production module", async (t) => {
    const llama = "production/hlo_llama31_8b_bf16_1x8.hlo";
    const path = join(process.env.HLOPIPE_CORPUS, llama);
    const page = await open(t, path, "--passes=none");
    await page.fill("#search", "all-reduce.1067");
    assert.equal(await page.textContent("#matches"), "1 of 2");
    await selected(page, "all-reduce.1067");
  });
}
