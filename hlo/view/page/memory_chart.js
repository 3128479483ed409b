// Draws the bytes in memory over the schedule, above the groups that run then.
// A click leads to what is alive at that step.

import { html, link, linkTo, menu, quiet, svg } from "./dom.js";
import { inBytes, number } from "./format.js";
import { titleOf } from "./groups.js";

const CHART = { columns: 300, height: 100 };
/** A group with fewer of the steps has no place under the chart. */
const MIN_SPAN_SHARE = 0.01;
const MIN_NAMED_SHARE = 0.07;

/** The step from `start` to before `end` at which most is alive. */
function highest(bytes, start, end) {
  let step = start;
  for (let i = start; i < end; i++) if (bytes[i] > bytes[step]) step = i;
  return step;
}

export const peakOf = ({ bytes }) => highest(bytes, 0, bytes.length);

/** The outermost groups and callers, each with the steps that it spans. */
function spansOf(grouping, { computation, steps }) {
  const spans = [];
  for (const [i, step] of steps.entries()) {
    if (step.computation === computation && !step.isSource) {
      const group = grouping.around(step).findLast((each) => !each.startsOpen);
      const item = group ?? step;
      if (item !== spans.at(-1)?.item) spans.push({ item, start: i });
    }
    if (spans.length > 0) spans.at(-1).end = i + 1;
  }
  // A few steps of other groups do not break one up.
  const joined = [];
  for (const span of spans) {
    if (span.item === joined.at(-1)?.item) joined.at(-1).end = span.end;
    else if (span.end - span.start >= MIN_SPAN_SHARE * steps.length)
      joined.push(span);
  }
  return joined;
}

function drawSpans(viewer, use) {
  const share = (steps) => `${(100 * steps) / use.steps.length}%`;
  const draw = ({ item, start, end }) => {
    const attributes = {
      style: `left:${share(start)}; width:${share(end - start)}`,
      title: titleOf(item),
      ...linkTo(() => viewer.select(item)),
    };
    const hasRoom = end - start >= MIN_NAMED_SHARE * use.steps.length;
    return html("span", attributes, [hasRoom && titleOf(item)]);
  };
  return html(
    "div",
    { class: "spans" },
    spansOf(viewer.grouping, use).map(draw),
  );
}

function drawCurve({ bytes, steps }, readout, showStep) {
  const columns = Math.min(CHART.columns, bytes.length);
  const bound = (column) => Math.floor((column * bytes.length) / columns);
  const tops = Array.from({ length: columns }, (_, i) =>
    highest(bytes, bound(i), bound(i + 1)),
  );
  const peak = Math.max(...tops.map((step) => bytes[step]));
  const outline = tops.map(
    (step, i) => `V${CHART.height * (1 - bytes[step] / peak)}H${i + 1}`,
  );
  const cursor = svg("rect", { class: "cursor", width: 0, height: "100%" });
  const columnAt = ({ currentTarget, x }) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    const column = Math.floor(((x - left) / width) * columns);
    return Math.min(Math.max(column, 0), columns - 1);
  };
  const attributes = {
    class: "chart",
    viewBox: `0 0 ${columns} ${CHART.height}`,
    preserveAspectRatio: "none",
    click: (event) => showStep(tops[columnAt(event)]),
    pointermove: (event) => {
      const step = tops[columnAt(event)];
      cursor.setAttribute("x", columnAt(event));
      cursor.setAttribute("width", 1);
      readout.textContent = `${inBytes(bytes[step])} at ${steps[step].name}, step ${number(step + 1)} of ${number(steps.length)}`;
    },
  };
  const d = `M0 ${CHART.height}${outline.join("")}V${CHART.height}z`;
  return svg("svg", attributes, [svg("path", { d }), cursor]);
}

export function memoryChart(viewer) {
  const { module, place } = viewer;
  const index = module.memory[Number(place.chart)] ? Number(place.chart) : 0;
  const use = module.memory[index];
  const showStep = (step) => viewer.search(`live:${index}/${step}`);
  const choices = module.memory.map(({ isPlaced, space, computation }, i) => [
    `${i}`,
    isPlaced ? `space ${space}` : computation.name,
  ]);
  const choose = (chart) => viewer.go({ chart });
  const peak = peakOf(use);
  const readout = quiet(
    use.isPlaced
      ? "The buffers as they are placed."
      : "An estimate for the order of the text, with a buffer for each value.",
  );
  return html("section", { id: "memory" }, [
    html("h3", {}, [
      "Memory over the schedule",
      link(`peak ${inBytes(use.bytes[peak])}`, () => showStep(peak)),
      choices.length > 1 && menu("Memory of", choices, `${index}`, choose),
    ]),
    drawCurve(use, readout, showStep),
    drawSpans(viewer, use),
    html("p", { class: "readout" }, [readout]),
  ]);
}
