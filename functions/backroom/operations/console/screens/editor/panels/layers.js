// The page's elements as a list, with the frontmost on top.

import * as mdi from "@mdi/js";
import { html } from "htm/preact";
import { useEffect, useRef } from "preact/hooks";
import { inDrawingOrder } from "../model/commands.js";
import { changedAt, isInside, isSame, patched } from "../model/design.js";
import { isSlot, kindOf, nameOf } from "../model/elements.js";
import { Icon, IconButton, KIND_ICONS } from "./icons.js";

/** @import {Node, Position} from "../model/design.js" */

const Alert = () => html`
  <span class="editor-alert" role="img" aria-label="Has a problem"><${Icon} path=${mdi.mdiAlert} /></span>
`;

/** @param {import("../screen.js").Editing & {marked: Position[]}} props */
export function Layers({ workspace, marked }) {
  const { selection } = workspace;
  const list = useRef(/** @type {HTMLElement | null} */ (null));
  useEffect(() => {
    const [box, row] = [list.current, list.current?.querySelector(".selected")];
    if (!box || !(row instanceof HTMLElement)) return;
    // Only the list is scrolled. On a phone, scrollIntoView would take the canvas from under the finger.
    box.scrollTop = Math.min(
      row.offsetTop,
      Math.max(box.scrollTop, row.offsetTop + row.offsetHeight - box.clientHeight),
    );
  }, [selection.join(" ")]);

  /** @type {(parent: Node, at: Position) => unknown} */
  const rows = (parent, at) =>
    inDrawingOrder(parent)
      .reverse()
      .map(([index, node]) => row(node, [...at, index]));

  /** @param {Node} node @param {Position} position */
  function row(node, position) {
    const [name, isSelected] = [nameOf(node), workspace.isSelected(position)];
    /** @param {MouseEvent} event */
    function select(event) {
      const others = event.shiftKey ? selection.filter((each) => !isSame(each, position)) : [];
      workspace.select(event.shiftKey && isSelected ? others : [...others, position]);
    }
    const change = (/** @type {Node} */ changes) =>
      workspace.editPage((page) => changedAt(page, position, (each) => patched(each, changes)));
    const isHidden = node.visible === false || node.visible === 0;
    const hasProblem = marked.some((each) => isSame(each, position) || isInside(each, position));
    return html`
      <li>
        <div class="editor-layer ${isSelected ? "selected" : ""} ${isSlot(node) ? "slot" : ""}">
          <button type="button" aria-pressed=${isSelected} onClick=${select}>
            <${Icon} path=${KIND_ICONS[kindOf(node)]} /><span>${name}</span>
          </button>
          ${hasProblem && html`<${Alert} />`}
          <${IconButton} icon=${isHidden ? mdi.mdiEyeOffOutline : mdi.mdiEyeOutline} label="Hide ${name}"
            pressed=${isHidden} onClick=${() => change({ visible: isHidden ? undefined : false })} />
          <${IconButton} icon=${node.locked ? mdi.mdiLock : mdi.mdiLockOpenVariantOutline} label="Lock ${name}"
            pressed=${Boolean(node.locked)} onClick=${() => change({ locked: node.locked ? undefined : true })} />
        </div>
        ${node.children?.length > 0 && html`<ul>${rows(node, position)}</ul>`}
      </li>
    `;
  }
  return html`
    <h2>Layers</h2>
    <ul ref=${list}>
      ${rows(workspace.page, [])}
      <li class="editor-layer ${selection.length ? "" : "selected"}">
        <button type="button" aria-pressed=${!selection.length} onClick=${() => workspace.select([])}>
          <${Icon} path=${mdi.mdiFileOutline} /><span>Page and background</span>
        </button>
      </li>
    </ul>
  `;
}
