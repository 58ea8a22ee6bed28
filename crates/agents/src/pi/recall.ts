// Written by `recall install`, and removed by `recall uninstall`. Changes here are overwritten.
// It hands pi's events to recall-hook in the shape that Claude Code and Codex send them.
import { execFile } from "node:child_process";

const COMMAND: string[] = [];
const TIMEOUTS_MS: Record<string, number> = { SessionStart: 35_000, PreCompact: 60_000 };
const USUAL_TIMEOUT_MS = 10_000;
const SOURCES: Record<string, string> = { new: "clear", resume: "resume", reload: "resume", fork: "fork" };

interface Context {
  cwd: string;
  hasUI: boolean;
  sessionManager: {
    getSessionId(): string;
    getSessionFile(): string | undefined;
    getEntries(): { type: string }[];
  };
  ui: { notify(text: string, level: "warning"): void };
}

interface PiEvent {
  text?: string;
  source?: string;
  reason?: string;
  toolName?: string;
  input?: object;
  content?: { text?: string }[];
  isError?: boolean;
}

interface Pi {
  on(name: string, handler: (event: PiEvent, context: Context) => Promise<object | void> | object | undefined): void;
  sendMessage(message: object, options: { deliverAs: "steer" }): void;
}

interface Answer {
  systemMessage?: string;
  hookSpecificOutput?: { additionalContext?: string };
}

/** Returns what the model is to be told. Never rejects: nothing that goes wrong in Recall may hold up pi. */
async function send(event: string, context: Context, fields: object = {}): Promise<string> {
  try {
    const payload = {
      hook_event_name: event,
      session_id: context.sessionManager.getSessionId(),
      transcript_path: context.sessionManager.getSessionFile() ?? null,
      cwd: context.cwd,
      headless: !context.hasUI,
      ...fields,
    };
    const options = { timeout: TIMEOUTS_MS[event] ?? USUAL_TIMEOUT_MS, windowsHide: true };
    const answer = await new Promise<string>((resolve) => {
      const hook = execFile(COMMAND[0], COMMAND.slice(1), options, (error, stdout, stderr) =>
        resolve(error?.code === 1 ? JSON.stringify({ systemMessage: stderr.trim() }) : stdout),
      );
      hook.stdin?.on("error", () => resolve(""));
      hook.stdin?.end(JSON.stringify(payload));
    });
    const { systemMessage, hookSpecificOutput } = JSON.parse(answer || "{}") as Answer;
    if (systemMessage) context.ui.notify(systemMessage, "warning");
    return hookSpecificOutput?.additionalContext ?? "";
  } catch {
    // The next sweep finds the prompt in the transcript.
    return "";
  }
}

export default function recall(pi: Pi): void {
  // pi takes a message for the model only as a turn begins, so these wait until then.
  let brief = "";
  let leads: string[] = [];

  pi.on("session_start", async (event, context) => {
    // A session that is named on the command line is resumed, though pi calls that a startup.
    const hasPast = context.sessionManager.getEntries().some((entry) => entry.type === "message");
    leads = [];
    const usualSource = hasPast ? "resume" : "startup";
    const source = SOURCES[event.reason ?? ""] ?? usualSource;
    brief = await send("SessionStart", context, { source });
  });
  pi.on("input", async (event, context) => {
    if (event.source !== "extension") leads.push(await send("UserPromptSubmit", context, { prompt: event.text }));
  });
  pi.on("before_agent_start", () => {
    const content = [brief, ...leads].filter(Boolean).join("\n");
    brief = "";
    leads = [];
    return content ? { message: { customType: "recall", content, display: false } } : undefined;
  });
  pi.on("tool_result", async (event, context) => {
    if (!event.isError || event.toolName !== "bash") return;
    const error = (event.content ?? []).map((part) => part.text ?? "").join("\n");
    const content = await send("PostToolUseFailure", context, { tool_input: event.input, error });
    if (content) pi.sendMessage({ customType: "recall", content, display: false }, { deliverAs: "steer" });
  });
  pi.on("session_before_compact", async (_, context) => {
    await send("PreCompact", context);
  });
  pi.on("session_compact", async (_, context) => {
    brief = await send("SessionStart", context, { source: "compact" });
  });
  pi.on("session_shutdown", async (event, context) => {
    await send("SessionEnd", context, { reason: event.reason });
  });
}
