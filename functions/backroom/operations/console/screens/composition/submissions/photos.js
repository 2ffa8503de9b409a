// A customer's current photo in a correction, and its crop.

import { html } from "htm/preact";
import { useId } from "preact/hooks";
import { Cropper, croppingFrame } from "../../../../../composition/customizer/view/cropper.js";
import { Words } from "../../../../../composition/customizer/view/words.js";
import { Button } from "../../../components/button.js";
import { describeError } from "../../../components/notices.js";
import { get } from "../../../data/api.js";
import { useLoad } from "../../../data/loading.js";
import "../../../../../composition/customizer/view/cropper.css";

const WORDS = new Words("en", {});

/** Photos load one by one, or those of a photo book would take all the renderers from its preview. */
let lastLoad = /** @type {Promise<unknown>} */ (Promise.resolve());

/** @type {(to: string, query: Record<string, string | number>) => Promise<Api.ScreenPicture>} */
function loadInTurn(to, query) {
  const load = lastLoad.then(() => get(to, query));
  lastLoad = load.catch(() => null);
  return load;
}

/**
 * The shape to crop to. A slot that a photo need not cover takes any shape, so the photo keeps the one it has.
 * @type {(frames: Api.SlotFrame[], photo: Api.ScreenPicture, crop?: Api.Crop | null) => Partial<Api.SlotFrame>}
 */
const frameOf = (frames, photo, crop) =>
  croppingFrame(frames) ?? {
    width: photo.width * (crop?.width ?? 1),
    height: photo.height * (crop?.height ?? 1),
  };

/**
 * @param {object} props
 * @param {string} props.item the item's path in the API
 * @param {number} props.instance
 * @param {import("../preview/values.js").ValueField} props.field
 * @param {Api.SlotFrame[]} props.frames its slot's
 * @param {Api.Photo} props.ordered
 * @param {Api.Photo | File} props.value
 * @param {Api.Crop} [props.automaticCrop] what the last preview showed of it
 * @param {(photo: Api.Photo) => void} props.onChange
 */
export function CurrentPhoto({
  item,
  instance,
  field: { name, key, label },
  frames,
  ordered,
  value,
  automaticCrop,
  onChange,
}) {
  const { data, error, refresh } = useLoad(() => loadInTurn(`${item}/photo`, { instance, key }), [item, name], 0);
  const failure = html`
    <small>${error && describeError(error)}</small>
    <${Button} look="small" onClick=${refresh}>Try again<//>
  `;
  const isReplaced = value instanceof File;
  const crop = isReplaced ? null : value.crop;
  const id = useId();
  /** @param {Api.Crop | null} next */
  const setCrop = (next) => onChange({ source: ordered.source, crop: next });
  /** @param {Api.ScreenPicture} photo */
  const cropper = (photo) => html`
    <details class="order-crop">
      <summary class="disclosure" id=${id}>${ordered.crop ? "Change the crop of" : "Crop"} ${label}</summary>
      <${Cropper} photo=${photo} frame=${frameOf(frames, photo, ordered.crop)} crop=${crop ?? automaticCrop}
        onCrop=${setCrop} label=${id} words=${WORDS} />
      <${Button} look="small" disabled=${!crop} onClick=${() => setCrop(null)}>Place it automatically<//>
    </details>
  `;
  return html`
    <figure class="order-photo">
      <div class="stage" aria-busy=${!data && !error}>
        ${data ? html`<img src=${data.image} alt="Current ${label}" />` : error && failure}
      </div>
      <figcaption class="row">
        ${isReplaced ? "The current one, which will be replaced" : "The current one"}
        ${isReplaced && html`<${Button} look="small" onClick=${() => onChange(ordered)}>Keep it<//>`}
      </figcaption>
    </figure>
    ${data && !isReplaced && cropper(data)}
  `;
}
