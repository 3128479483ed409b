// Puts the page together.

import { ComputationsPane } from "./computations_pane.js";
import { Menus, SearchBox, Tabs } from "./controls.js";
import { Details } from "./details.js";
import { byId } from "./dom.js";
import { GraphPane } from "./graph_pane.js";
import { Legend } from "./legend.js";
import { MatchesPane } from "./matches_pane.js";
import { readModule } from "./model.js";
import { OverviewPane } from "./overview_pane.js";
import { PassesPane } from "./passes_pane.js";
import { TextPane } from "./text_pane.js";
import { Viewer } from "./viewer.js";

function startViewer(module) {
  const viewer = new Viewer(module);
  // Those that take room come before those that fill what is left.
  viewer.start([
    new Menus(viewer),
    new SearchBox(viewer),
    new Legend(viewer),
    new Details(viewer),
    new GraphPane(viewer),
    new Tabs(viewer, {
      overview: new OverviewPane(viewer),
      text: new TextPane(viewer),
      matches: new MatchesPane(viewer),
      computations: new ComputationsPane(viewer),
      passes: new PassesPane(viewer),
    }),
  ]);
}

const pageModule = await readModule(JSON.parse(byId("module").textContent));
if (pageModule.entry) startViewer(pageModule);
document.body.removeAttribute("aria-busy");
