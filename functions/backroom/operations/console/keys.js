// API keys.

import { post, remove, session } from "./api.js";
import { h, reload, when } from "./dom.js";
import { ask, confirm, list, several, text } from "./forms.js";
import { badge, button, card, copyable, dialog, heading, paged, table } from "./parts.js";

const SCOPES = ["admin", "composition", "conversion", "captcha", "pricing", "pricing:read", "composition:preview"];

export function reveal(name, secret) {
  reload();
  dialog(name, (close) => h(".stack", h("p", "Copy it now. It is not shown again."), copyable(name, secret), h("div", button("Done", close, ".primary"))));
}

export default async function keys() {
  const create = () =>
    ask(
      "New key",
      [
        text("name", "Name", { required: true }),
        several("scopes", "Scopes", SCOPES, { help: "A shop's page may hold a key with composition:preview alone." }),
        list("origins", "Origins", { help: "Only for such a key: https://shop.example" }),
      ],
      "Create",
      async (key) => {
        if (!key.scopes.length) throw new Error("choose at least one scope");
        reveal("The new key", (await post("keys", key)).key);
      },
    );
  const revoke = (key) => () => confirm(`Revoke ${key.name}?`, "Whatever uses it stops working at once.", "Revoke", () => remove("keys", key.id).then(reload));
  const columns = {
    Name: (key) => h("strong", key.name),
    Scopes: (key) => h(".row", key.scopes.map((scope) => badge(scope))),
    Origins: (key) => key.origins.join(", ") || "–",
    Made: (key) => when(key.created_at),
    Actions: (key) => (key.id === session.me.id ? h("small", "In use here") : button("Revoke", revoke(key), ".small", key.name)),
  };
  return [
    heading("Keys", "Give each program its own, with the least that it needs.", button("New key", create, ".primary")),
    card(null, await paged(["keys"], {}, (found) => table(columns, found))),
  ];
}
