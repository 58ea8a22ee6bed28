import { LOST_CONNECTION, daysAgo, expect, test } from "./support";

test("a prompt appears as it is submitted, and its response grows in the same turn", async ({ app, recall }) => {
  recall.session().turn("An old prompt").save();
  await recall.start();
  await app.open(recall);

  const session = recall.session("/work/shop", new Date());
  await recall.submit(session, "Rename the module");
  await expect(app.headlines).toHaveText(["Rename the module", "An old prompt"]);
  await app.read("Rename the module");
  await expect(app.reader).toContainText("Waiting for the response");

  session.prompt("Rename the module").say("Looking for its users.").save();
  await expect(app.reader.locator(".passage .prose")).toHaveText(["Looking for its users."]);
  session.tool("Bash", { command: "git mv a b" }, "ok").say("Renamed.").save();
  await expect(app.reader.locator(".passage .prose")).toHaveText(["Looking for its users.", "Renamed."]);
  await expect(app.headlines).toHaveText(["Rename the module", "An old prompt"]);
});

test("updates go on after the server restarts, with no reload", async ({ app, page, recall, expectedErrors }) => {
  expectedErrors.push(LOST_CONNECTION);
  const session = recall.session().turn("Before").save();
  await recall.start();
  await app.open(recall);
  let loads = 0;
  page.on("load", () => loads++);

  await recall.stop();
  await expect(app.sidebar).toContainText("Reconnecting…");
  session.turn("While down").save();
  await recall.serve();
  await expect(app.headlines).toHaveText(["While down", "Before"]);
  await expect(app.sidebar).toContainText("Not capturing");
  session.turn("After").save();
  await expect(app.headlines).toHaveText(["After", "While down", "Before"]);
  expect(loads).toBe(0);
});

test("a scrolled list stays still, and a pill counts the new prompts", async ({ app, page, recall }) => {
  const session = recall.session().turns(200).save();
  await recall.start();
  await app.open(recall);
  await app.list.evaluate((list) => list.scrollTo(0, list.scrollHeight / 2));
  await app.read("Prompt 97");
  const selected = app.row("Prompt 97");
  const place = await selected.boundingBox();

  session.turn("Fresh one").save();
  await expect(page.getByRole("button", { name: "1 new prompt" })).toBeVisible();
  session.turn("Fresh two").turn("Fresh three").save();
  const pill = page.getByRole("button", { name: "3 new prompts" });
  await expect(pill).toBeVisible();
  expect(await selected.boundingBox()).toEqual(place);
  await expect(selected).toHaveAttribute("aria-current", "page");

  await pill.click();
  await expect(app.row("Fresh three")).toBeInViewport();
  await expect(page.locator(".list .pill")).toBeHidden();
  await expect(app.count).toHaveText("203 turns");
});

test("open steps, selected text and the scroll position survive an update", async ({ app, page, recall }) => {
  const session = recall.session("/work/shop", daysAgo(0)).prompt("Audit it").say("A paragraph.\n\n".repeat(60));
  session.say("Worth quoting.");
  for (const name of ["one", "two", "three"]) session.tool("Bash", { command: `audit ${name}` }, `finding ${name}`);
  session.save();
  await recall.start();
  await app.open(recall);
  await app.read("Audit it");
  await app.reader.locator(".run > summary").click();
  const body = await app.openStep("audit two");
  await expect(body).toContainText("finding two");
  await app.reader.getByText("Worth quoting.").selectText();
  const scrollTop = () => app.reader.locator(".scroller").evaluate((scroller) => scroller.scrollTop);
  const before = await scrollTop();
  expect(before).toBeGreaterThan(0);

  // The new call joins the open run, which is therefore drawn again.
  session.tool("Bash", { command: "audit four" }, "finding four").say("All audited.").save();
  await expect(app.reader).toContainText("All audited.");
  await expect(body.getByText("finding two")).toBeVisible();
  await expect(app.step("audit one").locator(".step-body")).toBeHidden();
  expect(await page.evaluate(() => String(getSelection()).trim())).toBe("Worth quoting.");
  expect(await scrollTop()).toBe(before);
});

test("an open step stays in sight when later calls fold it into a run", async ({ app, recall }) => {
  const session = recall.session().prompt("Audit it").tool("Bash", { command: "audit one" }, "finding one").save();
  await recall.start();
  await app.open(recall);
  await app.read("Audit it");
  const finding = (await app.openStep("audit one")).getByText("finding one");
  await expect(finding).toBeVisible();

  session.tool("Bash", { command: "audit two" }, "ok").tool("Bash", { command: "audit three" }, "ok").save();
  await expect(app.reader.locator(".run > summary")).toContainText("3 steps");
  await expect(finding).toBeVisible();
});

test("a half-written note survives an update", async ({ app, recall }) => {
  const session = recall.session().turn("Audit it").save();
  await recall.start();
  await app.open(recall);
  await app.read("Audit it");
  await app.button("Note").click();
  const note = app.reader.getByRole("textbox", { name: "Note" });
  await note.fill("Half a thou");

  session.say("One more thing.").save();
  await expect(app.reader).toContainText("One more thing.");
  await expect(note).toHaveValue("Half a thou");
  await expect(note).toBeFocused();
});

test("a page that arrives late does not hide the new prompts", async ({ app, page, recall }) => {
  const session = recall.session().turns(200).save();
  await recall.start();
  await app.open(recall);
  await app.list.evaluate((list) => list.scrollTo(0, list.scrollHeight));
  await expect(app.row("Prompt 4")).toBeVisible();
  session.turn("Fresh one").save();
  const pill = page.getByRole("button", { name: "1 new prompt" });
  await expect(pill).toBeVisible();

  // Whatever the list asks for from here on is answered only after the pill has been used.
  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  await page.route("**/listing", async (route) => {
    await released;
    await route.continue();
  });
  await pill.click();
  release();
  await expect(app.row("Fresh one")).toBeInViewport();
  await page.unrouteAll({ behavior: "wait" });
  session.turn("Fresh two").save();
  await expect(app.headlines.first()).toHaveText("Fresh two");
  await expect(app.row("Fresh one")).toBeInViewport();
});
