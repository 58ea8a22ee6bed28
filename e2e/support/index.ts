import { rmSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { test as base, expect } from "@playwright/test";
import { App } from "./app";
import { Recall, scratchFolder } from "./recall";

export { expect };
export const LOST_CONNECTION = /net::ERR_/;
/** Those that take the list's room. */
export const OTHER_PAGES = [
  ...["/week", "/fix", "/commands", "/decisions", "/file", "/usage", "/prompts"],
  ...["/lessons", "/audit", "/docs", "/organise", "/status", "/settings"],
];
export { daysAgo } from "./transcript";

/** Skips a test whose set-up Playwright cannot make in an ordinary Firefox. */
export function needChromiumTo(act: string): void {
  base.skip(!!process.env.FIREFOX, `Only in Chromium can a test ${act}.`);
}

interface TestFixtures {
  app: App;
  /** An empty home of the test's own. Nothing is served until the test says so. */
  recall: Recall;
  /** The console errors that the test provokes on purpose. Any other fails it. */
  expectedErrors: RegExp[];
}

interface WorkerFixtures {
  /** `recall serve --demo`, shared, so only for tests that change nothing. */
  demo: Recall;
}

export const test = base.extend<TestFixtures, WorkerFixtures>({
  launchOptions: [
    async ({ launchOptions }, use) => {
      const home = scratchFolder();
      await use({ ...launchOptions, env: { HOME: home, PATH: process.env.PATH ?? "" } });
      rmSync(home, { recursive: true, force: true });
    },
    { scope: "worker" },
  ],

  demo: [
    async ({}, use) => {
      const demo = new Recall();
      try {
        await demo.serve("--demo");
        const front = async () => {
          const token = new URL(demo.url("/")).searchParams.get("token");
          return (await fetch(`${demo.origin}/`, { headers: { authorization: `Bearer ${token}` } })).text();
        };
        // The sidebar says this only once the import has ended.
        await expect.poll(front, { timeout: 60_000 }).toMatch(/Demo history/);
        await expect.poll(front).toMatch(/What got done/);
        await use(demo);
      } finally {
        await demo.remove();
      }
    },
    { scope: "worker" },
  ],

  recall: async ({}, use) => {
    const recall = new Recall();
    await use(recall);
    await recall.remove();
  },

  expectedErrors: async ({}, use) => use([]),

  // Depends on `recall` so that the page is closed before its server is.
  context: async ({ context, recall, demo, expectedErrors }, use) => {
    const faults: string[] = [];
    context.on("console", (message) => {
      const text = `${message.text()} (${message.location().url})`;
      const isFault = ["error", "warning", "assert"].includes(message.type());
      if (isFault && !expectedErrors.some((error) => error.test(text))) faults.push(`console: ${text.replace(/\n\nStack:[^]*/, "")}`);
    });
    context.on("weberror", (error) => faults.push(`page error: ${error.error().message}`));
    context.on("dialog", (dialog) => {
      faults.push(`dialog: ${dialog.message()}`);
      void dialog.dismiss();
    });
    context.on("request", (request) => {
      const { origin, protocol } = new URL(request.url());
      const isDownload = request.url().startsWith(`${pathToFileURL(recall.home).href}/`);
      const isOwn = protocol === "data:" || isDownload || origin === recall.origin || origin === demo.origin;
      if (!isOwn) faults.push(`request to another origin: ${request.url()}`);
    });
    await use(context);
    await Promise.all(context.pages().map((page) => page.close()));
    expect([...new Set(faults)]).toEqual([]);
  },

  app: async ({ page, javaScriptEnabled }, use) => use(new App(page, javaScriptEnabled)),
});
