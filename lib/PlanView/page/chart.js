// Rectangles on a canvas, with axes, zoom and hover.
/* exported Chart */

const MARGIN = { left: 72, right: 8, top: 22, bottom: 22 };
const FONT = "11px system-ui, sans-serif";
/** Pixels by which the pointer may miss a thin rectangle. */
const REACH = 2;

/** The multiples of `step` in [low, high]. */
function getTicks(low, high, step) {
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

function getColor(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/** The pixels of a colour written as #rrggbb, by their alpha. */
function getPixels(name) {
  const channels = getColor(name).match(/\w\w/g).map((hex) => parseInt(hex, 16));
  const bytes = Uint8Array.from({ length: 4 * 256 }, (_, i) => (i % 4 < 3 ? channels[i % 4] : i >> 2));
  return new Uint32Array(bytes.buffer);
}

/**
 * Draws a scene:
 *   bounds      {x0, x1, y0, y1}, which zooming never leaves
 *   least       {x, y}, the smallest extents to which it zooms
 *   rectangles  each {x0, x1, y0, y1, color}, and optionally `label`, `opacity` and `isDim`
 *   formatX     labels a time
 *   getRows     gives the [y, label] of each grid line, for a view
 *   decorate    draws over the rectangles
 */
class Chart {
  constructor(element, onHover) {
    this.element = element;
    this.onHover = onHover;
    // Outlines have a canvas of their own, so that hovering redraws nothing else.
    [this.context, this.outlines] = [0, 1].map(() =>
      element.appendChild(document.createElement("canvas")).getContext("2d"));
    this.stencil = document.createElement("canvas").getContext("2d");
    this.marked = [];
    new ResizeObserver(() => this.redraw()).observe(element);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.redraw());
    element.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    element.addEventListener("pointerdown", (event) => element.setPointerCapture(event.pointerId));
    element.addEventListener("pointermove", (event) => this.onMove(event));
    element.addEventListener("pointerleave", (event) => onHover(undefined, event));
    element.addEventListener("dblclick", () => this.press("0"));
    element.addEventListener("keydown", (event) => {
      if (!event.ctrlKey && !event.metaKey && this.press(event.key)) event.preventDefault();
    });
  }

  show(scene) {
    this.scene = scene;
    this.mark([]);
    this.setView(scene.bounds);
  }

  setView(wanted) {
    const { bounds, least } = this.scene;
    this.view = {};
    for (const axis of ["x", "y"]) {
      const [low, high] = [`${axis}0`, `${axis}1`];
      const asked = wanted[high] - wanted[low];
      const whole = bounds[high] - bounds[low];
      const extent = Math.min(Math.max(asked, least[axis], whole * 1e-12), whole);
      const start = wanted[low] + (asked - extent) / 2;
      this.view[low] = Math.max(bounds[low], Math.min(start, bounds[high] - extent));
      this.view[high] = this.view[low] + extent;
    }
    this.redraw();
  }

  /** Scales the extents round a point, which is given as shares of them. */
  zoom(scaleX, scaleY, atX = 0.5, atY = 0.5) {
    const { x0, x1, y0, y1 } = this.view;
    const { least } = this.scene;
    const lessX = Math.min((x1 - x0) * (1 - scaleX), x1 - x0 - least.x);
    const lessY = Math.min((y1 - y0) * (1 - scaleY), y1 - y0 - least.y);
    this.setView({
      x0: x0 + lessX * atX, x1: x1 - lessX * (1 - atX),
      y0: y0 + lessY * atY, y1: y1 - lessY * (1 - atY),
    });
  }

  /** Moves the view by shares of its extents. */
  move(shareX, shareY) {
    const { x0, x1, y0, y1 } = this.view;
    const [dx, dy] = [(x1 - x0) * shareX, (y1 - y0) * shareY];
    this.setView({ x0: x0 + dx, x1: x1 + dx, y0: y0 + dy, y1: y1 + dy });
  }

  /** Tells whether the key means anything. */
  press(key) {
    const action = new Map([
      ["+", () => this.zoom(0.5, 0.5)],
      ["=", () => this.zoom(0.5, 0.5)],
      ["-", () => this.zoom(2, 2)],
      ["0", () => this.setView(this.scene.bounds)],
      ["ArrowLeft", () => this.move(-0.2, 0)],
      ["ArrowRight", () => this.move(0.2, 0)],
      ["ArrowDown", () => this.move(0, -0.2)],
      ["ArrowUp", () => this.move(0, 0.2)],
    ]).get(key);
    if (action) action();
    return Boolean(action);
  }

  onWheel(event) {
    event.preventDefault();
    const pixels = (event.deltaY || event.deltaX) * (event.deltaMode ? 40 : 1);
    const scale = Math.exp(pixels / 400);
    const atX = (event.offsetX - MARGIN.left) / this.width;
    const atY = 1 - (event.offsetY - MARGIN.top) / this.height;
    if (event.shiftKey) this.zoom(1, scale, atX, atY);
    else this.zoom(scale, 1, atX, atY);
    this.onHover(undefined, event);
  }

  onMove(event) {
    const last = this.pointer || event;
    this.pointer = event;
    if (this.element.hasPointerCapture(event.pointerId)) {
      this.move((last.clientX - event.clientX) / this.width, (event.clientY - last.clientY) / this.height);
      this.onHover(undefined, event);
    } else {
      this.onHover(this.find(event.offsetX, event.offsetY), event);
    }
  }

  toX(x) {
    return MARGIN.left + ((x - this.view.x0) / (this.view.x1 - this.view.x0)) * this.width;
  }

  toY(y) {
    return MARGIN.top + ((this.view.y1 - y) / (this.view.y1 - this.view.y0)) * this.height;
  }

  /** The topmost rectangle under a pixel, or else the nearest within reach. */
  find(x, y) {
    if (x < MARGIN.left || y < MARGIN.top || y > MARGIN.top + this.height) return undefined;
    let nearest;
    let reach = REACH;
    for (const each of this.scene.rectangles) {
      const distance = Math.max(
        0, this.toX(each.x0) - x, x - this.toX(each.x1), this.toY(each.y1) - y, y - this.toY(each.y0));
      if (distance <= reach) [nearest, reach] = [each, distance];
    }
    return nearest;
  }

  /** In pixels, cut to just outside the plot, and at least one each way. */
  getBox({ x0, x1, y0, y1 }) {
    const x = Math.max(this.toX(x0), MARGIN.left - 2);
    const y = Math.max(this.toY(y1), MARGIN.top - 2);
    const right = Math.min(this.toX(x1), MARGIN.left + this.width + 2);
    const bottom = Math.min(this.toY(y0), MARGIN.top + this.height + 2);
    return [x, y, Math.max(right - x, 1), Math.max(bottom - y, 1)];
  }

  isVisible({ x0, x1, y0, y1 }) {
    return x0 <= this.view.x1 && x1 >= this.view.x0 && y0 <= this.view.y1 && y1 >= this.view.y0;
  }

  /** Outlines these rectangles, and no others. */
  mark(rectangles) {
    if (!rectangles.length && !this.marked.length) return;
    this.marked = rectangles;
    const context = this.clear(this.outlines);
    this.clip(context);
    context.strokeStyle = getColor("ink");
    context.lineWidth = 2;
    for (const each of rectangles) if (this.isVisible(each)) context.strokeRect(...this.getBox(each));
    context.restore();
  }

  /** Draws once before the next frame, however often it is called. */
  redraw() {
    cancelAnimationFrame(this.request);
    this.request = requestAnimationFrame(() => {
      if (this.scene && this.element.clientWidth > 2 * MARGIN.left) this.draw();
    });
  }

  clear(context) {
    const { clientWidth, clientHeight } = this.element;
    const [width, height] = [clientWidth, clientHeight].map((each) => Math.round(each * devicePixelRatio));
    if (context.canvas.width !== width || context.canvas.height !== height)
      Object.assign(context.canvas, { width, height });
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, clientWidth, clientHeight);
    context.font = FONT;
    context.textBaseline = "middle";
    return context;
  }

  /** Holds until `restore`. */
  clip(context) {
    context.save();
    context.beginPath();
    context.rect(MARGIN.left, MARGIN.top, this.width, this.height);
    context.clip();
  }

  draw() {
    this.width = this.element.clientWidth - MARGIN.left - MARGIN.right;
    this.height = this.element.clientHeight - MARGIN.top - MARGIN.bottom;
    const context = this.clear(this.context);
    this.drawAxes(context);
    this.clip(context);
    this.drawRectangles(context);
    context.restore();
    if (this.scene.decorate) this.scene.decorate(this);
    this.mark(this.marked);
  }

  drawAxes(context) {
    const { x0, x1 } = this.view;
    const widths = [x0, x1].map((x) => context.measureText(this.scene.formatX(Math.round(x))).width);
    const room = Math.max(110, 16 + Math.max(...widths));
    const rough = ((x1 - x0) * room) / Math.max(this.width, room);
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = Math.max([1, 2, 5, 10].find((each) => each * power >= rough) * power, this.scene.least.x / 4);
    const [grid, muted] = [getColor("grid"), getColor("muted")];
    context.textAlign = "center";
    for (const x of getTicks(x0, x1, step)) {
      context.fillStyle = grid;
      context.fillRect(Math.round(this.toX(x)), MARGIN.top, 1, this.height + 4);
      context.fillStyle = muted;
      const text = this.scene.formatX(x);
      if (this.toX(x) + context.measureText(text).width / 2 < this.element.clientWidth)
        context.fillText(text, this.toX(x), MARGIN.top + this.height + 13);
    }
    context.textAlign = "right";
    for (const [y, text] of this.scene.getRows(this.view, getTicks)) {
      context.fillStyle = grid;
      context.fillRect(MARGIN.left - 4, Math.round(this.toY(y)), this.width + 4, 1);
      context.fillStyle = muted;
      context.fillText(text, MARGIN.left - 7, this.toY(y), MARGIN.left - 8);
    }
    context.textAlign = "left";
  }

  /** Sets the pixels itself, since the canvas is slow to fill many small rectangles. */
  drawRectangles(context) {
    const [width, height] = [this.width, this.height].map((each) => Math.round(each * devicePixelRatio));
    if (!this.image || this.image.width !== width || this.image.height !== height) {
      this.image = new ImageData(width, height);
      Object.assign(this.stencil.canvas, { width, height });
    }
    const pixels = new Uint32Array(this.image.data.buffer).fill(0);
    const { x0, x1, y0, y1 } = this.view;
    const [scaleX, scaleY] = [width / (x1 - x0), height / (y1 - y0)];
    const palette = new Map();
    const labelled = [];
    // What is dim must not hide a neighbour in the same pixel.
    for (const isDim of [true, false])
      for (const each of this.scene.rectangles) {
        if (Boolean(each.isDim) !== isDim || !this.isVisible(each)) continue;
        const left = Math.min(Math.max(Math.round((each.x0 - x0) * scaleX), 0), width - 1);
        const top = Math.min(Math.max(Math.round((y1 - each.y1) * scaleY), 0), height - 1);
        const wide = Math.min(Math.round((each.x1 - x0) * scaleX), width) - left;
        const high = Math.min(Math.round((y1 - each.y0) * scaleY), height) - top;
        if (!palette.has(each.color)) palette.set(each.color, getPixels(each.color));
        const pixel = palette.get(each.color)[isDim ? 40 : Math.round(255 * (each.opacity || 1))];
        const border = wide > 3 && high > 3 ? 1 : 0;
        const [right, bottom] = [left + Math.max(wide - border, 1), top + Math.max(high - border, 1)];
        for (let row = top * width; row < bottom * width; row += width)
          for (let x = left; x < right; x++) pixels[row + x] = pixel;
        if (wide > 40 && high > 13 * devicePixelRatio && each.label && !isDim) labelled.push(each);
      }
    this.stencil.putImageData(this.image, 0, 0);
    context.drawImage(this.stencil.canvas, MARGIN.left, MARGIN.top, this.width, this.height);

    context.fillStyle = getColor("ink");
    for (const each of labelled) {
      const [x, y, wide, high] = this.getBox(each);
      const text = each.label(each);
      const room = wide - context.measureText(text).width;
      if (room > 6) context.fillText(text, x + room / 2, y + high / 2 + 1);
    }
  }

  /** Draws the steps [x, y] as a line. Where several share a column of pixels, it follows the highest. */
  drawSteps(steps, color) {
    const { context } = this;
    this.clip(context);
    context.fillStyle = getColor(color);
    const toRow = (y) => Math.round(Math.min(Math.max(this.toY(y), 0), 2 * this.height));
    let [column, level, high, last] = [0, 0, 0, 0];
    const moveTo = (x) => {
      const next = x === column + 1 ? high : last;
      const top = toRow(Math.max(level, high));
      context.fillRect(column, top, 1, toRow(Math.min(level, next)) - top + 1);
      context.fillRect(column, toRow(next), x - column, 1);
      [column, level, high] = [x, next, last];
    };
    for (const step of steps) {
      const x = Math.round(Math.min(Math.max(this.toX(step[0]), 0), MARGIN.left + this.width));
      if (x !== column) moveTo(x);
      last = step[1];
      high = Math.max(high, last);
    }
    moveTo(column);
    context.restore();
  }

  /** Draws a dashed line across the plot, with a label at the share `at` of its width. */
  drawLevel(y, text, color, at) {
    if (y < this.view.y0 || y > this.view.y1) return;
    const { context } = this;
    context.fillStyle = getColor(color);
    for (let x = 0; x < this.width - 6; x += 10) context.fillRect(MARGIN.left + x, this.toY(y) - 0.75, 6, 1.5);
    this.drawLabel(text, color, MARGIN.left + at * this.width, this.toY(y) - 9);
  }

  /** Draws a dotted line down the plot, with a label above it. */
  drawMoment(x, text, color) {
    if (x < this.view.x0 || x > this.view.x1) return;
    const { context } = this;
    context.fillStyle = getColor(color);
    for (let y = -4; y < this.height; y += 5) context.fillRect(this.toX(x) - 0.5, MARGIN.top + y, 1, 2);
    this.drawLabel(text, color, this.toX(x), 10);
  }

  drawLabel(text, color, middle, y) {
    const { context } = this;
    const width = context.measureText(text).width + 8;
    const x = Math.min(Math.max(middle - width / 2, MARGIN.left), MARGIN.left + this.width - width);
    context.fillStyle = getColor("card");
    context.globalAlpha = 0.85;
    context.fillRect(x, y - 7, width, 14);
    context.globalAlpha = 1;
    context.fillStyle = getColor(color);
    context.fillText(text, x + 4, y);
  }
}
