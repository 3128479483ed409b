// A table of the parts of a whole, each with a bar, that leads to each part.

import { html, linkTo, quiet, someOf } from "./dom.js";
import { percent } from "./format.js";

/** A part has a `label`, a `note`, an `amount`, an `action` and maybe a `color`. */
export function shareTable(parts, { total, format, limit }) {
  const draw = ({ label, note, amount, action, color }) => {
    const width = total > 0 ? Math.min(100, (100 * amount) / total) : 0;
    const style = `--share:${width}%; --bar:${color ?? "#cfe2fb"}`;
    const title = `${label}\n${note}`;
    return html("div", { class: "part", style, ...linkTo(action) }, [
      html("span", { class: "label", title }, [
        html("b", {}, [label]),
        quiet(` ${note}`),
      ]),
      format && html("span", { class: "amount" }, [format(amount)]),
      format && html("span", { class: "share" }, [percent(amount, total)]),
    ]);
  };
  return html("div", { class: "parts" }, someOf(parts, limit, draw));
}
