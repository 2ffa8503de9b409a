// The forms that start a template from a background picture, or from a size.

import { html } from "htm/preact";
import { describeError } from "../../../components/notices.js";
import { PICTURE_TYPES, upload } from "../../../data/files.js";
import { useLoad } from "../../../data/loading.js";
import { FileField, NumberField, SelectField } from "../../../forms/fields.js";
import { Form, fieldError, useForm } from "../../../forms/form.js";
import { formatNumber } from "../../../locale/numbers.js";
import { blankDesign, MM_PER_INCH, PRINT_DEFAULTS, rounded, SHARP_DPI } from "../model/paper.js";
import { usePresets } from "../properties/page.js";

/**
 * @import {Begin} from "./start.js"
 * @import {Values} from "../../../forms/form.js"
 */

const BLEED_MM = 3;
const VECTOR_WIDTH_MM = 150;

/** Width and height in millimetres. @type {Record<string, number[]>} */
const SIZES = {
  "Postcard A6": [148, 105],
  "Card 5 × 7 in": [127, 177.8],
  "Business card": [85, 55],
  "Mug wrap": [200, 85],
  "Square sticker": [60, 60],
  A5: [148, 210],
  A4: [210, 297],
  "US Letter": [215.9, 279.4],
  "Poster A3": [297, 420],
  "T-shirt front": [304.8, 406.4],
};

/** @param {{media: import("../model/media.js").Media, begin: Begin}} props */
export function PictureForm({ media, begin }) {
  const form = useForm(/** @type {Values} */ ({}));
  const { file, choice, width_mm } = form.values;
  const { data, error } = useLoad(() => media.uploadPicture(file), choice ?? null, 0);
  const picture = data?.picture;
  const usualWidth = picture?.is_vector ? VECTOR_WIDTH_MM : ((picture?.width ?? 0) / PRINT_DEFAULTS.dpi) * MM_PER_INCH;
  const width = width_mm ?? Math.max(10, Math.round(usualWidth));
  const height = picture ? Math.max(1, rounded((width * picture.height) / picture.width, 1)) : 0;

  function submit() {
    if (!data) throw fieldError("file", error ? describeError(error) : "Wait until the picture is uploaded");
    const design = blankDesign({ width_mm: width, height_mm: height, bleed_mm: BLEED_MM });
    design.assets[file.name] = data.source;
    design.scene.fill = { type: "image", url: file.name, mode: "cover" };
    begin(file.name.replace(/\.\w+$/, ""), design);
  }
  /** @param {Api.ScreenPicture} loaded */
  function sizeField(loaded) {
    const widest = Math.floor((loaded.width / SHARP_DPI) * MM_PER_INCH);
    const sharpness = loaded.is_vector ? "" : `The picture is sharp up to a width of ${formatNumber(widest)} mm.`;
    return html`
      <div class="stage editor-thumbnail"><img src=${loaded.image} alt="Your picture" /></div>
      <${NumberField} name="width_mm" label="Printed width (mm)" min=${10} max=${5000}
        placeholder=${formatNumber(width)}
        help="It prints at ${formatNumber(width)} × ${formatNumber(height)} mm. ${sharpness}" />
    `;
  }
  const state = error
    ? html`<p class="error" role="alert">${describeError(error)}</p>`
    : choice && html`<p aria-busy="true">Uploading…</p>`;
  return html`
    <${Form} form=${form} look="single" submit=${picture && "Start with this picture"} onSubmit=${submit}>
      <${FileField} name="file" label="Background picture" required accept=${PICTURE_TYPES}
        help="A photo, or artwork as PNG, JPEG or SVG. You then put the customer's photos and words on it."
        onChoose=${() => form.set({ choice: Math.random() })} />
      ${picture ? sizeField(picture) : state}
    <//>
  `;
}

/** @param {{begin: Begin}} props */
export function SizeForm({ begin }) {
  const form = useForm(/** @type {Values} */ ({ size: "Postcard A6" }));
  const { presets, choices } = usePresets();
  const { size, preset, profile } = form.values;
  const { settings } = presets.find(({ name }) => name === preset) ?? {};
  const sizes = Object.entries(SIZES).map(([name, sides]) => [
    name,
    `${name} (${sides.map((side) => formatNumber(side)).join(" × ")} mm)`,
  ]);
  async function submit() {
    const [width_mm, height_mm] = SIZES[size] ?? [form.values.width_mm, form.values.height_mm];
    const ofPrinter = settings ? { preset, ...settings } : { bleed_mm: BLEED_MM };
    const ofProfile = settings?.all_cmyk && { icc_profile: await upload(profile) };
    begin(size ?? "", blankDesign({ width_mm, height_mm, ...ofPrinter, ...ofProfile }));
  }
  const custom = html`
    <${NumberField} name="width_mm" label="Width (mm)" required min=${10} max=${5000} />
    <${NumberField} name="height_mm" label="Height (mm)" required min=${10} max=${5000} />
  `;
  const profileField = html`
    <${FileField} name="profile" label="The printer's colour profile" required accept=".icc,.icm"
      help="This printer takes only CMYK. Its help pages name the .icc file to use." />
  `;
  return html`
    <${Form} form=${form} look="single" submit="Start with a blank page" onSubmit=${submit}>
      <${SelectField} name="size" label="Size" choices=${[...sizes, ["", "Another size"]]} />
      ${!size && custom}
      <${SelectField} name="preset" label="Printer" choices=${choices}
        help="It sets the bleed, the margins and the file's format." />
      ${settings?.all_cmyk && profileField}
    <//>
  `;
}
