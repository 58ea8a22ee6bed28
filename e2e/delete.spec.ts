import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { daysAgo, expect, test } from "./support";
import type { Recall } from "./support/recall";

function snapshots(recall: Recall): string[] {
  const backups = join(recall.data, "backups");
  return (existsSync(backups) ? readdirSync(backups) : []).filter((name) => name.endsWith(".db"));
}

/** Waits for the daily and the weekly one, after which the server leaves the folder alone. */
async function routineSnapshots(recall: Recall): Promise<string[]> {
  await expect.poll(() => snapshots(recall)).toHaveLength(2);
  return snapshots(recall);
}

test.describe("deleting", () => {
  test.beforeEach(async ({ app, recall }) => {
    recall.session("/work/shop", daysAgo(3)).turn("Draft").turn("Mistake").save();
    recall.session("/work/blog", daysAgo(4)).turn("Keeper").save();
    await recall.start();
    await app.open(recall);
    await app.read("Mistake");
  });

  test("a deleted turn leaves the list, and Undo brings it back", async ({ app }) => {
    await app.button("Delete").click();
    await expect(app.toast).toContainText("Moved 1 turn to the trash");
    await expect(app.headlines).toHaveText(["Draft", "Keeper"]);
    await app.toast.getByRole("button", { name: "Undo" }).click();
    await expect(app.headlines).toHaveText(["Mistake", "Draft", "Keeper"]);
  });

  test("a deleted session waits in the trash, out of search, until a turn is restored", async ({ app, recall }) => {
    await app.link("Whole session").click();
    await app.button("Delete session").click();
    await expect(app.toast).toContainText("Moved 2 turns to the trash");
    await expect(app.headlines).toHaveText(["Keeper"]);
    await app.open(recall, "/?q=Mistake");
    await expect(app.list).toContainText("Nothing matches");

    await app.search.clear();
    await expect(app.headlines).toHaveText(["Keeper"]);
    await app.place("Trash").click();
    await expect(app.headlines).toHaveText(["Mistake", "Draft"]);
    await app.read("Draft");
    await app.button("Restore").click();
    await expect(app.headlines).toHaveText(["Mistake"]);
    await app.place("Prompts").click();
    await expect(app.headlines).toHaveText(["Draft", "Keeper"]);
  });

  test("a deleted session is restored in one go", async ({ app }) => {
    await app.link("Whole session").click();
    await app.button("Delete session").click();
    await app.place("Trash").click();
    await app.read("Draft");
    await app.button("Restore the session’s 2 turns").click();
    await expect(app.list).toContainText("The trash is empty");
  });

  test("a delete and an undelete in the CLI reach the open page", async ({ app, page, recall }) => {
    const id = new URL(page.url()).pathname.split("/turn/")[1];
    await recall.run("delete", "--yes", id);
    await expect(app.reader).toContainText("This turn is in the trash.");
    await expect(app.headlines).toHaveText(["Draft", "Keeper"]);
    await recall.run("undelete", id);
    await expect(app.headlines).toHaveText(["Mistake", "Draft", "Keeper"]);
  });

  test("a delete takes a snapshot, which the status page lists beside the sizes", async ({ app, recall }) => {
    const routine = await routineSnapshots(recall);
    await app.button("Delete").click();
    await expect(app.toast).toContainText("Moved 1 turn");
    const taken = snapshots(recall).filter((name) => !routine.includes(name));
    expect(taken).toHaveLength(1);

    await app.openStatus();
    await expect(app.reader).toContainText(taken[0]);
    await expect(app.reader).toContainText("No problems found.");
    for (const part of ["Archive", "Index", "Library"]) {
      await expect(app.reader.locator(`dt:text-is("${part}") + dd`)).toHaveText(/^[1-9][\d.]* [KM]?B/i);
    }
  });

  test("if the snapshot fails, nothing is deleted", async ({ app, recall }) => {
    const backups = join(recall.data, "backups");
    await routineSnapshots(recall);
    rmSync(backups, { recursive: true });
    writeFileSync(backups, "");

    await app.button("Delete").click();
    await expect(app.toast).toContainText("backups");
    await expect(app.toast.getByRole("button", { name: "Undo" })).toHaveCount(0);
    await app.reload();
    await expect(app.headlines).toHaveText(["Mistake", "Draft", "Keeper"]);
    await expect(app.place("Trash").locator(".count")).toHaveText("0");
  });
});

test("cleanup offers only old, unmarked turns whose transcript shows no response", async ({ app, recall }) => {
  for (const prompt of ["Abandoned", "Starred", "Labelled", "Annotated", "Reworded"]) {
    recall.session().prompt(prompt).save();
  }
  recall.session("/work/shop", daysAgo(1.9)).prompt("Too recent").save();
  recall.session().turn("Answered").save();
  recall.session().prompt("Only a tool call").tool("Bash", { command: "ls" }, "").save();
  const typed = { display: "No transcript", timestamp: daysAgo(90).getTime(), project: "/work/shop", sessionId: "gone" };
  writeFileSync(join(recall.home, ".claude/history.jsonl"), `${JSON.stringify(typed)}\n`);
  await recall.start();
  await app.open(recall);
  await expect(app.count).toHaveText("9 turns");
  await app.read("Starred");
  await app.button("Bookmark").click();
  for (const [prompt, button] of [["Labelled", "Tag"], ["Annotated", "Note"], ["Reworded", "Edit"]]) {
    await app.read(prompt);
    await app.write(button, "mine");
  }

  await app.openStatus();
  await app.button("Find empty turns").click();
  await expect(app.reader.locator(".offered .headline")).toHaveText(["Abandoned"]);
  await app.button("Move 1 turn to the trash").click();
  await expect(app.place("Prompts").locator(".count")).toHaveText("8");
  await app.button("Find empty turns").click();
  await expect(app.reader).toContainText("There is nothing to clean up.");
  await app.place("Trash").click();
  await expect(app.headlines).toHaveText(["Abandoned"]);
});

test("cleanup spares a turn that is unticked", async ({ app, recall }) => {
  for (const prompt of ["Abandoned", "Spared"]) recall.session().prompt(prompt).save();
  await recall.start();
  await app.open(recall, "/status");
  await app.button("Find empty turns").click();
  await app.reader.getByLabel("Include: Spared").uncheck();
  await app.button("Move 1 turn to the trash").click();
  await app.place("Prompts").click();
  await expect(app.headlines).toHaveText(["Spared"]);
});

test("a health problem raises a banner, which goes when its cause does", async ({ app, page, recall }) => {
  recall.session().turn("A prompt").save();
  await recall.start();
  await app.open(recall, "/status");
  await expect(app.reader).toContainText("No problems found.");
  const banner = page.getByRole("banner").getByRole("alert");

  const unreadable = join(recall.data, "spool/prompt.unreadable");
  mkdirSync(join(recall.data, "spool"), { recursive: true });
  writeFileSync(unreadable, "{");
  await app.button("Sweep now").click();
  await expect(banner).toContainText("Saved prompts that could not be read: 1. Look at the .unreadable files");
  await expect(app.sidebar).toContainText("1 problem");
  await expect(app.reader.locator(".problem")).toContainText("could not be read");

  rmSync(unreadable);
  await app.button("Sweep now").click();
  await expect(app.reader).toContainText("No problems found.");
  await expect(banner).toHaveCount(0);
});
