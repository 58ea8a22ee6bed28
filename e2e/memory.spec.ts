import { expect, test } from "./support";

test("documents and notes are searched and opened", async ({ app, recall }) => {
  recall.write("notes/deploy.md", "# Deploying\n\nDrain the **canary** before a rollout.");
  recall.write("notes/garden.md", "# Garden\n\nWater the plums.");
  await recall.run("docs", "add", "~/notes", "--tag", "handbook");
  await recall.run("remember", "Invoices close on Fridays", "--source", "me", "--evidence", "abc1234");
  await recall.start();
  await app.open(recall);
  await app.place("Documents").click();
  const entries = app.reader.locator(".entry");
  await expect(entries).toHaveCount(3);
  await expect(entries.filter({ hasText: "Invoices close" }).locator(".hint")).toContainText("Note");

  await app.reader.getByRole("searchbox").fill("canary");
  await expect(entries.locator("strong")).toHaveText(["Deploying"]);
  await expect(entries.locator("mark")).toHaveText("canary");
  await expect(entries).toContainText("#handbook");
  await entries.click();
  await expect(app.reader.locator(".prose strong")).toHaveText("canary");
  await app.link("All documents").click();
  await expect(entries.locator("strong")).toHaveText(["Deploying"]);
});

test("the audit shows what the hook injected, and one click mutes or unmutes its source", async ({ app, recall }) => {
  const asked = "Why does the nightly invoice export deadlock on the ledger table?";
  const known = "The nightly invoice export hits a deadlock on the ledger table";
  const ask = () => recall.submit(recall.session(), asked);
  recall.session().turns(6).save();
  recall.session().turn(known, "Lock accounts first.").save();
  await recall.start();
  await app.open(recall, "/audit");
  await expect(app.reader).toContainText("Memory is off");

  recall.enableMemory();
  expect(await ask()).toContain("Lock accounts first");
  await app.reload();
  const injection = app.reader.locator(".injection");
  await expect(injection.locator(".title")).toHaveText(asked);
  await expect(injection).toContainText(/Claude Code · \d+ characters/);
  await expect(injection.locator(".source")).toContainText("Not opened");
  await injection.getByText("What the agent was told").click();
  await expect(injection.locator("pre")).toContainText("Lock accounts first");

  await injection.getByRole("button", { name: /^Mute/ }).click();
  await expect(app.section("Muted")).toContainText(known);
  expect(await ask()).not.toContain("Lock accounts first");
  await app.section("Muted").getByRole("button", { name: /^Unmute/ }).click();
  await expect(app.section("Muted")).toHaveCount(0);
  expect(await ask()).toContain("Lock accounts first");

  await app.reload();
  await injection.getByRole("link", { name: known }).first().click();
  await expect(app.prompt).toHaveText(known);
});
