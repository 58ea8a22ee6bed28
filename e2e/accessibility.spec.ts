import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { OTHER_PAGES, expect, test } from "./support";

for (const colorScheme of ["light", "dark"] as const) {
  test.describe(`axe-core finds nothing serious in the ${colorScheme} theme`, () => {
    test.use({ colorScheme });

    test("on the list, its dialogs and the other pages", async ({ app, page, demo }) => {
      await app.open(demo);
      await page.locator(".filters summary").click();
      await app.expectAccessible("the front page");
      await page.keyboard.press("Escape");
      for (const [key, name] of [["?", "Keyboard shortcuts"], ["Control+k", "Command palette"]]) {
        await page.keyboard.press(key);
        await expect(page.getByRole("dialog", { name })).toBeVisible();
        await app.expectAccessible(name);
        await page.keyboard.press("Escape");
      }
      await app.open(demo, "/?view=sessions");
      await app.expectAccessible("sessions");
      await app.open(demo, "/turn/0000000000000000?view=trash");
      await app.expectAccessible("the empty trash, and a missing turn");
    });

    test("on usage, a file's timeline and the export menus", async ({ app, page, demo }) => {
      await app.open(demo, "/usage?measure=cost");
      await expect(app.section("By model")).toBeVisible();
      await app.expectAccessible("usage");
      await app.open(demo, "/file?path=/home/demo/payments-api/src/webhook.rs");
      await expect(app.reader.locator(".change")).toHaveCount(1);
      await app.expectAccessible("a file's timeline");
      await app.link("Versions and download").click();
      await expect(app.reader).toContainText("After this turn");
      await app.expectAccessible("a version");
      await app.open(demo, "/?q=webhook");
      await page.locator(".list-export summary").click();
      await app.expectAccessible("the list's export menu");
      await app.open(demo);
      await app.read("Commit this");
      await app.reader.getByLabel("Resume, hand off or export").click();
      await expect(app.button("Copy the resume command")).toBeVisible();
      await app.expectAccessible("a commit, and the turn's export menu");
      await app.link("Hand off").click();
      await expect(app.button("Copy the brief")).toBeVisible();
      await app.expectAccessible("a handoff");
    });

    test("on every page that takes the list's room", async ({ app, demo }) => {
      for (const path of [...OTHER_PAGES, "/fix?words=assertion+failed:+expected+1+charge,+found+2"]) {
        await app.open(demo, path);
        await app.expectAccessible(path);
      }
    });

    test("on the prompt library, documents and the audit", async ({ app, recall }) => {
      const prompt = "Why does the nightly invoice export deadlock on the ledger table?";
      recall.session().turn(prompt, "Lock accounts first.").turn(prompt).save();
      recall.enableMemory();
      recall.write("notes/ledger.md", "# Ledger\n\nLock the **accounts** first.");
      await recall.run("docs", "add", "~/notes");
      // A running server could index the prompt first, and in so small a history its words would then be too common.
      await recall.run("import");
      expect(await recall.submit(recall.session(), prompt)).toContain("Lock accounts first");
      await recall.serve();
      await app.open(recall, "/prompts");
      await app.button("Edit or save").click();
      await app.expectAccessible("the prompt library");
      await app.open(recall, "/docs?words=accounts");
      await expect(app.reader.locator(".entry mark")).toBeVisible();
      await app.expectAccessible("documents");
      await app.place("Memory").click();
      await app.reader.getByText("What the agent was told").click();
      await app.expectAccessible("the audit");
    });

    test("on search results and sessions with every step open", async ({ app, demo }) => {
      for (const [words, prompt] of [
        ["gateway", "Charges are doubled"],
        ["staging", "Plan the upgrade"],
        ["price", "Hide the price"],
      ]) {
        await app.open(demo, `/?q=${words}`);
        await app.read(prompt);
        await app.link("Whole session").click();
        await expect(app.reader.locator(".session")).toBeVisible();
        // Opening a subagent brings more steps.
        await expect(async () => {
          const closed = app.reader.locator(".step:not([open]), .outline:not([open])");
          await closed.evaluateAll((all) => all.forEach((details) => details.setAttribute("open", "")));
          expect(await app.reader.locator(".load, .step:not([open])").count()).toBe(0);
        }).toPass({ intervals: [100], timeout: 30_000 });
        await app.expectAccessible(`the session of “${prompt}”`);
      }
    });

    test("on an empty history, a marked turn in the trash and a health problem", async ({ app, page, recall }) => {
      const session = recall.session();
      await recall.start();
      await app.open(recall);
      await expect(app.reader).toContainText("No history yet");
      await app.expectAccessible("an empty history");

      session.turn("A prompt").save();
      await app.read("A prompt");
      await app.button("Bookmark").click();
      await app.write("Tag", "garden");
      await app.write("Note", "A note");
      await app.write("Edit", "An edited prompt");
      await app.button("Delete").click();
      await expect(app.button("Restore")).toBeVisible();
      await app.place("Trash").click();
      await app.read("An edited prompt");
      await app.button("Edit").click();
      await expect(app.button("Revert to the original")).toBeVisible();
      await app.expectAccessible("a marked turn in the trash");

      mkdirSync(join(recall.data, "spool"), { recursive: true });
      writeFileSync(join(recall.data, "spool/prompt.unreadable"), "{");
      await app.openStatus();
      await app.button("Sweep now").click();
      await expect(page.getByRole("banner").getByRole("alert")).toBeVisible();
      await app.expectAccessible("the status page with a problem");
    });

    test.describe("in Korean at phone width", () => {
      test.use({ locale: "ko-KR", viewport: { width: 375, height: 700 } });

      test("on the sign-in page and each pane", async ({ app, page, demo, expectedErrors }) => {
        expectedErrors.push(/status of 401/);
        await page.goto(`${demo.origin}/`);
        await expect(page.getByRole("heading")).toContainText("연결되어 있지 않습니다");
        await app.expectAccessible("the sign-in page");
        await app.open(demo, "/?menu=1");
        await app.expectAccessible("the menu");
        await app.place("web-shop").click();
        await expect(app.row("Charges are doubled")).toHaveCount(0);
        await app.expectAccessible("the list");
        await app.read("결제가 실패하면");
        await app.expectAccessible("a turn");
      });
    });
  });
}
