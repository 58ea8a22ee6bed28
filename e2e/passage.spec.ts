import { join } from "node:path";
import { expect, test } from "./support";

const FILLER = "This is not the module that was found wanting.\n\n".repeat(80);

test("a hit opens on its error, not on a part of the word in other prose", async ({ app, recall }) => {
  const error = `${"collecting tests\n".repeat(300)}ModuleNotFoundError: No module named 'yaml'`;
  recall.session().prompt("Run it").say(FILLER).tool("Bash", { command: "pytest" }, error, true).say(FILLER).save();
  await recall.start();
  await app.open(recall, "/?q=ModuleNotFoundError");
  await app.read("Run it");
  await expect(app.reader.locator("mark")).toHaveText(["ModuleNotFoundError"]);
  await expect(app.reader.locator(".output mark")).toBeInViewport();
});

test("a file's name and two words side by side are opened where they stand whole", async ({ app, recall }) => {
  const session = recall.session().prompt("Go on").say(`A conditional race in a file on Windows. ${FILLER}`);
  session.tool("Bash", { command: "vet file_windows.go" }, "ok").say(`${FILLER}It has race conditions.\n\n${FILLER}`).save();
  await recall.start();
  for (const [words, marked] of [["file_windows.go", "file_windows.go"], ["race condition", "race conditions"]]) {
    await app.open(recall, `/?q=${words}`);
    await app.read("Go on");
    await expect(app.reader.locator("mark.current")).toHaveText(marked);
    await expect(app.reader.locator("mark.current")).toBeInViewport();
  }
});

test("a document opens on the words, and another page at its top", async ({ app, recall }) => {
  recall.write("notes/deploy.md", `# Deploying\n\n${FILLER}Drain the canary first.\n\n${FILLER}`);
  await recall.run("docs", "add", "~/notes");
  await recall.start();
  await app.open(recall, "/docs?words=canary");
  await app.reader.locator(".entry").click();
  await expect(app.reader.locator(".document mark")).toBeInViewport();

  await app.place("Settings").click();
  await expect(app.reader.getByRole("heading", { name: "Capture" })).toBeInViewport();
});

test("a file's page opens on the line that was asked for", async ({ app, recall }) => {
  const content = Array.from({ length: 300 }, (_, line) => `rate_${line + 1} = compute(${line + 1})\n`).join("");
  const path = recall.write("shop/rates.py", content);
  recall.session(join(recall.home, "shop")).prompt("List the rates").tool("Write", { file_path: path, content }, "ok").save();
  await recall.start();
  await app.open(recall, "/file?path=rates.py&line=250");
  await expect(app.reader.locator(".line.target")).toContainText("rate_250");
  await expect(app.reader.locator(".line.target")).toBeInViewport();
});

test.describe("a session of several pages", () => {
  const prompts = (from: number, to: number) => Array.from({ length: to - from + 1 }, (_, turn) => `Prompt ${from + turn}`);

  test.beforeEach(async ({ app, recall }) => {
    const session = recall.session();
    for (let turn = 1; turn <= 35; turn++) {
      session.prompt(`Prompt ${turn}`);
      if (turn === 14) session.tool("Bash", { command: "grep telemetry" }, "telemetry one\ntelemetry two");
      session.say([2, 33].includes(turn) ? `Some Telemetry in turn ${turn}.` : "Done.");
    }
    session.save();
    await recall.start();
    await app.open(recall, `/session/${session.id}`);
  });

  test("find counts all of it, and Enter steps through the matches in order", async ({ app, page }) => {
    const find = page.getByRole("searchbox", { name: "Find here" });
    const status = app.reader.locator(".matches [role=status]");
    const current = app.reader.locator(".turn:has(mark.current) .prompt > .text");
    await find.fill("telemetry");
    for (const [place, turn] of [2, 14, 14, 14, 33].entries()) {
      await expect(status).toHaveText(`${place + 1} of 5`);
      await expect(current).toHaveText(`Prompt ${turn}`);
      await expect(app.reader.locator("mark.current")).toBeInViewport();
      await find.press("Enter");
    }
    await expect(status).toHaveText("1 of 5");
    await find.blur();
    await page.keyboard.type("nnnnnnnnn");
    await expect(current).toHaveText("Prompt 33");
    await expect(status).toHaveText("5 of 5");
    await find.fill("zeppelin");
    await expect(status).toHaveText("No matches");
  });

  test("earlier turns skip none, and deleting a page's first turn keeps the place", async ({ app }) => {
    await app.reader.getByText("Outline (35)").click();
    await app.link("Prompt 24").click();
    await expect(app.prompt).toHaveText(prompts(24, 33));
    await app.button("Delete").first().click();
    await expect(app.prompt).toHaveText(prompts(25, 34));
    await app.link("Earlier turns").click();
    await expect(app.prompt).toHaveText(prompts(14, 23));
  });

  test("keys act on the turn that is in sight", async ({ app, page }) => {
    await app.prompt.nth(6).evaluate((prompt) => prompt.scrollIntoView());
    const first = app.reader.locator(".turn", { hasText: "Prompt 1" }).first();
    await expect(first).not.toBeInViewport();
    await page.keyboard.press("#");
    await expect(app.place("Trash").locator(".count")).toHaveText("1");
    await expect(app.prompt.first()).toHaveText("Prompt 1");
  });
});
