// Captcha stock, and the pictures that it is made from.

import { get, patch, put, session, upload } from "./api.js";
import { bars } from "./charts.js";
import { count, every, fill, h, number, reload, sum, words } from "./dom.js";
import { confirm, files, form, text } from "./forms.js";
import { button, card, heading, toast } from "./parts.js";

export async function levels() {
  const shelves = Object.entries(Object.groupBy((await get("captcha/stock")).items, (each) => `${words(each.type)} (${each.lang})`));
  if (!shelves.length) return h("p.muted", "Nothing is stocked until a live site needs it.");
  return bars(
    shelves.map(([label, groups]) => {
      const [ready, target] = ["ready", "target"].map((field) => sum(groups, (group) => group[field]));
      return { label, share: ready / (target || 1), figure: `${number(ready)} of ${number(target)}`, tone: 2 * ready < target ? "warn" : "good" };
    }),
  );
}

export default async function stock() {
  const [shown, { pictures }, settings] = await Promise.all([levels(), get("captcha/backgrounds"), session.may("admin") && get("settings")]);
  const live = h("div", shown);
  every(3, live, async () => fill(live, await levels()));
  const target = settings && form(
    text("stock", "Target for each type and language", { type: "number", min: 0, required: true, value: settings.captcha.stock }),
    { Save: (captcha) => patch("settings", { captcha }).then(() => [toast("Saved"), reload()]) },
    ".inline",
  );
  return [heading("Stock", "Challenges are made ahead of time, and each is served once."), card("Ready to serve", live, target), await backgrounds(pictures)];
}

async function backgrounds(ids) {
  const replace = (pictures) => put("captcha/backgrounds", { pictures }).then(() => [toast("The stock is being renewed"), reload()]);
  // Another key's upload cannot be read, though it is in use.
  const own = await Promise.all(ids.map((id) => get("files", id).catch(() => ({ name: "Uploaded with another key" }))));
  const tile = ({ name, url }) => h("li.tile", h(".stage", url && h("img", { src: url, alt: "", loading: "lazy" })), h("small", name));
  const reset = () => confirm("Go back to the built-in scenes?", "Your own are no longer used for any site.", "Go back", () => replace([]));
  return card(
    "Backgrounds",
    h("p.muted", ids.length ? `Every site uses your ${count(ids.length, "picture")}.` : "Every site uses the built-in scenes."),
    ids.length > 0 && [h("ul.tiles", own.map(tile)), h("div", button("Use the built-in scenes", reset))],
    form(files("chosen", "Your own pictures", { multiple: true, required: true, accept: "image/*", help: "Detailed photos work best. They replace those in use." }), {
      Upload: async ({ chosen }) => replace(await Promise.all(chosen.map(upload))),
    }),
  );
}
