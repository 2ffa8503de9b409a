// The edits that change which elements and pages there are, and their order.

import { changedAt, childrenOf, nodeAt, patched, scenesOf, withPage, withScenes } from "./design.js";
import { keysOf, withOwnKeys } from "./elements.js";
import { moved } from "./paper.js";

/**
 * @import {Node, Position} from "./design.js"
 * @import {Workspace} from "./workspace.js"
 */

const COPY_OFFSET_MM = 3;
const PARENT_TAGS = ["Frame", "Box", "Group"];

/** The parent's children as they are drawn, from the back, each with its index. @param {Node} parent */
export const inDrawingOrder = (parent) =>
  [...childrenOf(parent).entries()].sort(([, one], [, other]) => (one.zIndex ?? 0) - (other.zIndex ?? 0));

/**
 * Adds the nodes in front of all else in the parent, and selects them.
 * @param {Workspace} workspace
 * @param {Node[]} nodes
 * @param {Position} [parent]
 */
export function add(workspace, nodes, parent = [], design = workspace.design) {
  if (!nodes.length) return;
  const [page, taken] = [framed(workspace.page), keysOf(design)];
  const siblings = childrenOf(nodeAt(page, parent));
  const zIndex = Math.max(0, ...siblings.map((each) => each.zIndex ?? 0)) || undefined;
  const children = [...siblings, ...nodes.map((node) => patched(withOwnKeys(node, taken), { zIndex }))];
  const selection = nodes.map((_, index) => [...parent, siblings.length + index]);
  const changed = changedAt(page, parent, (node) => ({ ...node, children }));
  workspace.edit({ design: withPage(design, workspace.pageIndex, () => changed), selection });
}

/** A page that is a plain shape can hold nothing, so it is put in a Frame. @type {(page: Node) => Node} */
const framed = (page) =>
  PARENT_TAGS.includes(page.tag)
    ? page
    : { tag: "Frame", width: page.width, height: page.height, fill: "", children: [{ ...page, x: 0, y: 0 }] };

/** @type {(workspace: Workspace, node: Node) => Node} */
const copyOf = (workspace, node) => patched(moved(node, COPY_OFFSET_MM * workspace.paper.unit), { locked: undefined });

/** @param {Workspace} workspace */
export function duplicate(workspace) {
  const copies = workspace.selected.map((node) => copyOf(workspace, node));
  add(workspace, copies, workspace.selection[0]?.slice(0, -1));
}

/** @param {Workspace} workspace */
export function copy(workspace) {
  if (workspace.selection.length) workspace.clipboard = workspace.selected;
}

/** The node, moved on until it does not lie exactly on another. @type {(workspace: Workspace, node: Node) => Node} */
export const inFreePlace = (workspace, node) =>
  childrenOf(workspace.page).some(({ x = 0, y = 0 }) => x === (node.x ?? 0) && y === (node.y ?? 0))
    ? inFreePlace(workspace, copyOf(workspace, node))
    : node;

/** @param {Workspace} workspace */
export function paste(workspace) {
  const copies = workspace.clipboard.map((node) => inFreePlace(workspace, node));
  add(workspace, copies);
}

/** @param {Workspace} workspace */
export function remove(workspace) {
  const removed = new Set(workspace.selection.filter((each) => !workspace.isLocked(each)).map(String));
  /** @type {(node: Node, position: Position) => Node} */
  function pruned(node, position) {
    const kept = childrenOf(node).flatMap((child, index) =>
      removed.has(`${[...position, index]}`) ? [] : [pruned(child, [...position, index])],
    );
    return node.children ? { ...node, children: kept } : node;
  }
  if (removed.size) workspace.editPage((page) => pruned(page, []), { selection: [] });
}

/** @param {Workspace} workspace */
export function toggleLock(workspace) {
  const locked = workspace.selected.every((node) => node.locked) ? undefined : true;
  if (workspace.selection.length) workspace.editSelected((node) => patched(node, { locked }));
}

/**
 * Moves the selection among its siblings. The order is then written as the order of `children` alone.
 * @param {Workspace} workspace
 * @param {number} steps towards the front. Infinity goes all the way
 */
export function reorder(workspace, steps) {
  if (!workspace.selection.length) return;
  const parent = workspace.selection[0].slice(0, -1);
  const before = inDrawingOrder(nodeAt(workspace.page, parent));
  const distance = Math.sign(steps) * (Math.min(Math.abs(steps), before.length) + 0.5);
  const ranked = before.map(([index, node], rank) => {
    const isSelected = workspace.isSelected([...parent, index]);
    return { node, isSelected, rank: isSelected ? rank + distance : rank };
  });
  ranked.sort((one, other) => one.rank - other.rank);
  const children = ranked.map(({ node }) => ("zIndex" in node ? patched(node, { zIndex: undefined }) : node));
  const selection = ranked.flatMap(({ isSelected }, index) => (isSelected ? [[...parent, index]] : []));
  workspace.editPage((page) => changedAt(page, parent, (node) => ({ ...node, children })), { selection });
}

/**
 * The product photo stays with the page that it shows.
 * @type {(workspace: Workspace, scenes: Node[], pageIndex: number) => void}
 */
function setPages(workspace, scenes, pageIndex) {
  const photo = workspace.design.product_photo;
  const shown = scenes.indexOf(scenesOf(workspace.design)[(photo?.page ?? 1) - 1]);
  const product_photo = photo && { ...photo, page: Math.max(0, shown) + 1 };
  const design = patched(withScenes(workspace.design, scenes), { product_photo });
  workspace.edit({ design, pageIndex, selection: [] });
}

/** @type {(workspace: Workspace, scene: Node) => void} */
function insertPage(workspace, scene) {
  const index = workspace.pageIndex + 1;
  setPages(workspace, scenesOf(workspace.design).toSpliced(index, 0, scene), index);
}

/** @param {Workspace} workspace */
export function addPage(workspace) {
  const { width, height } = workspace.page;
  insertPage(workspace, { tag: "Frame", width, height, fill: "#ffffff", children: [] });
}

/** @param {Workspace} workspace */
export const duplicatePage = (workspace) =>
  insertPage(workspace, withOwnKeys(workspace.page, keysOf(workspace.design)));

/** @param {Workspace} workspace */
export function removePage(workspace) {
  const { design, pageIndex } = workspace;
  setPages(workspace, scenesOf(design).toSpliced(pageIndex, 1), Math.max(0, pageIndex - 1));
}

/** @type {(workspace: Workspace, step: 1 | -1) => void} */
export function movePage(workspace, step) {
  const [scenes, from] = [scenesOf(workspace.design), workspace.pageIndex];
  setPages(workspace, scenes.with(from, scenes[from + step]).with(from + step, scenes[from]), from + step);
}
