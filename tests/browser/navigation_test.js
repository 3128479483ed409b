// Getting around the page: windows of any size, the search, the address, and
// keeping one's place.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import {
  caption,
  cleanUp,
  fact,
  isInSight,
  isWithin,
  linkTo,
  node,
  nodes,
  open,
  openUrl,
  ready,
  save,
  search,
  selection,
  settle,
  texts,
} from "./browser.js";
import { sharedCallee, trainingStep, wideTuple } from "./models.js";

const TAGGED = "tests/browser/tagged.hlo";
const STEP = save("step.hlo", trainingStep({ layers: 28, width: 30 }));

after(cleanUp);

/** The controls that are cut off at the side, or covered by something. */
function controlsOutOfReach(page) {
  return page.evaluate(() => {
    const selector = "button, select, input, output, #extent, #summary";
    const isOutOfReach = (control) => {
      if (!control.checkVisibility({ visibilityProperty: true })) return false;
      control.scrollIntoView({ block: "center", inline: "nearest" });
      const { left, right, top, width, height } =
        control.getBoundingClientRect();
      const isOnTop = (x) =>
        control.contains(document.elementFromPoint(x, top + height / 2));
      const isScrolledAside = (at) =>
        at && (at.scrollLeft > 0 || isScrolledAside(at.parentElement));
      return (
        width > 0 &&
        (isScrolledAside(control) || !isOnTop(left + 2) || !isOnTop(right - 2))
      );
    };
    return [...document.querySelectorAll(selector)]
      .filter(isOutOfReach)
      .map((control) => control.id || control.textContent);
  });
}

test("every control is in reach at any width", async (t) => {
  const page = await open(t, STEP, "--passes=cse");
  await search(page, "all-gather");
  for (const width of [1280, 800, 640, 320]) {
    await page.setViewportSize({ width, height: 700 });
    for (const tab of ["overview", "text", "matches"]) {
      await page.click(`#${tab}-tab`);
      assert.deepEqual(await controlsOutOfReach(page), [], `${tab}, ${width}`);
    }
  }
});

test("in a narrow window the details are next to the graph", async (t) => {
  const page = await open(t, TAGGED, "--passes=none");
  await page.setViewportSize({ width: 640, height: 800 });
  await node(page, "logits").click();
  const { y, height } = await fact(page, "Operands").boundingBox();
  assert.ok(y + height < 800, `${y}`);
});

test("the graph fits itself to a new size", async (t) => {
  const page = await open(t, TAGGED, "--passes=none");
  for (const viewport of [
    { width: 800, height: 640 },
    { width: 640, height: 1100 },
  ]) {
    await page.setViewportSize(viewport);
    await settle(page);
    assert.ok(await isInSight(page.locator("#scene")), `${viewport.width}`);
  }
});

test("the text is never blank, and keeps its place", async (t) => {
  const step = trainingStep({ layers: 64, width: 160, isBare: true });
  const page = await open(t, save("large.hlo", step), "--passes=none");
  await page.click("#text-tab");
  await search(page, "b9.99");
  // Read at once, before the browser has a chance to scroll and repaint.
  const rowsInSightAfter = (button) =>
    page.evaluate((id) => {
      document.getElementById(id)?.click();
      const list = document.getElementById("text-lines");
      const { top, bottom } = list.getBoundingClientRect();
      return [...list.querySelectorAll("b")]
        .filter((name) => name.getBoundingClientRect().top >= top)
        .filter((name) => name.getBoundingClientRect().bottom <= bottom)
        .map((name) => name.textContent);
    }, button);
  const before = await rowsInSightAfter("nothing");
  assert.ok(before.includes("b9.99"));
  const collapsed = await rowsInSightAfter("collapse-text");
  assert.ok(collapsed.length > 10 && collapsed.includes("ENTRY main"));
  await settle(page);
  assert.deepEqual(await rowsInSightAfter("expand-text"), before);
});

test("a search counts as the legend does, and finds no users", async (t) => {
  const page = await open(t, STEP, "--passes=none");
  assert.equal(await page.textContent("#legend button >> nth=1"), "172");
  const expected = {
    "layer=1": "1 of 72",
    'layer="1"': "1 of 72",
    "layer=1*": "1 of 792",
    "layer=99": "no match",
    "no:layer": "1 of 199",
    "all-gather": "1 of 28",
    "all-gather & layer=2": "1 of 1",
    whole: "1 of 28",
    whole1: "1 of 1",
    "dot(y0, whole1)": "1 of 1",
    "%h2": "1 of 1",
    "forward/layer_1": "1 of 36",
    "f32[64,8]": "1 of 28",
  };
  for (const [query, count] of Object.entries(expected))
    assert.equal(await search(page, query), count, query);
});

test("steps on from the current match, wherever one has been", async (t) => {
  const page = await open(t, STEP, "--passes=none");
  await search(page, "all-gather");
  await page.press("#search", "Enter");
  await page.click("#next-match");
  assert.equal(await selection(page), "whole2");
  await linkTo(fact(page, "Operands"), "w2").click();
  await page.keyboard.press("Enter");
  assert.equal(await page.textContent("#match-count"), "4 of 28");
  assert.equal(await selection(page), "whole3");
  for (let i = 0; i < 4; i++) await page.click("#previous-match");
  assert.equal(await selection(page), "whole27");
});

test("the address holds the place", async (t) => {
  const page = await open(t, STEP, "--passes=none");
  const placeOf = async (each) => ({
    selected: await selection(each),
    query: await each.inputValue("#search"),
    match: await each.textContent("#match-count"),
    legend: await texts(each, "#legend span"),
    nodes: await nodes(each),
    tab: await each.textContent("[aria-selected=true]"),
  });
  await page.selectOption("#group-by", { label: "scope" });
  await node(page, "▸ update").click();
  await page.selectOption("#color-by", { label: "layout" });
  await search(page, "dot");
  await page.press("#search", "Enter");
  const place = await placeOf(page);
  assert.ok(place.nodes.includes("new5") && place.nodes.includes("h1"));

  await page.reload();
  await ready(page);
  assert.deepEqual(await placeOf(page), place);
  assert.deepEqual(await placeOf(await openUrl(t, page.url())), place);
  await page.click("#collapse-groups");
  await page.click("#legend button >> nth=1");
  await page.goBack();
  await page.goBack();
  assert.deepEqual(await placeOf(page), place);
});

test("an address from another page does no harm", async (t) => {
  const page = await open(t, TAGGED, "--passes=none");
  const hash =
    "#sel=@7.7&q=live:9/9&match=x&color=hint:x&group=x&in=x&open=1.1_x&tab=passes&metric=x&pass=3&chart=9";
  // Each is a member of every array or object, or markup.
  const oddHashes = ["length", "__proto__", "<img src=x>"].map((value) => {
    const names = hash.match(/\w+(?==)/g);
    const place = Object.fromEntries(names.map((name) => [name, value]));
    return `#${new URLSearchParams({ ...place, tab: "overview" })}`;
  });
  for (const each of [hash, ...oddHashes]) {
    const other = await openUrl(t, page.url() + each);
    assert.deepEqual(await nodes(other), await nodes(page), each);
  }
});

test("a shared callee opens and closes at its caller", async (t) => {
  const path = save("shared.hlo", sharedCallee(40));
  const page = await open(t, path, "--passes=none");
  await search(page, "call30");
  const before = await node(page, "call30").boundingBox();
  await node(page, "call30").locator(".toggle").click();
  assert.ok(await isInSight(node(page, "inner")));
  await node(page, "inner").click();
  assert.deepEqual(await texts(page, ".caption"), ["▾ call30: shared"]);
  await caption(page, "call30").click();
  assert.equal(await selection(page), "call30");
  const now = await node(page, "call30").boundingBox();
  assert.ok(Math.hypot(now.x - before.x, now.y - before.y) < 2);
});

test("the name of an open scope stays in sight", async (t) => {
  const page = await open(t, STEP, "--passes=none");
  await page.selectOption("#group-by", { label: "scope" });
  await node(page, "▸ forward").click();
  assert.ok(await isInSight(caption(page, "forward")));
  await search(page, "f20.25");
  for (const name of ["forward", "layer_20", "activation"])
    assert.ok(await isInSight(caption(page, name)), name);
});

test("text can be selected, also while it scrolls", async (t) => {
  const page = await open(t, STEP, "--passes=none");
  await page.click("#text-tab");
  await search(page, "whole3");
  const selectedText = () => page.evaluate(() => `${getSelection()}`);
  const drag = async (from, to) => {
    const [start, end] = [await from.boundingBox(), await to.boundingBox()];
    await page.mouse.move(start.x + 1, start.y + start.height / 2);
    await page.mouse.down();
    await page.mouse.move(end.x + end.width, end.y + end.height / 2, {
      steps: 3,
    });
    await page.mouse.up();
  };
  const name = (text) => page.locator(`#text .row b:text-is('${text}')`);
  await drag(name("h3"), name("h3"));
  assert.equal(await selectedText(), "h3");
  assert.equal(await selection(page), "whole3");

  await drag(name("whole3"), name("h3"));
  const lines = /^whole3 = f32\[64,64\].* all-gather\(w3\).*\nh3$/;
  assert.match(await selectedText(), lines);
  await page.locator("#text-lines").evaluate((list) => list.scrollBy(0, 3000));
  await settle(page);
  assert.match(await selectedText(), lines);

  const operand = linkTo(fact(page, "Operands"), "w3");
  await drag(operand, operand);
  assert.equal(await selectedText(), "w3");
});

test("a legend says what it leaves out, and shows that", async (t) => {
  const page = await open(t, STEP, "--passes=none");
  const entries = page.locator("#legend button");
  const isWhollyShown = () => isWithin(entries.last(), page.locator("#legend"));
  await page.setViewportSize({ width: 900, height: 760 });
  await settle(page);
  const shown = await entries.count();
  assert.ok(shown < 29 && (await isWhollyShown()));
  assert.equal(await page.textContent("#legend-more"), `${29 - shown} more`);
  await page.click("#legend-more");
  assert.equal(await entries.count(), 29);
  assert.ok(await isWhollyShown());
  const colors = await page
    .locator("#legend i")
    .evaluateAll((dots) => dots.map((dot) => dot.style.background));
  assert.equal(new Set(colors).size, 29);
});

test("all operands of a wide tuple can be reached", async (t) => {
  const page = await open(t, save("wide.hlo", wideTuple(883)), "--passes=none");
  await node(page, "all").click();
  const operands = fact(page, "Operands");
  await operands.getByText("843 more").click();
  assert.equal(await operands.getByRole("link").count(), 883);
  await page.click("#text-tab");
  assert.match(await page.textContent("#text .row.selected"), / p882\)$/);
  await linkTo(operands, "p882").click();
  assert.ok(await isInSight(node(page, "p882")));
});
