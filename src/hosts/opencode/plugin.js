// Forwards the events of OpenCode, or of a host built on it, to rethread, and applies the replies.
// Whatever goes wrong here, the agent goes on.

import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";

const HOST = "{host}";
const BINARY = "{binary}";
const COMMAND = "{command}";
const FAILED = "rethread failed, so nothing is recorded. Try: rethread doctor";
const TIMEOUT_MS = 30_000;
const PROMPT_VARIABLE = `RETHREAD_${HOST.toUpperCase()}_PROMPT`;
const SESSION_VARIABLE = `RETHREAD_${HOST.toUpperCase()}_SESSION`;
const LOADED = Symbol.for("rethread");

/**
 * @typedef {{ context?: string, notice?: string, refusal?: string }} Reply
 * @typedef {import("@opencode-ai/sdk").UserMessage} UserMessage
 * @typedef {import("@opencode-ai/sdk").AssistantMessage} AssistantMessage
 *
 * @typedef {object} Conversation
 * @property {UserMessage} prompt The latest prompt.
 * @property {string} [turn] The id of the prompt that began the turn, while that is open.
 * @property {AssistantMessage} [answer] The model's latest message.
 * @property {string} [words] Its text.
 * @property {string} [brief] Context that no message holds yet.
 */

/** @type {import("@opencode-ai/plugin").Plugin} */
export const Rethread = async ({ client, directory }) => {
  // It can be installed both for the user and in the project.
  if (!Reflect.defineProperty(client, LOADED, { value: {} })) return {};

  /** @type {Map<string, Conversation>} */
  const conversations = new Map();
  /** @type {Map<string, string>} The session that started each subagent. */
  const parents = new Map();
  /** @type {Map<string, object>} Calls that have no result yet. */
  const calls = new Map();
  /** @type {Set<string>} */
  const created = new Set();

  const binary = () => (existsSync(BINARY) ? BINARY : "rethread");

  /** @type {(id: string) => string} */
  const rootOf = (id) => {
    const parent = parents.get(id);
    return parent ? rootOf(parent) : id;
  };

  /**
   * It blocks, because the host does not wait for event handlers: records stay in order, and none
   * is lost at exit.
   * @type {(event: string, id: string, fields?: object) => Reply}
   */
  const send = (event, id, fields) => {
    try {
      const agent = parents.has(id) ? id : undefined;
      const payload = { event, session_id: rootOf(id), agent, cwd: directory, ...fields };
      const input = JSON.stringify(payload);
      const options = { input, cwd: directory, timeout: TIMEOUT_MS };
      const { stdout, status } = spawnSync(binary(), ["hook", HOST], options);
      if (status !== 0) throw new Error(FAILED);
      /** @type {Reply} */
      const reply = { ...JSON.parse(String(stdout) || "{}") };
      if (reply.notice) {
        client.tui.showToast({ body: { message: reply.notice, variant: "info" } }).catch(() => {});
      }
      return reply;
    } catch {
      if (event === "prompt") {
        client.tui.showToast({ body: { message: FAILED, variant: "warning" } }).catch(() => {});
      }
      return {};
    }
  };

  /** @type {(id: string) => Promise<void>} */
  const introduce = async (id) => {
    const { data } = await client.session.get({ path: { id } });
    if (data?.parentID) parents.set(id, data.parentID);
    else
      send("start", id, { title: data?.title, new: created.has(id), others: conversations.size });
  };

  /** @type {(id: string, conversation: Conversation) => Promise<void>} */
  const endTurn = async (id, conversation) => {
    const { answer, words, prompt } = conversation;
    if (!conversation.turn || !answer?.time.completed) return;
    conversation.turn = undefined;
    const { refusal } = send("idle", id, { message: answer, text: words });
    if (!refusal) return;
    const { agent, model } = prompt;
    const parts = [{ type: /** @type {const} */ ("text"), text: refusal }];
    await client.session.promptAsync({ path: { id }, body: { agent, model, parts } });
  };

  /** @type {(event: { type: string, properties: any }) => Promise<void>} */
  const observe = async ({ type, properties }) => {
    const { info, part } = properties;
    const id = properties.sessionID ?? part?.sessionID ?? info?.sessionID;
    if (type === "session.created") created.add(info.id);
    if (type === "permission.asked") send("permission", id, calls.get(properties.tool?.callID));
    if (part?.state?.status === "error" && calls.delete(part.callID)) send("result", id, { part });

    const conversation = conversations.get(id);
    if (!conversation) return;
    if (type === "message.updated" && info.role === "assistant" && !info.summary) {
      if (info.id !== conversation.answer?.id) {
        conversation.words = undefined;
        conversation.turn ??= conversation.prompt.id;
      }
      conversation.answer = info;
    } else if (part?.type === "text" && part.messageID === conversation.answer?.id) {
      conversation.words = part.text;
    } else if (type === "session.compacted") {
      conversation.brief = send("compacted", id).context;
    } else if (type === "session.status" && properties.status.type === "retry") {
      send("retry", id, properties.status);
    } else if (type === "session.error" && conversation.turn) {
      conversation.turn = undefined;
      send("error", id, { error: properties.error });
    } else if (type === "session.idle") {
      await endTurn(id, conversation);
    }
  };

  /** @type {<A extends unknown[]>(hook: (...args: A) => unknown) => (...args: A) => Promise<void>} */
  const safely =
    (hook) =>
    async (...args) => {
      try {
        await hook(...args);
      } catch {}
    };

  // `rethread resume --reopen` leaves a session's id here, and the prompt to go on with.
  const [, reopened, opening] = process.env[PROMPT_VARIABLE]?.match(/^(\S+) (.*)$/s) ?? [];
  delete process.env[PROMPT_VARIABLE];
  if (reopened) {
    const parts = [{ type: /** @type {const} */ ("text"), text: opening }];
    const path = { id: reopened };
    // A prompt that names no agent gets the default one, which may be allowed more.
    const goOn = async () => {
      const { data = [] } = await client.session.messages({ path });
      const last = data.map(({ info }) => info).filter((info) => info.role === "user");
      const { agent, model } = last.at(-1) ?? {};
      await client.session.promptAsync({ path, body: { parts, agent, model } });
    };
    goOn().catch(() => {});
  }

  return {
    config: safely((config) => {
      config.mcp = { rethread: { type: "local", command: [binary(), "mcp"] }, ...config.mcp };
      const rethread = { description: "Resume unfinished work", template: COMMAND };
      config.command = { rethread, ...config.command };
    }),

    event: safely(({ event }) => observe(event)),

    "chat.message": safely(async ({ sessionID }, { message, parts }) => {
      if (!conversations.has(sessionID) && !parents.has(sessionID)) await introduce(sessionID);
      if (parents.has(sessionID)) return;
      const { turn = message.id, brief, ...before } = conversations.get(sessionID) ?? {};
      conversations.set(sessionID, { ...before, prompt: message, turn });
      const texts = parts.filter((part) => part.type === "text");
      const text = send("prompt", sessionID, { message, parts: texts, turn }).context ?? brief;
      // As part of the message it lasts until the next compaction, also across restarts.
      const id = `${parts.at(-1)?.id ?? "prt_"}r`;
      if (text)
        parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    }),

    "experimental.chat.system.transform": safely(({ sessionID }, { system }) => {
      const brief = conversations.get(sessionID ?? "")?.brief;
      if (brief) system.push(brief);
    }),

    "tool.execute.before": async ({ tool, sessionID, callID }, output) => {
      const call = { part: { tool, callID, state: { input: output?.args } } };
      const { refusal } = send("call", sessionID, call);
      if (refusal) throw new Error(refusal);
      calls.set(callID, call);
    },

    "tool.execute.after": safely(({ tool, sessionID, callID, args }, result) => {
      calls.delete(callID);
      const { output, metadata } = result ?? {};
      // An MCP tool's result is still in the protocol's own shape.
      const state = { status: "completed", input: args, output: output ?? result, metadata };
      const { context } = send("result", sessionID, { part: { tool, callID, state } });
      if (!context) return;
      const conversation = conversations.get(sessionID);
      if (typeof output === "string") result.output += `\n\n${context}`;
      // The host has yet to cut an MCP tool's result, and would take the rest of a brief off it.
      else if (tool === "rethread_resume" && conversation) conversation.brief = context;
      else Reflect.get(result, "content").push({ type: "text", text: context });
    }),

    "shell.env": safely(({ sessionID }, { env }) => {
      if (sessionID) env[SESSION_VARIABLE] = rootOf(sessionID);
    }),

    dispose: safely(() => {
      for (const [id, { turn }] of conversations) if (turn) send("end", id);
    }),
  };
};
