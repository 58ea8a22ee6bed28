import type { Page } from "@playwright/test";
import { LOST_CONNECTION, OTHER_PAGES, expect, needChromiumTo, test } from "./support";

test.describe("language", () => {
  test.use({ locale: "ko-KR" });

  test("follows the browser on every page, until the switch says otherwise", async ({ app, page, demo }) => {
    await app.open(demo, "/status");
    await expect(page.locator("html")).toHaveAttribute("lang", "ko");
    await expect(app.reader.getByRole("heading", { level: 1 })).toHaveText("상태");
    await app.place("프롬프트").click();
    await expect(app.count).toHaveText(/^턴 \d+개$/);
    await app.read("Charges are doubled");
    await expect(app.button("북마크")).toBeVisible();
    const words = await page.locator(".action, .button, .step.run > summary .name, .sidebar h2, dialog dd").allTextContents();
    expect(words.filter((word) => !/[가-힣]/.test(word))).toEqual([]);

    await app.link("English").click();
    await expect(app.button("Bookmark")).toBeVisible();
    await expect(app.prompt).toContainText("Charges are doubled");
    await app.open(demo);
    await expect(page.locator("html")).toHaveAttribute("lang", "en");
    await app.link("한국어").click();
    await expect(app.reader.getByRole("heading", { name: "한 일" })).toBeVisible();
  });

  test("results follow Korean input without breaking the syllable being composed", async ({ app, page, demo }) => {
    needChromiumTo("compose a syllable");
    await app.open(demo);
    await app.search.focus();
    const input = await page.context().newCDPSession(page);
    let typed = "";
    for (const stages of [["ㄱ", "겨", "결"], ["ㅈ", "제"]]) {
      for (const text of stages) {
        await input.send("Input.imeSetComposition", { text, selectionStart: 1, selectionEnd: 1 });
        // Each search runs in mid-syllable. Had it ended the composition, the next stage would be appended.
        await expect(page).toHaveURL((url) => url.searchParams.get("q") === typed + text);
        await expect(app.search).toHaveValue(typed + text);
      }
      const syllable = stages[stages.length - 1];
      await input.send("Input.insertText", { text: syllable });
      typed += syllable;
    }
    await expect(app.search).toHaveValue("결제");
    await expect(app.row("결제가 실패하면").locator("mark").first()).toContainText("결제");
    await expect(app.row("Charges are doubled")).toHaveCount(0);
  });
});

test("the theme follows the system, until the switch says otherwise", async ({ app, page, demo }) => {
  needChromiumTo("change the system's theme");
  const theme = () =>
    page.locator("body").evaluate((body) => {
      const [red] = getComputedStyle(body).color.match(/\d+/) ?? [];
      return Number(red) > 128 ? "dark" : "light";
    });
  await app.open(demo);
  expect(await theme()).toBe("light");
  await page.emulateMedia({ colorScheme: "dark" });
  await expect.poll(theme).toBe("dark");

  await app.link("Light theme").click();
  await expect(app.link("Dark theme")).toBeVisible();
  await app.reload();
  expect(await theme()).toBe("light");
  await page.emulateMedia({ colorScheme: "light" });
  await app.link("Dark theme").click();
  await expect(app.link("Light theme")).toBeVisible();
  expect(await theme()).toBe("dark");
});

test("the first Tab offers to skip to the reader, where a step opens by key", async ({ app, page, demo }) => {
  await app.open(demo);
  await app.read("Fix the first one.");
  await app.reload();
  await page.keyboard.press("Tab");
  await expect(app.link("Skip to the reader")).toBeFocused();
  await page.keyboard.press("Enter");
  await expect(app.reader).toBeFocused();

  const step = app.step("webhook.rs");
  await expect(async () => {
    await page.keyboard.press("Tab");
    expect(await step.locator("summary:focus").count()).toBe(1);
  }).toPass({ intervals: [0], timeout: 15_000 });
  await page.keyboard.press("Enter");
  await expect(step.locator(".diff")).toBeVisible();
});

test.describe("at phone width", () => {
  test.use({ viewport: { width: 375, height: 700 }, hasTouch: true, isMobile: true });

  /** Code and tables may scroll sideways, but no pane may. */
  async function expectToFit(page: Page): Promise<void> {
    const tooWide = await page
      .locator("html, .sidebar, .list, .reader, .scroller")
      .evaluateAll((panes: Element[]) => panes.filter((pane) => pane.scrollWidth > 375).map((pane) => pane.className));
    expect(tooWide).toEqual([]);
  }

  test("one pane shows at a time, and each fits", async ({ app, page, demo }) => {
    await app.open(demo);
    await expect(app.reader).toBeHidden();
    await expectToFit(page);
    await app.link("Menu").click();
    await expect(app.place("payments-api")).toBeVisible();
    await expectToFit(page);
    await app.place("payments-api").click();
    await expect(app.sidebar).toBeHidden();

    await app.read("Charges are doubled");
    await expect(app.list).toBeHidden();
    await expect(await app.openStep("cargo test slow_gateway")).toContainText("assertion failed");
    await expectToFit(page);
    await app.link("Whole session").click();
    await expect(app.reader.locator(".outline summary")).toBeInViewport({ ratio: 1 });
    await expectToFit(page);
    await app.link("Back to the list").click();
    await expect(app.link("Clear the filter payments-api")).toBeVisible();

    for (const path of OTHER_PAGES) {
      await app.open(demo, path);
      await expectToFit(page);
    }
  });

  test("going to a match scrolls the reader, and not the whole page", async ({ app, recall }) => {
    const session = recall.session().turns(10).save();
    await recall.start();
    await app.open(recall, `/session/${session.id}`);
    await app.page.getByRole("searchbox", { name: "Find here" }).fill("prompt 6");
    await expect(app.reader.locator("mark.current")).toHaveText("Prompt 6");
    await expect(app.link("Back to the list")).toBeInViewport();
  });

  test("the list is where it was left after a turn has been read", async ({ app, recall }) => {
    recall.session().turns(200).save();
    await recall.start();
    await app.open(recall);
    await app.list.evaluate((list) => list.scrollTo(0, list.scrollHeight / 2));
    await app.read("Prompt 97");
    await app.link("Back to the list").click();
    await expect(app.row("Prompt 97")).toBeInViewport();
  });
});

test.describe("without JavaScript", () => {
  test.use({ javaScriptEnabled: false });
  test.beforeEach(() => needChromiumTo("turn scripts off"));

  test("a turn is searched for and read, and a step is opened", async ({ app, demo }) => {
    await app.open(demo);
    await app.search.fill("doubled");
    await app.search.press("Enter");
    await expect(app.row("Charges are doubled").locator(".headline mark")).toHaveText("doubled");
    await app.read("Charges are doubled");
    await expect(app.reader.getByText("A retry after a timeout can no longer charge twice.")).toBeVisible();
    await expect(app.button("Delete")).toBeHidden();

    const body = await app.openStep("cargo test slow_gateway");
    await body.getByRole("link", { name: "Show the details" }).click();
    await expect(body.getByText("assertion failed")).toBeVisible();
  });

  test("the list and a long text are paged", async ({ app, recall }) => {
    recall.session().turn("Oldest", `${"- an item\n".repeat(450)}\nThe end`).turns(50).save();
    await recall.start();
    await app.open(recall);
    await expect(app.rows).toHaveCount(50);
    await app.link("Next").click();
    await expect(app.headlines).toHaveText(["Oldest"]);
    await expect(app.link("Next")).toHaveCount(0);

    await app.read("Oldest");
    await app.reader.getByRole("link", { name: "Show more" }).click();
    await expect(app.reader.getByText("The end")).toBeVisible();
    await app.link("Previous").click();
    await expect(app.headlines.first()).toHaveText("Prompt 50");
  });
});

test.describe("empty and failed states", () => {
  test("an empty list or a missing turn says what to do next", async ({ app, demo }) => {
    await app.open(demo, "/turn/0000000000000000");
    await expect(app.reader.getByRole("alert")).toContainText("It may be in the trash, or not imported yet.");
    await app.place("Bookmarks").click();
    await expect(app.list).toContainText("Open a turn and choose Bookmark");
    await app.place("Trash").click();
    await expect(app.list).toContainText("Deleted turns wait here");
    await app.search.fill("qqqzzz");
    await expect(app.list).toContainText("Try fewer words, or clear the filters.");
    await app.link("Show all prompts").click();
    await expect(app.search).toHaveValue("");
    await app.read("Keep the cart when a guest signs in.");
    await expect(app.reader).toContainText("add it with recall import-file");
  });

  test("a turn that could not be fetched says so, and comes when the server does", async ({ app, recall, expectedErrors }) => {
    expectedErrors.push(LOST_CONNECTION);
    recall.session().turn("A prompt", "Its answer.").save();
    await recall.start();
    await app.open(recall);
    await recall.stop();
    await app.row("A prompt").click();
    await expect(app.reader.getByRole("alert")).toContainText("Run recall open in a terminal.");
    await recall.serve();
    await expect(app.reader).toContainText("Its answer.");
  });
});
