// Lists what the search has found, with its cost.

import { byId, changeDetector, html, menu, quiet, setChildren } from "./dom.js";
import { count, inBytes, METRICS } from "./format.js";
import { drawInstructionRow, markInstructionRow } from "./instruction_row.js";
import { sumOfCosts } from "./model.js";
import { RowList } from "./row_list.js";

/** Those that none of the others calls, whose costs therefore add up. */
function outermost(module, { list, set }) {
  const isInside = new Map();
  for (const computation of module.computations.toReversed()) {
    const covers = (each) => set.has(each) || isInside.get(each.computation);
    isInside.set(computation, computation.callers.some(covers));
  }
  return list.filter(({ computation }) => !isInside.get(computation));
}

export class MatchesPane {
  #viewer;
  #list = new RowList(
    byId("match-list"),
    (instruction) => this.#drawRow(instruction),
    (row, instruction) => markInstructionRow(this.#viewer, row, instruction),
  );
  /** Those of the list, which is redrawn also while the viewer has others. */
  #matches;
  /** The one to show, if it is not the bytes held. */
  #metric;
  #changed = changeDetector();
  #cursorChanged = changeDetector();

  constructor(viewer) {
    this.#viewer = viewer;
  }

  show() {
    const { matches, place } = this.#viewer;
    if (this.#changed(matches, place.metric)) {
      this.#matches = matches;
      this.#metric = this.#chooseMetric();
      this.#list.setRows(matches.list);
      setChildren(byId("match-bar"), [quiet(this.#summary()), this.#menu()]);
    }
    if (this.#cursorChanged(matches, place.match))
      this.#list.reveal(place.match - 1);
    this.#list.markAll();
  }

  /** Collectives have no operations, so their traffic says more, and so on. */
  #chooseMetric() {
    const { matches, place } = this.#viewer;
    if (METRICS.has(place.order)) return place.order;
    if (matches.held) return undefined;
    const sum = sumOfCosts(matches.list);
    const metrics = [place.metric, "sent", "flops", "bytes"];
    return metrics.find((each) => sum[each] > 0) ?? place.metric;
  }

  #summary() {
    const { module, matches, place } = this.#viewer;
    if (place.q.trim() === "") return "Search, or click a figure or a colour.";
    const size = count(matches.list.length, "instruction");
    if (!module.total) return size;
    const metric = this.#metric;
    if (!metric) {
      const add = (sum, each) => sum + matches.held.get(each);
      return `${size}, holding ${inBytes(matches.list.reduce(add, 0))}`;
    }
    const { label, format } = METRICS.get(metric);
    const own = format(sumOfCosts(matches.list, "own")[metric]);
    const whole = format(sumOfCosts(outermost(module, matches))[metric]);
    const callees = whole === own ? "" : `, ${whole} with callees`;
    return `${size}; ${label}: ${own}${callees}`;
  }

  #menu() {
    const { module, matches, place } = this.#viewer;
    const choices = [
      ["", matches.held ? "by bytes held" : "as in the text"],
      ...[...METRICS].map(([id, { label }]) => [id, `by ${label}`]),
    ];
    const sort = (order) => this.#viewer.search(place.q, order);
    return module.total && menu("Order", choices, place.order, sort);
  }

  #drawRow(instruction) {
    const { module } = this.#viewer;
    const [matches, metric] = [this.#matches, this.#metric];
    const amount = metric
      ? METRICS.get(metric).format(instruction.cost[metric])
      : inBytes(matches.held.get(instruction));
    return drawInstructionRow(
      instruction,
      () => this.#viewer.goToMatch(matches.list.indexOf(instruction)),
      module.total && html("span", { class: "amount" }, [amount]),
    );
  }
}
