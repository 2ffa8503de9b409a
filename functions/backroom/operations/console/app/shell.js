// The menu, and the screen that the address names.

import { html } from "htm/preact";
import { useErrorBoundary, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button } from "../components/button.js";
import { openDialog } from "../components/dialogs.js";
import { Empty, Heading } from "../components/layout.js";
import { ErrorNotice } from "../components/notices.js";
import { root, session } from "../data/session.js";
import { SelectField } from "../forms/fields.js";
import { Form, useForm } from "../forms/form.js";
import { changeZone, zone, zoneChoices } from "../locale/times.js";
import { Banners } from "./banners.js";
import { SCREENS } from "./menu.js";
import { entryId, entryState, href, useRoute } from "./router.js";

/** @import {Screen} from "./menu.js" */

export const Brand = () => html`
  <a class="brand" href="#/"><img src="${root}console/icon.svg" alt="" />backroom</a>
`;

/** @param {{onSignOut: () => void}} props */
export function Shell({ onSignOut }) {
  const route = useRoute();
  const screens = SCREENS.filter((each) => each.isShown());
  const screen = route.screen ? screens.find((each) => each.name === route.screen) : screens[0];
  const entry = `${entryId()} ${route.screen} ${route.ids}`;
  return html`
    <div class="shell">
      <${Menu} key=${entry} screens=${screens} current=${screen} onSignOut=${onSignOut} />
      <main tabindex="-1">
        <${Banners} />
        <${Content} key=${entry} screen=${screen} ids=${route.ids} query=${route.query} />
      </main>
    </div>
  `;
}

/** @param {{screen?: Screen} & import("./router.js").ScreenProps} props */
function Content({ screen, ...route }) {
  const [error] = useErrorBoundary(reportError);
  useScrollAndFocus();
  if (error) return html`<${Heading} title="Something went wrong" /><${ErrorNotice} error=${error} />`;
  if (screen) return html`<${screen.component} ...${route} />`;
  return html`
    <${Heading} title="Not here" />
    <${Empty} title="There is no such screen">Its pipeline may be off, or this key may not use it.<//>
  `;
}

/** A new screen starts at the top. After Back, the page scrolls to where it was once it has loaded that far. */
function useScrollAndFocus() {
  const state = useRef(entryState()).current;
  useLayoutEffect(() => {
    const [top, entry, stop] = [state.get("scroll") ?? 0, entryId(), new AbortController()];
    const growth = new ResizeObserver(() => {
      scrollTo(0, top);
      if (scrollY >= top - 1) growth.disconnect();
    });
    growth.observe(document.body);
    document.querySelector("main")?.focus({ preventScroll: true });
    const { signal } = stop;
    for (const type of ["wheel", "pointerdown", "keydown"])
      addEventListener(type, () => growth.disconnect(), { signal });
    addEventListener("scroll", () => entryId() === entry && state.set("scroll", scrollY), { signal });
    return () => {
      growth.disconnect();
      stop.abort();
    };
  }, []);
}

/** @param {{screens: Screen[], current?: Screen, onSignOut: () => void}} props */
function Menu({ screens, current, onSignOut }) {
  const [isOpen, setOpen] = useState(false);
  /** @type {(screen: Screen, index: number) => unknown} */
  const link = (screen, index) => html`
    ${screen.group !== (screens[index - 1]?.group ?? "") && html`<p>${screen.group}</p>`}
    <a href=${href(screen.name)} aria-current=${screen === current ? "page" : null}>${screen.label}</a>
  `;
  const chooseZone = () => openDialog("Time zone", () => html`<${ZoneForm} />`);
  return html`
    <header class="side">
      <button class="skip" onClick=${() => document.querySelector("main")?.focus()}>Skip to the content</button>
      <${Brand} />
      <button class="toggle" aria-controls="menu" aria-expanded=${isOpen} onClick=${() => setOpen(!isOpen)}>Menu</button>
      <nav class="menu" id="menu" aria-label="Screens">
        ${screens.map(link)}
        <footer>
          <a href="${root}docs">API reference</a>
          <${Button} look="small" onClick=${chooseZone}>Times in ${zone}<//>
          <small>${session.me?.name}</small>
          <${Button} look="small" onClick=${onSignOut}>Sign out<//>
        </footer>
      </nav>
    </header>
  `;
}

function ZoneForm() {
  const form = useForm({ zone });
  return html`
    <${Form} form=${form} look="single" submit="Use this zone" onSubmit=${() => changeZone(form.values.zone)}>
      <${SelectField} name="zone" label="Zone" choices=${zoneChoices()}
        help="This browser shows and reads all times in it." />
    <//>
  `;
}
