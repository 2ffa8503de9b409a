// Findings: what may spoil a print.

import { html } from "htm/preact";
import { Notice } from "../../../components/notices.js";
import { sentence, title } from "../../../locale/words.js";

/** @type {Record<string, string>} */
const NAMES = {
  low_resolution: "Blurry picture",
  face_cut: "A face is cut",
  picture_cut: "A picture is cut",
  picture_distorted: "Distorted picture",
  not_visible: "Something is hidden",
  qr_too_small: "QR code too small",
  missing_value: "A text is blank",
};

/** @param {string} code */
export const findingName = (code) => NAMES[code] ?? title(code);

/**
 * The API's sentence without its closing advice, where that names a property of the template's JSON.
 * @param {string} detail
 */
export const reword = (detail) =>
  sentence(detail.replace(/, or [^,;]*`[^;]*$/, "").replace(/;[^;]*`[^;]*$| by its frame's `mode`.*/, ""));

/** @param {{findings: Api.Finding[], none?: string}} props */
export function Findings({ findings, none = "No findings." }) {
  if (!findings.length) return html`<p class="muted">${none}</p>`;
  /** @param {Api.Finding} finding */
  const notice = ({ code, detail, serious }) => html`
    <${Notice} tone=${serious ? "warn" : "plain"}><strong>${findingName(code)}.</strong> ${reword(detail)}<//>
  `;
  return findings.toSorted((a, b) => Number(b.serious) - Number(a.serious)).map(notice);
}
