// Chromium at the size of a phone. With SCREENSHOTS set to a folder, `look` saves a picture of the page there.
import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { chromium } from "playwright-core";

const executablePath =
  process.env.CHROMIUM ??
  execSync("command -v chromium || command -v chromium-browser || command -v google-chrome").toString().trim();
const browser = await chromium.launch({ executablePath, args: ["--disable-background-networking", "--disable-quic"] });
export const page = await browser.newPage({ viewport: { width: 390, height: 800 } });
const complaints = [];
page.on("dialog", (dialog) => complaints.push(dialog.message()));
const origins = new Set();
page.on("request", (request) => origins.add(new URL(request.url()).origin));
page.on("console", (message) => /Content Security Policy/.test(message.text()) && complaints.push(message.text()));

export async function look(name) {
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${name} fits a phone`);
  if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png`, fullPage: true });
}

export async function submit(button, fields = {}) {
  for (const [label, value] of Object.entries(fields)) await page.getByLabel(label).fill(value);
  await Promise.all([page.waitForEvent("load"), page.getByRole("button", { name: button }).click()]);
}

// No page may have run a script, broken its policy, or reached any origin but these.
export async function close(...expected) {
  assert.deepEqual(complaints, []);
  assert.deepEqual(origins, new Set(expected));
  await browser.close();
}
