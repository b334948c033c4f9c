"""Known values in the programs that live long, while their files change."""

import json
import secrets

from support.homes import PYTHON, ROOT, wait_for
from support.model_standin import PATHS, Model
from support.proxies import Ingress, McpProxy, call, configure, fg, text_of

FIRST, SECOND = ("Zq7" + secrets.token_hex(6) for _ in range(2))


def test_the_mcp_proxy_masks_results_and_stops_calls(home):
    home.write("app/.env", f"WIDGET={FIRST}\n")
    content = [{"type": "text", "text": f"{FIRST} {SECOND}"}]
    with McpProxy(home) as proxy:

        def result():
            proxy.play({"jsonrpc": "2.0", "id": 1, "result": {"content": content}})
            return text_of(json.loads(proxy.line()))

        assert result() == f"[WIDGET_1] {SECOND}"
        home.write("app/.env", f"WIDGET={SECOND}\n")
        assert result() == "[WIDGET_1] [WIDGET_2]"
        assert "secret.tool" in text_of(proxy.ask(call(2, text=SECOND)))
        assert "secret.tool" not in text_of(proxy.ask(call(3, text="plain")))
    assert SECOND.encode() not in proxy.received()


def test_the_mcp_server_masks_known_values(home):
    with fg(home, "mcp-server", *configure(home, FG_BACKEND="local")) as server:
        assert text_of(server.ask(call(1, "mask_text", text=FIRST))) == FIRST
        home.write("app/.env", f"WIDGET={FIRST}\n")
        assert text_of(server.ask(call(2, "mask_text", text=FIRST))) == "[WIDGET_1]"


def test_the_sdk_masks_known_values_and_refuses_them(home):
    code = f"""from fg_proxy.sdk import check_tool_call, mask
for text in ("", "WIDGET={FIRST}"):
    open(".env", "w").write(text)
    lines = mask(["{FIRST}\\n", "x\\n"])
    print(lines[0].strip(), check_tool_call("bash", "a {FIRST}", local=True).rule)
"""
    result = home.run([PYTHON, "-c", code], env={"PYTHONPATH": str(ROOT / "hooks")})
    assert result.stdout == f"{FIRST} \n[WIDGET_1] secret.tool\n", result.stderr


def test_the_ingress_keeps_a_historys_masks_after_a_rotation(home):
    home.write("app/.env", f"PASSWORD={FIRST}\n")
    said = [f"It failed for {FIRST}", "password=Xk29fj3kSl20d", f"Now it is {SECOND}"]
    with Model() as model, Ingress(home, model.url) as ingress:

        def sent(texts):
            messages = [{"role": "user", "content": text} for text in texts]
            assert ingress.fetch(PATHS["chat"], {"messages": messages}).status == 200
            return [message["content"] for message in model.requests[-1].body["messages"]]

        before = sent(said[:2])
        home.write("app/.env", f"PASSWORD={SECOND}\n")
        assert before == ["It failed for [PASSWORD_1]", "password=[PASSWORD_2]"]
        assert sent(said) == [*before, "Now it is [PASSWORD_1001]"]


def test_the_ingress_logs_a_known_value_in_a_reply(home):
    home.write("app/.env", f"WIDGET={FIRST}\n")
    with Model() as model, Ingress(home, model.url) as ingress:
        model.says = f"It is {FIRST}."
        ingress.fetch(PATHS["chat"], {"messages": [{"role": "user", "content": "Hello"}]})
        audits = wait_for(lambda: [line for line in home.log() if line["decision"] == "audit"])
    assert audits[0]["secrets"] == ["WIDGET"]
