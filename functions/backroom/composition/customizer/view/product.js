// Draws flat artwork on a photo of the product: flat, in perspective, or round a mug.

/** @typedef {{corners: number[][], mug?: {sag: number} | null, shaded?: boolean}} Placement */
/** @typedef {(x: number, y: number) => [number, number]} Mapping */

const LONGER_SIDE = 900;

/** @param {string} url */
export async function loadImage(url) {
  const image = Object.assign(new Image(), { src: url });
  await image.decode();
  return image;
}

/**
 * Sizes the canvas like the photo, and paints it.
 * @param {HTMLCanvasElement} canvas
 * @param {HTMLImageElement} photo
 * @param {HTMLImageElement} artwork its pixels are read, so it may not be from another origin
 * @param {Placement} placement
 * @param {number} facing on a mug, the fraction of the artwork's width that faces the viewer
 */
export function drawOnProduct(canvas, photo, artwork, placement, facing = 0.5) {
  const scale = Math.min(2, LONGER_SIDE / Math.max(photo.naturalWidth, photo.naturalHeight));
  const width = Math.round(photo.naturalWidth * scale);
  const height = Math.round(photo.naturalHeight * scale);
  const corners = placement.corners.map(([x, y]) => [x * width, y * height]);
  const toSquare = inversePerspective(corners);
  const aspect = artwork.naturalWidth / artwork.naturalHeight;
  const toArtwork = placement.mug ? roundMug(toSquare, corners, placement.mug.sag, aspect, facing) : toSquare;

  const layer = new ImageData(width, height);
  warp(pixelsOf(artwork), layer, toArtwork);
  const overlay = contextOf(document.createElement("canvas"), width, height);
  overlay.putImageData(layer, 0, 0);
  const context = contextOf(canvas, width, height);
  context.drawImage(photo, 0, 0, width, height);
  context.globalCompositeOperation = placement.shaded === false ? "source-over" : "multiply";
  context.drawImage(overlay.canvas, 0, 0);
}

/**
 * Maps the quadrilateral to the unit square. It is the adjugate of the homography from the square.
 * @param {number[][]} corners
 * @returns {Mapping}
 */
function inversePerspective([[x0, y0], [x1, y1], [x2, y2], [x3, y3]]) {
  const [skewX, skewY] = [x0 - x1 + x2 - x3, y0 - y1 + y2 - y3];
  const area = (x1 - x2) * (y3 - y2) - (x3 - x2) * (y1 - y2);
  const g = (skewX * (y3 - y2) - (x3 - x2) * skewY) / area;
  const h = ((x1 - x2) * skewY - skewX * (y1 - y2)) / area;
  const [a, b, d, e] = [x1 - x0 + g * x1, x3 - x0 + h * x3, y1 - y0 + g * y1, y3 - y0 + h * y3];
  return (x, y) => {
    const w = (d * h - e * g) * x + (b * g - a * h) * y + (a * e - b * d);
    const u = (e - y0 * h) * x + (x0 * h - b) * y + (b * y0 - x0 * e);
    const v = (y0 * g - d) * x + (a - x0 * g) * y + (x0 * d - a * y0);
    return [u / w, v / w];
  };
}

/**
 * The corners span the mug's diameter and the artwork's height, so the artwork's proportions say how far round it goes.
 * @param {Mapping} toSquare
 * @param {number[][]} corners
 * @param {number} sag
 * @param {number} aspect
 * @param {number} facing
 * @returns {Mapping}
 */
function roundMug(toSquare, corners, sag, aspect, facing) {
  const [top, right, bottom, left] = corners.map(([x, y], index) => {
    const next = corners[(index + 1) % 4];
    return Math.hypot(next[0] - x, next[1] - y);
  });
  const diameter = (top + bottom) / (left + right); // in heights of the artwork
  const radians = Math.min(2 * Math.PI, (2 * aspect) / diameter);
  return (x, y) => {
    const [across, down] = toSquare(x, y);
    const sine = 2 * across - 1; // past the mug's outline, the results are NaN
    return [facing + Math.asin(sine) / radians, down - sag * diameter * Math.sqrt(1 - sine * sine)];
  };
}

/**
 * Each pixel is the mean of four samples, which smooths both the edges and the shrunken artwork.
 * @param {ImageData} source
 * @param {ImageData} target
 * @param {Mapping} toSource to fractions of the source
 */
function warp(source, target, toSource) {
  const from = source.data;
  for (let pixel = 0; pixel < target.width * target.height; pixel++) {
    const x = pixel % target.width;
    const y = (pixel - x) / target.width;
    let red = 0;
    let green = 0;
    let blue = 0;
    let alpha = 0;
    for (let sample = 0; sample < 4; sample++) {
      const point = toSource(x + 0.25 + (sample & 1) / 2, y + 0.25 + (sample >> 1) / 2);
      if (!(point[0] >= 0 && point[0] < 1 && point[1] >= 0 && point[1] < 1)) continue;
      const at = 4 * (Math.floor(point[1] * source.height) * source.width + Math.floor(point[0] * source.width));
      red += from[at] * from[at + 3];
      green += from[at + 1] * from[at + 3];
      blue += from[at + 2] * from[at + 3];
      alpha += from[at + 3];
    }
    if (!alpha) continue;
    target.data[4 * pixel] = red / alpha;
    target.data[4 * pixel + 1] = green / alpha;
    target.data[4 * pixel + 2] = blue / alpha;
    target.data[4 * pixel + 3] = alpha / 4;
  }
}

/** @param {HTMLImageElement} image */
function pixelsOf(image) {
  const [width, height] = [image.naturalWidth, image.naturalHeight];
  const context = contextOf(document.createElement("canvas"), width, height);
  context.drawImage(image, 0, 0);
  return context.getImageData(0, 0, width, height);
}

/**
 * Clears the canvas and gives it this size.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
function contextOf(canvas, width, height) {
  return /** @type {CanvasRenderingContext2D} */ (Object.assign(canvas, { width, height }).getContext("2d"));
}
