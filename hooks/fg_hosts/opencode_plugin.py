"""The plugin that install lays in OpenCode's folder. opencode.py is its other half."""

PLUGIN = r"""// fg's plugin for OpenCode. `fg-hooks install` rewrites this file.
// It hands each event to the command in ../hooks/fg.json, and does what the reply says.
// An error stops the event, so it fails closed.
import { execFile } from "node:child_process"
import { readFileSync } from "node:fs"
import { fileURLToPath } from "node:url"

const entries = new URL("../hooks/fg.json", import.meta.url)
const above = fileURLToPath(new URL("../..", import.meta.url)) // where a project's command starts
const MEND = "The user can run `fg-hooks doctor` to see how to mend it."
// Plugins run in turn. A second install must judge what the model wrote, not the first one's masks.
const originals = (globalThis[Symbol.for("fg.originals")] ??= new WeakMap())

function run(handler, payload) {
  let [shell, ...words] = ["/bin/sh", "-c", handler.command]
  if (process.platform === "win32") {
    ;[shell, ...words] = ["powershell", "-NoProfile", "-Command", handler.powershell]
  }
  const options = { cwd: above, timeout: handler.timeout * 1000, maxBuffer: Infinity }
  return new Promise((resolve, reject) => {
    const ended = (error, out, said) => (error ? reject(new Error(said || error)) : resolve(out))
    execFile(shell, words, options, ended).stdin.on("error", () => {}).end(JSON.stringify(payload))
  })
}

export const fg = async ({ client, directory }) => {
  const errors = {}
  let hooks, briefing

  async function ask(event, input, fields) {
    const call = { session_id: input.sessionID, tool_name: input.tool, tool_use_id: input.callID }
    const payload = { hook_event_name: event, cwd: directory, ...call, ...fields }
    let reply
    try {
      hooks ??= JSON.parse(readFileSync(entries, "utf8")).hooks
      reply = JSON.parse((await run(hooks[event][0], payload)) || "{}")
    } catch (error) {
      const reason = `Blocked by fg (setup.damaged): its hook failed. ${MEND}\n${error.message}`
      reply = { decision: "block", reason, systemMessage: reason }
    }
    if (reply.systemMessage) {
      const body = { message: reply.systemMessage, variant: "warning", duration: 20000 }
      // The screen holds one notice, and OpenCode's own about a stopped prompt gives no reason.
      setTimeout(() => client.tui.showToast({ body }).catch(() => {}), 1000)
    }
    if (reply.decision === "block") throw new Error(reply.reason)
    return reply
  }

  return {
    "experimental.chat.system.transform": async (input, { system }) => {
      briefing ??= (await ask("SessionStart", input)).briefing
      if (briefing && !system.includes(briefing)) system.push(briefing)
    },
    "chat.message": async (input, { parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      const prompt = typed.map((part) => part.text).join("\n")
      const added = parts.filter((part) => part.synthetic && part.text).map((part) => part.text)
      const { modifiedPrompt } = await ask("UserPromptSubmit", input, { prompt, added })
      if (modifiedPrompt) typed.forEach((part, at) => (part.text = at ? "" : modifiedPrompt))
    },
    "tool.execute.before": async (input, { args }) => {
      const original = originals.get(args) ?? { ...args }
      const { updatedInput } = await ask("PreToolUse", input, { tool_input: original })
      if (updatedInput) originals.set(Object.assign(args, updatedInput), original)
    },
    "tool.execute.after": async (input, result) => {
      if (!result) return // a subagent that failed
      const fields = { tool_input: input.args, tool_response: result.content ?? result.output }
      Object.assign(result, (await ask("PostToolUse", input, fields)).result)
    },
    // A call that throws has no event of its own, so its error is judged on its way to the model.
    "experimental.chat.messages.transform": async (_, { messages }) => {
      for (const { id, sessionID, tool, state } of messages.flatMap((message) => message.parts)) {
        if (state?.status !== "error") continue
        const fields = { tool_input: state.input, tool_response: state.error }
        errors[id] ??= await ask("PostToolUse", { sessionID, tool, callID: id }, fields).then(
          (reply) => reply.result?.output ?? state.error,
          (refusal) => refusal.message,
        )
        state.error = errors[id]
      }
    },
  }
}
"""
