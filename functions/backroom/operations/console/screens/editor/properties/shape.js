// The look of a shape, a picture, a photo's frame or a QR code.

import { html } from "htm/preact";
import { Button } from "../../../components/button.js";
import { chooseFiles, PICTURE_TYPES } from "../../../data/files.js";
import { withReplaced } from "../model/design.js";
import { BLANK_PICTURE, isSlot, kindOf, pictureOf, withPicture } from "../model/elements.js";
import { withAsset } from "../model/media.js";
import { rounded } from "../model/paper.js";
import { CheckControl, ColourControl, NumberControl, Section, TextControl } from "./controls.js";

/**
 * @import {Node} from "../model/design.js"
 * @import {Editing} from "../screen.js"
 * @import {ElementProps} from "./index.js"
 */

const OUTLINE_MM = 0.5;

/**
 * Asks for a file, and makes it the picture of an element or a page.
 * @type {(editing: Editing, node: Node) => Promise<void>}
 */
export async function choosePicture({ workspace, media }, node) {
  const [file] = await chooseFiles(PICTURE_TYPES);
  if (!file) return;
  const { source, picture } = await media.uploadPicture(file, workspace.design.fonts);
  const { design, url } = withAsset(workspace.design, file.name, source);
  // An Image stretches its picture, and a crop was made for the old one.
  const isStretched = node.tag === "Image" && node.width && !isSlot(node);
  const size = isStretched ? { height: rounded((node.width * picture.height) / picture.width) } : {};
  const isCropped = ["clip", "normal"].includes(pictureOf(node)?.mode);
  const crop = isCropped ? { mode: "cover", scale: undefined, offset: undefined, clipSize: undefined } : {};
  const changed = withPicture({ ...node, ...size }, { url, ...crop });
  workspace.edit({ design: withReplaced(design, node, changed) });
}

/** @param {ElementProps} props */
export function ShapeSection(props) {
  const { node, unit, set, setData } = props;
  if (["Group", "Pen"].includes(node.tag)) return null;
  const [kind, isCut] = [kindOf(node), Boolean(node.data?.cut)];
  const hasPicture = ![undefined, BLANK_PICTURE].includes(pictureOf(node)?.url);
  /** @type {(label: string, name: string, options: Node) => unknown} */
  const number = (label, name, { otherwise = 0, ...options }) => html`
    <${NumberControl} label=${label} value=${[node[name] ?? otherwise].flat()[0]} ...${options}
      onChange=${(/** @type {number} */ value) => set({ [name]: rounded(value) })} />
  `;
  /** @type {(label: string, name: string, help?: string) => unknown} */
  const flag = (label, name, help) => html`
    <${CheckControl} label=${label} help=${help} value=${node.data?.[name]}
      onChange=${(/** @type {boolean} */ isOn) => setData({ [name]: isOn || undefined })} />
  `;
  /** @param {string} stroke */
  const setStroke = (stroke) => set({ stroke, strokeWidth: node.strokeWidth ?? rounded(OUTLINE_MM * unit) });
  const choose = html`
    <${Button} look="wide" onClick=${() => choosePicture(props, node)}>
      ${kind === "photo" ? "Choose a sample photo…" : "Replace the picture…"}
    <//>
  `;
  const fill = html`
    <${ColourControl} label="Colour" optional value=${node.fill}
      onChange=${(/** @type {string} */ to) => set({ fill: to })} />
  `;
  const hasCorners = ["Rect", "Image", "Box", "Frame", "Polygon", "Star"].includes(node.tag) && !node.path;
  return html`
    <${Section} title="Look">
      ${kind === "photo" || hasPicture ? choose : node.tag !== "Line" && fill}
      ${!isCut && html`<${ColourControl} label="Outline" optional value=${node.stroke} onChange=${setStroke} />`}
      ${!isCut && node.stroke && number("Outline width (mm)", "strokeWidth", { otherwise: 1, per: unit, min: 0 })}
      ${hasCorners && number("Round corners (mm)", "cornerRadius", { per: unit, min: 0 })}
      ${node.tag === "Star" && number("Points", "corners", { otherwise: 5, whole: true, min: 3, max: 100 })}
      ${hasPicture && kind !== "photo" && flag("Blurry on purpose", "allowLowResolution")}
      ${(isCut || kind === "shape") && flag("Cut along its edge", "cut", "The line itself is not printed.")}
    <//>
  `;
}

/** @param {ElementProps} props */
export function QrSection({ node, set, setData }) {
  const help = "It may hold an order's value, such as {{orderNo}}. The preview shows the real code.";
  return html`
    <${Section} title="QR code">
      <${TextControl} label="Link or text" waits required value=${node.data.qr} help=${help}
        onChange=${(/** @type {string} */ qr) => setData({ qr })} />
      <${ColourControl} label="Colour" value=${node.fill || "#000000"}
        onChange=${(/** @type {string} */ fill) => set({ fill })} />
    <//>
  `;
}
