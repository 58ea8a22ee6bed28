import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "./support";
import { Transcript } from "./support/transcript";

const KEY = `ghp_${"x7Qm".repeat(9)}`;

test("capture and memory are installed from the page", async ({ app, recall }) => {
  recall.session().turn("A prompt").save();
  await recall.start();
  await app.open(recall, "/status");
  await expect(app.section("Capture")).toContainText("Capture is not installed.");
  await app.link("Capture settings").click();
  await app.reader.getByLabel("With an hourly sweep").uncheck();
  await app.button("Install").click();
  await expect(app.sidebar).toContainText("Capturing 1 agent");
  expect(readFileSync(join(recall.home, ".claude/settings.json"), "utf8")).toContain("recall-hook");

  for (const name of ["Use memory", "Leads from other projects too"]) {
    await app.reader.getByRole("switch", { name }).click();
    await expect(app.reader.getByRole("switch", { name })).toBeChecked();
  }
  expect(readFileSync(join(recall.data, "config.toml"), "utf8")).toMatch(/enabled = true[^]*all_projects = true/);
});

test("folders are left out and added, and a wrong one is refused", async ({ app, recall }) => {
  recall.session("/work/secret").turn("A private errand").save();
  recall.write("notes/deploy.md", "# Deploying");
  const copy = join(recall.write("copy/projects/-work-blog/.keep", ""), "..");
  new Transcript(copy, "/work/blog").turn("From the copy").save();
  await recall.start();
  await app.open(recall, "/settings");
  const add = async (section: string, path: string) => {
    await app.section(section).getByRole("textbox").fill(path);
    await app.section(section).getByRole("textbox").press("Enter");
  };

  await add("Projects to leave out", "/work/secret");
  await expect(app.place("secret")).toHaveCount(0);
  await app.button("Erase them").click();
  await app.button("Erase 1 turn for good?").click();
  await expect(app.section("Projects to leave out")).toContainText("Erased at");
  await app.button("Remove: /work/secret").click();
  await expect(app.toast).toContainText("Removed");

  await add("Agents and their folders", "~/nowhere");
  await expect(app.toast).toContainText("There is no folder at ~/nowhere.");
  await add("Agents and their folders", "~/copy");
  await expect(app.place("blog")).toBeVisible();
  await add("Documents", "~/notes");
  await expect(app.button("Remove: ~/notes")).toBeVisible();
  await app.place("Documents").click();
  await expect(app.reader.locator(".entry strong")).toHaveText("Deploying");
});

test("a secret is previewed and erased, and its value never reaches the settings", async ({ app, page, recall }) => {
  const session = recall.session().turn(`Deploy with ${KEY} today`).save();
  await recall.start();
  await app.open(recall, "/settings");
  await app.button("Look for secrets").click();
  await app.button("Erase…").click();
  await expect(app.reader.locator(".preview pre")).toHaveText("Deploy with [redacted] today");
  expect(await app.section("Secrets").innerHTML()).not.toContain("x7Qmx7Qm");
  await page.getByLabel("Erase it from my agents’ own files too").check();
  await app.button("Erase for good").click();
  await expect(app.section("Secrets")).toContainText("No likely secret was found.");
  expect(readFileSync(session.path, "utf8")).not.toContain(KEY);
  expect(await recall.run("prompts")).not.toContain(KEY);
});

test("sync is started and stopped from the page", async ({ app, recall }) => {
  recall.session().turn("A prompt").save();
  await recall.start();
  await app.open(recall, "/settings");
  const sync = app.section("Sync");
  await sync.getByLabel("A shared folder").fill("~/shared");
  await sync.getByLabel("Passphrase", { exact: true }).fill("plum ledger canary garden");
  await sync.getByLabel("Passphrase again").fill("plum ledger canary gadren");
  await app.button("Start syncing").click();
  await expect(app.toast).toContainText("The two passphrases differ.");
  await sync.getByLabel("Passphrase again").fill("plum ledger canary garden");
  await sync.getByLabel("Passphrase again").press("Enter");
  await expect(sync).toContainText("The sync ended", { timeout: 60_000 });
  expect(readdirSync(join(recall.home, "shared"))).not.toEqual([]);

  await app.button("Stop syncing").click();
  await app.button("Stop on this machine?").click();
  await expect(app.button("Start syncing")).toBeVisible();
});

test("the status page accounts for the history, and a check names the damaged file", async ({ app, recall }) => {
  const session = recall.session().turn("One").turn("Two").save();
  await recall.start();
  await app.open(recall, "/status");
  await expect(app.section("What is kept")).toContainText("1 kept. Of the 1 that your agents have now, 1 are archived.");
  await app.button("Sweep now").click();
  await expect(app.reader.locator(".job")).toContainText(/The sweep ended at .* New or changed: 0/);

  const archived = readdirSync(join(recall.data, "archive"), { recursive: true, encoding: "utf8" });
  const copy = join(recall.data, "archive", archived.find((name) => name.endsWith(`${session.id}.jsonl.gz`)) ?? "");
  writeFileSync(copy, readFileSync(copy).fill(0, 30, 60));
  await app.button("Check every file").click();
  await expect(app.section("Health")).toContainText(copy);
});
