// Makes the screenshots of docs/pictures.md.
//
//     tests/browser/run --screenshots

import {
  browser,
  cleanUp,
  node,
  ready,
  save,
  settle,
  urlOfPage,
} from "./browser.js";
import { trainingStep } from "./models.js";

async function shoot(name, { flags, clicked, height }) {
  const page = await browser.newPage({ viewport: { width: 1280, height } });
  await page.goto(urlOfPage(...flags));
  await ready(page);
  await node(page, clicked).click();
  await page.mouse.move(0, 0);
  await settle(page);
  await page.screenshot({ path: `docs/${name}.png` });
}

await shoot("viewer", {
  flags: ["tests/browser/tagged.hlo", "--passes=cse", "--color-by=layer"],
  clicked: "exp",
  height: 720,
});
const step = trainingStep({ layers: 32, width: 2, isBare: true });
await shoot("overview", {
  flags: [save("step.hlo", step), "--passes=none"],
  clicked: "▸ block A ×32",
  height: 820,
});
await cleanUp();
