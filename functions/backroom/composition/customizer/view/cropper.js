// Shows a photo behind its frame. The shopper drags and pinches it, or uses the arrow keys and the zoom slider.

import { html } from "htm/preact";
import { useRef } from "preact/hooks";

const MAX_ZOOM = 5;
const KEY_STEP = 0.04;
/** @type {Record<string, number[] | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/**
 * The frame that a slot's photo is cropped to. There is none if the photo need not cover any.
 * @param {Api.SlotFrame[]} frames
 */
export const croppingFrame = (frames) => frames.find(({ mode, width, height }) => mode === "cover" && width && height);

/**
 * @param {object} props
 * @param {Api.ScreenPicture} props.photo
 * @param {Api.SlotFrame} props.frame
 * @param {Api.Crop | null | undefined} props.crop in fractions of the photo. Without one, the middle is shown
 * @param {(crop: Api.Crop) => void} props.onCrop
 * @param {string} props.label the id of the slot's label
 * @param {import("./words.js").Words} props.words
 */
export function Cropper({ photo, frame, crop: given, onCrop, label, words }) {
  const aspect = frame.width / frame.height;
  const widest = widestCrop((aspect * photo.height) / photo.width);
  const crop = given ? covering(given, widest) : widest;
  const zoom = widest.width / crop.width;
  // Several pointer events may come between two renders.
  const latest = useRef(crop);
  latest.current = crop;
  const pointers = useRef(/** @type {Map<number, {x: number, y: number}>} */ (new Map())).current;

  /**
   * Scales the photo about the point `from`, and moves that point to `to`. Both are in fractions of the frame.
   * @param {{x: number, y: number}} from
   * @param {{x: number, y: number}} to
   * @param {number} factor
   */
  function move(from, to, factor) {
    const old = latest.current;
    const newZoom = clamp((widest.width / old.width) * factor, 1, MAX_ZOOM);
    const [width, height] = [widest.width / newZoom, widest.height / newZoom];
    const x = clamp(old.x + from.x * old.width - to.x * width, 0, 1 - width);
    const y = clamp(old.y + from.y * old.height - to.y * height, 0, 1 - height);
    latest.current = { x, y, width, height };
    onCrop(latest.current);
  }

  /** @param {PointerEvent & {currentTarget: HTMLElement}} event */
  function press(event) {
    if (event.button) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, { x: event.clientX, y: event.clientY });
  }

  /** @param {PointerEvent & {currentTarget: HTMLElement}} event */
  function drag(event) {
    if (!pointers.has(event.pointerId)) return;
    const box = /** @type {Element} */ (event.currentTarget.firstElementChild).getBoundingClientRect();
    const before = gesture([...pointers.values()], box);
    pointers.set(event.pointerId, { x: event.clientX, y: event.clientY });
    const after = gesture([...pointers.values()], box);
    move(before, after, before.spread && after.spread ? after.spread / before.spread : 1);
  }

  /** @param {PointerEvent} event */
  const release = (event) => pointers.delete(event.pointerId);
  const middle = { x: 0.5, y: 0.5 };

  /** @param {KeyboardEvent} event */
  function nudge(event) {
    const arrow = ARROWS[event.key];
    if (!arrow) return;
    event.preventDefault();
    move(middle, { x: 0.5 + arrow[0] * KEY_STEP, y: 0.5 + arrow[1] * KEY_STEP }, 1);
  }

  /** @param {WheelEvent} event A touchpad's pinch comes as a wheel with the control key */
  function pinchOnTouchpad(event) {
    if (!event.ctrlKey) return;
    event.preventDefault();
    move(middle, middle, Math.exp(-clamp(event.deltaY, -30, 30) / 100));
  }

  const placed = {
    width: `${100 / crop.width}%`,
    height: `${100 / crop.height}%`,
    left: `${(-100 * crop.x) / crop.width}%`,
    top: `${(-100 * crop.y) / crop.height}%`,
  };
  const outline = frame.outline || "M0 0H1V1H0Z";
  return html`
    <div class="backroom-cropper" role="application" tabindex="0" aria-label=${words.say("crop_keys")}
      aria-describedby=${label}
      onPointerDown=${press} onPointerMove=${drag} onPointerUp=${release} onPointerCancel=${release}
      onKeyDown=${nudge} onWheel=${pinchOnTouchpad}>
      <div style=${{ aspectRatio: String(aspect), width: `min(84%, ${190 * aspect}px)` }}>
        <img src=${photo.image} alt="" draggable=${false} style=${placed} />
        <svg viewBox="0 0 1 1" preserveAspectRatio="none" aria-hidden="true">
          <path d="M-40-40H40V40H-40Z${outline}" fill="#000" fill-opacity="0.55" fill-rule="evenodd" />
          <path d=${outline} fill="none" stroke="#fff" stroke-width="2" vector-effect="non-scaling-stroke" />
        </svg>
      </div>
    </div>
    <p class="backroom-hint">${words.say("crop_hint")}</p>
    <label class="backroom-slider">
      ${words.say("zoom")}
      <input type="range" min="1" max=${MAX_ZOOM} step="0.05" value=${zoom} aria-describedby=${label}
        onInput=${(/** @type {any} */ event) => move(middle, middle, event.target.value / zoom)} />
    </label>
  `;
}

/**
 * The largest crop of this shape, in the middle of the photo.
 * @param {number} aspect of the frame, in fractions of the photo
 */
function widestCrop(aspect) {
  const [width, height] = [Math.min(1, aspect), Math.min(1, 1 / aspect)];
  return { x: (1 - width) / 2, y: (1 - height) / 2, width, height };
}

/**
 * The part of a crop that the frame shows. It is less than the crop if that was made for a frame of another shape.
 * @param {Api.Crop} crop
 * @param {Api.Crop} shape
 */
function covering(crop, shape) {
  const scale = Math.min(crop.width / shape.width, crop.height / shape.height);
  const [width, height] = [shape.width * scale, shape.height * scale];
  return { x: crop.x + (crop.width - width) / 2, y: crop.y + (crop.height - height) / 2, width, height };
}

/**
 * The point between the first two fingers, in fractions of the box, and their distance. One finger has no distance.
 * @param {{x: number, y: number}[]} fingers
 * @param {DOMRect} box
 */
function gesture([first, second = first], box) {
  return {
    x: ((first.x + second.x) / 2 - box.x) / box.width,
    y: ((first.y + second.y) / 2 - box.y) / box.height,
    spread: Math.hypot(first.x - second.x, first.y - second.y),
  };
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
