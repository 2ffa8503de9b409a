// Snaps a dragged element to the guides, and to the edges and middles of other elements. All lengths are screen pixels.

import { Group, Line } from "leafer-editor";
import { COLOURS } from "./guides.js";

/**
 * @import {IUI} from "leafer-editor"
 * @import {Box} from "../model/paper.js"
 * @typedef {"x" | "y"} Axis
 */

const SNAP_DISTANCE = 6;
const LINE_LENGTH = 10_000;

/** The start, the middle and the end. @type {(box: Box, axis: Axis) => number[]} */
export function stops(box, axis) {
  const size = axis === "x" ? box.width : box.height;
  return [box[axis], box[axis] + size / 2, box[axis] + size];
}

export class Snapping {
  lines = new Group({ hittable: false });
  /** Whether the user holds the key that keeps an element's proportions. */
  keepsRatio = false;

  /** @param {() => Box[]} targets the boxes to snap to at this moment */
  constructor(targets) {
    this.targets = targets;
  }

  /**
   * Corrects a move, which is in the units of the target's parent.
   * @param {{target: IUI, x: number, y: number}} move
   */
  move({ target, x, y }) {
    this.lines.clear();
    const [step, box] = [target.getWorldPointByLocal({ x, y }, undefined, true), target.getBounds("box", "world")];
    for (const axis of /** @type {Axis[]} */ (["x", "y"])) {
      const reached = stops(box, axis).map((stop) => stop + step[axis]);
      step[axis] += this.#snapOffset(axis, reached);
    }
    return target.getLocalPoint(step, undefined, true);
  }

  /**
   * Corrects the resizing of an upright element.
   * @param {{target: IUI, origin: any, scaleX: number, scaleY: number}} resize
   * @param {number} handle clockwise, from 0 at the top left to 7 on the left
   */
  resize({ target, origin, scaleX, scaleY }, handle) {
    this.lines.clear();
    const { a, b, d } = target.worldTransform;
    if (Math.abs(b) > 1e-6 || a < 0 || d < 0) return { scaleX, scaleY };
    const [fixed, box] = [target.getWorldPoint(origin), target.getBounds("box", "world")];
    const draggedStop = { x: [0, null, 2, 2, 2, null, 0, 0][handle], y: [0, 0, 0, null, 2, 2, 2, null][handle] };
    /** @type {(axis: Axis, scale: number) => number} */
    const snapped = (axis, scale) => {
      const stop = draggedStop[axis];
      const length = stop === null ? 0 : stops(box, axis)[stop] - fixed[axis];
      return Math.abs(length) < 1 ? scale : scale + this.#snapOffset(axis, [fixed[axis] + length * scale]) / length;
    };
    if (!target.lockRatio && !this.keepsRatio) return { scaleX: snapped("x", scaleX), scaleY: snapped("y", scaleY) };
    const factor = draggedStop.x === null ? snapped("y", scaleY) / scaleY : snapped("x", scaleX) / scaleX;
    return { scaleX: scaleX * factor, scaleY: scaleY * factor };
  }

  /**
   * How far to go so that one of the points meets a target, which is then shown by a line.
   * @type {(axis: Axis, points: number[]) => number}
   */
  #snapOffset = (axis, points) => {
    let best = { distance: SNAP_DISTANCE, at: Number.NaN };
    for (const at of this.targets().flatMap((box) => stops(box, axis))) {
      for (const point of points)
        if (Math.abs(at - point) < Math.abs(best.distance)) best = { distance: at - point, at };
    }
    if (Number.isNaN(best.at)) return 0;
    const rotation = axis === "x" ? 90 : 0;
    this.lines.add(new Line({ [axis]: best.at, width: LINE_LENGTH, rotation, stroke: COLOURS.cut }));
    return best.distance;
  };
}
