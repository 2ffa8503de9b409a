// What is being edited: the design with its history, the page that is shown, and the selection.

import { changedAt, isInside, isSame, nodeAt, pageOf, scenesOf, withPage } from "./design.js";
import { keysOf } from "./elements.js";
import { paperOf } from "./paper.js";

/**
 * @import {Design, Node, Place, Position} from "./design.js"
 * @typedef {{design: Design, pageIndex: number, selection: Position[]}} Snapshot
 */

const UNDO_STEPS = 200;
const MERGE_MS = 1500;

/** Sends "change" after anything in it has changed. */
export class Workspace extends EventTarget {
  /** @type {Snapshot[]} */
  past = [];
  /** @type {Snapshot[]} */
  future = [];
  /** @type {Position[]} */
  selection = [];
  /** @type {Node[]} */
  clipboard = [];
  /** @type {Set<string | undefined>} the keys that are stored, or that the user has typed */
  fixedKeys = new Set();
  pageIndex = 0;
  #lastEdit = { gesture: "", at: 0 };

  /** @param {Design} design @param {Design} [stored] */
  constructor(design, stored) {
    super();
    this.design = design;
    if (stored) this.fixedKeys = keysOf(stored);
  }

  get page() {
    return pageOf(scenesOf(this.design)[this.pageIndex]);
  }

  get paper() {
    return paperOf(this.design, this.page);
  }

  get selected() {
    return this.selection.map((position) => nodeAt(this.page, position));
  }

  /** Whether the element, or a group that it is in, is locked. @param {Position} position */
  isLocked(position) {
    return position.some((_, depth) => nodeAt(this.page, position.slice(0, depth + 1)).locked);
  }

  /**
   * Makes one step of the history. Quick changes with the same `gesture`, such as typing, share a step.
   * @param {Partial<Snapshot> & {design: Design}} next
   * @param {string} [gesture]
   */
  edit(next, gesture = "") {
    const [last, now] = [this.#lastEdit, { gesture: gesture && `${gesture} ${this.selection}`, at: Date.now() }];
    if (!gesture || now.gesture !== last.gesture || now.at - last.at > MERGE_MS) {
      this.past = [...this.past, this.#snapshot()].slice(-UNDO_STEPS);
    }
    [this.future, this.#lastEdit] = [[], now];
    this.#show(next);
  }

  /** @param {(page: Node) => Node} change @param {{selection?: Position[], gesture?: string}} [options] */
  editPage(change, { selection = this.selection, gesture } = {}) {
    this.edit({ design: withPage(this.design, this.pageIndex, change), selection }, gesture);
  }

  /** @param {(node: Node, index: number) => Node} change @param {string} [gesture] */
  editSelected(change, gesture) {
    /** @type {(page: Node, position: Position, index: number) => Node} */
    const changeOne = (page, position, index) => changedAt(page, position, (node) => change(node, index));
    this.editPage((page) => this.selection.reduce(changeOne, page), { gesture });
  }

  undo() {
    this.#restore(this.past, this.future);
  }

  redo() {
    this.#restore(this.future, this.past);
  }

  /**
   * A group stands for all that is in it, and a locked element can only be selected alone.
   * @param {Position[]} positions
   */
  select(positions) {
    const outermost = positions.filter((each) => !positions.some((other) => isInside(each, other)));
    this.#show({ selection: outermost.filter((each) => outermost.length === 1 || !this.isLocked(each)) });
  }

  /** @param {Position} position */
  isSelected(position) {
    return this.selection.some((each) => isSame(each, position));
  }

  /** @param {Place} place */
  goTo({ page, position }) {
    const exists = position.length && nodeAt(pageOf(scenesOf(this.design)[page]), position);
    this.#show({ pageIndex: page, selection: exists ? [position] : [] });
  }

  announce() {
    this.dispatchEvent(new Event("change"));
  }

  /** @param {Snapshot[]} from @param {Snapshot[]} to */
  #restore(from, to) {
    const snapshot = from.pop();
    if (!snapshot) return;
    to.push(this.#snapshot());
    this.#lastEdit = { gesture: "", at: 0 };
    this.#show(snapshot);
  }

  #snapshot() {
    return { design: this.design, pageIndex: this.pageIndex, selection: this.selection };
  }

  /** @param {Partial<Snapshot>} state */
  #show(state) {
    Object.assign(this, state);
    this.announce();
  }
}
