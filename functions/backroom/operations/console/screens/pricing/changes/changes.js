// The list of changes, one change, and recalibration.

import { html } from "htm/preact";
import { go, href } from "../../../app/router.js";
import { Button } from "../../../components/button.js";
import { confirm } from "../../../components/dialogs.js";
import { Card, Empty, Facts, Heading, Time } from "../../../components/layout.js";
import { Loaded, PagedTable } from "../../../components/lists.js";
import { Badge, Notice } from "../../../components/notices.js";
import { hasEnded, path, post } from "../../../data/api.js";
import { useGet } from "../../../data/loading.js";
import { SelectField } from "../../../forms/fields.js";
import { Filters } from "../../../forms/filters.js";
import { count, formatNumber } from "../../../locale/numbers.js";
import { capitalise } from "../../../locale/words.js";
import { reword, SkuLink } from "../shared/wording.js";
import { ChangeReport, RowErrors } from "./report.js";
import { CHANGES } from "./saving.js";

/** @type {Record<string, string>} */
const KINDS = {
  records: "Edit",
  file: "Import",
  marketplace: "Marketplace rules",
  recalibration: "Recalibration",
  redemption: "Coupon used up",
  upgrade: "Upgrade",
};

/** @param {Api.Change} change */
const nameOf = ({ kind, metadata }) => String(metadata.summary ?? metadata.file ?? KINDS[kind]);

/** @param {Api.Error} error */
const describeFailure = ({ detail, errors }) => capitalise(reword(errors?.[0]?.detail ?? detail));

/** @param {Api.Change} change */
function describeOutcome({ error, skus, report, dry_run, status }) {
  if (error) return `${dry_run ? "Only a check. " : ""}${describeFailure(error)}`;
  if (status !== "completed") return "–";
  const parts = [
    dry_run ? "Only a check" : `${count(skus, "SKU")} calculated`,
    report?.bad && count(report.bad, "bad row"),
    report?.warnings?.length && count(report.warnings.length, "warning"),
    report?.drifted && `${formatNumber(report.drifted)} differed`,
  ];
  return parts.filter(Boolean).join(", ");
}

/** @type {Record<string, (change: Api.Change) => unknown>} */
const COLUMNS = {
  Change: (change) => html`<a href=${href("changes", change.id)}>${nameOf(change)}</a>`,
  Accepted: (change) => html`<${Time} at=${change.created_at} />`,
  Status: (change) => html`<${Badge} state=${change.status} />`,
  Outcome: describeOutcome,
};

/** @param {import("../../../app/router.js").ScreenProps} props */
export function Changes({ ids: [id], query }) {
  if (id) return html`<${Change} id=${id} />`;
  const empty = html`<${Empty} title="No changes">Edits, imports and their checks are listed here.<//>`;
  return html`
    <${Heading} title="Changes" about="Every edit and import, with its warnings.">
      <${Button} onClick=${() => recalibrate(true)}>Check the stored prices<//>
    <//>
    <${Filters} query=${query}>
      <${SelectField} name="kind" label="Kind" choices=${[["", "All"], ...Object.entries(KINDS)]} />
    <//>
    <${Card}><${PagedTable} path=${CHANGES} query=${{ kind: query.kind }} empty=${empty} columns=${COLUMNS} /><//>
  `;
}

/** @param {boolean} isCheck */
async function recalibrate(isCheck) {
  const accepted = await post("pricing/recalibrations", { dry_run: isCheck });
  go("changes", accepted.id);
}

/** @param {{id: string}} props */
function Change({ id }) {
  const loading = useGet(path`pricing/changes/${id}`, {}, (change) => (hasEnded(change) ? 60 : 1));
  /** @param {Api.Change} change */
  function content(change) {
    const facts = {
      Status: html`<${Badge} state=${change.status} />`,
      Accepted: html`<${Time} at=${change.created_at} />`,
      Ended: html`<${Time} at=${change.ended_at} />`,
      "SKUs calculated": change.dry_run ? null : formatNumber(change.skus),
    };
    const hasReport = change.status === "completed" && change.report;
    return html`
      <${Card}>
        <${Facts} facts=${facts} />
        ${change.dry_run && html`<${Notice}>This is only a check. It changes nothing.<//>`}
        ${change.error && html`<${Failure} error=${change.error} />`}
        ${hasReport && html`<${change.kind === "recalibration" ? Drift : ChangeReport} change=${change} />`}
      <//>
    `;
  }
  return html`
    <${Heading} title=${loading.data ? nameOf(loading.data) : "Change"} back=${["Changes", href("changes")]} />
    <${Loaded} from=${loading}>${content}<//>
  `;
}

/** @param {{error: Api.Error}} props */
function Failure({ error }) {
  const rowErrors = error.errors?.filter((each) => each.path.startsWith("rows")) ?? [];
  if (!rowErrors.length) return html`<${Notice} tone="bad">${describeFailure(error)}<//>`;
  return html`<${Notice} tone="bad">Nothing was imported.<//><${RowErrors} errors=${rowErrors} />`;
}

/** @param {{change: Api.Change}} props */
function Drift({ change }) {
  const { drifted = 0, examples = [] } = change.report ?? {};
  if (!drifted) return html`<${Notice} tone="good">${count(change.skus, "SKU")} checked, and none differs.<//>`;
  const repair = () =>
    confirm({
      title: "Repair the stored prices?",
      consequence: `${count(drifted, "SKU")} will get the prices that the records give.`,
      action: "Repair",
      look: "primary",
      run: () => recalibrate(false),
    });
  return html`
    <${Notice} tone="warn">${count(drifted, "SKU")} ${change.dry_run ? "differed from the records" : "repaired"}.<//>
    <div class="row">${examples.map((sku) => html`<${SkuLink} id=${sku} />`)}</div>
    ${change.dry_run && html`<div><${Button} look="primary" onClick=${repair}>Repair…<//></div>`}
  `;
}
