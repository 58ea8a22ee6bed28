import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "./support";

test.describe("an open turn", () => {
  test.beforeEach(async ({ app, recall }) => {
    recall.session().turn("Water the ferns", "They need rainwater.").save();
    await recall.start();
    await app.open(recall);
    await app.read("Water the ferns");
  });

  test("keeps a note's draft while Find is typed in", async ({ app, page }) => {
    await app.button("Note").click();
    const note = app.reader.getByRole("textbox", { name: "Note" });
    await note.fill("Half a thou");
    const find = page.getByRole("searchbox", { name: "Find here" });
    await find.pressSequentially("rainwater", { delay: 90 });
    await expect(app.reader.locator("mark")).toHaveText("rainwater");
    await expect(note).toHaveValue("Half a thou");
    await expect(find).toBeFocused();
  });

  test("refuses an empty edit, and does not mark an unchanged one", async ({ app }) => {
    await app.write("Edit", "Water the ferns");
    await app.button("Edit").click();
    await app.reader.locator(".editor").getByRole("textbox").fill("  ");
    await app.button("Save").click();
    await expect(app.toast).toContainText("An edit cannot be empty.");
    await app.reload();
    await expect(app.prompt).toHaveText("Water the ferns");
  });
});

test("Edit or save, pressed twice, keeps the text and the agent", async ({ app, recall }) => {
  recall.session().turn("Run the tests and fix what fails").turn("Run the tests and fix what fails").save();
  recall.write(".codex/config.toml", "");
  await recall.start();
  await app.open(recall, "/prompts");
  const form = app.reader.locator(".reuse");
  await app.button("Edit or save").click();
  await form.getByLabel("Prompt", { exact: true }).fill("Mend the tests");
  await form.getByLabel("Agent").selectOption("codex");
  await app.button("Edit or save").click();
  await expect(form.getByLabel("Prompt", { exact: true })).toHaveValue("Mend the tests");
  await form.getByLabel("Name").fill("mend");
  await app.button("Save").click();
  await expect(app.toast).toContainText("Saved as");
  expect(existsSync(join(recall.home, ".claude/commands"))).toBe(false);
});

test("an arrow key merges nothing, a merge has an undo, and a separated project keeps its own", async ({ app, recall }) => {
  for (const name of ["ant", "bee", "cow"]) recall.session(`/work/${name}`).turn(name).save();
  await recall.start();
  await app.open(recall, "/organise");
  const choice = (name: string) => app.reader.getByLabel(`Merge ${name} into another project`);
  const merge = async (name: string, into: string) => {
    await choice(name).focus();
    await choice(name).selectOption(`/work/${into}`);
    // The next row moves under the pointer, where so quick a second click would count as a double one.
    await expect(choice(name).locator("+ button")).toBeEnabled();
    await choice(name).locator("+ button").press("Enter");
    await expect(app.place(name)).toHaveCount(0);
  };
  await choice("ant").focus();
  await expect(choice("ant").locator("option")).toHaveCount(3);
  await choice("ant").press("ArrowDown");
  await app.reload();

  await merge("ant", "bee");
  await merge("bee", "cow");
  await expect(app.place("cow").locator(".count")).toHaveText("3");
  await app.toast.getByRole("button", { name: "Undo" }).click();
  await expect(app.place("bee").locator(".count")).toHaveText("2");
  await expect(app.place("cow").locator(".count")).toHaveText("1");
});

test("a date is corrected by keyboard, as one step for Back", async ({ app, page, demo }) => {
  await app.open(demo, "/?since=2024-02-02");
  await page.locator(".filters summary").click();
  const from = page.getByLabel("From", { exact: true });
  await from.focus();
  await page.keyboard.type("03032025", { delay: 300 });
  await expect(from).toHaveValue("2025-03-03");
  await expect.poll(() => app.parameter("since")).toBe("2025-03-03");
  await page.goBack();
  await expect(from).toHaveValue("2024-02-02");
});
