class TooLong extends Error {}

// Words that no line may break, which leaves out the scripts that are written without spaces.
const WORD = /(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}ー])[\p{L}\p{M}\p{N}])+/gu;

// Shrinks a customer's text, down to half the template's size, until it stays in its box and on the page.
function fit(text, page) {
  const { fontSize, lineHeight, width, height, text: words, ...style } = text.toJSON();
  const wraps = width && style.textWrap !== "none";
  const measure = (what, within) =>
    new LeaferUI.Text({ ...style, ...text.get(["fontSize", "lineHeight"]), italic: false, textOverflow: "show", text: what, width: within }).boxBounds;
  // A design may let its own sample run over the edge, and then a customer's text may go as far.
  const room = new LeaferUI.Bounds(page.worldBoxBounds);
  text.text = text.data.sample;
  room.add(text.getBounds("content", "world")).spread(0.01);
  text.text = words;
  const longest = (words.match(WORD) ?? [""]).reduce((a, b) => (measure(a).width < measure(b).width ? b : a));
  for (let percent = 100; percent >= 50; percent -= 2) {
    text.fontSize = ((fontSize ?? 12) * percent) / 100;
    if (typeof lineHeight === "number") text.lineHeight = (lineHeight * percent) / 100;
    const fitsWidth = !width || measure(wraps ? longest : words).width <= width;
    // One line may always stand, though a designer drew the box tighter than a line's height.
    const fitsHeight = !height || measure(words, wraps ? width : undefined).height <= Math.max(height, measure("x").height);
    if (fitsWidth && fitsHeight && room.includes(text.getBounds("content", "world"))) return;
  }
  throw new TooLong(text.data.filled);
}

function* filledTexts(element) {
  if (element.tag === "Text" && element.data?.filled && element.text) yield element;
  for (const child of element.children ?? []) yield* filledTexts(child);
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
    const located = (name, value) => (name === "url" && Object.hasOwn(pictures, value) ? pictures[value] : value);
    leafer.add(JSON.parse(JSON.stringify(page), located));
    for (const text of filledTexts(leafer)) fit(text, leafer.children[0]);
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
