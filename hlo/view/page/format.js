// Puts numbers into words.

const WHOLE_NUMBERS = new Intl.NumberFormat("en");
const THREE_DIGITS = new Intl.NumberFormat("en", {
  maximumSignificantDigits: 3,
});

export const number = (value) => WHOLE_NUMBERS.format(value);

export function count(value, noun) {
  return `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
}

export function clip(text, length) {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

function inUnits(value, base, units) {
  const unit = units.findIndex((_, i) => value < 999.5 * base ** i);
  if (unit < 0) return `${value.toExponential(2)} ${units[0]}`.trim();
  return `${THREE_DIGITS.format(value / base ** unit)} ${units[unit]}`.trim();
}

export function inBytes(value) {
  return inUnits(value, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);
}

export function percent(part, whole) {
  const share = whole > 0 ? (100 * part) / whole : 0;
  if (share > 0 && share < 0.1) return "<0.1%";
  return `${share.toFixed(share > 0 && share < 10 ? 1 : 0)}%`;
}

/** The members of a cost, as hlo/cost estimates it. */
export const METRICS = new Map([
  [
    "flops",
    {
      label: "operations",
      format: (value) => inUnits(value, 1000, ["", "k", "M", "G", "T", "P"]),
    },
  ],
  ["bytes", { label: "bytes accessed", format: inBytes }],
  ["sent", { label: "traffic", format: inBytes }],
]);
