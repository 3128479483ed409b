// Shows where the module's operations, bytes, traffic and memory go.

import { byId, changeDetector, html, link, quiet, setChildren } from "./dom.js";
import { OPERATION_FACET } from "./facets.js";
import { count, METRICS } from "./format.js";
import { isGroup, titleOf } from "./groups.js";
import { memoryChart } from "./memory_chart.js";
import { kindOf, sumOfCosts } from "./model.js";
import { shareTable } from "./share_table.js";

const SHOWN_PARTS = 6;

/** The children of a group, but those of any that merely wraps most of it. */
function mainParts(group, isWrapper) {
  return group.children.flatMap((each) =>
    isWrapper(each) ? mainParts(each, isWrapper) : each,
  );
}

export class OverviewPane {
  #viewer;
  #changed = changeDetector();

  constructor(viewer) {
    this.#viewer = viewer;
  }

  show() {
    const { module, place, grouping, colors } = this.#viewer;
    if (!this.#changed(place.metric, place.chart, grouping, colors)) return;
    if (!module.total) {
      const why = "The module does not verify, so there are no figures.";
      setChildren(byId("overview"), [quiet(why)]);
      return;
    }
    const { facet } = colors;
    const hasAny = module.total[place.metric] > 0;
    const isOtherFacet = !facet.isCost && facet !== OPERATION_FACET;
    setChildren(byId("overview"), [
      html(
        "div",
        { class: "tiles" },
        [...METRICS.keys()].map((metric) => this.#tile(metric)),
      ),
      this.#caveats(),
      hasAny && this.#byGroup(),
      hasAny && this.#byFacet(OPERATION_FACET),
      hasAny && isOtherFacet && this.#byFacet(facet, colors),
      module.memory.length > 0 && memoryChart(this.#viewer),
    ]);
  }

  #tile(metric) {
    const { module, place } = this.#viewer;
    const { label, format } = METRICS.get(metric);
    const attributes = {
      type: "button",
      "aria-pressed": metric === place.metric,
      click: () => this.#viewer.go({ metric }),
    };
    return html("button", attributes, [
      html("b", {}, [format(module.total[metric])]),
      quiet(label),
    ]);
  }

  /** Leads to what the figures cannot tell. */
  #caveats() {
    const viewer = this.#viewer;
    const caveat = (what, noun, predicate) => {
      const found = viewer.find(`uncounted:${what}`).list.length;
      const show = () => viewer.search(`uncounted:${what}`);
      const text = [link(count(found, noun), show), predicate];
      return found > 0 && html("span", {}, text);
    };
    return html("p", { class: "quiet caveats" }, [
      caveat("loops", "loop", " of unknown length counted as one trip. "),
      caveat("calls", "custom call", " counted as no operations."),
    ]);
  }

  #table(id, by, parts) {
    const { module, place } = this.#viewer;
    const { label, format } = METRICS.get(place.metric);
    const total = module.total[place.metric];
    const sorted = parts
      .filter(({ amount }) => amount > 0)
      .sort((a, b) => b.amount - a.amount);
    const showAll = () =>
      this.#viewer.search(`has:${place.metric}`, place.metric);
    return html("section", { id }, [
      html("h3", {}, [
        `${label} by ${by}`,
        id === "by-group" && link("by instruction", showAll),
      ]),
      shareTable(sorted, { total, format, limit: SHOWN_PARTS }),
    ]);
  }

  #byGroup() {
    const viewer = this.#viewer;
    const { module, grouping, place } = viewer;
    const { metric } = place;
    const isWrapper = (item) =>
      isGroup(item) &&
      item.kind !== "block" &&
      item.cost[metric] > 0.6 * module.total[metric] &&
      (item.startsOpen || item.children.some(isGroup));
    const parts = mainParts(grouping.topOf(module.entry), isWrapper).map(
      (item) => ({
        label: titleOf(item),
        note: isGroup(item) ? grouping.summaryOf(item) : kindOf(item),
        amount: item.cost[metric],
        action: () =>
          isGroup(item)
            ? viewer.search(`group:${item.key}`, metric)
            : viewer.select(item),
      }),
    );
    return this.#table("by-group", "group", parts);
  }

  #byFacet(facet, colors) {
    const { module, place } = this.#viewer;
    const classes =
      colors?.classes ?? Map.groupBy(module.instructions, facet.of);
    const parts = [...classes].map(([value, members]) => ({
      label: value ?? `no ${facet.label}`,
      note: count(members.length, "instruction"),
      amount: sumOfCosts(members, "own")[place.metric],
      color: colors && (colors.ofValue(value) ?? "var(--line)"),
      action: () => this.#viewer.search(facet.query(value), place.metric),
    }));
    return this.#table(colors ? "by-color" : "by-opcode", facet.label, parts);
  }
}
