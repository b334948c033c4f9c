"""Real kinds of text at any size, and projects to put them in."""

import base64
import functools
import json
import random
import re
import sysconfig
from pathlib import Path

from support.homes import TOOLS

MODULES = TOOLS / "node/node_modules"
MB = 1_000_000
SETTINGS = "PORT=3000\nLOG_LEVEL=debug\nAPI_URL=https://api.example.com/v1\n# A comment\n"


def joined(paths):
    return "".join(path.read_text("utf-8") for path in sorted(paths) if path.is_file())


def source_code():
    return joined(Path(sysconfig.get_path("stdlib")).glob("*.py"))


def prose():
    return joined(MODULES.glob("*/*.md"))


def bundle():
    return joined(MODULES.glob("@qwen-code/qwen-code/web-shell/assets/index-*.js"))


def lock_file():
    """A real one, many times over, each time with other hashes."""
    real, chance = (TOOLS / "node/package-lock.json").read_text(), random.Random(1)

    def other_hash(match):
        return "sha512-" + base64.b64encode(chance.randbytes(64)).decode()

    return re.sub(r'sha512-[^"]+', other_hash, real * 100)


def notebook():
    """Jupyter's format, with real code in the cells and a picture in every fifth."""
    lines, chance, cells = source_code().splitlines(keepends=True), random.Random(2), []
    for number in range(1000):
        data = {"text/plain": [f"{row}  {chance.random():.6f}\n" for row in range(10)]}
        if number % 5 == 0:
            data["image/png"] = base64.b64encode(chance.randbytes(15_000)).decode()
        cell = {"cell_type": "code", "execution_count": number, "id": chance.randbytes(4).hex()}
        outputs = [{"data": data, "metadata": {}, "output_type": "display_data"}]
        cells.append({**cell, "outputs": outputs, "source": lines[number * 20 :][:20]})
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4}, indent=1)


def system_log():
    return Path("/var/log/dpkg.log").read_text()


def service_log():
    chance = random.Random(3)
    return "".join(
        f"2026-01-01T12:00:{number % 60:02}Z INFO [http] GET /api/orders/{number} 200 in "
        f"{chance.randrange(99)} ms trace={chance.randbytes(16).hex()}\n"
        for number in range(20_000)
    )


KINDS = {
    "source code": source_code,
    "Markdown": prose,
    "lock file": lock_file,
    "notebook": notebook,
    "minified bundle": bundle,
    "system log": system_log,
    "service log": service_log,
}


@functools.cache
def sample(kind):
    data = KINDS[kind]().encode()
    assert data, f"There is no {kind} to time. Run .ci/run first."
    return data


def text(kind, size):
    """So many bytes of it. A sample that is too short is repeated."""
    data = sample(kind)
    return (data * (size // len(data) + 1))[:size].decode(errors="ignore")


def env_file(secrets, seed=0):
    chance = random.Random(seed)
    values = (base64.urlsafe_b64encode(chance.randbytes(24)).decode() for _ in range(secrets))
    return SETTINGS + "".join(f"SERVICE_{n}_TOKEN={value}\n" for n, value in enumerate(values))


def add_packages(home, count, files):
    """Make the workspace a monorepo. Every fourth package has an env file with four secrets."""
    home.write("app/.gitignore", "node_modules/\nbuild/\n.env*\n")
    for number in range(count):
        package = f"app/packages/p{number}"
        home.write(f"{package}/package.json", "{}")
        for file in range(files):
            home.write(f"{package}/src/part{file % 10}/file{file}.ts", "export const total = 1\n")
        if number % 4 == 0:
            home.write(f"{package}/.env", env_file(4, seed=number))
