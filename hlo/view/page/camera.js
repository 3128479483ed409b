// Pans the scene on a drag and zooms it on the wheel. A rectangle has its top
// left corner at x and y, in the scene's units.

const MARGIN = 12;
const MIN_SCALE = 0.005;
const MAX_SCALE = 3;
const MAX_FITTED_SCALE = 1.2;
/** Below this, labels cannot be read. */
const READABLE_SCALE = 0.6;
/** The range in which the camera itself chooses, if not all fits. */
const EASY_SCALE = 0.75;
const CLOSE_SCALE = 0.9;
/** A pointer that moves less than this many pixels is clicking. */
const DRAG_DISTANCE = 4;

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export class Camera {
  #frame;
  #scene;
  #onMove;
  #x = 0;
  #y = 0;
  #scale = 1;

  constructor(frame, scene, onMove) {
    this.#frame = frame;
    this.#scene = scene;
    this.#onMove = onMove;
    let last;
    frame.addEventListener("pointerdown", (event) => {
      last = event;
    });
    frame.addEventListener("pointermove", (event) => {
      if (event.buttons !== 1 || !last) return;
      const [dx, dy] = [event.x - last.x, event.y - last.y];
      const isDragging = frame.hasPointerCapture(event.pointerId);
      if (!isDragging && Math.hypot(dx, dy) < DRAG_DISTANCE) return;
      // This also keeps the click that ends the drag from reaching a node.
      frame.setPointerCapture(event.pointerId);
      this.#move(this.#x + dx, this.#y + dy, this.#scale);
      last = event;
    });
    const wheel = (event) => {
      event.preventDefault();
      const { left, top } = frame.getBoundingClientRect();
      this.zoom(Math.exp(-event.deltaY / 500), event.x - left, event.y - top);
    };
    frame.addEventListener("wheel", wheel, { passive: false });
  }

  /** The top left corner of what is in sight. */
  get corner() {
    return { x: -this.#x / this.#scale, y: -this.#y / this.#scale };
  }

  /** About a point of the frame, by default its middle. */
  zoom(factor, x = this.#size.width / 2, y = this.#size.height / 2) {
    const scale = clamp(this.#scale * factor, MIN_SCALE, MAX_SCALE);
    const ratio = scale / this.#scale;
    this.#move(x - (x - this.#x) * ratio, y - (y - this.#y) * ratio, scale);
  }

  /** Follows what has moved in the scene, so that it keeps its place. */
  follow(dx, dy) {
    const scale = this.#scale;
    this.#move(this.#x - dx * scale, this.#y - dy * scale, scale);
  }

  fit(rectangle) {
    const scale = this.#scaleToFit(rectangle);
    this.#center(rectangle, clamp(scale, MIN_SCALE, MAX_FITTED_SCALE));
  }

  isReadableWhole(rectangle) {
    return this.#scaleToFit(rectangle) >= READABLE_SCALE;
  }

  hasInSight({ x, y, width, height }) {
    const { corner } = this;
    return (
      x >= corner.x &&
      y >= corner.y &&
      x + width <= corner.x + this.#size.width / this.#scale &&
      y + height <= corner.y + this.#size.height / this.#scale
    );
  }

  showsReadably(rectangle) {
    return this.#scale >= READABLE_SCALE && this.hasInSight(rectangle);
  }

  /** Puts `heart` in the middle, as far as `whole` then fills the frame. */
  closeIn(whole, heart) {
    const fitsAcross = (this.#size.width - 2 * MARGIN) / whole.width;
    this.#center(heart, clamp(fitsAcross, EASY_SCALE, CLOSE_SCALE));
    this.#pull(whole);
  }

  /** Moves as little as it can to show all of `whole`. If that could not be
   * read, it shows the part at `heart`. */
  reveal(whole, heart) {
    if (this.#scale < READABLE_SCALE) {
      this.closeIn(whole, heart);
      return;
    }
    const wanted = Math.max(this.#scaleToFit(whole), EASY_SCALE);
    if (wanted < this.#scale) {
      const [x, y] = [heart.x * this.#scale, heart.y * this.#scale];
      this.zoom(wanted / this.#scale, this.#x + x, this.#y + y);
    }
    this.#pull(whole);
    if (this.hasInSight(heart)) return;
    this.#center(heart, this.#scale);
    this.#pull(whole);
  }

  get #size() {
    return this.#frame.getBoundingClientRect();
  }

  #scaleToFit({ width, height }) {
    return Math.min(
      (this.#size.width - 2 * MARGIN) / width,
      (this.#size.height - 2 * MARGIN) / height,
    );
  }

  /** Pans until the rectangle is inside the frame, or else covers it. */
  #pull({ x, y, width, height }) {
    const scale = this.#scale;
    const along = (offset, start, length, room) => {
      const atStart = MARGIN - start * scale;
      const atEnd = room - MARGIN - (start + length) * scale;
      return clamp(offset, Math.min(atStart, atEnd), Math.max(atStart, atEnd));
    };
    this.#move(
      along(this.#x, x, width, this.#size.width),
      along(this.#y, y, height, this.#size.height),
      scale,
    );
  }

  #center({ x, y, width, height }, scale) {
    this.#move(
      this.#size.width / 2 - (x + width / 2) * scale,
      this.#size.height / 2 - (y + height / 2) * scale,
      scale,
    );
  }

  #move(x, y, scale) {
    [this.#x, this.#y, this.#scale] = [x, y, scale];
    const transform = `translate(${x} ${y}) scale(${scale})`;
    this.#scene.setAttribute("transform", transform);
    this.#onMove();
  }
}
