"""The official model SDKs, for the peers' own Python.

`model_clients.py URL TEXT` prints what each kind of call gives.
"""

import json
import sys

import anthropic
import openai
from google import genai

url, text = sys.argv[1:]
gpt = openai.OpenAI(api_key="dummy", base_url=url + "/v1")
claude = anthropic.Anthropic(api_key="dummy", base_url=url)
gemini = genai.Client(api_key="dummy", http_options={"base_url": url})


def chat(text, stream):
    reply = gpt.chat.completions.create(
        model="m", messages=[{"role": "user", "content": text}], stream=stream
    )
    if not stream:
        return reply.choices[0].message.content
    return [chunk.choices[0].delta.content or "" for chunk in reply]


def responses(text, stream):
    reply = gpt.responses.create(model="m", input=text, stream=stream)
    if not stream:
        return reply.output_text
    return [getattr(event, "delta", "") for event in reply]


def messages(text, stream):
    request = {"model": "m", "max_tokens": 9, "messages": [{"role": "user", "content": text}]}
    if not stream:
        return claude.messages.create(**request).content[0].text
    with claude.messages.stream(**request) as reply:
        return list(reply.text_stream)


def generate(text, stream):
    if stream:
        return [
            chunk.text for chunk in gemini.models.generate_content_stream(model="m", contents=text)
        ]
    return gemini.models.generate_content(model="m", contents=text).text


def outcome(call, text, stream):
    try:
        return "".join(call(text, stream))
    except (openai.BadRequestError, anthropic.BadRequestError, genai.errors.ClientError) as error:
        return f"refused: {error}"


def outcomes(text):
    calls = (chat, responses, messages, generate)
    return [outcome(call, text, stream) for call in calls for stream in (False, True)]


print(json.dumps([outcomes(text), outcomes("forbidden")]))
