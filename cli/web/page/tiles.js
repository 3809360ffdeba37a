// A sheet as a pyramid of tiles. Level 0 has the ink's own resolution, and each next one half that.

import { pictureUrl } from "./api.js";

const TILE = 512; // pixels
const KEPT = 400; // tiles: a megabyte each, once decoded
const LOADING = 4; // requests at a time, so that tiles that were scrolled past are never asked for
const RETRY = 2000; // milliseconds before a tile that failed is asked for again

export class Tiles {
  #tiles = new Map(); // by URL, the longest unused first
  #loading = 0;
  #failed = false; // whether the last request did

  constructor(onLoad) {
    this.onLoad = onLoad;
  }

  get state() {
    return { loading: this.#loading > 0, failed: this.#failed };
  }

  // Draw the part `view` of a sheet, with coarser tiles standing in for those not yet loaded.
  // `zoom` is device pixels to a sheet unit, and `toScreen` turns a box into x, y, width, height.
  draw(context, sheet, view, zoom, toScreen) {
    const top = Math.max(0, Math.ceil(Math.log2(Math.max(...sheet.pixels) / TILE)));
    const density = sheet.pixels[0] / sheet.size[0];
    const wanted = Math.min(top, Math.max(0, Math.floor(Math.log2(density / zoom))));
    for (let level = top; level >= wanted; level--) {
      for (const { url, box } of visible(sheet, view, level)) {
        const image = this.#get(url, level === wanted || level === top);
        if (!image?.complete || !image.naturalWidth) continue;
        // Thin lines grow pale as they are reduced, so a reduced tile is multiplied by itself.
        for (const blend of level > 1 ? ["source-over", "multiply"] : ["source-over"]) {
          context.globalCompositeOperation = blend;
          context.drawImage(image, ...toScreen(box));
        }
        context.globalCompositeOperation = "source-over";
      }
    }
  }

  #forget(url) {
    this.#tiles.delete(url);
    this.onLoad();
  }

  #get(url, needed) {
    let image = this.#tiles.get(url);
    if (!image && needed && this.#loading < LOADING) {
      this.#loading++;
      image = new Image();
      image.onload = image.onerror = ({ type }) => {
        this.#loading--;
        this.#failed = type === "error";
        if (this.#failed) setTimeout(() => this.#forget(url), RETRY);
        this.onLoad();
      };
      image.src = url;
    }
    if (image) {
      this.#tiles.delete(url);
      this.#tiles.set(url, image);
      if (this.#tiles.size > KEPT) this.#tiles.delete(this.#tiles.keys().next().value);
    }
    return image;
  }
}

function* visible(sheet, view, level) {
  const span = TILE * 2 ** level;
  const [columns, rows] = [0, 1].map((axis) => {
    const unit = sheet.size[axis] / sheet.pixels[axis];
    const end = Math.min(view[axis + 2] / unit, sheet.pixels[axis]);
    const runs = [];
    for (let at = Math.max(0, Math.floor(view[axis] / unit / span)) * span; at < end; at += span) {
      const length = Math.min(span, sheet.pixels[axis] - at);
      runs.push({ from: at * unit, to: (at + length) * unit, length });
    }
    return runs;
  });
  for (const row of rows) {
    for (const column of columns) {
      const box = [column.from, row.from, column.to, row.to];
      const longest = Math.ceil(Math.max(column.length, row.length) / 2 ** level);
      yield { box, url: pictureUrl(sheet, longest, box) };
    }
  }
}
