// Keeps the place in the page's address, so that Reload and Back return to it
// and it can be shared. A place is an object of strings.

export class Address {
  #defaults;
  /** A notebook's frame has none. */
  #exists = location.protocol !== "about:";

  /** The address leaves out what is as in `defaults`. */
  constructor(defaults, onChange) {
    this.#defaults = defaults;
    addEventListener("popstate", () => onChange(this.read()));
  }

  read() {
    const given = new URLSearchParams(location.hash.slice(1));
    return Object.fromEntries(
      Object.entries(this.#defaults).map(([name, fallback]) => [
        name,
        given.get(name) ?? fallback,
      ]),
    );
  }

  /** Unless `replace` is set, Back returns to the place before. */
  write(place, replace) {
    const chosen = Object.entries(place).filter(
      ([name, value]) => value !== this.#defaults[name],
    );
    const hash = `#${new URLSearchParams(chosen)}`;
    if (!this.#exists || hash === (location.hash || "#")) return;
    history[replace ? "replaceState" : "pushState"](null, "", hash);
  }
}
