// A person in Chromium, beside an agent that calls the API. Takes the set-up link and a manifest.
import assert from "node:assert/strict";
import { close, look, page, submit } from "./chromium.mjs";

const [link, manifest] = process.argv.slice(2);
const { origin } = new URL(link);
const login = { Email: "owner@example.com", Password: "長くて覚えやすい合い言葉です。" };
await page.goto(link);
await look("setup");
await submit("Create owner", login);
await look("ready");
const headers = { Authorization: `Bearer ${await page.locator("#token").innerText()}` };
const api = async (method, path, body) => (await fetch(`${origin}/v1${path}`, { method, headers, body })).json();
const [{ project_id }] = (await api("GET", "/projects")).projects;
await api("PUT", `/projects/${project_id}/manifest`, manifest);
const approval_context = "<b>Only</b> a reminder to the team.";
const send = (body) => {
  const call = { connector: "crm", action: "send_email", args: { body }, approval_context };
  return api("POST", `/connectors/projects/${project_id}/call`, JSON.stringify(call));
};

await page.goto((await send({})).connect_url);
await look("connect");
await submit("Connect", { "Account name": "請求 <i>team</i>", Token: "typed-in-a-browser" });
assert.match(await page.getByRole("status").innerText(), /請求 <i>team<\/i>/);
await submit("Sign out");

const email = {
  to: [...Array.from({ length: 10 }, (_, n) => `team${n}@example.com`), "eleventh@other.example"],
  subject: "<script>alert(1)</script><img src=x onerror=alert(2)>",
  text: `First line\nPay to \u202eDE89\u200b ${"x".repeat(300)} the end`,
  options: { draft: false, "<u>retries</u>": 0, cc: [], smtp_password: "hunter2!" },
};
const held = await send(email);
await page.goto(held.approval_url);
await submit("Sign in", { ...login, Password: "wrong" });
assert.match(await page.getByRole("alert").innerText(), /wrong/);
await look("sign-in");
await submit("Sign in", login);
assert.equal(page.url(), held.approval_url);
await look("approval");
const shown = await page.locator("#arguments").innerText();
for (const part of [...email.to, email.subject, "First line\nPay to ⟦U+202E⟧DE89⟦U+200B⟧", "the end", "<u>retries</u>"]) {
  assert.ok(shown.includes(part), part);
}
assert.ok(!(await page.content()).includes("hunter2"));
assert.equal(await page.locator("blockquote").innerText(), approval_context);
await submit("Approve");
assert.equal(await page.locator("#status").innerText(), "Approved");
assert.equal((await send(email)).execution_id, held.execution_id);
await page.reload();
assert.equal(await page.locator("#status").innerText(), "Succeeded");
assert.equal(await page.getByRole("button", { name: "Approve" }).count(), 0);

await send({ to: ["everyone@example.com"] });
await page.emulateMedia({ colorScheme: "dark" });
await page.goto(origin);
await look("home");
await page.getByRole("link", { name: "crm.send_email" }).click();
await submit("Deny", { "Note to the agent": "Ask finance first.\n二行目" });
await look("denied");
assert.equal((await send({ to: ["everyone@example.com"] })).note, "Ask finance first.\n二行目");

await close(origin);
