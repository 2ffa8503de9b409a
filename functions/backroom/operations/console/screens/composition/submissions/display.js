// A submission's name, state, reasons and pictures, as its screens show them.

import { html } from "htm/preact";
import { useState } from "preact/hooks";
import { Badge } from "../../../components/notices.js";
import { capitalise } from "../../../locale/words.js";
import { findingName, reword } from "../preview/findings.js";

/** @param {{order_no: string | null}} submission */
export const orderName = ({ order_no }) => (order_no ? `order ${order_no}` : "order without a number");

/** @param {Api.Submission} submission */
export const imagesOf = (submission) => submission.items.flatMap((item) => item.images);

/** @param {Api.Image} image */
export const hasSeriousFinding = (image) => image.findings.some((finding) => finding.serious);

/** @param {{submission: Api.Submission}} props */
export function State({ submission: { review, status, trial } }) {
  const state = review ?? status;
  return html`
    <span class="row">
      <${Badge} state=${state}>${state === "waiting" ? "needs review" : state}<//>
      ${trial && html`<${Badge} state="trial" />`}
    </span>
  `;
}

/**
 * A review's reason in the screen's words. A reviewer's own words stay as they are.
 * @param {{review: string | null, reason: string | null}} review
 */
export function reasonText({ review, reason }) {
  if (review !== "waiting" || !reason) return reason;
  /** @type {(_: string, codes: string) => string} */
  const inWords = (_, codes) => codes.split(", ").map(findingName).join(". ");
  const parts = reason
    .replace(/serious findings: ([\w, ]+)/, inWords)
    .replace("composition.auto_approve is off", "the settings hold every order for review")
    .replace(/ \(job_[^)]*\)/, "");
  return `${parts.split("; ").map(capitalise).join(". ")}.`;
}

/**
 * Why an item failed, without the path in the request that the API's sentence starts with.
 * @param {Api.Error} error
 */
export const failureText = (error) => reword(error.errors?.[0]?.detail ?? error.detail);

/** @param {{file?: Api.File | null, alt: string}} props */
export function Picture({ file, alt }) {
  const image = file && html`<${StableImage} key=${file.id} url=${file.url} alt=${alt} />`;
  return html`<div class="stage">${image ?? html`<span class="muted">No picture</span>`}</div>`;
}

/**
 * Every reply signs a file's URL anew. The first is kept until it fails, or each refresh would load the picture again.
 * @param {{url: string, alt: string}} props
 */
function StableImage({ url, alt }) {
  const [shown, setShown] = useState({ url, hasFailed: false });
  if (shown.hasFailed && shown.url !== url) setShown({ url, hasFailed: false });
  const onError = () => setShown({ ...shown, hasFailed: true });
  return html`<img loading="lazy" src=${shown.url} alt=${alt} onError=${onError} />`;
}
