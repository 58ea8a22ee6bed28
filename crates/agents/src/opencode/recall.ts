// Written by `recall install`, and removed by `recall uninstall`. Changes here are overwritten.
// It hands OpenCode's prompts to recall-hook in the shape that Claude Code and Codex send them.
import { execFile } from "node:child_process";

const COMMAND: string[] = [];
const TIMEOUT_MS = 10_000;

interface Part {
  type: string;
  text?: string;
  synthetic?: boolean;
  ignored?: boolean;
}

interface Context {
  directory: string;
  client: { session: { get(request: { path: { id: string } }): Promise<{ data?: { parentID?: string } }> } };
}

interface Handlers {
  "chat.message"(input: { sessionID: string }, output: { parts: Part[] }): Promise<void>;
  "experimental.chat.system.transform"(input: { sessionID?: string }, output: { system: string[] }): Promise<void>;
}

interface Answer {
  hookSpecificOutput?: { additionalContext?: string };
}

/** Returns what the model is to be told. */
async function send(payload: object): Promise<string> {
  const answer = await new Promise<string>((resolve) => {
    const options = { timeout: TIMEOUT_MS, windowsHide: true };
    const hook = execFile(COMMAND[0], COMMAND.slice(1), options, (_error, stdout) => resolve(stdout));
    hook.stdin?.on("error", () => resolve(""));
    hook.stdin?.end(JSON.stringify(payload));
  });
  return (JSON.parse(answer || "{}") as Answer).hookSpecificOutput?.additionalContext ?? "";
}

export function Recall({ client, directory }: Context): Promise<Handlers> {
  // By session, what Recall had for its latest prompt. It goes into the system prompt, which is not stored.
  const leads = new Map<string, string>();

  return Promise.resolve({
    "chat.message": async ({ sessionID }, { parts }) => {
      try {
        leads.delete(sessionID);
        const session = await client.session.get({ path: { id: sessionID } });
        if (!session.data || session.data.parentID) return;
        const typed = parts.filter((part) => part.type === "text" && !part.synthetic && !part.ignored);
        const prompt = typed.map((part) => part.text).join("\n");
        // No warning could be shown, so none is asked for.
        const event = { hook_event_name: "UserPromptSubmit", headless: true };
        leads.set(sessionID, await send({ ...event, session_id: sessionID, cwd: directory, prompt }));
      } catch {
        // Nothing that goes wrong in Recall may hold up OpenCode. The next sweep finds the prompt.
      }
    },
    "experimental.chat.system.transform": ({ sessionID }, { system }) => {
      const context = leads.get(sessionID ?? "");
      if (context) system.push(context);
      return Promise.resolve();
    },
  });
}
