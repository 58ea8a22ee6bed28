// Written by `recall install`, and removed by `recall uninstall`. Changes here are overwritten.
// It hands pi's events to recall-hook in the shape that Claude Code and Codex send them.

import { execFile } from "node:child_process";

const COMMAND: string[] = [];
const PROMPT_TIMEOUT_MS = 10_000;
const ARCHIVE_TIMEOUT_MS = 60_000;

interface Context {
  cwd: string;
  hasUI: boolean;
  sessionManager: { getSessionId(): string; getSessionFile(): string | undefined };
  ui: { notify(text: string, level: "warning"): void };
}

interface Pi {
  on(name: string, handler: (event: { text?: string; source?: string }, context: Context) => Promise<void>): void;
}

/** Never rejects: nothing that goes wrong in Recall may hold up pi. */
async function send(event: string, context: Context, prompt?: string): Promise<void> {
  try {
    const payload = {
      hook_event_name: event,
      session_id: context.sessionManager.getSessionId(),
      transcript_path: context.sessionManager.getSessionFile(),
      cwd: context.cwd,
      headless: !context.hasUI,
      prompt,
    };
    const timeout = event === "PreCompact" ? ARCHIVE_TIMEOUT_MS : PROMPT_TIMEOUT_MS;
    const answer = await new Promise<string>((resolve) => {
      const hook = execFile(COMMAND[0], COMMAND.slice(1), { timeout, windowsHide: true }, (_, stdout) => resolve(stdout));
      hook.stdin?.on("error", () => resolve(""));
      hook.stdin?.end(JSON.stringify(payload));
    });
    const { systemMessage } = JSON.parse(answer || "{}") as { systemMessage?: string };
    if (systemMessage) context.ui.notify(systemMessage, "warning");
  } catch {
    // The next sweep finds the prompt in the transcript.
  }
}

export default function recall(pi: Pi): void {
  pi.on("session_start", (_, context) => send("SessionStart", context));
  pi.on("input", async (event, context) => {
    if (event.source !== "extension") await send("UserPromptSubmit", context, event.text);
  });
  pi.on("session_before_compact", (_, context) => send("PreCompact", context));
  pi.on("session_shutdown", (_, context) => send("SessionEnd", context));
}
