import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "./support";

test.beforeEach(async ({ app, recall }) => {
  recall.session().turn("Water the ferns", "They need rainwater.").turn("Feed the cat").save();
  await recall.start();
  await app.open(recall);
  await app.read("Water the ferns");
});

test("a bookmark lasts, filters the list, and can be taken off", async ({ app, page }) => {
  await app.button("Bookmark").click();
  await expect(app.place("Bookmarks").locator(".count")).toHaveText("1");
  await app.place("Bookmarks").click();
  await expect(page).toHaveURL(/view=bookmarks/);
  await app.reload();
  await expect(app.headlines).toHaveText(["Water the ferns"]);

  await app.read("Water the ferns");
  await app.button("Bookmarked").click();
  await expect(app.list).toContainText("No bookmarks yet");
});

test("a tag is created, filters the list, and is renamed and removed", async ({ app, page }) => {
  await app.write("Tag", "garden");
  await app.write("Tag", "weekly");
  await app.button("Remove the tag weekly").click();
  await expect(app.reader.locator(".tag")).toHaveText(["#garden"]);
  await app.place("#garden").click();
  await expect(page).toHaveURL(/tag=garden/);
  await app.reload();
  await expect(app.headlines).toHaveText(["Water the ferns"]);

  await app.link("Clear the filter #garden").click();
  await app.link("Organise").click();
  await app.rename("garden", "plants");
  await expect(app.place("#plants")).toBeVisible();
  await expect(app.reader.getByLabel("Name of plants")).toBeVisible();
  await app.button("Remove").click();
  await app.button("Remove from 1 turn?").click();
  await expect(app.reader).toContainText("No tags yet");
  await expect(app.place("#plants")).toHaveCount(0);
});

test("a note lasts, and emptying it removes it", async ({ app }) => {
  await app.write("Note", "Ask the neighbour");
  await app.reload();
  await expect(app.reader.locator(".note")).toHaveText("Ask the neighbour");
  await app.write("Note", "");
  await expect(app.reader.locator(".note")).toBeHidden();
});

for (const [part, button, selector, original] of [
  ["prompt", "Edit", ".prompt > .text", "Water the ferns"],
  ["passage", "Edit passage", ".passage > .text", "They need rainwater."],
]) {
  test(`an edited ${part} is found by search, shows its original, and reverts`, async ({ app }) => {
    const text = app.reader.locator(selector);
    await app.write(button, "Mist the orchids");
    await expect(text).toHaveText(/Mist the orchids\s*Edited/);
    await app.search.fill("orchids");
    await expect(app.rows.locator("mark")).toHaveText("orchids");
    await expect(text.locator("mark")).toHaveText("orchids");

    await app.button(button).click();
    await expect(app.reader.locator(".original .plain")).toHaveText(original);
    await app.button("Revert to the original").click();
    await expect(text).toHaveText(original);
    await expect(app.list).toContainText("Nothing matches");
  });
}

test("what was saved outlasts the transcript, a sweep and a rebuild", async ({ app, recall }) => {
  await app.write("Edit", "Mist the orchids");
  await app.write("Edit passage", "Use a fine nozzle.");
  await app.write("Tag", "garden");
  await app.write("Note", "Ask the neighbour");
  await app.button("Bookmark").click();
  await expect(app.button("Bookmarked")).toBeVisible();
  rmSync(join(recall.home, ".claude/projects/-work-shop"), { recursive: true });

  await app.openStatus();
  await app.button("Rebuild the index").click();
  await expect(app.reader.locator(".job")).toContainText(/The rebuild ended at .*, with 2 prompts\./);

  for (const word of ["orchids", "nozzle"]) {
    await app.open(recall, `/?q=${word}`);
    await expect(app.rows.locator("mark")).toHaveText(word);
  }
  await app.read("Mist the orchids");
  for (const kept of ["Use a fine nozzle.", "#garden", "Ask the neighbour", "Bookmarked"]) {
    await expect(app.reader).toContainText(kept);
  }
});
