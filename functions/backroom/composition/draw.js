class TooLong extends Error {}

// A customer's text at the largest size, down to half the template's, at which all of it stays in its box.
function fitted({ filled, ...text }) {
  const { width, height, fontSize = 12 } = text;
  const wraps = text.textWrap !== "none";
  if (!width || (wraps && !height)) return text;
  for (let percent = 100; percent >= 50; percent -= 2) {
    const smaller = { ...text, fontSize: (fontSize * percent) / 100 };
    if (typeof text.lineHeight === "number") smaller.lineHeight = (text.lineHeight * percent) / 100;
    const free = { ...smaller, width: wraps ? width : undefined, height: undefined, textOverflow: "show" };
    const measure = (words) => new LeaferUI.Text({ ...free, text: words }).boxBounds;
    const taken = measure(text.text);
    // One line may always stand, though a designer drew the box tighter than a line's height.
    if ((wraps || taken.width <= width) && (!height || taken.height <= Math.max(height, measure("x").height))) return smaller;
  }
  throw new TooLong(filled);
}

// Leafer rounds a fractional size its own way, and its option for a JPEG's background drops the page's own fill.
function encoded(drawn, width, height, format) {
  let canvas = drawn;
  if (format === "jpeg" || drawn.width !== width || drawn.height !== height) {
    canvas = Object.assign(document.createElement("canvas"), { width, height });
    const pen = Object.assign(canvas.getContext("2d"), { fillStyle: "#fff" });
    if (format === "jpeg") pen.fillRect(0, 0, width, height);
    pen.drawImage(drawn, 0, 0);
  }
  return new Promise((resolve) => canvas.toBlob(resolve, `image/${format}`, 0.95));
}

// Draws one scene with Leafer and PUTs the picture to `target`. Resolves to what went wrong, or to null.
async function draw({ page, pictures, fonts, width, height, pixel_ratio: pixelRatio, format, target }) {
  const { Leafer, Platform, Resource } = LeaferUI;
  const loadImage = Platform.origin.loadImage;
  const faces = fonts.map(({ family, path, weight, style }) => new FontFace(family, `url(${path})`, { weight, style }));
  let fault = null;
  // Leafer leaves a blank where a picture did not load, and reports success.
  Platform.origin.loadImage = (url, ...rest) =>
    loadImage(url, ...rest).catch((error) => {
      fault = "a picture did not load";
      throw error;
    });
  const leafer = new Leafer({ width: 1, height: 1, pixelRatio: 1 });
  try {
    for (const face of faces) document.fonts.add(await face.load());
    const scene = JSON.stringify({ ...page, x: 0, y: 0 }, (name, value) => {
      if (value?.tag === "Text" && value.filled) return fitted(value);
      return name === "url" && Object.hasOwn(pictures, value) ? pictures[value] : value;
    });
    leafer.add(JSON.parse(scene));
    // Without `screenshot`, a shadow or a stroke on the page makes the picture larger.
    const screenshot = { x: 0, y: 0, width: Math.ceil(page.width), height: Math.ceil(page.height) };
    const result = await leafer.children[0].export("canvas", { pixelRatio, screenshot });
    if (result.error) return String(result.error);
    const body = await encoded(result.data.view, width, height, format);
    if (!body) return "the canvas is larger than the browser allows";
    if (!fault) await fetch(target, { method: "PUT", body });
    return fault;
  } catch (error) {
    return error instanceof TooLong ? { tooLong: error.message } : String(error);
  } finally {
    leafer.destroy(true);
    Resource.destroy();
    for (const face of faces) document.fonts.delete(face);
    Platform.origin.loadImage = loadImage;
  }
}
