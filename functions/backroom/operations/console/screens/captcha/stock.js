// The challenges that are ready to serve, and the media that they are made from.

import { html } from "htm/preact";
import { Bars } from "../../components/charts.js";
import { Card, Heading } from "../../components/layout.js";
import { Loaded } from "../../components/lists.js";
import { patch } from "../../data/api.js";
import { useGet } from "../../data/loading.js";
import { may } from "../../data/session.js";
import { useEdits } from "../../forms/edits.js";
import { NumberField } from "../../forms/fields.js";
import { Form } from "../../forms/form.js";
import { formatNumber, sum } from "../../locale/numbers.js";
import { words } from "../../locale/words.js";
import { languageName } from "./fields.js";
import { Backgrounds, Voices } from "./media.js";

/** @param {import("../../app/router.js").ScreenProps} props */
export function Stock({ query }) {
  const settings = useGet(may("admin") ? "settings" : null).data;
  return html`
    <${Heading} title="Stock" about="Challenges are made ahead of time, and each is served once." />
    <${Card} title="Ready to serve">
      <${StockLevels} seconds=${3} />
      ${settings && html`<${Target} stock=${settings.captcha.stock} />`}
    <//>
    <${Card} title="Backgrounds"><${Backgrounds} /><//>
    <${Card} title="Voices"><${Voices} language=${query.language ?? "en"} /><//>
  `;
}

/** @param {{seconds?: number}} props */
export function StockLevels({ seconds }) {
  /** @param {{items: Api.Stock[]}} page */
  function levels({ items }) {
    if (!items.length) return html`<p class="muted">Nothing is stocked until a live site needs it.</p>`;
    const pools = Map.groupBy(items, (each) => `${words(each.type)}, ${languageName(each.lang)}`);
    const bars = [...pools].map(([label, groups]) => {
      const [ready, target] = [sum(groups, (group) => group.ready), sum(groups, (group) => group.target)];
      const figure = `${formatNumber(ready)} of ${formatNumber(target)}`;
      return { label, share: ready / (target || 1), figure, tone: 2 * ready < target ? "warn" : "good" };
    });
    return html`<${Bars} bars=${bars} />`;
  }
  return html`<${Loaded} from=${useGet("captcha/stock", {}, seconds)}>${levels}<//>`;
}

/** @param {{stock: number}} props */
function Target({ stock }) {
  const form = useEdits({ stock });
  const save = () => form.save((captcha) => patch("settings", { captcha }));
  return html`
    <${Form} form=${form} look="inline" within="captcha" submit="Save" onSubmit=${save}>
      <${NumberField} name="stock" label="Target for each type and language" required whole min=${0} max=${100_000} />
    <//>
  `;
}
