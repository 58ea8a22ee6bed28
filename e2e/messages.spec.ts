import { rmSync } from "node:fs";
import { join } from "node:path";
import { LOST_CONNECTION, expect, test } from "./support";

test("Answers only says that a turn has only steps", async ({ app, recall }) => {
  recall.session().prompt("Tidy up").tool("Bash", { command: "ls" }, "ok").save();
  await recall.start();
  await app.open(recall);
  await app.read("Tidy up");
  await app.link("Answers only").click();
  await expect(app.reader.locator(".absence")).toContainText("The agent only used tools");
});

test.describe("at phone width", () => {
  test.use({ viewport: { width: 375, height: 700 } });

  test("the view is named, a lost connection is shown until it is back, and a new token is told apart", async ({
    app,
    page,
    recall,
    expectedErrors,
  }) => {
    expectedErrors.push(LOST_CONNECTION, /status of 40[14]/);
    recall.session().turn("A prompt").save();
    await recall.start();
    await app.open(recall, "/?view=sessions");
    await expect(page.locator(".list-facts").getByText("Sessions", { exact: true })).toBeVisible();
    const notice = page.getByText("Recall is not answering.");

    await recall.stop();
    await expect(notice).toBeInViewport();
    await recall.serve();
    await expect(notice).toHaveCount(0);

    await recall.stop();
    rmSync(join(recall.data, "token"));
    await recall.serve();
    await expect(page.getByText("This page is no longer signed in.")).toBeInViewport();
    await expect(notice).toHaveCount(0);
  });
});

test.describe("in Korean", () => {
  test.use({ locale: "ko-KR" });

  test("a banner has no English dump and no backtick, and the status page has the cause", async ({ app, page, recall }) => {
    recall.session().turn("A prompt").save();
    await recall.run("install", "--no-service");
    recall.write(".claude/settings.json", '{"hooks": ');
    await recall.start();
    await app.open(recall);
    const banner = page.getByRole("banner").getByRole("alert").first();
    await expect(banner).toContainText("settings.json");
    await expect(banner).not.toContainText(/`|EOF|line 1|registered/);
    await banner.getByRole("link", { name: "자세히" }).click();
    await expect(app.reader.locator(".problem .cause")).toContainText("line 1");
  });
});

test("a line of a missing file says that the file is missing", async ({ app, recall }) => {
  recall.session().prompt("Add the tax").edit("/work/shop/cart.py", "sum", "sum * tax").save();
  await recall.start();
  await app.open(recall, "/file?path=cart.py&line=2");
  await expect(app.reader).toContainText("The file is not on this machine");
});
