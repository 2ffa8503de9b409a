// A template's JSON, which is the editor's only state. Each change returns a copy and leaves all else as it was.

/**
 * @typedef {Record<string, any>} Node an element of a scene
 * @typedef {Record<string, any>} Design a template as `PUT /v1/templates/{id}` takes it
 * @typedef {number[]} Position an element's index in each list of `children`, from the page down
 * @typedef {{page: number, position: Position}} Place `page` counts from 0
 */

const EXPORT_WRAPPERS = ["App", "Leafer"];

/** @type {(design: Design) => Node[]} */
export const scenesOf = (design) => design.pages ?? [design.scene];

/** @type {(design: Design, scenes: Node[]) => Design} */
export const withScenes = (design, scenes) =>
  design.pages || scenes.length > 1
    ? patched(design, { scene: undefined, pages: scenes })
    : patched(design, { scene: scenes[0] });

/** The element that is drawn as the page. @type {(scene: Node) => Node} */
export const pageOf = (scene) => (EXPORT_WRAPPERS.includes(scene.tag) ? pageOf(scene.children[0]) : scene);

/** @type {(scene: Node) => Position} */
const pagePosition = (scene) => (EXPORT_WRAPPERS.includes(scene.tag) ? [0, ...pagePosition(scene.children[0])] : []);

/** @type {(page: Node, position: Position) => Node} */
export const nodeAt = (page, position) => position.reduce((node, index) => node?.children?.[index], page);

/** @type {(node: Node, position: Position, change: (node: Node) => Node) => Node} */
export const changedAt = (node, [index, ...rest], change) =>
  index === undefined
    ? change(node)
    : { ...node, children: node.children.with(index, changedAt(node.children[index], rest, change)) };

/** @type {(design: Design, index: number, change: (page: Node) => Node) => Design} */
export function withPage(design, index, change) {
  const scenes = scenesOf(design);
  return withScenes(design, scenes.with(index, changedAt(scenes[index], pagePosition(scenes[index]), change)));
}

/** A copy with these properties. One that is undefined is removed. @type {(node: Node, changes: Node) => Node} */
export const patched = (node, changes) =>
  Object.fromEntries(Object.entries({ ...node, ...changes }).filter(([, value]) => value !== undefined));

/** @type {(node: Node, changes: Node) => Node} */
export function withData(node, changes) {
  const data = patched(node.data ?? {}, changes);
  return patched(node, { data: Object.keys(data).length ? data : undefined });
}

/** The node and its descendants. @type {(node: Node, position?: Position) => {node: Node, position: Position}[]} */
export const descendants = (node, position = []) => [
  { node, position },
  ...childrenOf(node).flatMap((child, index) => descendants(child, [...position, index])),
];

/** @type {(node: Node) => Node[]} */
export const childrenOf = (node) => node.children || [];

/** @type {(design: Design) => (Place & {node: Node})[]} */
export const allElements = (design) =>
  scenesOf(design).flatMap((scene, page) => descendants(pageOf(scene)).map((each) => ({ ...each, page })));

/**
 * Replaces an element wherever it is now, since the user may go on editing during an upload.
 * @type {(design: Design, node: Node, replacement: Node) => Design}
 */
export function withReplaced(design, node, replacement) {
  const place = allElements(design).find((each) => each.node === node);
  if (!place) throw new Error("the element was changed during the upload; choose the picture again");
  return withPage(design, place.page, (page) => changedAt(page, place.position, () => replacement));
}

/** @type {(one: Position, other: Position) => boolean} */
export const isSame = (one, other) => `${one}` === `${other}`;

/** @type {(inner: Position, outer: Position) => boolean} */
export const isInside = (inner, outer) => inner.length > outer.length && isSame(inner.slice(0, outer.length), outer);

/**
 * The place that an error's JSON path, such as "pages[1].children[2].fill", leads to.
 * @type {(design: Design, path: string) => Place | undefined}
 */
export function placeAtPath(design, path) {
  const found = path.match(/^(?:scene|pages\[(\d+)\])((?:\.children\[\d+\])*)/);
  const page = Number(found?.[1] ?? 0);
  if (!found || !scenesOf(design)[page]) return undefined;
  const fromScene = (found[2].match(/\d+/g) ?? []).map(Number);
  return { page, position: fromScene.slice(pagePosition(scenesOf(design)[page]).length) };
}

/**
 * Drops the pictures that the edits have left unused. One that `stored` has without using it stays.
 * @type {(design: Design, stored?: Design) => Design}
 */
export function withoutUnusedAssets(design, stored) {
  const [now, before] = [design, stored].map((each) => JSON.stringify(each ? scenesOf(each) : []));
  /** @type {(url: string, json: string) => boolean} */
  const isIn = (url, json) => json.includes(JSON.stringify(url));
  const isKept = (/** @type {string} */ url) => isIn(url, now) || (stored?.assets?.[url] && !isIn(url, before));
  return { ...design, assets: Object.fromEntries(Object.entries(design.assets ?? {}).filter(([url]) => isKept(url))) };
}
