// Signing in, the menu, and showing the screen that the address names.

import { get, root, session } from "./api.js";
import { fill, h, href, reload } from "./dom.js";
import { form, text } from "./forms.js";
import { button, code, empty, heading, problem } from "./parts.js";

const runs = (pipeline, scope = pipeline) => session.me.pipelines.includes(pipeline) && session.may(scope);
const isAdmin = () => session.may("admin");

// Each is a module of that name, whose default export is given the rest of the path and the query.
const SCREENS = [
  ["", "overview", "Overview", () => session.me.pipelines.some((each) => runs(each))],
  ["", "jobs", "Jobs", () => ["composition", "conversion", "pricing"].some((each) => runs(each))],
  ["Composition", "templates", "Templates", () => runs("composition")],
  ["Composition", "submissions", "Submissions", () => runs("composition")],
  ["Conversion", "convert", "Convert", () => runs("conversion")],
  ["Conversion", "engines", "Engines", () => runs("conversion")],
  ["Captcha", "sites", "Sites", () => runs("captcha")],
  ["Captcha", "stock", "Stock", () => runs("captcha")],
  ["Pricing", "prices", "Prices", () => runs("pricing", "pricing:read")],
  ["Pricing", "records", "Records", () => runs("pricing")],
  ["Pricing", "feeds", "Import and export", () => runs("pricing")],
  ["Admin", "keys", "Keys", isAdmin],
  ["Admin", "webhooks", "Webhooks", isAdmin],
  ["Admin", "settings", "Settings", isAdmin],
].map(([group, name, label, isShown]) => ({ group, name, label, isShown }));

const main = h("main"), menu = h("nav.menu", { id: "menu", "aria-label": "Screens" });
const toggle = h("button.toggle", { "aria-controls": "menu", "aria-expanded": "false", onclick: () => unfold(toggle.ariaExpanded !== "true") }, "Menu");
const unfold = (open) => (toggle.ariaExpanded = open);
const brand = () => h("a.brand", { href: `${root}console#/` }, h("img", { src: `${root}console/icon.svg`, alt: "" }), "backroom");
const toasts = h(".toasts", { role: "status" });
let turn = 0;

function signIn(fault) {
  Object.assign(session, { me: null, key: null });
  document.title = "Sign in · backroom";
  const help = ["A local stack's admin key is in ", code("client.json"), ", in its data folder. On AWS it is in Secrets Manager."];
  const key = text("key", "API key", { type: "password", required: true, pattern: " *[!-~]+ *", help });
  const entry = form(key, { "Sign in": (all) => enter(all.key) });
  fill(document.body, h("main.gate", h(".card", brand(), h("h1", "Sign in"), fault && problem(fault), entry)));
  key.control.focus();
}

async function enter(key) {
  session.key = key;
  session.me = await get("me");
  const skip = h("button.skip", { onclick: () => main.querySelector("h1").focus() }, "Skip to the content");
  fill(document.body, h(".shell", h("header.side", skip, brand(), toggle, menu), main), toasts);
  await show(false);
}

async function show(movesFocus = true) {
  if (!session.me) return;
  const [path, query] = location.hash.slice(2).split("?"), mine = ++turn;
  const shown = SCREENS.filter((each) => each.isShown());
  const [name, ...rest] = path.split("/");
  const screen = name ? shown.find((each) => each.name === name) : shown[0];
  fill(
    menu,
    shown.map((each, at) => [
      each.group !== (shown[at - 1]?.group ?? "") && h("p", each.group),
      h("a", { href: href(each.name), "aria-current": each === screen && "page" }, each.label),
    ]),
    h("footer", h("a", { href: `${root}docs` }, "API reference"), h("small", session.me.name), button("Sign out", () => signIn(), ".small")),
  );
  unfold(false);
  document.title = `${screen?.label ?? "Not found"} · backroom`;
  main.ariaBusy = true;
  let content = [heading("Not here"), empty("There is no such screen", "Its pipeline may be off, or this key may not use it.")];
  try {
    const module = screen && (await import(`./${screen.name}.js`));
    content = (await module?.default(rest.map(decodeURIComponent), Object.fromEntries(new URLSearchParams(query)))) ?? content;
  } catch (error) {
    content = [heading(screen.label), problem(error), h("div", button("Try again", reload))];
  }
  if (mine !== turn) return;
  fill(main, content).ariaBusy = false;
  if (movesFocus) scrollTo(0, 0);
  if (movesFocus || document.activeElement === document.body) main.querySelector("h1").focus({ preventScroll: true });
}

function start() {
  // The link that `backroom up` prints. A fragment is never sent to a server, and it leaves the address at once.
  const linked = location.hash.match(/^#key=([!-~]+)$/)?.[1];
  if (linked) history.replaceState(null, "", "#/");
  const key = linked ?? session.key;
  key ? enter(key).catch(signIn) : signIn();
}

if (location.pathname.endsWith("/docs")) {
  (await import("./reference.js")).default(brand());
} else {
  addEventListener("hashchange", () => {
    document.querySelectorAll("dialog").forEach((each) => each.close());
    location.hash.startsWith("#key=") ? start() : show();
  });
  addEventListener("reload", () => show(false));
  addEventListener("signout", () => signIn({ detail: "this key has been revoked" }));
  start();
}
