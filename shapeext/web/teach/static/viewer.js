// The canvas: a tiled image that pans and zooms, with boxes to draw, select and adjust.
// A shape is {box, corners?, colour, style, caption}, in the image's pixels. The viewer knows nothing of lessons.
import { address } from "/shared/server.js";

const KEPT_TILES = 300;
const CLICK = 4; // screen pixels that a click may move
const HANDLE = 7;
const GREATEST_ZOOM = 40;

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const area = ([x0, y0, x1, y1]) => (x1 - x0) * (y1 - y0);
const holds = ([x0, y0, x1, y1], x, y) => x0 <= x && x <= x1 && y0 <= y && y <= y1;
const cornersOf = ([x0, y0, x1, y1]) => [[x0, y0], [x1, y0], [x1, y1], [x0, y1]];

export class Viewer {
  image = null; // {place, width, height}
  shapes = [];
  selected = null;
  colour = "white"; // of the box being drawn
  hidesShapes = false;
  pans = false; // whether a plain drag does
  #view = { x: 0, y: 0, zoom: 1 }; // screen = image * zoom + (x, y)
  #tiles = new Map();
  #drag = null;
  #frame = 0;

  // `on` has draw(box), adjust(shape, box), select(shape or null) and paint().
  constructor(canvas, tileSide, on) {
    Object.assign(this, { canvas, tileSide, on });
    new ResizeObserver(() => this.redraw()).observe(canvas);
    canvas.oncontextmenu = (event) => event.preventDefault();
    canvas.onpointerdown = (event) => this.#press(event);
    canvas.onpointermove = (event) => this.#move(event);
    canvas.onpointerup = () => this.#release();
    canvas.onpointercancel = () => this.cancel();
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 4 : 1); // a pinch sets ctrlKey
      this.zoomBy(Math.exp(-clamp(pixels, -200, 200) / 400), event.offsetX, event.offsetY);
    }, { passive: false });
  }

  show(image) {
    this.image = image;
    this.cancel();
    if (image) this.fit();
  }

  fit(box = [0, 0, this.image.width, this.image.height], most = 4) {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const zoom = Math.min(most, (0.97 * width) / (box[2] - box[0]), (0.97 * height) / (box[3] - box[1]));
    this.#view = { zoom, x: (width - zoom * (box[0] + box[2])) / 2, y: (height - zoom * (box[1] + box[3])) / 2 };
    this.redraw();
  }

  // Moves the view only if the box is off it or too small to judge.
  reveal(box) {
    const side = Math.max(box[2] - box[0], box[3] - box[1]);
    if (side * this.#view.zoom < 30 || !cornersOf(box).every((corner) => holds(this.visible(), ...corner))) {
      this.fit(box, Math.max(this.#view.zoom, 80 / side));
    }
  }

  zoomBy(factor, x = this.canvas.clientWidth / 2, y = this.canvas.clientHeight / 2) {
    if (!this.image) return;
    const view = this.#view;
    const zoom = clamp(view.zoom * factor, Math.min(1, 200 / Math.max(this.image.width, this.image.height)), GREATEST_ZOOM);
    this.#view = { zoom, x: x - ((x - view.x) * zoom) / view.zoom, y: y - ((y - view.y) * zoom) / view.zoom };
    this.redraw();
  }

  visible() {
    return [...this.#toImage(0, 0), ...this.#toImage(this.canvas.clientWidth, this.canvas.clientHeight)];
  }

  toScreen(x, y) {
    return [x * this.#view.zoom + this.#view.x, y * this.#view.zoom + this.#view.y];
  }

  cancel() {
    this.#drag = null;
    this.redraw();
  }

  redraw() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      this.#paint();
    });
  }

  #toImage(x, y, within = true) {
    const point = [(x - this.#view.x) / this.#view.zoom, (y - this.#view.y) / this.#view.zoom];
    return within ? [clamp(point[0], 0, this.image.width), clamp(point[1], 0, this.image.height)] : point;
  }

  // What a drag from here would do.
  #grip({ offsetX, offsetY }) {
    const box = this.selected?.box;
    if (!box) return { does: "draw", anchor: this.#toImage(offsetX, offsetY) };
    const corners = cornersOf(box);
    const held = corners.findIndex((corner) => {
      const [x, y] = this.toScreen(...corner);
      return Math.hypot(x - offsetX, y - offsetY) <= HANDLE;
    });
    if (held >= 0) return { does: "resize", anchor: corners[(held + 2) % 4], cursor: held % 2 ? "nesw-resize" : "nwse-resize" };
    const anchor = this.#toImage(offsetX, offsetY);
    return holds(box, ...anchor) ? { does: "move", anchor, cursor: "move" } : { does: "draw", anchor };
  }

  #press(event) {
    if (!this.image) return;
    event.preventDefault();
    document.activeElement.blur();
    this.canvas.setPointerCapture(event.pointerId);
    const grip = event.button || this.pans ? { does: "pan" } : this.#grip(event);
    this.#drag = { ...grip, from: [event.offsetX, event.offsetY], view: this.#view, shape: this.selected };
  }

  #move(event) {
    const drag = this.#drag;
    if (!drag) {
      if (!this.image) return;
      this.canvas.style.cursor = this.pans ? "grab" : (this.#grip(event).cursor ?? "");
      this.canvas.title = this.#under(event.offsetX, event.offsetY)[0]?.caption ?? "";
      return;
    }
    const [right, down] = [event.offsetX - drag.from[0], event.offsetY - drag.from[1]];
    const [x, y] = this.#toImage(event.offsetX, event.offsetY);
    if (drag.does === "pan") {
      this.#view = { ...this.#view, x: drag.view.x + right, y: drag.view.y + down };
    } else if (!drag.box && Math.hypot(right, down) <= CLICK) {
      return;
    } else if (drag.does === "move") {
      const box = drag.shape.box;
      const shift = [
        clamp(x - drag.anchor[0], -box[0], this.image.width - box[2]),
        clamp(y - drag.anchor[1], -box[1], this.image.height - box[3]),
      ];
      drag.box = box.map((edge, i) => edge + shift[i % 2]);
    } else {
      const [u, v] = drag.anchor;
      drag.box = [Math.min(u, x), Math.min(v, y), Math.max(u, x), Math.max(v, y)];
    }
    this.redraw();
  }

  #release() {
    const drag = this.#drag;
    this.cancel();
    if (!drag || drag.does === "pan") return;
    if (drag.box) return drag.does === "draw" ? this.on.draw(drag.box) : this.on.adjust(drag.shape, drag.box);
    // The smallest box first, and on further clicks those under it.
    const under = this.#under(...drag.from);
    this.on.select(under[under.findIndex(({ box }) => `${box}` === `${this.selected?.box}`) + 1] ?? null);
  }

  #under(x, y) {
    const point = this.#toImage(x, y, false);
    return this.shapes.filter(({ box }) => holds(box, ...point)).sort((a, b) => area(a.box) - area(b.box));
  }

  #paint() {
    const { canvas } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const pen = canvas.getContext("2d");
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, canvas.clientWidth, canvas.clientHeight);
    if (this.image) {
      this.#paintTiles(pen);
      if (!this.hidesShapes) this.#paintShapes(pen);
    }
    this.on.paint(Boolean(this.#drag?.box));
  }

  // The coarsest level, and any between that are at hand, stand in for tiles that are on their way.
  #paintTiles(pen) {
    const { place, width, height } = this.image;
    const [left, top, right, bottom] = this.visible();
    const coarsest = Math.max(0, Math.ceil(Math.log2(Math.max(width, height) / this.tileSide)));
    const wanted = clamp(Math.floor(-Math.log2(this.#view.zoom * devicePixelRatio)), 0, coarsest);
    const layers = [];
    for (let level = wanted; level <= coarsest; level++) {
      const side = this.tileSide * 2 ** level;
      const layer = [];
      for (let row = Math.floor(top / side); row * side < bottom; row++) {
        for (let column = Math.floor(left / side); column * side < right; column++) {
          const tile = this.#tile(`/images/${place}/${level}/${column}/${row}`, level === wanted || level === coarsest);
          layer.push({ tile, x: column * side, y: row * side, step: 2 ** level });
        }
      }
      layers.unshift(layer.filter(({ tile }) => tile));
      if (layers[0].length === layer.length) break;
    }
    pen.imageSmoothingEnabled = this.#view.zoom < 5;
    const snap = (value) => Math.round(value * devicePixelRatio) / devicePixelRatio; // or seams would show
    for (const { tile, x, y, step } of layers.flat()) {
      const [x0, y0] = this.toScreen(x, y).map(snap);
      const [x1, y1] = this.toScreen(Math.min(x + tile.width * step, width), Math.min(y + tile.height * step, height)).map(snap);
      pen.drawImage(tile, x0, y0, x1 - x0, y1 - y0);
    }
  }

  #tile(path, fetches) {
    let tile = this.#tiles.get(path);
    if (!tile && fetches) tile = Object.assign(new Image(), { onload: () => this.redraw(), src: address(path) });
    if (!tile) return null;
    this.#tiles.delete(path);
    this.#tiles.set(path, tile);
    if (this.#tiles.size > KEPT_TILES) this.#tiles.delete(this.#tiles.keys().next().value);
    return tile.complete && tile.naturalWidth ? tile : null;
  }

  #paintShapes(pen) {
    const [left, top, right, bottom] = this.visible();
    const [x, y] = this.toScreen(0, 0);
    pen.save();
    pen.beginPath();
    pen.rect(x - 2, y - 2, this.image.width * this.#view.zoom + 4, this.image.height * this.#view.zoom + 4);
    pen.clip();
    const paths = new Map(); // one stroke for each look keeps thousands of boxes quick
    for (const { box, corners, colour, style } of this.shapes) {
      if (box[2] < left || box[0] > right || box[3] < top || box[1] > bottom) continue;
      const look = `${style} ${colour}`;
      if (!paths.has(look)) paths.set(look, { path: new Path2D(), colour, style });
      const points = corners ?? cornersOf(box);
      this.#trace(paths.get(look).path, points);
      if (style === "rejected") for (const i of [0, 1]) this.#trace(paths.get(look).path, [points[i], points[i + 2]]);
    }
    for (const { path, colour, style } of paths.values()) {
      this.#stroke(pen, path, colour, style === "object" ? 3 : 1.5);
      if (style === "object") {
        pen.fillStyle = `${colour}30`;
        pen.fill(path);
      }
    }
    pen.restore();
    const box = this.#drag?.box ?? this.selected?.box;
    if (!box) return;
    const drawing = this.#drag?.box && this.#drag.does === "draw";
    this.#stroke(pen, this.#trace(new Path2D(), cornersOf(box)), drawing ? this.colour : "white", 2);
    for (const corner of drawing ? [] : cornersOf(box)) {
      const [x, y] = this.toScreen(...corner);
      pen.fillStyle = "black";
      pen.fillRect(x - 5, y - 5, 10, 10);
      pen.fillStyle = "white";
      pen.fillRect(x - 4, y - 4, 8, 8);
    }
  }

  #trace(path, points) {
    points.forEach((point, i) => path[i ? "lineTo" : "moveTo"](...this.toScreen(...point)));
    path.closePath();
    return path;
  }

  // A dark rim shows a bright line on any image.
  #stroke(pen, path, colour, width) {
    Object.assign(pen, { strokeStyle: "#0007", lineWidth: width + 1.5 }).stroke(path);
    Object.assign(pen, { strokeStyle: colour, lineWidth: width }).stroke(path);
  }
}
