// The list of captcha sites, and making one.

import { html } from "htm/preact";
import { go, href } from "../../app/router.js";
import { Button } from "../../components/button.js";
import { openDialog } from "../../components/dialogs.js";
import { Card, Empty, Heading } from "../../components/layout.js";
import { PagedList, Table } from "../../components/lists.js";
import { Badge } from "../../components/notices.js";
import { showSecret } from "../../components/secrets.js";
import { post } from "../../data/api.js";
import { Form, useForm } from "../../forms/form.js";
import { formatNumber } from "../../locale/numbers.js";
import { formatTime } from "../../locale/times.js";
import { NEW_SITE, SiteFields } from "./fields.js";
import { Surges, totals, useToday } from "./statistics.js";

export function Sites() {
  const today = useToday().data;
  /** @type {(field: "passed" | "failed") => (site: Api.Site) => string} */
  const figure = (field) => (site) =>
    today ? formatNumber(totals(today.rows.filter((row) => row.sitekey === site.sitekey))[field]) : "…";
  /** @type {Record<string, (site: Api.Site) => unknown>} */
  const columns = {
    Site: (site) => html`<a href=${href("sites", site.sitekey)}>${site.name}</a>`,
    Hostnames: (site) => site.hostnames.join(", "),
    Mode: (site) => html`<${Badge} state=${site.mode} />`,
    "Passed today": figure("passed"),
    "Failed today": figure("failed"),
  };
  /** @param {Api.Site[]} sites */
  const table = (sites) => html`
    <${Table} columns=${columns} items=${sites} keyOf=${(/** @type {Api.Site} */ site) => site.sitekey} />
    ${today && html`<small>As of ${formatTime(today.at)}</small>`}
  `;
  const empty = html`
    <${Empty} title="No sites yet">A site gives you the two keys that replace those of reCAPTCHA, hCaptcha or Turnstile.<//>
  `;
  const create = () => openDialog("New site", (close) => html`<${NewSite} close=${close} />`, { wide: true });
  return html`
    <${Heading} title="Sites" about="Where the widget may be shown.">
      <${Button} look="primary" onClick=${create}>New site<//>
    <//>
    <${Surges} />
    <${Card}><${PagedList} path="captcha/sites" empty=${empty}>${table}<//><//>
  `;
}

/** @param {{close: () => void}} props */
function NewSite({ close }) {
  const form = useForm(NEW_SITE);
  async function submit() {
    const { sitekey, secret } = await post("captcha/sites", form.values);
    close();
    await showSecret("The site's keys", { "Site key": sitekey, Secret: secret });
    go("sites", sitekey);
  }
  return html`
    <${Form} form=${form} submit="Create" onSubmit=${submit}><${SiteFields} languages=${form.values.languages} /><//>
  `;
}
