// Pans and zooms the graph: by dragging, the wheel, a pinch, or on request.

const MOST_ZOOM = 2.5;
const FAR = 0.5; // Below this zoom, the states' labels are too small to read.
const REMOTE = 0.33; // Below this, so are the enlarged ones.
const MARGIN = 36;
const CLICK_SLACK = 4; // How far the pointer may slip in what is still a click.

export class Camera {
  #viewport;
  #world;
  #size = [1, 1];
  #x = 0;
  #y = 0;
  #zoom = 1;
  #pointers = new Map();
  #hasDragged = false;

  constructor(viewport, world) {
    this.#viewport = viewport;
    this.#world = world;
    viewport.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    viewport.addEventListener("pointerdown", (event) => this.#press(event));
    addEventListener("pointermove", (event) => this.#drag(event));
    addEventListener("pointerup", (event) => this.#release(event));
    addEventListener("pointercancel", (event) => this.#release(event));
    // The click that ends a drag must not observe the state under it.
    const swallow = (event) => this.#hasDragged && event.detail && event.stopPropagation();
    viewport.addEventListener("click", swallow, { capture: true });
  }

  /** Shows all of a new graph, or what is around `box` if the whole would be illegible. */
  open(size, box) {
    this.#size = size;
    if (this.#fittingZoom() < REMOTE) this.#centre(box, 0.7);
    else this.fit();
  }

  fit() {
    this.#centre([0, 0, ...this.#size], this.#fittingZoom());
  }

  pan(dx, dy) {
    this.#place(this.#x + dx, this.#y + dy, this.#zoom);
  }

  /** Zooms so that the point (x, y) of the viewport stays where it is. */
  zoomBy(factor, x = this.#viewport.clientWidth / 2, y = this.#viewport.clientHeight / 2) {
    const least = Math.min(this.#fittingZoom() / 2, REMOTE);
    const zoom = Math.min(Math.max(this.#zoom * factor, least), MOST_ZOOM);
    const change = zoom / this.#zoom;
    this.#place(x - (x - this.#x) * change, y - (y - this.#y) * change, zoom);
  }

  /** Brings a box into view at a legible size, unless it already is. */
  reveal(box) {
    const [x, y, width, height] = box.map((length) => length * this.#zoom);
    const [left, top] = [x + this.#x, y + this.#y];
    const { clientWidth, clientHeight } = this.#viewport;
    const isInside =
      left > 0 && top > 0 && left + width < clientWidth && top + height < clientHeight;
    if (this.isFar) this.#centre(box, 0.9);
    else if (!isInside) this.#centre(box, this.#zoom);
  }

  get isFar() {
    return this.#zoom < FAR;
  }

  #fittingZoom() {
    const room = [this.#viewport.clientWidth, this.#viewport.clientHeight];
    return Math.min(
      1.3,
      ...room.map((length, i) => Math.max(length - 2 * MARGIN, 50) / this.#size[i]),
    );
  }

  #centre([x, y, width, height], zoom) {
    const left = this.#viewport.clientWidth / 2 - (x + width / 2) * zoom;
    this.#place(left, this.#viewport.clientHeight / 2 - (y + height / 2) * zoom, zoom);
  }

  #place(x, y, zoom) {
    [this.#x, this.#y, this.#zoom] = [x, y, zoom];
    this.#world.style.transform = `translate(${x}px, ${y}px) scale(${zoom})`;
    this.#world.classList.toggle("far", this.isFar);
  }

  #point(event) {
    const { left, top } = this.#viewport.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  #wheel(event) {
    if (event.target.closest(".long") && !event.ctrlKey && !this.isFar) return;
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    const rate = event.ctrlKey ? 0.008 : 0.002; // A trackpad's pinch comes as Ctrl and small steps.
    this.zoomBy(Math.exp(-pixels * rate), ...this.#point(event));
  }

  #press(event) {
    if (event.button !== 0 || event.target.matches(".long")) return; // That is a scroll bar.
    this.#hasDragged = false;
    this.#pointers.set(event.pointerId, this.#point(event));
  }

  #drag(event) {
    const from = this.#pointers.get(event.pointerId);
    if (!from) return;
    const to = this.#point(event);
    if (!this.#hasDragged && distance(from, to) < CLICK_SLACK) return;
    this.#hasDragged = true;
    this.#viewport.classList.add("dragging");
    this.#pointers.set(event.pointerId, to);
    const other = [...this.#pointers.values()].find((point) => point !== to);
    if (other) this.zoomBy(distance(to, other) / (distance(from, other) || 1), ...other);
    else this.pan(to[0] - from[0], to[1] - from[1]);
  }

  #release(event) {
    this.#pointers.delete(event.pointerId);
    this.#viewport.classList.remove("dragging");
  }
}

const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
