// Queue messages that have failed five times.

import { html } from "htm/preact";
import { Button } from "../../components/button.js";
import { Bars } from "../../components/charts.js";
import { confirm } from "../../components/dialogs.js";
import { Loaded } from "../../components/lists.js";
import { toast } from "../../components/notices.js";
import { post, remove } from "../../data/api.js";
import { useGet } from "../../data/loading.js";
import { count, formatNumber, sum } from "../../locale/numbers.js";

/** @typedef {Record<string, number>} Counts by queue */

/** @param {Counts} counts */
const total = (counts) => sum(Object.values(counts), Number);

export function DeadLetters() {
  return html`<${Loaded} from=${useGet("dead-letters")}>${queues}<//>`;
}

/** @param {Counts} counts */
function queues(counts) {
  const all = total(counts);
  if (!all) return html`<p class="muted">None. A queue's message comes here after it has failed five times.</p>`;
  const bars = Object.entries(counts)
    .filter(([, waiting]) => waiting)
    .map(([label, waiting]) => ({ label, share: waiting / all, figure: formatNumber(waiting), tone: "bad" }));
  const redrive = async () => toast(`Sent back ${formatNumber(total(await post("dead-letters/redrive")))}`);
  const discard = () =>
    confirm({
      title: `Discard ${count(all, "dead letter")}?`,
      consequence: "No work is lost: a message only wakes a worker.",
      action: "Discard",
      run: async () => toast(`Discarded ${formatNumber(total(await remove("dead-letters")))}`),
    });
  return html`
    <${Bars} bars=${bars} />
    <div class="row">
      <${Button} look="primary" onClick=${redrive}>Send back to their queues<//>
      <${Button} onClick=${discard}>Discard<//>
    </div>
  `;
}
