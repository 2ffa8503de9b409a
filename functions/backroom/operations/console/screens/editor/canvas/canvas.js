// The canvas: it shows the workspace's page in leafer-editor, and turns gestures into edits.

import { App, DragEvent, EditorEvent, Group, InnerEditorEvent, RenderEvent, ResizeEvent } from "leafer-editor";
import { isInside, isSame, nodeAt } from "../model/design.js";
import { SCREEN_PIXELS_PER_MM } from "../model/paper.js";
import { draw } from "./drawing.js";
import { geometryOf, withGeometry } from "./geometry.js";
import { guides, problemMark, sheet } from "./guides.js";
import { Snapping, stops } from "./snapping.js";

/**
 * @import {IUI} from "leafer-editor"
 * @import {Position} from "../model/design.js"
 * @import {Media} from "../model/media.js"
 * @import {Box} from "../model/paper.js"
 * @import {Workspace} from "../model/workspace.js"
 * @import {Geometry} from "./geometry.js"
 * @import {Axis} from "./snapping.js"
 */

const HANDLE_COLOUR = "#5b4bdb";
const DOUBLE_CLICK_MS = 300; // Leafer's own 120 ms between the clicks is too quick for many people
const FIT_PADDING = 32;

export class Canvas {
  showsGuides = true;
  snaps = true;
  /** @type {Map<IUI, Position>} */
  #positions = new Map();
  /** @type {Map<IUI, Geometry>} as it is in the JSON */
  #geometry = new Map();
  /** @type {Position[]} */
  #problems = [];
  #content = new Group();
  #overlay = new Group({ hittable: false });
  #snapping = new Snapping(() => this.#snapTargets());
  #stop = new AbortController();
  /** What is drawn, and the page's size and the zoom that were last shown. */
  #shown = { design: /** @type {unknown} */ (null), pageIndex: -1, size: "", zoom: 0, fittedZoom: 0 };
  #pointer = { isDown: false, skipsSnapping: false };
  #isSelecting = false;

  /** @param {HTMLElement} view @param {Workspace} workspace @param {Media} media */
  constructor(view, workspace, media) {
    this.workspace = workspace;
    this.media = media;
    const isTouch = matchMedia("(pointer: coarse)").matches;
    const isSnapping = () => this.snaps && this.editor.dragging && !this.#pointer.skipsSnapping;
    this.app = new App({
      view,
      mobile: isTouch,
      pointer: { tapTime: DOUBLE_CLICK_MS },
      editor: {
        stroke: HANDLE_COLOUR,
        strokeWidth: 1.5,
        pointSize: isTouch ? 18 : 10,
        middlePoint: { width: isTouch ? 22 : 14, height: isTouch ? 9 : 6 },
        circle: { pointType: "rotate" },
        circleDirection: "top",
        circleMargin: 18,
        keyEvent: false,
        skewable: false,
        flipable: false,
        beforeMove: (move) => !isSnapping() || this.#snapping.move(move),
        beforeScale: (resize) =>
          !isSnapping() || this.#snapping.resize(resize, Number(this.editor.editBox.dragPoint?.direction)),
      },
    });
    this.editor = this.app.editor;
    this.app.tree.addMany(this.#content, this.#overlay);
    this.app.sky.add(this.#snapping.lines);
    this.#listenToLeafer();
    this.#listenToBrowser(view);
    this.app.waitReady(() => this.#update());
  }

  close() {
    this.#stop.abort();
    this.app.destroy();
  }

  /** How large the page is shown. At 1, a millimetre is about a millimetre on the screen. */
  get zoom() {
    return (this.#scale * this.workspace.paper.unit) / SCREEN_PIXELS_PER_MM;
  }

  /** @param {number} factor */
  zoomBy(factor) {
    this.app.tree.zoom(this.#scale * factor);
  }

  fit() {
    if (!this.app.width || !this.app.height) return;
    this.app.tree.zoom({ ...this.workspace.paper.bleed }, Math.min(FIT_PADDING, this.app.width / 20));
    this.#shown.fittedZoom = this.#scale;
  }

  /** @param {"showsGuides" | "snaps"} option */
  toggle(option) {
    this[option] = !this[option];
    this.#drawOverlay();
    this.workspace.announce();
  }

  /** @param {Position[]} positions of the elements that a finding or an error is about */
  markProblems(positions) {
    this.#problems = positions;
    this.#drawOverlay();
  }

  /**
   * The one selected element in the page's units: `box` is upright and around it, and the rest is its own.
   * @returns {{box: Box, width: number, height: number, rotation: number, scale: number} | undefined}
   */
  measure() {
    const [element] = this.#selected();
    if (!element) return undefined;
    const { width, height } = element.getLayoutBounds("box", "page", true);
    const { a, b, c, d } = element.getTransform("page");
    const own = { width: Math.abs(width), height: Math.abs(height), rotation: element.rotation ?? 0 };
    return { box: element.getBounds("box", "page"), ...own, scale: Math.sqrt(Math.abs(a * d - b * c)) };
  }

  /** In the page's units. @param {number} x @param {number} y @param {string} [gesture] */
  move(x, y, gesture) {
    this.#transform((element) => element.moveWorld(x * this.#scale, y * this.#scale), gesture);
  }

  /** @param {number} scaleX @param {number} scaleY */
  resize(scaleX, scaleY) {
    this.#transform((element) => element.scaleOf("top-left", scaleX, scaleY, true));
  }

  /** @param {number} degrees */
  rotateTo(degrees) {
    this.#transform((element) => element.rotateOf("center", degrees - (element.rotation ?? 0)));
  }

  /**
   * Aligns one element with the trimmed page, or several with each other.
   * @param {Axis} axis
   * @param {number} stop 0, 1 or 2 for the start, the middle or the end
   */
  align(axis, stop) {
    const boxes = this.#selected().map((element) => element.getBounds("box", "page"));
    const edges = (boxes.length > 1 ? boxes : [this.workspace.paper.trim]).flatMap((box) => stops(box, axis));
    const line = Math.min(...edges) + ((Math.max(...edges) - Math.min(...edges)) * stop) / 2;
    this.#transform((element) => {
      const distance = (line - stops(element.getBounds("box", "page"), axis)[stop]) * this.#scale;
      element.moveWorld({ x: 0, y: 0, [axis]: distance });
    });
  }

  get #scale() {
    return this.app.tree.scaleX ?? 1;
  }

  /** @type {(position: Position) => IUI[]} */
  #elementsAt = (position) => [...this.#positions].flatMap(([element, at]) => (isSame(at, position) ? element : []));

  #selected() {
    return this.workspace.selection.flatMap(this.#elementsAt);
  }

  #listenToLeafer() {
    const { app, editor, workspace } = this;
    editor.on(EditorEvent.SELECT, () => {
      if (!this.#isSelecting) workspace.select(editor.list.map((element) => this.#positions.get(element) ?? []));
    });
    editor.on(InnerEditorEvent.CLOSE, () => setTimeout(() => this.#update()));
    app.on(DragEvent.END, () => this.#commit());
    app.on(ResizeEvent.RESIZE, () => [0, this.#scale].includes(this.#shown.fittedZoom) && this.fit());
    app.tree.on(RenderEvent.END, () => {
      if (this.#shown.zoom === this.#scale) return;
      this.#shown.zoom = this.#scale;
      workspace.announce();
    });
  }

  /** @param {HTMLElement} view */
  #listenToBrowser(view) {
    const options = { signal: this.#stop.signal, capture: true };
    const release = () => {
      this.#pointer.isDown = false;
      this.#snapping.lines.clear();
      setTimeout(() => this.#update()); // after Leafer has ended its gesture
    };
    /** @param {PointerEvent} event */
    const press = (event) => {
      // This makes a field apply what was typed in it, before the selection changes.
      if (event.target instanceof HTMLCanvasElement || !this.editor.innerEditing) view.focus({ preventScroll: true });
      this.#pointer.isDown = true;
    };
    /** @param {PointerEvent} event */
    const readKeys = (event) => {
      this.#pointer.skipsSnapping = event.ctrlKey || event.metaKey;
      this.#snapping.keepsRatio = event.shiftKey;
    };
    view.addEventListener("pointerdown", press, options);
    addEventListener("pointermove", readKeys, options);
    for (const type of ["pointerup", "pointercancel"]) addEventListener(type, release, options);
    view.addEventListener("input", () => this.#commitTyping(), { signal: options.signal });
    this.workspace.addEventListener("change", () => this.#update(), options);
    const redraw = () => {
      this.#shown.design = null;
      this.#update();
    };
    this.media.addEventListener("load", redraw, options);
  }

  /** @param {(element: IUI) => void} change @param {string} [gesture] */
  #transform(change, gesture) {
    for (const element of this.#selected()) if (!element.locked) change(element);
    this.#commit(gesture);
  }

  /** @param {string} [gesture] */
  #commit(gesture) {
    const { workspace } = this;
    const nodes = this.#selected().map((element, index) => {
      const [before, after] = [this.#geometry.get(element) ?? {}, geometryOf(element)];
      this.#geometry.set(element, after);
      return withGeometry(workspace.selected[index], before, after);
    });
    const hasChanged = nodes.some((node, index) => node !== workspace.selected[index]);
    if (hasChanged) workspace.editSelected((_, index) => nodes[index], gesture);
  }

  /** Leafer's text editor puts a zero-width space after each line break. */
  #commitTyping() {
    const typed = `${/** @type {any} */ (this.editor.element)?.text}`;
    const text = typed === "\n" ? "" : typed.replaceAll("\u200b", "");
    if (this.editor.innerEditing) this.workspace.editSelected((node) => ({ ...node, text }), "typing");
  }

  /** Brings the canvas in step with the workspace. It waits for the end of a gesture, which holds on to elements. */
  #update() {
    if (this.#stop.signal.aborted || !this.app.ready || this.#pointer.isDown) return;
    const { design, pageIndex, paper, selection } = this.workspace;
    const isOnSamePage = pageIndex === this.#shown.pageIndex;
    const isTyping = this.editor.innerEditing && document.activeElement?.matches("[contenteditable]");
    if (isTyping && isOnSamePage && selection.length) return;
    const isOutdated = design !== this.#shown.design || !isOnSamePage;
    this.#isSelecting = true;
    this.editor.closeInnerEditor();
    if (isOutdated) this.#drawPage();
    const selected = this.#selected();
    if (selected.length !== this.editor.list.length || !selected.every((each) => this.editor.hasItem(each))) {
      this.editor.select(selected);
    }
    this.#isSelecting = false;
    const size = JSON.stringify(paper.bleed);
    if (size !== this.#shown.size) this.fit();
    Object.assign(this.#shown, { design, pageIndex, size });
    if (isOutdated) this.workspace.announce(); // the panels read sizes from the canvas
  }

  #drawPage() {
    const { design, page, paper } = this.workspace;
    const [old, { root, positions }] = [[...this.#content.children], draw(design, page, this.media)];
    this.editor.cancel();
    this.editor.hoverTarget = undefined;
    this.#content.addMany(sheet(paper), root);
    this.app.tree.updateLayout(); // the new elements take over the old ones' pictures, which so are not loaded again
    for (const element of old) element.destroy();
    this.#positions = positions;
    this.#geometry = new Map([...positions.keys()].map((element) => [element, geometryOf(element)]));
    this.#drawOverlay();
  }

  #drawOverlay() {
    const { page, paper } = this.workspace;
    const cuts = [...this.#positions].flatMap(([element, at]) => (nodeAt(page, at)?.data?.cut ? element : []));
    this.#overlay.clear();
    if (this.showsGuides) this.#overlay.addMany(...guides(paper, cuts));
    this.#overlay.addMany(...this.#problems.flatMap(this.#elementsAt).map(problemMark));
  }

  #snapTargets() {
    const { selection, paper } = this.workspace;
    /** @param {Position} at */
    const movesAlong = (at) => selection.some((each) => isSame(each, at) || isInside(each, at) || isInside(at, each));
    const others = [...this.#positions].filter(([element, at]) => element.visible && !movesAlong(at));
    return [
      ...[paper.trim, paper.safe, paper.whole].map((box) => this.app.tree.getWorldBounds(box)),
      ...others.map(([element]) => element.getBounds("box", "world")),
    ];
  }
}
