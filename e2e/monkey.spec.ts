import { daysAgo, expect, test } from "./support";
import type { App } from "./support/app";
import { Monkey } from "./support/monkey";

const SEED = Number(process.env.MONKEY_SEED ?? 1);
const SECONDS = Number(process.env.MONKEY_SECONDS ?? 25);
const ACTS_PER_CHECK = 60;

/** What the page says that it shows. */
function shown(app: App): Promise<object> {
  return app.page.evaluate(() => {
    const all = (selector: string) => [...document.querySelectorAll(selector)];
    return {
      url: location.href,
      titles: all(".reader-head h1, .week-head h1, .state strong").map((title) => title.textContent),
      turns: all(".turn").map((turn) => turn.getAttribute("data-turn")),
      fields: all("input[type=search]").map((field) => (field as HTMLInputElement).value),
      filters: all("select[name]").map((field) => (field as HTMLSelectElement).value),
      chips: all(".chip.set:not(select), .switch [aria-current], .sidebar [aria-current] .name").map((chip) => chip.textContent),
      // A scan of the archive is not repeated as prompts arrive.
      count: location.search.includes("mode=") ? [] : all(".list-facts [role=status]").map((count) => count.textContent),
    };
  });
}

test("used at random while prompts arrive, the page never panics and agrees with its URL", async ({ app, page, recall }) => {
  test.setTimeout((SECONDS + 120) * 1000);
  for (let day = 1; day <= 8; day++) {
    const session = recall.session(`/work/project-${day % 3}`, daysAgo(day * 3)).turns(30);
    session.prompt("Mend the total").cure("ValueError: bad total", "/work/cart.py", "sum", "plum").commit("abc1234", "Mend it");
    session.say("A plum, then a plum.").save();
  }
  await recall.start();
  await app.open(recall);
  const running = recall.session("/work/project-0", new Date(Date.now() - 3_600_000));
  const monkey = new Monkey(app, SEED, () => void running.turn("A fresh prompt", "A fresh plum.").save());

  const end = Date.now() + SECONDS * 1000;
  const fresh = await page.context().newPage();
  const freshApp = app.on(fresh);
  while (Date.now() < end) {
    await page.bringToFront();
    for (let act = 0; act < ACTS_PER_CHECK; act++) await monkey.act();
    await page.mouse.move(0, 0);

    // A page that is loaded afresh from the URL is the measure.
    await expect(async () => {
      await fresh.goto(page.url());
      await freshApp.settled();
      await page.locator(".steady .pill:visible").evaluateAll((pills: HTMLElement[]) => pills.forEach((pill) => pill.click()));
      expect(await shown(app), monkey.trail.slice(-15).join("\n")).toEqual(await shown(freshApp));
    }).toPass({ timeout: 20_000 });
    await fresh.goto("about:blank");
  }
  console.log(`seed ${SEED}: ${monkey.trail.length} acts`);
});
