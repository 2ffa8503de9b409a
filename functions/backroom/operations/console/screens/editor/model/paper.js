// A page's size on paper, and the changes to `print` that also change the scenes.

import { childrenOf, pageOf, patched, scenesOf, withPage } from "./design.js";

/**
 * @import {Design, Node} from "./design.js"
 * @typedef {{x: number, y: number, width: number, height: number}} Box
 * @typedef {ReturnType<typeof paperOf>} Paper
 */

export const MM_PER_INCH = 25.4;
export const MM_PER_POINT = MM_PER_INCH / 72;
export const SCREEN_PIXELS_PER_MM = 96 / MM_PER_INCH;
export const PRINT_DEFAULTS = { dpi: 300, bleed_mm: 0, safe_mm: 3 };
/** A picture prints sharply from this resolution. */
export const SHARP_DPI = 150;
const NEW_UNITS_PER_MM = 10;

/** @type {(value: number, decimals?: number) => number} */
export const rounded = (value, decimals = 4) => Number(value.toFixed(decimals)) + 0;

/** The bleed that the scene itself holds. @type {(print?: Record<string, any>) => number} */
const ownBleed = (print) => (print?.scene_has_bleed ? (print.bleed_mm ?? 0) : 0);

/** @type {(box: Box, by: number) => Box} */
export const inset = ({ x, y, width, height }, by) => ({
  x: x + by,
  y: y + by,
  width: width - 2 * by,
  height: height - 2 * by,
});

/**
 * Its boxes and `margin` are in the scene's units, of which `unit` make a millimetre.
 * @param {Design} design
 * @param {Node} page
 */
export function paperOf({ print }, { width, height }) {
  const unit = print ? width / (print.width_mm + 2 * ownBleed(print)) : SCREEN_PIXELS_PER_MM;
  const whole = { x: 0, y: 0, width, height };
  const trim = inset(whole, ownBleed(print) * unit);
  const margin = print ? (print.safe_mm ?? PRINT_DEFAULTS.safe_mm) * unit : 0;
  return { unit, margin, whole, trim, safe: inset(trim, margin), bleed: inset(trim, -(print?.bleed_mm ?? 0) * unit) };
}

/** @type {(print: Record<string, any>) => Design} */
export function blankDesign(print) {
  const [width, height] = [print.width_mm, print.height_mm].map((side) => rounded(side * NEW_UNITS_PER_MM));
  return { print, assets: {}, fonts: [], scene: { tag: "Frame", width, height, fill: "#ffffff", children: [] } };
}

/**
 * Changes print settings. Every element keeps its size on paper, and its distance from the top left of the trim.
 * @type {(design: Design, changes: Record<string, any>) => Design}
 */
export function withPrint(design, changes) {
  const print = patched(design.print, changes);
  const growth = ownBleed(print) - ownBleed(design.print);
  if (!growth && ["width_mm", "height_mm"].every((side) => print[side] === design.print[side])) {
    return { ...design, print };
  }
  /** @param {Node} page */
  function resized(page) {
    const { unit } = paperOf(design, page);
    const [width, height] = [print.width_mm, print.height_mm].map((mm) => rounded((mm + 2 * ownBleed(print)) * unit));
    const children = growth ? childrenOf(page).map((child) => moved(child, growth * unit)) : page.children;
    return patched(page, { width, height, children });
  }
  return { ...scenesOf(design).reduce((now, _, index) => withPage(now, index, resized), design), print };
}

/** Gives a design without `print` the size on paper that it has had so far. @type {(design: Design) => Design} */
export function withPrintSize(design) {
  const page = pageOf(scenesOf(design)[0]);
  const [width_mm, height_mm] = [page.width, page.height].map((side) => rounded(side / SCREEN_PIXELS_PER_MM, 2));
  return { ...design, print: { width_mm, height_mm } };
}

/** Moves it right and down. A `matrix` only repeats the old position. @type {(node: Node, by: number) => Node} */
export const moved = (node, by) =>
  patched(node, { x: rounded((node.x ?? 0) + by), y: rounded((node.y ?? 0) + by), matrix: undefined });
