// Forwards the events of pi, or of an agent built on it, to rethread, and applies the replies.
// Whatever goes wrong here, the agent goes on.

import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";

/** @type {string} */
const HOST = "{host}";
const BINARY = "{binary}";
const COMMAND = "{command}";
const FOR_ALL_PROJECTS = false;
const FAILED = "rethread failed, so nothing is recorded. Try: rethread doctor";
const TIMEOUT_MS = 30_000;
const PROMPT_VARIABLE = `RETHREAD_${HOST.toUpperCase()}_PROMPT`;
const SESSION_VARIABLE = `RETHREAD_${HOST.toUpperCase()}_SESSION`;
const TAKEN = Symbol.for("rethread");

/**
 * @typedef {{ context?: string, notice?: string, refusal?: string }} Reply
 * @typedef {import("@earendil-works/pi-coding-agent").ExtensionContext} Context
 */

/** @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} pi */
export default function rethread(pi) {
  // Agents that are built on pi also load pi's extensions. Each has a copy of its own.
  if (process.title.split(/[- ]/)[0] !== HOST) return;
  // GSD's agent has an older pi inside, with no event for a start's reason or for the last retry.
  const isOlder = HOST === "gsd";
  const wasLaunched = PROMPT_VARIABLE in process.env;
  const parent = process.env.GSD_SUBAGENT_CHILD && isOlder && process.env[SESSION_VARIABLE];

  let isSecondCopy = false;
  /** The session of the latest event. */
  let latest = "";
  /** The session whose start was reported. */
  let introduced = "";
  /** The latest turn, which is named by its prompt's number in the session's file. */
  let turn = "";
  let isTurnOpen = false;
  let wasSentBack = false;
  /** @type {{ text: string, source: string } | undefined} The prompt before the host expands it. */
  let typed;
  /** @type {object | undefined} The model's latest message. */
  let answer;
  /** @type {object | undefined} The provider's latest response. */
  let response;
  /** @type {string | undefined} Context that no message holds yet. */
  let held;
  /** @type {Map<string, object>} Calls that have no result yet. */
  const calls = new Map();

  const binary = () => (existsSync(BINARY) ? BINARY : "rethread");

  /** @param {string} content */
  const note = (content) => ({ customType: "rethread", content, display: false });

  /** @type {(event: string, ctx: Context, fields?: object) => Reply} */
  const send = (event, { sessionManager, cwd, hasUI, ui }, fields) => {
    try {
      const id = sessionManager.getSessionId();
      // GSD moves from one session to the next with no prompt in between.
      if (id !== latest) [latest, held] = [id, undefined];
      if (!parent) process.env[SESSION_VARIABLE] = id;
      const session = parent
        ? { session_id: parent, agent: id }
        : { session_id: id, transcript_path: sessionManager.getSessionFile() };
      const input = JSON.stringify({ event, ...session, cwd, unattended: !hasUI, ...fields });
      const args = ["hook", HOST, ...(FOR_ALL_PROJECTS || wasLaunched ? ["--user"] : [])];
      const { stdout, status } = spawnSync(binary(), args, { input, cwd, timeout: TIMEOUT_MS });
      if (status !== 0) throw new Error(FAILED);
      /** @type {Reply} */
      const reply = { ...JSON.parse(String(stdout) || "{}") };
      if (reply.notice) ui.notify(reply.notice, "info");
      return reply;
    } catch {
      if (event === "prompt") ui.notify(FAILED, "warning");
      return {};
    }
  };

  /** @param {Context} ctx */
  const countPrompts = ({ sessionManager }) =>
    sessionManager.getEntries().filter((it) => it.type === "message" && it.message.role === "user")
      .length;

  /** @type {(ctx: Context, reason?: string) => void} */
  const introduce = (ctx, reason) => {
    const follows = introduced !== "";
    introduced = ctx.sessionManager.getSessionId();
    held = send("start", ctx, { reason, follows, prompts: countPrompts(ctx) }).context;
  };

  /** @type {(ctx: Context, aborted?: boolean) => void} */
  const endTurn = (ctx, aborted) => {
    if (!isTurnOpen) return;
    const fields = { turn, message: answer, response, aborted, stop_hook_active: wasSentBack };
    const { refusal } = send("idle", ctx, fields);
    isTurnOpen = wasSentBack = Boolean(refusal);
    if (refusal) pi.sendMessage(note(refusal), { triggerTurn: true, deliverAs: "followUp" });
  };

  /** @type {(id: string, result: any, isError: boolean, ctx: Context) => Reply} */
  const endCall = (id, { content, structuredContent }, isError, ctx) => {
    const call = calls.get(id);
    if (!calls.delete(id)) return {};
    const texts = content?.filter((/** @type {any} */ part) => part.type === "text");
    const tool_response = { content: texts, isError, exitCode: structuredContent?.exit_code };
    return send("result", ctx, { ...call, tool_response });
  };

  /**
   * An error in a handler would block the tool.
   * @type {typeof pi.on}
   */
  const on = (/** @type {any} */ name, /** @type {Function} */ handler) =>
    pi.on(name, (/** @type {object} */ event, ctx) => {
      try {
        // It can be installed for the user, in the project and for one run, all at once.
        if (name === "session_start")
          isSecondCopy = !Reflect.defineProperty(event, TAKEN, { value: pi });
        return isSecondCopy ? undefined : handler(event, ctx);
      } catch {}
    });

  try {
    pi.registerMcpServer("rethread", { command: binary(), args: ["mcp"], exposure: "direct" });
  } catch {
    // An older pi has no MCP, and another copy may have added the server already.
  }

  on("session_start", ({ reason }, ctx) => {
    if (reason) introduce(ctx, reason);
    // With nobody at the keyboard, the host would exit before the command's prompt is answered.
    if (!ctx.hasUI) return;
    pi.registerCommand("rethread", {
      description: "Resume unfinished work",
      handler: async (words) => {
        const prompt = COMMAND.replaceAll("$ARGUMENTS", () => words);
        pi.sendUserMessage(prompt, { deliverAs: "followUp" });
      },
    });
    const opening = process.env[PROMPT_VARIABLE];
    delete process.env[PROMPT_VARIABLE];
    if (opening) pi.sendUserMessage(opening);
  });

  on("input", ({ text, source }, ctx) => {
    typed = { text, source };
    if (!isTurnOpen || ctx.isIdle()) return;
    typed = undefined;
    const { context } = send("prompt", ctx, { prompt: text, source, turn });
    if (context) pi.sendMessage(note(context));
  });

  on("before_agent_start", (event, ctx) => {
    if (!("prompt" in event)) return;
    if (introduced !== ctx.sessionManager.getSessionId()) introduce(ctx);
    turn = `${introduced}:${countPrompts(ctx) + 1}`;
    const { text = event.prompt, source } = typed ?? {};
    const { context } = send("prompt", ctx, { prompt: text, source, turn });
    const content = [held, context].filter(Boolean).join("\n\n");
    [isTurnOpen, wasSentBack, typed, held] = [true, false, undefined, undefined];
    // As a message it lasts until the next compaction, also across restarts.
    if (content) return { message: note(content) };
  });

  on("agent_start", (_, ctx) => {
    answer = response = undefined;
    if (isTurnOpen) return;
    // Another extension has begun a turn, as GSD does for each unit of work.
    isTurnOpen = true;
    const { context } = send("prompt", ctx, { turn, at: Date.now() });
    if (context) pi.sendMessage(note(context));
  });

  on("session_compact", (_, ctx) => {
    held = send("compacted", ctx).context;
  });

  on("context", ({ messages }) => {
    if (!held) return;
    // It follows the summary, so that the provider's cache holds from one request to the next.
    const message = { role: /** @type {const} */ ("custom"), timestamp: 0, ...note(held) };
    return { messages: messages.toSpliced(1, 0, message) };
  });

  on("tool_call", ({ toolCallId, toolName, input }, ctx) => {
    const call = { tool_use_id: toolCallId, tool_name: toolName, tool_input: input };
    const { refusal } = send("call", ctx, call);
    if (refusal) return { block: true, reason: refusal };
    calls.set(toolCallId, call);
  });

  on("tool_result", (event, ctx) => {
    const { toolCallId, isError, content, details, structuredContent } = event;
    const { context } = endCall(toolCallId, event, isError, ctx);
    if (!context) return;
    // The result of a call that a script made goes to the script, and not to the model.
    if (event.parentToolCallId) return pi.sendMessage(note(context));
    return { content: [...content, { type: "text", text: context }], details, structuredContent };
  });

  // Only this follows a call that another extension blocked.
  on("tool_execution_end", ({ toolCallId, result, isError }, ctx) => {
    const { context } = endCall(toolCallId, result, isError, ctx);
    if (context) pi.sendMessage(note(context));
  });

  on("after_provider_response", ({ status, headers }) => {
    response = { status, retry_after: headers["retry-after"] };
  });

  on("agent_end", ({ messages }, ctx) => {
    const last = messages.findLast((message) => message.role === "assistant");
    answer = last;
    // After anything but a plain stop, pi may yet try again.
    if (isOlder || last?.stopReason === "stop") endTurn(ctx);
  });

  on("agent_settled", ({ aborted }, ctx) => endTurn(ctx, aborted));

  on("session_shutdown", ({ reason }, ctx) => {
    if (reason !== "reload") send("end", ctx, { reason });
  });
}
