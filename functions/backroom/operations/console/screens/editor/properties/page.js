// The page's background, and the template's size and print settings.

import { html } from "htm/preact";
import { Button } from "../../../components/button.js";
import { chooseFiles, upload } from "../../../data/files.js";
import { useGet, useLoad } from "../../../data/loading.js";
import { capitalise } from "../../../locale/words.js";
import { patched, withData } from "../model/design.js";
import { pictureOf } from "../model/elements.js";
import { PRINT_DEFAULTS, withPrint, withPrintSize } from "../model/paper.js";
import { CheckControl, ColourControl, NumberControl, Section, SelectControl } from "./controls.js";
import { ProductPhotoSection } from "./product-photo.js";
import { choosePicture } from "./shape.js";

/** @import {Editing} from "../screen.js" */

/** The printers' presets, and the choices of a list of them. */
export function usePresets() {
  /** @type {Api.PrintPreset[]} */
  const presets = useGet("print-presets", {}, 0).data?.items ?? [];
  return { presets, choices: [["", "Any printer"], ...presets.map(({ name }) => [name, capitalise(name)])] };
}

/** @param {Editing & {artwork?: string}} props */
export function PageSections(props) {
  const { workspace } = props;
  const { page, design } = workspace;
  const hasPicture = Boolean(pictureOf(page));
  const setFill = (/** @type {string} */ fill) =>
    workspace.editPage((each) => ({ ...each, fill }), { gesture: "fill" });
  /** @param {boolean} isOn */
  const setBlurry = (isOn) => workspace.editPage((each) => withData(each, { allowLowResolution: isOn || undefined }));
  const ofPicture = html`
    <${Button} onClick=${() => setFill("#ffffff")}>Remove it<//>
    <${CheckControl} label="Blurry on purpose" value=${page.data?.allowLowResolution} onChange=${setBlurry} />
  `;
  const colour = html`<${ColourControl} label="Colour" optional value=${page.fill} onChange=${setFill} />`;
  const inPixels = html`
    <${Section} title="Print">
      <small class="wide">It makes pictures of ${page.width} × ${page.height} pixels, with no size on paper.</small>
      <${Button} look="wide"
        onClick=${() => workspace.edit({ design: withPrintSize(design) })}>Give it a size on paper<//>
    <//>
  `;
  return html`
    <${Section} title="Background">
      ${!hasPicture && colour}
      <${Button} onClick=${() => choosePicture(props, page)}>${hasPicture ? "Other picture…" : "Use a picture…"}<//>
      ${hasPicture && ofPicture}
    <//>
    ${design.print ? html`<${PrintSection} ...${props} />` : inPixels}
    <${ProductPhotoSection} ...${props} />
    ${design.fonts?.length > 0 && html`<${FontsSection} ...${props} />`}
  `;
}

/** @param {Editing} props */
function FontsSection({ workspace, media }) {
  const { design } = workspace;
  const families = useLoad(() => media.families(design.fonts), design.fonts, 0).data ?? [];
  /** @param {number} index */
  const remove = (index) => workspace.edit({ design: { ...design, fonts: design.fonts.toSpliced(index, 1) } });
  /** @type {(family: string, index: number) => unknown} */
  const row = (family, index) => html`
    <span>${family}</span>
    <${Button} label="Remove ${family}" onClick=${() => remove(index)}>Remove<//>
  `;
  return html`<${Section} title="Uploaded fonts">${families.map(row)}<//>`;
}

/** @param {Editing} props */
function PrintSection({ workspace }) {
  const print = { ...PRINT_DEFAULTS, ...workspace.design.print };
  const { presets, choices } = usePresets();
  const set = (/** @type {object} */ changes) => workspace.edit({ design: withPrint(workspace.design, changes) });
  /** @type {(label: string, name: string, min: number, max: number) => unknown} */
  const number = (label, name, min, max) => html`
    <${NumberControl} label=${label} value=${print[name]} min=${min} max=${max} whole=${name === "dpi"}
      onChange=${(/** @type {number} */ value) => set({ [name]: value })} />
  `;
  /** @type {(label: string, name: string, help?: string) => unknown} */
  const flag = (label, name, help) => html`
    <${CheckControl} label=${label} help=${help} value=${print[name]}
      onChange=${(/** @type {boolean} */ isOn) => set({ [name]: isOn })} />
  `;
  /** @param {string | null} preset */
  function setPreset(preset) {
    const { settings } = presets.find(({ name }) => name === preset) ?? {};
    set(patched({ preset, all_cmyk: Boolean(print.icc_profile && print.all_cmyk) }, settings ?? {}));
  }
  async function chooseProfile() {
    const [file] = await chooseFiles(".icc,.icm");
    if (file) set({ icc_profile: await upload(file) });
  }
  const ownBleed = flag("I draw the bleed myself", "scene_has_bleed", "Otherwise the page's edge is mirrored into it.");
  const addProfile = html`<${Button} look="wide" onClick=${chooseProfile}>Add your printer's colour profile…<//>`;
  const ofProfile = html`
    <${Button} look="wide" onClick=${() => set({ icc_profile: null, all_cmyk: false })}>Remove the colour profile<//>
    ${flag("Photos in CMYK too", "all_cmyk")}
  `;
  return html`
    <${Section} title="Print, for all pages">
      ${number("Width (mm)", "width_mm", 1, 5000)}${number("Height (mm)", "height_mm", 1, 5000)}
      ${number("Bleed (mm)", "bleed_mm", 0, 50)}${number("Safe margin (mm)", "safe_mm", 0, 100)}
      ${print.bleed_mm > 0 && ownBleed}
      <${SelectControl} label="Printer" value=${print.preset} choices=${choices} onChange=${setPreset} />
      ${number("Resolution (dpi)", "dpi", 10, 2400)}${flag("Crop marks", "crop_marks")}
      ${print.icc_profile ? ofProfile : addProfile}
    <//>
  `;
}
