// Builds Leafer's elements from a page's JSON. They are only a view: no more than a gesture's result is saved.

import { Group, Text, UI } from "leafer-editor";
import { SAMPLE_PHOTO } from "../../composition/preview/values.js";
import { childrenOf, patched } from "../model/design.js";
import { BLANK_PICTURE, isPicture, isRequired, keepsRatio, kindOf, pictureOf } from "../model/elements.js";

/**
 * @import {IUI} from "leafer-editor"
 * @import {Design, Node, Position} from "../model/design.js"
 * @import {Media} from "../model/media.js"
 */

const WEIGHTS = ["thin", "extra-light", "light", "normal", "medium", "semi-bold", "bold", "extra-bold", "black"];
const PLACEMENT = "x y offsetX offsetY around origin scale scaleX scaleY rotation skewX skewY".split(" ");
/** What another editor may have stored about how an element reacts. It must not change how this one works. */
const BEHAVIOUR =
  /^(hit.*|drag.*|edit.*|resize.*|.*Range|cursor|event|states?|lazy|matrix|text(Editing|Box)|childlessJSON)$/;
const MIN_TEXT_SCALE = 1 / 3;
const PIXEL_MODES = ["clip", "normal", "repeat"];

/** @param {string} svg */
const svgUrl = (svg) => `data:image/svg+xml,${encodeURIComponent(svg)}`;
const PHOTO = {
  type: "image",
  mode: "cover",
  url: svgUrl(SAMPLE_PHOTO.replace("<svg", '<svg width="600" height="600"')),
};
const LOADING = { type: "solid", color: "#8883" };
const QR = {
  type: "image",
  mode: "fit",
  url: svgUrl(`<svg xmlns="http://www.w3.org/2000/svg" width="290" height="290" viewBox="0 0 29 29">
    <path d="M4.5 4.5h6v6h-6zm14 0h6v6h-6zm-14 14h6v6h-6z" fill="none" stroke="#000"/>
    <path d="M6 6h3v3H6zm14 0h3v3h-3zM6 20h3v3H6z"/>
    <path d="M13 4v21m3-20v20M4 13h21M5 16h20m-6 3h6m-7 3h7m-6 2.5h6" stroke="#000"
      stroke-dasharray="2 1 1 2 3 1"/></svg>`),
};

/** @type {(node: Node) => number} */
export const weightOf = ({ fontWeight }) => Number(fontWeight) || 100 * (WEIGHTS.indexOf(fontWeight) + 1) || 400;

/** @type {(node: Node, names: string[]) => Node} */
const without = (node, names) => Object.fromEntries(Object.entries(node).filter(([name]) => !names.includes(name)));

/**
 * @param {Design} design
 * @param {Node} page
 * @param {Media} media
 * @returns {{root: IUI, positions: Map<IUI, Position>}} `positions` has every element that stands for a node
 */
export function draw(design, page, media) {
  /** @type {Map<IUI, Position>} */
  const positions = new Map();

  /** @type {(node: Node, position: Position, isInLocked: boolean) => IUI} */
  function build(node, position, isInLocked) {
    const locked = position.length > 0 && (isInLocked || Boolean(node.locked));
    const properties = { ...appearance(node, design, media), ...behaviour(node, position, locked) };
    const element = node.tag === "Text" && node.data?.curve ? curved(properties, node.data.curve) : UI.one(properties);
    positions.set(element, position);
    for (const [index, child] of childrenOf(node).entries()) element.add(build(child, [...position, index], locked));
    return element;
  }
  return { root: build(without(page, PLACEMENT), [], false), positions };
}

/** @type {(node: Node, position: Position, locked: boolean) => Node} */
function behaviour(node, position, locked) {
  if (!position.length) return { editable: false };
  const hasChildren = childrenOf(node).length > 0;
  // Resizing these would rewrite their paths or children. Scaling them changes two numbers.
  const isScaled = hasChildren || node.path || node.points;
  return {
    editable: true,
    locked,
    hittable: !locked,
    lockRatio: keepsRatio(node),
    ...(node.tag === "Text" && { hitFill: "all", hitBox: true }),
    ...(node.tag === "Line" && { hitRadius: 8 }),
    ...(hasChildren && { hitChildren: false }),
    ...(isScaled && { editOuter: "EditTool", editConfig: { editSize: "scale" } }),
  };
}

/** @type {(node: Node, design: Design, media: Media) => Node} */
function appearance(node, design, media) {
  const isKept = (/** @type {[string, unknown]} */ [name, value]) => value !== null && !BEHAVIOUR.test(name);
  const own = structuredClone(Object.fromEntries(Object.entries(without(node, ["children", "data"])).filter(isKept)));
  const kind = kindOf(node);
  const placeholder = kind === "photo" ? PHOTO : LOADING;

  /** @type {(paint: any) => any} */
  function shown(paint) {
    if (Array.isArray(paint)) return paint.map(shown);
    if (!isPicture(paint) || paint.url.startsWith("data:")) return paint === "none" ? "" : paint;
    const picture = media.picture(design, paint.url);
    if (!picture) return placeholder;
    // These modes measure in the picture's pixels, and the screen's copy has fewer.
    const { x = 1, y = 1 } = typeof paint.scale === "number" ? { x: paint.scale, y: paint.scale } : (paint.scale ?? {});
    const isInPixels = PIXEL_MODES.includes(paint.mode) && !paint.size;
    const scale = isInPixels ? { x: x / picture.scale, y: y / picture.scale } : paint.scale;
    return patched(paint, { url: picture.image, format: undefined, scale });
  }

  const changes = /** @type {Node} */ ({ fill: shown(own.fill), stroke: node.data?.cut ? "" : shown(own.stroke) });
  if (node.tag === "Image" && node.url && !node.url.startsWith("data:")) {
    const { width = 100, height = 100 } = media.picture(design, node.url) ?? {};
    const scale = node.width / width || node.height / height || 1;
    const mode = kind === "photo" ? "cover" : node.data?.choices?.url ? "fit" : "stretch";
    const size = { width: node.width || width * scale, height: node.height || height * scale };
    Object.assign(changes, size, { tag: "Rect", url: undefined, fill: shown({ type: "image", url: node.url, mode }) });
  }
  if (kind === "photo" && (pictureOf(node)?.url ?? BLANK_PICTURE) === BLANK_PICTURE) {
    changes.fill = { ...PHOTO, mode: pictureOf(node)?.mode ?? "cover" };
  }
  if (kind === "qr") changes.fill = [{ type: "solid", color: "#ffffff" }, QR];
  if (kind === "cut" && !changes.fill) Object.assign(changes, { hitStroke: "all", hitRadius: 8 });
  if (kind === "text") {
    const style = { family: node.fontFamily ?? "", weight: weightOf(node), italic: Boolean(node.italic) };
    Object.assign(changes, { fontFamily: media.font(design, style, `${node.text ?? ""}`), fontWeight: style.weight });
    const isFilled = isRequired(node) || node.data?.hideIfEmpty;
    if (isFilled && node.height && !node.data?.curve) Object.assign(changes, shrunkToFit(patched(own, changes)));
  }
  return patched(own, changes);
}

/** A customer's text shrinks until it fits its box, so its sample is shown like that. @type {(text: Node) => Node} */
function shrunkToFit(text) {
  const { fontSize = 12, lineHeight } = text;
  /** @param {number} share */
  const at = (share) => ({ fontSize: fontSize * share, lineHeight: lineHeight > 0 ? lineHeight * share : lineHeight });
  const fits = (/** @type {number} */ share) =>
    new Text(patched(text, { ...at(share), height: undefined })).boxBounds.height <= text.height + 0.5;
  let share = 1;
  while (share > MIN_TEXT_SCALE && !fits(share)) share -= 0.02;
  return at(share);
}

/**
 * Leafer cannot bend a text, so this is a box with one Text for each letter. The server's layout is the exact one.
 * @type {(text: Node, radius: number) => IUI}
 */
function curved(text, radius) {
  const { width, height, x: left, y: top } = new Text(text).boxBounds;
  const ofBox = [...PLACEMENT, "opacity", "visible", "zIndex", "editable", "locked", "hittable", "hitFill", "mask"];
  const style = without(text, [...ofBox, "width", "height", "padding", "letterSpacing", "textAlign", "verticalAlign"]);
  const { fontSize = 12, letterSpacing = 0, lineHeight = { type: "percent", value: 1.5 }, textAlign = "center" } = text;
  /** @type {(length: any) => number} */
  const inUnits = (length) => (length.type === "percent" ? length.value * fontSize : (length.value ?? length));
  const letters = new Group({ x: left + width / 2, y: top + height / 2 + radius });
  const lines = `${text.text ?? ""}`.split("\n");

  for (const [index, line] of lines.entries()) {
    const distance = radius - (index - (lines.length - 1) / 2) * inUnits(lineHeight);
    const glyphs = [...new Intl.Segmenter().segment(line)].map(({ segment }) => {
      const glyph = new Text({ ...style, text: segment === " " ? "\u00a0" : segment, lineHeight: fontSize });
      return { glyph, advance: glyph.boxBounds.width };
    });
    const length = glyphs.reduce((sum, { advance }) => sum + advance + inUnits(letterSpacing), -inUnits(letterSpacing));
    let along = { left: -width / 2, right: width / 2 - length }[/** @type {string} */ (textAlign)] ?? -length / 2;
    for (const { glyph, advance } of glyphs) {
      const angle = (along + advance / 2) / distance;
      const onArc = {
        x: distance * Math.sin(angle),
        y: -distance * Math.cos(angle),
        rotation: (angle * 180) / Math.PI,
      };
      letters.add(glyph);
      glyph.set({ ...onArc, around: { type: "px", x: advance / 2, y: 0.85 * fontSize } });
      along += advance + inUnits(letterSpacing);
    }
  }
  const box = UI.one({ ...without(text, Object.keys(style)), tag: "Box", width, height });
  box.add(letters);
  return box;
}
