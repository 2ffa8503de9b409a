// One captcha site: how its visitors fare, its snippet, a widget to try, and its settings.

import { html } from "htm/preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { go, href } from "../../app/router.js";
import { Button, Copyable } from "../../components/button.js";
import { confirm } from "../../components/dialogs.js";
import { Card, Heading } from "../../components/layout.js";
import { Loaded } from "../../components/lists.js";
import { Notice } from "../../components/notices.js";
import { OldSecrets, rotateSecret } from "../../components/secrets.js";
import { patch, path, remove } from "../../data/api.js";
import { useGet } from "../../data/loading.js";
import { root } from "../../data/session.js";
import { useEdits } from "../../forms/edits.js";
import { Form } from "../../forms/form.js";
import { SiteFields } from "./fields.js";
import { EarlierDays, Surges, Today } from "./statistics.js";

/** @type {Record<string, string>} */
const TEST_MODES = {
  always_pass: "Everyone passes, and so does every program.",
  always_fail: "Nobody can pass.",
};

/** @param {{sitekey: string}} props */
export function SiteScreen({ sitekey }) {
  const owner = path`captcha/sites/${sitekey}`;
  const loading = useGet(owner);
  /** @type {Api.Site | undefined} */
  const site = loading.data;
  const rotate = () => rotateSecret(owner, "Your server cannot verify tokens with a secret that has stopped.");
  return html`
    <${Heading} title=${site?.name ?? "Site"} about=${html`<code>${sitekey}</code>`} back=${["Sites", href("sites")]}>
      ${site && html`<${Button} onClick=${rotate}>New secret<//><${Button} onClick=${() => erase(site)}>Delete<//>`}
    <//>
    <${Loaded} from=${loading} messages=${{ not_found: "There is no such site. It may have been deleted" }}>
      ${(/** @type {Api.Site} */ loaded) => html`<${Site} site=${loaded} owner=${owner} />`}
    <//>
  `;
}

/** @param {{site: Api.Site, owner: string}} props */
function Site({ site, owner }) {
  const { sitekey, mode } = site;
  /** @type {Api.OldSecret[]} */
  const oldSecrets = useGet(`${owner}/old-secrets`).data?.items ?? [];
  const snippet = `<script src="${root}captcha/api.js" async defer></script>
<div class="g-recaptcha" data-sitekey="${sitekey}"></div>`;
  return html`
    ${mode in TEST_MODES && html`<${Notice} tone="warn">This site is in a test mode. ${TEST_MODES[mode]}<//>`}
    <${Surges} sitekey=${sitekey} />
    <${OldSecrets} owner=${owner} ends=${oldSecrets.map((each) => each.expires_at)} />
    <div class="grid">
      <${Card} title="Today"><${Today} sitekey=${sitekey} /><//>
      <${Card} title="Earlier days"><${EarlierDays} sitekey=${sitekey} /><//>
      <${Card} title="Put it on your page">
        <${Copyable} label="Snippet" text=${snippet} />
        <${Copyable} label="Verify tokens at" text="${root}captcha/siteverify" />
      <//>
      <${Card} title="Try it"><${WidgetDemo} sitekey=${sitekey} /><//>
    </div>
    <${Card} title="Settings"><${SiteSettings} site=${site} owner=${owner} /><//>
  `;
}

/** @param {{site: Api.Site, owner: string}} props */
function SiteSettings({ site, owner }) {
  const form = useEdits(site, "settings");
  /** @param {Record<string, any>} changes */
  function write(changes) {
    const run = () => patch(owner, changes);
    if (!(changes.mode in TEST_MODES)) return run();
    const consequence = `This holds at once on ${site.hostnames.join(", ")}. ${TEST_MODES[changes.mode]}`;
    return confirm({ title: `Put ${site.name} in a test mode?`, consequence, action: "Change the mode", run });
  }
  return html`
    <${Form} form=${form} submit="Save" onSubmit=${() => form.save(write)}>
      <${SiteFields} languages=${form.values.languages} />
    <//>
  `;
}

/** @param {Api.Site} site */
async function erase({ name, sitekey, hostnames }) {
  const consequence = `Its widgets stop working at once on ${hostnames.join(", ")}, so nobody can send those forms.`;
  const run = () => remove(path`captcha/sites/${sitekey}`);
  if (await confirm({ title: `Delete ${name}?`, consequence, action: "Delete", run })) go("sites");
}

/** @type {Promise<unknown> | null} */
let widgetScript = null;

/** Resolves with the widget's `grecaptcha`. */
async function loadWidget() {
  widgetScript ??= new Promise((onload, onerror) => {
    const src = `${root}captcha/api.js?render=explicit`;
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  });
  await widgetScript.catch((error) => {
    widgetScript = null;
    throw error;
  });
  return Reflect.get(window, "grecaptcha");
}

/** @param {{sitekey: string}} props */
function WidgetDemo({ sitekey }) {
  const box = useRef(/** @type {HTMLElement | null} */ (null));
  const [state, setState] = useState("waiting");
  useEffect(() => {
    const callback = () => setState("passed");
    loadWidget().then(
      (widget) => box.current && widget.render(box.current, { sitekey, theme: "auto", callback }),
      () => setState("missing"),
    );
  }, []);
  async function restart() {
    (await loadWidget()).reset(box.current);
    setState("waiting");
  }
  if (state === "missing") return html`<${Notice} tone="bad">The widget could not be loaded. Reload the page.<//>`;
  const passed = "Passed. Only a token from one of the site's hostnames is worth anything to your server.";
  return html`
    <div ref=${box} />
    ${state === "passed" && html`<${Notice} tone="good">${passed}<//>`}
    <div><${Button} look="small" onClick=${restart}>Start again<//></div>
  `;
}
