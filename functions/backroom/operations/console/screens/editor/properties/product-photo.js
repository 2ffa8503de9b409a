// The photo of the blank product on which shoppers see their design, and a dialog to place the design on it.

import { html } from "htm/preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { drawOnProduct, loadImage } from "../../../../../composition/customizer/view/product.js";
import { Button } from "../../../components/button.js";
import { openDialog } from "../../../components/dialogs.js";
import { chooseFiles, PICTURE_TYPES } from "../../../data/files.js";
import { useLoad } from "../../../data/loading.js";
import { patched } from "../model/design.js";
import { rounded } from "../model/paper.js";
import { CheckControl, Section, SliderControl } from "./controls.js";

/**
 * @import {Placement} from "../../../../../composition/customizer/view/product.js"
 * @typedef {{photo: string, artwork: string, initial: Placement, close: (placement: Placement) => void}} PlacementProps
 */

const CORNER_NAMES = ["Top left", "Top right", "Bottom right", "Bottom left"];
const MIDDLE = [
  [0.3, 0.3],
  [0.7, 0.3],
  [0.7, 0.7],
  [0.3, 0.7],
];
/** @type {Record<string, number[]>} */
const KEY_STEPS = { ArrowLeft: [-0.005, 0], ArrowRight: [0.005, 0], ArrowUp: [0, -0.005], ArrowDown: [0, 0.005] };

/** @param {import("../screen.js").Editing & {artwork?: string}} props */
export function ProductPhotoSection({ workspace, media, artwork }) {
  const stored = workspace.design.product_photo;
  const set = (/** @type {object | undefined} */ product_photo) =>
    workspace.edit({ design: patched(workspace.design, { product_photo }) });
  /** @param {string} source */
  async function place(source) {
    const { image } = await media.loadPicture(source);
    const initial = stored ?? { corners: MIDDLE };
    const content = (/** @type {PlacementProps["close"]} */ close) =>
      html`<${PlacementEditor} photo=${image} artwork=${artwork} initial=${initial} close=${close} />`;
    const placement = await openDialog("Place the design on the product", content, { wide: true });
    if (placement) set({ ...placement, source, page: workspace.pageIndex + 1 });
  }
  async function choose() {
    const [file] = await chooseFiles(PICTURE_TYPES);
    if (file) await place((await media.uploadPicture(file)).source);
  }
  const add = html`<${Button} look="wide" disabled=${!artwork} onClick=${choose}>Add a product photo…<//>`;
  const ofStored = html`
    <${Button} disabled=${!artwork} onClick=${() => place(stored.source)}>Place this page…<//>
    <${Button} onClick=${() => set(undefined)}>Remove the photo<//>
  `;
  return html`
    <${Section} title="Product photo">
      <small class="wide">Shoppers see their design on this photo of the blank product. It is not printed.</small>
      ${stored ? ofStored : add}
    <//>
  `;
}

/** @param {number[][]} corners */
const isConvexAndClockwise = (corners) =>
  corners.every(([ax, ay], index) => {
    const [[bx, by], [cx, cy]] = [corners[(index + 1) % 4], corners[(index + 2) % 4]];
    return (bx - ax) * (cy - by) - (by - ay) * (cx - bx) > 0;
  });

/** @param {PlacementProps} props */
function PlacementEditor({ photo, artwork, initial, close }) {
  const [placement, setPlacement] = useState(initial);
  const images = useLoad(() => Promise.all([photo, artwork].map(loadImage)), "images", 0).data;
  const canvas = useRef(/** @type {HTMLCanvasElement | null} */ (null));
  useEffect(() => {
    if (images && canvas.current) drawOnProduct(canvas.current, images[0], images[1], placement);
  }, [images, placement]);
  const set = (/** @type {Partial<Placement>} */ changes) => setPlacement((now) => ({ ...now, ...changes }));

  /** @type {(corner: number[], index: number) => unknown} */
  function handle([x, y], index) {
    /** @param {number[]} point */
    function moveTo(point) {
      const inside = point.map((share) => rounded(Math.min(1, Math.max(0, share))));
      const corners = placement.corners.with(index, inside);
      if (isConvexAndClockwise(corners)) set({ corners });
    }
    /** @param {PointerEvent & {currentTarget: HTMLElement}} event */
    function drag({ currentTarget, pointerId, type, clientX, clientY }) {
      if (type === "pointerdown") return currentTarget.setPointerCapture(pointerId);
      const box = canvas.current?.getBoundingClientRect();
      if (box && currentTarget.hasPointerCapture(pointerId))
        moveTo([(clientX - box.x) / box.width, (clientY - box.y) / box.height]);
    }
    /** @param {KeyboardEvent} event */
    function nudge(event) {
      const step = KEY_STEPS[event.key];
      if (!step) return;
      event.preventDefault();
      moveTo([x + step[0], y + step[1]]);
    }
    return html`
      <button type="button" aria-label="${CORNER_NAMES[index]} corner"
        style=${{ left: `${x * 100}%`, top: `${y * 100}%` }}
        onPointerDown=${drag} onPointerMove=${drag} onKeyDown=${nudge}></button>
    `;
  }
  const sag = html`
    <${SliderControl} label="Curve of the rim" min=${-0.3} max=${0.3} step=${0.01} value=${placement.mug?.sag}
      onChange=${(/** @type {number} */ value) => set({ mug: { sag: value } })} />
  `;
  return html`
    <p>Drag the four corners to where the print is. On a mug, put them on its left and right outline.</p>
    <div class="editor-product"><canvas ref=${canvas}></canvas>${placement.corners.map(handle)}</div>
    <${CheckControl} label="It wraps round a mug" value=${placement.mug}
      onChange=${(/** @type {boolean} */ isMug) => set({ mug: isMug ? { sag: 0.05 } : null })} />
    ${placement.mug && sag}
    <${CheckControl} label="The product is dark" value=${placement.shaded === false}
      onChange=${(/** @type {boolean} */ isDark) => set({ shaded: !isDark })} />
    <div><${Button} look="primary" onClick=${() => close(placement)}>Done<//></div>
  `;
}
