// Times the steps of a visit to the page of a module that has repeated blocks.
//
//     tests/browser/run --benchmark MODULE [FLAGS OF hlo-opt]
//
// A step ends when the page is drawn. Its CPU time is that of the page's main
// thread, which other programs on the machine disturb less than the clock.

import { statSync } from "node:fs";
import {
  browser,
  cleanUp,
  ready,
  search,
  settle,
  urlOfPage,
  WINDOW,
} from "./browser.js";

const url = urlOfPage(...process.argv.slice(2));
const page = await browser.newPage({ viewport: WINDOW });
const session = await page.context().newCDPSession(page);
await session.send("Performance.enable", { timeDomain: "threadTicks" });

async function cpuSeconds() {
  const { metrics } = await session.send("Performance.getMetrics");
  return metrics.find(({ name }) => name === "TaskDuration").value;
}

const click = (selector) => () =>
  page.locator(selector).first().dispatchEvent("click");
const choose = (menu, label) => () => page.selectOption(menu, { label });
const load = (action) => async () => {
  await action();
  await ready(page);
};

const steps = {
  "open the page": load(() => page.goto(url)),
  "open a block": click(".node.block"),
  "go to its next copy": click(".next-copy"),
  "open another block": click(".node.block"),
  "expand the graph": click("#expand-groups"),
  "expand it again": click("#expand-groups"),
  "collapse it": click("#collapse-groups"),
  "show the bytes": click(".tiles > :nth-child(2)"),
  "list an opcode": click("#by-opcode .part"),
  "go back": () => page.goBack(),
  "list the peak of memory": click("#memory [role=link]"),
  "search for a word": () => search(page, "contracting"),
  "search for an opcode": () => search(page, "tuple"),
  "go to the last match": click("#previous-match"),
  "follow an operand": click("dd [role=link]"),
  "colour by sharding": choose("#color-by", "sharding"),
  "list a colour": click("#legend button"),
  "show the text": click("#text-tab"),
  "collapse the text": click("#collapse-text"),
  "expand the text": click("#expand-text"),
  "list the computations": click("#computations-tab"),
  "group by nothing": choose("#group-by", "nothing"),
  "narrow the window": () => page.setViewportSize({ ...WINDOW, width: 640 }),
  reload: load(() => page.reload()),
};
const stepsThroughPasses = {
  "list the passes": click("#passes-tab"),
  "show a pass": click("#pass-list .part"),
  "show the next": click("[aria-label='Next pass']"),
};

async function time(all) {
  for (const [name, step] of Object.entries(all)) {
    const [cpuBefore, start] = [await cpuSeconds(), performance.now()];
    await step();
    await settle(page);
    const wall = performance.now() - start;
    // The count starts anew with each document.
    const isNew = name === "open the page" || name === "reload";
    const cpu = 1000 * ((await cpuSeconds()) - (isNew ? 0 : cpuBefore));
    const columns = [wall, cpu].map((ms) => ms.toFixed(0).padStart(8));
    console.log(name.padEnd(26), ...columns);
  }
}

console.log(`${(statSync(new URL(url)).size / 1e6).toFixed(1)} MB`);
console.log("step".padEnd(26), "clock ms", "  CPU ms");
await time(steps);
if (await page.isVisible("#passes-tab")) await time(stepsThroughPasses);
await cleanUp();
