// Opens the pages of hlo-opt in Chromium, and reads them as a person would.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

// Unlike `import`, `require` looks in NODE_PATH.
const { chromium } = createRequire(import.meta.url)("playwright-core");

export const WINDOW = { width: 1280, height: 760 };

const folder = mkdtempSync(join(tmpdir(), "hlopipe-browser-"));
export const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
});

export async function cleanUp() {
  await browser.close();
  rmSync(folder, { recursive: true });
}

export function hloOpt(...flags) {
  const options = { maxBuffer: 2 ** 30, stdio: "pipe" };
  return execFileSync(process.env.HLO_OPT, flags, options);
}

/** Returns the path of a new temporary file. */
export function save(name, content) {
  const path = join(folder, name);
  writeFileSync(path, content);
  return path;
}

export function urlOfPage(...flags) {
  return pathToFileURL(save("page.html", hloOpt(...flags, "--emit=html"))).href;
}

export const ready = (page) => page.waitForSelector("body:not([aria-busy])");

/** Waits until the page has drawn what it was asked for. */
export function settle(page) {
  return page.evaluate(async () => {
    await new Promise(globalThis.requestAnimationFrame);
    await new Promise(globalThis.requestAnimationFrame);
  });
}

/** The test fails if the page complains, or fetches more than `url`. */
export async function openUrl(t, url) {
  const page = await browser.newPage({ viewport: WINDOW });
  page.setDefaultTimeout(120_000);
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.stack));
  page.on("console", (message) => problems.push(message.text()));
  page.on("request", (request) => {
    if (request.url().split("#")[0] !== url.split("#")[0])
      problems.push(request.url());
  });
  t.after(async () => {
    await page.close();
    assert.deepEqual(problems, []);
  });
  await page.goto(url);
  await ready(page);
  return page;
}

export const open = (t, ...flags) => openUrl(t, urlOfPage(...flags));

export const texts = (page, selector) =>
  page.locator(selector).allTextContents();
export const nodes = (page) => texts(page, ".node .name");
export const node = (page, name) =>
  page.locator(".node", { has: page.getByText(name, { exact: true }) });
export const caption = (page, name) =>
  page.locator(".caption", { hasText: name });
export const fact = (page, name) => page.locator(`dd[aria-label="${name}"]`);
export const linkTo = (within, name) =>
  within.getByRole("link", { name, exact: true });

/** The name of the instruction or the group whose details are shown. */
export async function selection(page) {
  return (await page.textContent("#details h2")).replace(/ in \S+$/, "");
}

/** Returns what the page says of the matches, such as "1 of 7". */
export async function search(page, query) {
  await page.fill("#search", query);
  await page.waitForFunction(
    (q) => new URLSearchParams(location.hash.slice(1)).get("q") === q,
    query,
  );
  return page.textContent("#match-count");
}

/** Whether all of `inner` lies within `outer`, on the screen. */
export async function isWithin(inner, outer) {
  const [a, b] = [await inner.boundingBox(), await outer.boundingBox()];
  return (
    a.x >= b.x - 1 &&
    a.y >= b.y - 1 &&
    a.x + a.width <= b.x + b.width + 1 &&
    a.y + a.height <= b.y + b.height + 1
  );
}

export const isInSight = (inner) =>
  isWithin(inner, inner.page().locator("#graph"));
