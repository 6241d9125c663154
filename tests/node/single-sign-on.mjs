// People in Chromium who sign in through an OpenID provider. Takes an invite link, the issuer and the owner's password.
import assert from "node:assert/strict";
import { close, look, page, submit } from "./chromium.mjs";

const [invite, issuer, password] = process.argv.slice(2);
const { origin } = new URL(invite);
const whoami = async () => (await (await page.request.get(`${origin}/v1/me`)).json()).principal_name;
async function through(url, button, name) {
  await page.goto(url);
  await submit(button);
  await submit("Continue", { Name: name });
}
const signIn = async (name) => {
  await page.context().clearCookies();
  await through(`${origin}/account`, "Use single sign-on", name);
};

await signIn("stranger");
assert.match(await page.innerText("main"), /has no user here/);
assert.equal(await whoami(), undefined);

await page.context().clearCookies();
await page.goto(invite);
await look("invite");
await through(invite, "Use single sign-on instead", "newcomer");
assert.equal(await whoami(), "newcomer@example.com");
let callback;
page.on("request", (request) => {
  if (request.url().includes("/oidc/callback")) callback = request.url();
});
await signIn("newcomer");
assert.deepEqual([page.url(), await whoami()], [`${origin}/account`, "newcomer@example.com"]);

await page.context().clearCookies();
await page.goto(callback);
assert.equal(await whoami(), undefined, "a reply counts only in the browser that asked for it");

await page.goto(`${origin}/account`);
await submit("Sign in", { Email: "owner@example.com", Password: password });
await submit("Change password", { "Current password": password, "New password": `${password}!` });
assert.match(await page.getByRole("status").innerText(), /has changed/);
await look("account");
await through(`${origin}/account`, "Link your provider's identity", "owner");
await signIn("owner");
assert.equal(await whoami(), "owner@example.com");
await close(origin, issuer);
