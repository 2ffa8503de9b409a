// A text's words, font, colour and curve.

import * as mdi from "@mdi/js";
import { html } from "htm/preact";
import { Button } from "../../../components/button.js";
import { toast } from "../../../components/notices.js";
import { chooseFiles, upload } from "../../../data/files.js";
import { useLoad } from "../../../data/loading.js";
import { weightOf } from "../canvas/drawing.js";
import { patched, withData } from "../model/design.js";
import { isSlot } from "../model/elements.js";
import { FONT_TYPES } from "../model/media.js";
import { MM_PER_POINT, rounded } from "../model/paper.js";
import { IconButton } from "../panels/icons.js";
import { ColourControl, NumberControl, Section, SelectControl, SliderControl, TextControl } from "./controls.js";

/** @import {ElementProps} from "./index.js" */

/** Every stack has these. Letters that they lack come from the Noto font for that script. */
const INSTALLED = [
  ...["Noto Sans", "Noto Serif", "Noto Sans Display", "Noto Serif Display", "Carlito", "Caladea"],
  ...["Liberation Sans", "Liberation Serif", "Liberation Mono"],
  ...["SC", "TC", "JP", "KR"].flatMap((region) => [`Noto Sans CJK ${region}`, `Noto Serif CJK ${region}`]),
];
const ALIGNMENTS = [
  ["textAlign", "left", "Text to the left", mdi.mdiFormatAlignLeft],
  ["textAlign", "center", "Text in the centre", mdi.mdiFormatAlignCenter],
  ["textAlign", "right", "Text to the right", mdi.mdiFormatAlignRight],
  ["verticalAlign", "top", "Text at the top", mdi.mdiFormatVerticalAlignTop],
  ["verticalAlign", "middle", "Text in the middle", mdi.mdiFormatVerticalAlignCenter],
  ["verticalAlign", "bottom", "Text at the bottom", mdi.mdiFormatVerticalAlignBottom],
];

/** The template's own fonts, and then the installed ones. @param {ElementProps} props */
export function useFamilies({ workspace, media }) {
  const fonts = workspace.design.fonts ?? [];
  const own = useLoad(() => media.families(fonts), fonts, 0).data ?? [];
  return [...new Set([...own, ...INSTALLED])];
}

/** @param {ElementProps} props */
export function TextSection(props) {
  const { workspace, node, unit, set } = props;
  const [family, size, isBold] = [node.fontFamily ?? "Noto Sans", node.fontSize ?? 12, weightOf(node) >= 600];
  const families = [...new Set([...useFamilies(props), family])].map((each) => [each, each]);
  /** @type {(length: any) => number} */
  const inEms = (length) => (length.type === "percent" ? length.value : (length.value ?? length) / size);
  const percent = (/** @type {number} */ value) => ({ type: "percent", value: rounded(value) });
  /** A line height in the scene's units grows with the letters. @param {number} fontSize */
  function setSize(fontSize) {
    const lineHeight = typeof node.lineHeight === "number" ? percent(node.lineHeight / size) : node.lineHeight;
    workspace.editSelected((each) => patched(each, { fontSize: rounded(fontSize), lineHeight }));
  }
  /** @type {Record<string, string>} */
  const aligned = { textAlign: node.data?.curve ? "center" : "left", verticalAlign: "top", ...node };
  /** @param {string[]} alignment */
  const alignButton = ([name, value, label, icon]) => html`
    <${IconButton} icon=${icon} label=${label} pressed=${aligned[name] === value}
      onClick=${() => set({ [name]: value })} />
  `;
  return html`
    <${Section} title="Text">
      <${TextControl} label=${isSlot(node) ? "Sample words" : "Words"} lines=${1} value=${`${node.text ?? ""}` || null}
        onChange=${(/** @type {string | null} */ text) => set({ text: text ?? "" })} />
      <${SelectControl} label="Font" value=${family} choices=${families}
        onChange=${(/** @type {string} */ fontFamily) => set({ fontFamily })} />
      <${NumberControl} label="Size (pt)" value=${size} per=${unit * MM_PER_POINT} min=${1} max=${5000}
        onChange=${setSize} />
      <${Button} onClick=${() => uploadFonts(props)}>Upload a font…<//>
      <div class="editor-buttons wide">
        <${IconButton} icon=${mdi.mdiFormatBold} label="Bold" pressed=${isBold}
          onClick=${() => set({ fontWeight: isBold ? undefined : "bold" })} />
        <${IconButton} icon=${mdi.mdiFormatItalic} label="Italic" pressed=${Boolean(node.italic)}
          onClick=${() => set({ italic: node.italic ? undefined : true })} />
        <hr />${ALIGNMENTS.slice(0, 3).map(alignButton)}<hr />${ALIGNMENTS.slice(3).map(alignButton)}
      </div>
      <${ColourControl} label="Colour" value=${node.fill ?? "#000000"}
        onChange=${(/** @type {string} */ fill) => set({ fill })} />
      <${NumberControl} label="Letter spacing (%)" value=${inEms(node.letterSpacing ?? 0)} per=${0.01} min=${-50}
        max=${500}
        onChange=${(/** @type {number} */ share) => set({ letterSpacing: percent(share) })} />
      <${NumberControl} label="Line height (%)" value=${inEms(node.lineHeight ?? percent(1.5))} per=${0.01} min=${50}
        max=${500}
        onChange=${(/** @type {number} */ share) => set({ lineHeight: percent(share) })} />
      <${Curve} ...${props} />
    <//>
  `;
}

/**
 * The slider is the angle that the text's box spans, which is easier to feel than a radius.
 * @param {ElementProps} props
 */
function Curve({ workspace, canvas, node, unit }) {
  const measured = canvas.measure();
  const length = node.width ?? (measured ? measured.width / measured.scale : 1);
  const radius = node.data?.curve || 0;
  const converted = (/** @type {number} */ value) => value && ((length / value) * 180) / Math.PI;
  /** A curved text cannot be underlined. @param {number} curve */
  function setRadius(curve) {
    const plain = curve ? { textDecoration: undefined } : {};
    workspace.editSelected(
      (each) => withData(patched(each, plain), { curve: rounded(curve, 2) || undefined }),
      "curve",
    );
  }
  return html`
    <${SliderControl} label="Curve" min=${-350} max=${350} step=${10} value=${converted(radius)}
      onChange=${(/** @type {number} */ degrees) => setRadius(converted(degrees))} />
    <${NumberControl} label="Curve radius (mm)" value=${radius} per=${unit} onChange=${setRadius} />
    <small class="editor-beside">0 is straight. Below 0 it bends down.</small>
  `;
}

/** Several files may be one family's regular, bold and italic. @param {ElementProps} props */
async function uploadFonts({ workspace, media, node }) {
  const sources = await Promise.all((await chooseFiles(FONT_TYPES, { multiple: true })).map(upload));
  if (!sources.length) return;
  const [fontFamily] = await media.families(sources);
  const { design } = workspace;
  workspace.edit({ design: { ...design, fonts: [...(design.fonts ?? []), ...sources] } }, "font");
  if (workspace.selected[0] === node) workspace.editSelected((each) => ({ ...each, fontFamily }), "font");
  toast(`Added the font ${fontFamily}`);
}
