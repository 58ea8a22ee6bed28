import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { defineConfig } from "@playwright/test";

const folders = (process.env.PATH ?? "").split(delimiter);
const installed = ["chromium", "chromium-browser", "google-chrome"]
  .flatMap((name) => folders.map((folder) => join(folder, name)))
  .find((path) => existsSync(path));

// With no path, Playwright starts its own Chromium.
const chromium = {
  permissions: ["clipboard-read", "clipboard-write"],
  launchOptions: { executablePath: process.env.CHROMIUM || installed },
};

// An ordinary Firefox, driven through WebDriver BiDi. From 1.65 on, Playwright needs a command that Firefox 153 lacks.
const firefox = {
  browserName: "firefox",
  channel: "moz-firefox",
  launchOptions: {
    executablePath: process.env.FIREFOX,
    firefoxUserPrefs: { "dom.events.testing.asyncClipboard": true },
  },
} as const;

export default defineConfig({
  testMatch: "*.spec.ts",
  reporter: "list",
  retries: 0,
  workers: 1,
  forbidOnly: !!process.env.CI,
  timeout: 90_000,
  expect: { timeout: 15_000 },
  use: {
    actionTimeout: 15_000,
    viewport: { width: 1400, height: 900 },
    locale: "en-GB",
    timezoneId: "UTC",
    ...(process.env.FIREFOX ? firefox : chromium),
  },
});
