"""Write chats in the forms that the real clients do, for tests that need many, or odd ones."""

import json
import uuid

DAY = "2026-03-04T05:06:07.000Z"


class Written:
    """One chat. `prompt` and `shell` add to it, and `save` puts it into a home."""

    def __init__(self, project, time=DAY):
        self.project = str(project)
        self.time = time
        self.id = str(uuid.uuid4())
        self.records = []
        self.start()

    def start(self):
        pass

    def add(self, **record):
        self.records.append({"timestamp": self.time, **record})
        return self

    def shell(self, command, output=""):
        return self.call(self.SHELL, {"command": command}, output)

    def lines(self):
        return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in self.records)

    def save(self, home):
        return home.write(self.name(), self.lines())


class Claude(Written):
    SHELL = "Bash"

    def name(self):
        return f".claude/projects/{self.project.replace('/', '-')}/{self.id}.jsonl"

    def message(self, role, content, **more):
        message = {"role": role, "content": content}
        return self.add(
            type=role, uuid=str(uuid.uuid4()), cwd=self.project, message=message, **more
        )

    def prompt(self, text):
        return self.message("user", text)

    def instruct(self, text):
        return self.message("user", text, isMeta=True)

    def reply(self, text):
        return self.message("assistant", [{"type": "text", "text": text}])

    def call(self, tool, args, output=""):
        call = f"toolu_{len(self.records)}"
        self.message("assistant", [{"type": "tool_use", "id": call, "name": tool, "input": args}])
        result = {"type": "tool_result", "tool_use_id": call, "content": output}
        return self.message("user", [result], toolUseResult={"stdout": output})


class Codex(Written):
    def name(self):
        return f".codex/sessions/2026/03/04/rollout-{self.id}.jsonl"

    def start(self):
        self.add(type="session_meta", payload={"id": self.id, "cwd": self.project})

    def item(self, **item):
        return self.add(type="response_item", payload={"id": str(uuid.uuid4()), **item})

    def message(self, role, text):
        return self.item(type="message", role=role, content=[{"type": "input_text", "text": text}])

    def prompt(self, text):
        return self.message("user", text)

    def instruct(self, text):
        return self.message("developer", text)

    def reply(self, text):
        return self.message("assistant", text)

    def shell(self, command, output=""):
        return self.call("exec_command", {"cmd": command}, output)

    def call(self, tool, args, output=""):
        call = f"call_{len(self.records)}"
        self.item(type="function_call", name=tool, arguments=json.dumps(args), call_id=call)
        shown = {"type": "CommandExecution", "id": call, "aggregated_output": output}
        self.add(type="event_msg", payload={"type": "item_completed", "item": shown})
        return self.item(type="function_call_output", call_id=call, output=output)


class Gemini(Written):
    SHELL = "run_shell_command"

    def folder(self):
        return f".gemini/tmp/{self.project.rpartition('/')[2]}"

    def name(self):
        return f"{self.folder()}/chats/session-{self.id}.jsonl"

    def start(self):
        self.records.append({"sessionId": self.id, "startTime": self.time, "kind": "main"})

    def prompt(self, text):
        return self.add(id=str(uuid.uuid4()), type="user", content=[{"text": text}])

    def instruct(self, text):
        return self.prompt("<session_context>" + text)

    def reply(self, text):
        return self.add(id=str(uuid.uuid4()), type="gemini", content=text)

    def call(self, tool, args, output=""):
        message, call = str(uuid.uuid4()), {"id": f"call_{len(self.records)}", "name": tool}
        result = [{"functionResponse": {**call, "response": {"output": output}}}]
        done = {"status": "success", "result": result, "resultDisplay": output}
        for state in ({"status": "scheduled"}, done):
            calls = [{**call, "args": args, **state}]
            self.add(id=message, type="gemini", content="", toolCalls=calls)
        return self.add(id=str(uuid.uuid4()), type="user", content=result)

    def save(self, home):
        home.write(f"{self.folder()}/.project_root", self.project)
        return super().save(home)


class Copilot(Written):
    SHELL = "bash"

    def name(self):
        return f".copilot/session-state/{self.id}/events.jsonl"

    def event(self, kind, **data):
        return self.add(type=kind, id=str(uuid.uuid4()), data=data)

    def start(self):
        self.event("session.start", context={"cwd": self.project})

    def prompt(self, text):
        return self.event("user.message", content=text, transformedContent=text)

    def instruct(self, text):
        return self.event("system.message", content=text)

    def reply(self, text):
        return self.event("assistant.message", content=text)

    def call(self, tool, args, output=""):
        call = f"call_{len(self.records)}"
        request = {"toolCallId": call, "name": tool, "arguments": args}
        self.event("assistant.message", content="", toolRequests=[request])
        self.event("tool.execution_start", toolCallId=call, toolName=tool, arguments=args)
        result = {"content": output}
        return self.event("tool.execution_complete", toolCallId=call, result=result)


class Cursor(Written):
    """From public descriptions. No Cursor has written one for these tests."""

    SHELL = "Shell"

    def name(self):
        slug = "".join(char if char.isalnum() else "-" for char in self.project).strip("-")
        return f".cursor/projects/{slug}/agent-transcripts/{self.id}/{self.id}.jsonl"

    def message(self, role, **block):
        self.records.append({"role": role, "message": {"content": [block]}})
        return self

    def prompt(self, text):
        return self.message("user", type="text", text=f"<user_query>\n{text}\n</user_query>")

    def call(self, tool, args, output=""):
        return self.message("assistant", type="tool_use", name=tool, input=args)


WRITERS = {"claude": Claude, "codex": Codex, "gemini": Gemini, "copilot": Copilot, "cursor": Cursor}
