const { Leafer, Platform, Resource, TextConvert } = LeaferUI;
const STRIP_BYTES = 32 << 20;

// A Text keeps all of Leafer's painting, but its lines come from its `layout`, and its letters are outlines.
TextConvert.getDrawData = (_, style) => {
  const { rows, content } = style.data.layout;
  const [x, y, right, bottom] = content;
  const drawData = {
    bounds: { x, y, width: right - x, height: bottom - y },
    rows,
  };
  const { type = style.textDecoration, color, offset = 0 } = style.textDecoration;
  const size = style.fontSize;
  const under = size * 0.15 + Math.min(size * 0.3, Math.max(offset, -size * 0.15));
  const heights = { under: [under], delete: [-size * 0.35], "under-delete": [under, -size * 0.35] }[type];
  if (heights) {
    const decorationColor = color && LeaferUI.ColorConvert.string(color);
    Object.assign(drawData, { decorationY: heights, decorationHeight: size / 11, decorationColor });
  }
  return drawData;
};

// As the browser does with its own upright text, a line is put on a whole pixel, which keeps it sharp.
function onBaseline(pen, y, paint) {
  const { b, c, d, f } = pen.getTransform();
  const shift = b || c ? 0 : (Math.round(y * d + f) - (y * d + f)) / d;
  pen.translate(0, shift);
  paint();
  pen.translate(0, -shift);
}

CanvasRenderingContext2D.prototype.fillText = function ({ path, images }, _, y) {
  const shown = this.globalCompositeOperation === "destination-in" ? [] : images; // each would erase the rest
  onBaseline(this, y, () => [this.fill(path), shown.forEach((image) => this.drawImage(...image))]);
};

CanvasRenderingContext2D.prototype.strokeText = function ({ path }, _, y) {
  onBaseline(this, y, () => this.stroke(path));
};

async function row({ glyphs, pictures, ...place }, outlines) {
  const path = new Path2D();
  for (const [shape, e, f, scale] of glyphs) path.addPath(outlines[shape], { a: scale, d: -scale, e, f });
  const images = pictures.map(([src, ...box]) => [Object.assign(new Image(), { src }), ...box]);
  for (const [image] of images) await image.decode();
  return { ...place, text: { path, images } };
}

// A canvas goes on with its last colour when it is given one that it does not know.
function checkColours(value) {
  if (typeof value === "string" && value && value !== "none" && !CSS.supports("color", value)) {
    throw `"${value}" is not a colour`;
  }
  if (value && typeof value === "object") (Array.isArray(value) ? value : [value.color, value.stops]).forEach(checkColours);
}

async function prepare(node, urls) {
  checkColours([node.fill, node.stroke, node.shadow, node.innerShadow]);
  const located = (paint) => paint?.url && (paint.url = urls[paint.url]);
  [node, node.fill, node.stroke].flat().forEach(located);
  // On export, Leafer clips only a picture that is moved or scaled. Any other spills out of its frame, and has two shadows.
  for (const paint of [node.fill].flat()) {
    if (paint?.cut && node.shadow) paint.padding = 1e-4;
    if (["clip", "normal"].includes(paint?.mode) && !paint.size) paint.scale ??= 1;
  }
  if (node.tag === "Text") {
    const { shapes = [], lines = [], content = [0, 0, 0, 0] } = node.layout ?? {};
    const outlines = shapes.map((shape) => new Path2D(shape));
    const rows = await Promise.all(lines.map((line) => row(line, outlines)));
    Object.assign(node, { data: { layout: { rows, content } }, placeholder: undefined });
    delete node.layout;
  }
  for (const child of node.children ?? []) await prepare(child, urls);
}

// Draws one scene with Leafer and PUTs its pixels to `scratch`. Resolves to what went wrong, or to null.
window.draw = async function ({ page, pictures, x, y, width, height, pixel_ratio: pixelRatio, scratch }) {
  const loadImage = Platform.origin.loadImage;
  let fault = null;
  // Leafer leaves a blank where a picture did not load, and reports success.
  Platform.origin.loadImage = (url, ...rest) =>
    loadImage(url, ...rest).catch((error) => {
      fault = "a picture did not load";
      throw error;
    });
  // It only logs an error of its own, and then draws a blank page or waits for ever.
  const logged = new Promise((resolve) => (console.error = (...said) => resolve({ error: said.join(" ") })));
  const leafer = new Leafer({ width: 1, height: 1, pixelRatio: 1 });
  try {
    await prepare(page, pictures);
    leafer.add(page);
    // Without `screenshot`, a shadow or a stroke on the page makes the picture larger.
    const screenshot = { x, y, width: Math.ceil(width / pixelRatio), height: Math.ceil(height / pixelRatio) };
    const result = await Promise.race([logged, leafer.children[0].export("canvas", { pixelRatio, screenshot })]);
    if (result.error || fault) return fault ?? String(result.error);
    const pen = result.data.view.getContext("2d");
    const rows = Math.ceil(STRIP_BYTES / 4 / width);
    for (let top = 0; top < height; top += rows) {
      const { data } = pen.getImageData(0, top, width, Math.min(rows, height - top));
      await fetch(scratch, { method: "PUT", body: new Blob([data]) });
    }
    if (pen.isContextLost()) return "the canvas is larger than the browser allows";
    result.data.destroy();
    return null;
  } catch (error) {
    return String(error);
  } finally {
    leafer.destroy(true);
    Resource.destroy();
    Platform.origin.loadImage = loadImage;
    if (width * height > 2e6) setTimeout(gc);
  }
};
