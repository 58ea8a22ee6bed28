import { expect, test } from "./support";

test("a held key ends on the row that it stops on", async ({ app, page, recall }) => {
  recall.session().turns(200).save();
  await recall.start();
  await app.open(recall);
  await app.hold("j", 120);

  const current = app.list.locator(".row[aria-current]");
  await expect(app.prompt).toHaveText(await current.locator(".headline").innerText());
  await expect(page).toHaveURL(new RegExp(`${await current.getAttribute("href")}$`));
  await expect(app.prompt).not.toHaveText(/Prompt (200|19\d)$/);
});

test("a held Backspace ends on the search that it stops on", async ({ app, demo }) => {
  const typed = "parquet files and whatever else was worth it";
  await app.open(demo, `/?q=${typed}`);
  await app.rows.first().click();
  await app.search.press("End");
  await app.hold("Backspace", typed.length - "parquet".length);

  await expect(app.search).toHaveValue("parquet");
  await expect.poll(() => app.parameter("q")).toBe("parquet");
  await expect(app.headlines).toHaveText([/Would Parquet/]);
});

test("a double click saves once, rebuilds once, and does not confirm", async ({ app, page, recall }) => {
  recall.session().turn("Water the ferns").save();
  await recall.start();
  await app.open(recall);
  await app.read("Water the ferns");
  await app.write("Tag", "garden");
  let changes = 0;
  page.on("request", (request) => (changes += Number(request.url().endsWith("/app/change"))));

  await app.button("Bookmark").dblclick({ delay: 60 });
  await expect(app.button("Bookmarked")).toBeVisible();
  await app.link("Organise").click();
  await app.button("Remove").dblclick();
  await expect(app.button("Remove from 1 turn?")).toBeVisible();
  await app.openStatus();
  await app.button("Rebuild the index").dblclick();
  await expect(app.reader.locator(".job")).toContainText("The rebuild ended");

  expect(changes).toBe(2);
  await expect(app.place("#garden")).toBeVisible();
});
