import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "./support";
import { Recall } from "./support/recall";

const KEY = `ghp_${"x7Qm".repeat(9)}`;

test("the resume command is copied, and names a session that can be brought back", async ({ app, recall }) => {
  const session = recall.session(recall.home).turn("A lost prompt").save();
  await recall.start();
  rmSync(session.path);
  await app.open(recall);
  await app.read("A lost prompt");
  await app.reader.getByLabel("Resume, hand off or export").click();
  await app.button("Copy the resume command").click();
  await expect.poll(() => app.clipboard()).toBe(`recall resume ${session.id}`);
  await recall.run("restore", session.id);
  expect(readFileSync(session.path, "utf8")).toContain("A lost prompt");
});

test("a turn, a session and a list are downloaded, redacted in every format", async ({ app, page, recall }) => {
  recall.session().turn(`Rotate ${KEY} today`, `Revoked ${KEY} at once.`).turn("Tell the team").save();
  recall.session("/work/blog").turn("Rotate the banner").save();
  await recall.start();
  await app.open(recall, "/?q=rotate");
  await app.read("today");
  const exported = async (what: string, format: string) => {
    await (what.endsWith("list") ? page.locator(".list-export summary") : app.reader.getByLabel("Resume, hand off or export")).click();
    const text = readFileSync(await app.download(what, format, recall), "utf8");
    expect(text, format).not.toContain("x7Qm");
    expect(text, format).toMatch(/secrets were redacted|"redacted": ?true/);
    return ["Revoked", "Tell the team", "Rotate the banner"].filter((words) => text.includes(words));
  };
  for (const format of ["HTML", "Markdown", "JSON", "Text"]) expect(await exported("Export this turn", format)).toEqual(["Revoked"]);
  expect(await exported("Export the session", "Markdown")).toEqual(["Revoked", "Tell the team"]);
  expect(await exported("Export the turns in this list", "JSON")).toEqual(["Revoked", "Rotate the banner"]);
});

test("after a sync the sidebar names the machines, and each filters the list", async ({ app, recall }) => {
  const laptop = new Recall();
  try {
    for (const [name, machine] of Object.entries({ laptop, desktop: recall })) {
      machine.session().turn(`Typed on the ${name}`).save();
      machine.env.RECALL_SYNC_PASSPHRASE = "plum ledger canary garden";
      await machine.run("sync", "init", join(recall.home, "shared"), "--name", name);
      await machine.run("sync");
    }
  } finally {
    await laptop.remove();
  }
  await recall.start();
  await app.open(recall);
  await expect(app.sidebar.getByRole("heading", { name: "Machines" })).toBeVisible();
  for (const name of ["laptop", "desktop"]) {
    await app.place(name).click();
    await expect(app.headlines).toHaveText([`Typed on the ${name}`]);
  }
});
