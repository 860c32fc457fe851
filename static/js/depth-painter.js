// Paints triangles through a depth buffer. Convex pieces overlap, so no order of painting them is right; and WebGL is
// missing from many remote desktops, and allows a page only a few canvases.

/** Points are [x, y, depth] in pixels, and colours are [red, green, blue]. */
export class DepthPainter {
  #canvas = document.createElement("canvas");
  #image;
  #pixels;
  #depths;

  /** Forget what hides what. */
  begin(width, height) {
    if (this.#image?.width !== width || this.#image.height !== height) {
      Object.assign(this.#canvas, { width, height });
      this.#image = new ImageData(width, height);
      this.#pixels = new Uint32Array(this.#image.data.buffer);
      this.#depths = new Float32Array(width * height);
    }
    this.#depths.fill(Infinity);
  }

  triangle(a, b, c, [red, green, blue]) {
    if (a[1] > b[1]) [a, b] = [b, a];
    if (b[1] > c[1]) [b, c] = [c, b];
    if (a[1] > b[1]) [a, b] = [b, a];
    const area = (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1]);
    if (!area) return;
    const slopeX = ((b[2] - a[2]) * (c[1] - a[1]) - (c[2] - a[2]) * (b[1] - a[1])) / area;
    const slopeY = ((c[2] - a[2]) * (b[0] - a[0]) - (b[2] - a[2]) * (c[0] - a[0])) / area;
    const [{ width, height }, pixels, depths] = [this.#image, this.#pixels, this.#depths];
    const colour = (255 << 24) | (blue << 16) | (green << 8) | red;
    for (let y = Math.max(Math.ceil(a[1]), 0); y < Math.min(c[1], height); y++) {
      const [one, other] = [crossing(a, c, y), y < b[1] ? crossing(a, b, y) : crossing(b, c, y)];
      const [start, end] = [Math.max(Math.ceil(Math.min(one, other)), 0), Math.min(Math.ceil(Math.max(one, other)), width)];
      let depth = a[2] + slopeX * (start - a[0]) + slopeY * (y - a[1]);
      for (let at = y * width + start; at < y * width + end; at++, depth += slopeX) {
        if (depth >= depths[at]) continue;
        depths[at] = depth;
        pixels[at] = colour;
      }
    }
  }

  /** Lay what was painted since the last time over the picture. It goes on hiding what is painted behind it. */
  flush(context, opacity = 1) {
    this.#canvas.getContext("2d").putImageData(this.#image, 0, 0);
    context.globalAlpha = opacity;
    context.drawImage(this.#canvas, 0, 0);
    context.globalAlpha = 1;
    this.#pixels.fill(0);
  }
}

const crossing = (from, to, y) => from[0] + ((y - from[1]) * (to[0] - from[0])) / (to[1] - from[1]);
