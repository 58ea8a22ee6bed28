import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "./support";

test("with no history the page says where it looked, and fills when there is some", async ({ app, recall }) => {
  await recall.serve();
  await app.open(recall);
  await expect(app.reader.getByRole("heading")).toHaveText("No history yet");
  for (const folder of [".claude", ".codex", ".pi"]) await expect(app.reader).toContainText(join(recall.home, folder));
  await expect(app.reader).toContainText("recall serve --demo");

  recall.session().turn("The first prompt").save();
  // A folder that was not there cannot be watched, so this waits for the periodic sweep.
  await expect(app.headlines).toHaveText(["The first prompt"], { timeout: 45_000 });
  await expect(app.reader.getByRole("heading", { name: "What got done" })).toBeVisible();
  await expect(app.reader).not.toContainText("No history yet");
});

test("the welcome page points to recall migrate only when an older tool has history", async ({ app, recall }) => {
  await recall.start();
  await app.open(recall);
  await expect(app.reader).toContainText("No history yet");
  await expect(app.reader).not.toContainText("recall migrate");
  recall.write(".recall.db", "");
  await app.reload();
  await expect(app.reader).toContainText(/history here from .*recall skill.*recall migrate/);
});

test("--demo shows an invented history, and leaves the real one alone", async ({ app, recall }) => {
  recall.session().turn("A private prompt").save();
  await recall.serve("--demo");
  await app.open(recall);
  await expect(app.sidebar).toContainText("Demo history");
  await expect(app.row("Charges are doubled")).toBeVisible();
  await expect(app.row("A private prompt")).toHaveCount(0);
  expect(existsSync(recall.data)).toBe(false);
});

test("a browser without the link is told the way in, and the link signs it in", async ({ app, page, demo, expectedErrors }) => {
  expectedErrors.push(/status of 401/);
  for (const path of ["/", "/?token=wrong"]) {
    expect((await page.goto(`${demo.origin}${path}`))?.status()).toBe(401);
    await expect(page.getByRole("heading")).toHaveText("This browser is not signed in to Recall");
    await expect(app.reader).toContainText("recall open");
    expect(await page.content()).not.toContain("payments-api");
  }

  await app.open(demo);
  await expect(page).toHaveURL(/\/s\/[0-9a-f]+\/$/);
  await app.reload();
  await expect(app.place("payments-api")).toBeVisible();

  // A plain link works from now on, and the cookie still goes to no other server.
  await page.goto(`${demo.origin}/usage`);
  await expect(page).toHaveURL(/\/s\/[0-9a-f]+\/usage$/);
  await expect(app.place("payments-api")).toBeVisible();
  expect(await page.context().cookies("http://127.0.0.1:3000/")).toEqual([]);
});
