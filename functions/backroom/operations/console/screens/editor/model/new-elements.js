// The elements that the tools add, each at a size that suits the page, and in its middle.

import { inset, MM_PER_INCH, MM_PER_POINT, rounded, SHARP_DPI } from "./paper.js";

/**
 * @import {Node} from "./design.js"
 * @import {Paper} from "./paper.js"
 * @typedef {(paper: Paper) => Node} NewElement
 */

const SHAPE_COLOUR = "#c2573a";
const INK = "#000000";
const QR_MM = 20;

/** @type {(paper: Paper, width: number, height: number) => Node} */
const centred = ({ trim }, width, height) => ({
  x: rounded(trim.x + (trim.width - width) / 2, 2),
  y: rounded(trim.y + (trim.height - height) / 2, 2),
  width: rounded(width, 2),
  height: rounded(height, 2),
});

/** @param {Paper} paper */
const shortSide = ({ trim }) => Math.min(trim.width, trim.height);

/** @type {(share: number, properties: Node) => NewElement} */
const square = (share, properties) => (paper) => ({
  ...properties,
  ...centred(paper, shortSide(paper) * share, shortSide(paper) * share),
});

/** @type {(properties: Node) => NewElement} */
const text = (properties) => (paper) => {
  const point = paper.unit * MM_PER_POINT;
  const fontSize = rounded(Math.max(6, Math.round(shortSide(paper) / 10 / point)) * point, 3);
  const style = { fontFamily: "Noto Sans", fontSize, fill: INK, textAlign: "center", verticalAlign: "middle" };
  const lineHeight = { type: "percent", value: 1.25 };
  const width = Math.min(paper.trim.width * 0.7, fontSize * 9);
  return { tag: "Text", ...properties, ...style, lineHeight, ...centred(paper, width, fontSize * 2) };
};

const PHOTO = { elementKey: "photo", faceSafe: true, fill: "#d9d4cc", data: { label: "Photo" } };
const CUT = { name: "Cut line", data: { cut: true } };

/** @type {Record<string, NewElement>} */
export const NEW_ELEMENTS = {
  photo: square(0.5, { tag: "Rect", ...PHOTO }),
  roundPhoto: square(0.5, { tag: "Ellipse", ...PHOTO }),
  customerText: text({ elementKey: "text", text: "Your words", data: { label: "Text" } }),
  text: text({ text: "Some words" }),
  rectangle: square(0.3, { tag: "Rect", fill: SHAPE_COLOUR }),
  ellipse: square(0.3, { tag: "Ellipse", fill: SHAPE_COLOUR }),
  star: square(0.3, { tag: "Star", corners: 5, innerRadius: 0.45, fill: SHAPE_COLOUR }),
  line(paper) {
    const { height, ...box } = centred(paper, paper.trim.width / 3, 0);
    return { tag: "Line", ...box, stroke: INK, strokeWidth: rounded(paper.unit / 2) };
  },
  qr(paper) {
    const side = Math.min(shortSide(paper) * 0.8, Math.max(QR_MM * paper.unit, shortSide(paper) / 4));
    return { tag: "Rect", ...centred(paper, side, side), lockRatio: true, data: { qr: "https://shop.example" } };
  },
  cut: (paper) => ({ tag: "Rect", ...inset(paper.trim, paper.unit), cornerRadius: shortSide(paper) / 10, ...CUT }),
};

/**
 * A bitmap starts no larger than it prints sharply.
 * @type {(url: string, picture: Api.ScreenPicture) => NewElement}
 */
export const picture =
  (url, { width, height, is_vector }) =>
  (paper) => {
    const fitting = 0.6 * Math.min(paper.trim.width / width, paper.trim.height / height);
    const scale = is_vector ? fitting : Math.min(fitting, (MM_PER_INCH / SHARP_DPI) * paper.unit);
    return { tag: "Image", url, ...centred(paper, width * scale, height * scale) };
  };
