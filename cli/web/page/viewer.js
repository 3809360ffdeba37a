// One sheet on a canvas: pan, zoom, drag a box, and click.

import { Tiles } from "./tiles.js";

const DRAG = 5; // screen pixels that tell a drag from a click
const CLOSEST = 8; // screen pixels to a pixel of ink
const HIT_SIZE = 70; // screen pixels of a hit that is zoomed to

export class Viewer {
  sheet = null;
  pointer = [0, 0]; // on the sheet
  onView = () => {};
  #origin = [0, 0]; // where the sheet's top left corner is on the canvas
  #zoom = 1; // screen pixels to a sheet unit
  #drag = null;
  #frame = 0;
  #tiles = new Tiles(() => this.redraw());

  // `onDraw` paints over the sheet, and `onTiles` hears whether it is still loading.
  constructor(canvas, { onBox, onClick, onDraw, onTiles }) {
    Object.assign(this, { canvas, onBox, onClick, onDraw, onTiles });
    new ResizeObserver(() => this.redraw()).observe(canvas);
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    canvas.addEventListener("pointerdown", (event) => this.#press(event));
    canvas.addEventListener("pointermove", (event) => this.#move(event));
    canvas.addEventListener("pointerup", (event) => this.#release(event));
    canvas.addEventListener("pointercancel", () => this.cancelDrag());
  }

  open(sheet) {
    const isSame = this.sheet?.key === sheet?.key && `${this.sheet?.size}` === `${sheet?.size}`;
    this.sheet = sheet;
    if (isSame) this.redraw();
    else this.fit();
  }

  get zoom() {
    return this.#zoom;
  }

  // The point of the sheet in the middle of the canvas, and the zoom.
  get view() {
    const middle = this.#toSheet(this.#extent.map((side) => side / 2));
    return [...middle, this.#zoom].map((value) => Number(value.toPrecision(6)));
  }

  set view([x, y, zoom]) {
    if (this.sheet && Number.isFinite(x + y + zoom)) this.#centre([x, y, x, y], zoom);
  }

  // Say whether there was a drag to cancel.
  cancelDrag() {
    const had = this.#drag !== null;
    this.#drag = null;
    this.redraw();
    return had;
  }

  fit() {
    if (this.sheet) this.#centre([0, 0, ...this.sheet.size], this.#fitZoom);
  }

  goTo(box) {
    const close = HIT_SIZE / Math.max(box[2] - box[0], box[3] - box[1]);
    this.#centre(box, Math.max(close, this.#fitZoom));
  }

  zoomBy(factor, about = this.#extent.map((side) => side / 2)) {
    if (!this.sheet) return;
    const zoom = this.#allowed(this.#zoom * factor);
    const ratio = zoom / this.#zoom;
    this.#origin = about.map((at, axis) => at + (this.#origin[axis] - at) * ratio);
    this.#zoom = zoom;
    this.redraw();
  }

  get #extent() {
    return [this.canvas.clientWidth, this.canvas.clientHeight];
  }

  get #fitZoom() {
    return 0.97 * Math.min(...this.#extent.map((side, axis) => side / this.sheet.size[axis]));
  }

  #allowed(zoom) {
    const closest = (CLOSEST * this.sheet.pixels[0]) / this.sheet.size[0];
    return Math.min(Math.max(zoom, this.#fitZoom / 2), closest);
  }

  #centre(box, zoom) {
    this.#zoom = this.#allowed(zoom);
    this.#origin = this.#extent.map(
      (side, axis) => (side - this.#zoom * (box[axis] + box[axis + 2])) / 2,
    );
    this.redraw();
  }

  #toSheet(point) {
    return point.map((at, axis) => (at - this.#origin[axis]) / this.#zoom);
  }

  // A box on the sheet as x, y, width and height in whole device pixels, so that tiles abut.
  #toScreen(box) {
    const [x0, y0, x1, y1] = box.map((at, side) =>
      Math.round(devicePixelRatio * (this.#origin[side % 2] + at * this.#zoom)),
    );
    return [x0, y0, x1 - x0, y1 - y0];
  }

  get #draggedBox() {
    const [a, b] = [this.#drag.start, this.#drag.last].map((point) => this.#toSheet(point));
    return [Math.min, Math.max].flatMap((pick) => [pick(a[0], b[0]), pick(a[1], b[1])]);
  }

  #wheel(event) {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 33 : 1);
    const pinching = event.ctrlKey && Math.abs(pixels) < 50;
    this.zoomBy(Math.exp(-pixels / (pinching ? 100 : 400)), [event.offsetX, event.offsetY]);
  }

  #press(event) {
    if (!this.sheet) return;
    const start = [event.offsetX, event.offsetY];
    const pans = event.button !== 0 || this.canvas.classList.contains("pan");
    this.#drag = { start, last: start, pans };
    this.canvas.setPointerCapture(event.pointerId);
  }

  #move(event) {
    const point = [event.offsetX, event.offsetY];
    if (this.#drag?.pans) {
      this.#origin = this.#origin.map((at, axis) => at + point[axis] - this.#drag.last[axis]);
    }
    if (this.#drag) this.#drag.last = point;
    this.pointer = this.#toSheet(point);
    this.redraw();
  }

  #release(event) {
    if (!this.#drag) return;
    const { start, last, pans } = this.#drag;
    const box = this.#draggedBox;
    this.cancelDrag();
    if (Math.hypot(last[0] - start[0], last[1] - start[1]) >= DRAG) {
      if (!pans) this.onBox(box, event);
    } else if (event.button === 0) {
      this.onClick(this.#toSheet(last), event);
    }
  }

  redraw() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      if (this.sheet) this.#draw();
    });
  }

  #draw() {
    const { canvas, sheet } = this;
    [canvas.width, canvas.height] = this.#extent.map((side) => Math.round(side * devicePixelRatio));
    const context = canvas.getContext("2d");
    context.fillStyle = "white";
    context.fillRect(...this.#toScreen([0, 0, ...sheet.size]));
    const view = [...this.#toSheet([0, 0]), ...this.#toSheet(this.#extent)];
    const zoom = this.#zoom * devicePixelRatio;
    this.#tiles.draw(context, sheet, view, zoom, (box) => this.#toScreen(box));
    this.onTiles(this.#tiles.state);
    context.scale(devicePixelRatio, devicePixelRatio);
    const at = (point) => point.map((value, axis) => this.#origin[axis] + value * this.#zoom);
    this.onDraw(context, at, this.#drag && !this.#drag.pans ? this.#draggedBox : null);
    this.onView();
  }
}
