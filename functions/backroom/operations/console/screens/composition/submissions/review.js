// A submission's state, why it waits, and the buttons that approve or reject it.

import { html } from "htm/preact";
import { useState } from "preact/hooks";
import { Button } from "../../../components/button.js";
import { confirm, openDialog } from "../../../components/dialogs.js";
import { Card } from "../../../components/layout.js";
import { Notice, toast } from "../../../components/notices.js";
import { path, post } from "../../../data/api.js";
import { useGet } from "../../../data/loading.js";
import { TextField } from "../../../forms/fields.js";
import { Form, useForm } from "../../../forms/form.js";
import { count } from "../../../locale/numbers.js";
import { failureText, imagesOf, orderName, reasonText, State } from "./display.js";
import { openNext, skip } from "./queue.js";

const CHANGED = "The order has changed meanwhile, so nothing was done. Close this and look at it again";
export const CHANGE_MESSAGES = { review_changed: CHANGED, not_completed: CHANGED, not_ended: CHANGED };

/**
 * Tells whether somebody else has changed the submission while it was on the screen.
 * @param {Api.Submission} submission
 */
export function useSeenVersion({ revision, review, reviews }) {
  // A submission that is still being drawn gets one review by itself.
  const current = { revision, reviews: reviews.length + (review ? 0 : 1) };
  const [seen, setSeen] = useState(current);
  return {
    hasChanged: Boolean(review) && (current.revision > seen.revision || current.reviews > seen.reviews),
    accept: () => setSeen(current),
    /** Call it after this user's own step, which adds one review and perhaps a revision. */
    expect: (/** @type {number} */ revisions) =>
      setSeen({ revision: revision + revisions, reviews: reviews.length + 1 }),
  };
}

/** @param {{submission: Api.Submission, seen: ReturnType<typeof useSeenVersion>, inQueue: boolean}} props */
export function Review({ submission, seen, inQueue }) {
  const { id, status, review, error } = submission;
  /** @type {Api.SubmissionCounts | undefined} */
  const counts = useGet(inQueue ? "submissions/counts" : null).data;
  /** @param {typeof approve} ask @param {string} done */
  const decide = (ask, done) => async () => {
    if (!(await ask(submission))) return;
    seen.expect(0);
    toast(`${done} ${orderName(submission)}`);
    if (inQueue) await openNext();
  };
  const decisions = html`
    ${review !== "approved" && html`<${Button} look="primary" onClick=${decide(approve, "Approved")}>Approve<//>`}
    ${review !== "rejected" && html`<${Button} onClick=${decide(reject, "Rejected")}>Reject<//>`}
  `;
  const changed = html`
    <${Notice} tone="warn">This order has changed while you had it open. Look at it again before you decide.<//>
    <div><${Button} onClick=${seen.accept}>I have looked again<//></div>
  `;
  const reason = reasonText(submission);
  return html`
    <${Card} title="Review">
      <${State} submission=${submission} />
      ${error && html`<${Notice} tone="bad">${failureText(error)}<//>`}
      ${reason && html`<${Notice} tone=${review === "waiting" ? "warn" : "plain"}>${reason}<//>`}
      ${!review && !error && html`<p class="muted">It can be reviewed once it is drawn.</p>`}
      ${seen.hasChanged && changed}
      <div class="row">
        ${!seen.hasChanged && status === "completed" && decisions}
        ${inQueue && html`<${Button} onClick=${() => skip(id)}>Skip<//>`}
        ${counts && html`<small>${count(counts.waiting, "order waits", "orders wait")}</small>`}
      </div>
    <//>
  `;
}

/** @type {(submission: Api.Submission, verb: string, reason?: string) => Promise<Api.Submission>} */
const sendVerdict = ({ id, revision, review, reviews }, verb, reason) =>
  post(path`submissions/${id}/${verb}`, { reason, revision, review, review_count: reviews.length });

/** @param {Api.Submission} submission @returns {Promise<unknown>} */
function approve(submission) {
  const pictures = count(imagesOf(submission).length, "picture");
  const wasApproved = submission.reviews.some((each) => each.review === "approved");
  const again = wasApproved ? " It was approved before, so it may be printed a second time." : "";
  return confirm({
    title: `Approve ${orderName(submission)}?`,
    consequence: submission.trial
      ? `It is a trial of ${pictures}, so your shop is not told.`
      : `Your shop is told to print its ${pictures}.${again}`,
    action: "Approve",
    look: "primary",
    messages: CHANGE_MESSAGES,
    run: () => sendVerdict(submission, "approve"),
  });
}

/** @param {Api.Submission} submission @returns {Promise<unknown>} */
const reject = (submission) =>
  openDialog(
    `Reject ${orderName(submission)}?`,
    (close) => html`<${RejectForm} submission=${submission} onRejected=${close} />`,
  );

/** @param {{submission: Api.Submission}} props */
export const PrintedWarning = ({ submission }) =>
  submission.review === "approved" &&
  !submission.trial &&
  html`<${Notice} tone="warn">This order has been approved, so it may already be printed.<//>`;

/** @param {{submission: Api.Submission, onRejected: (submission: Api.Submission) => void}} props */
function RejectForm({ submission, onRejected }) {
  const form = useForm({ reason: "" });
  const submit = async () => onRejected(await sendVerdict(submission, "reject", form.values.reason));
  const help = submission.trial ? "It stays in the order's history." : "Your shop gets it, and may tell the customer.";
  return html`
    <${PrintedWarning} submission=${submission} />
    <${Form} form=${form} look="single" submit="Reject" messages=${CHANGE_MESSAGES} onSubmit=${submit}>
      <${TextField} name="reason" label="Reason" required lines=${3} maxlength="2000" help=${help} />
    <//>
  `;
}
