"""install.sh under real sh and curl, and install.ps1 under real PowerShell.

Both must treat every source alike.
"""

import hashlib
import io
import json
import os
import re
import shutil
import tarfile
import zipfile
from types import SimpleNamespace

import pytest

from support.homes import PYTHON, ROOT, Home, denied, need
from support.standins import Server

# Most tests need only what the script hands over, so their source holds this in place of fg.
RECORDER = """import json, os, sys
with open(os.environ["HOME"] + "/handed", "w") as file:
    json.dump({"args": sys.argv[1:], "cwd": os.getcwd()}, file)
sys.exit(int(os.environ.get("ANSWER", 0)))
"""
POWERSHELL = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off", "NO_COLOR": "1"}


def pack(folder, kind, prefix="fg-1.0"):
    data = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(data, "w") as archive:
            for file in folder.rglob("*"):
                archive.write(file, os.path.join(prefix, file.relative_to(folder)))
    else:
        with tarfile.open(fileobj=data, mode=f"w:{kind}", format=tarfile.GNU_FORMAT) as archive:
            archive.add(folder, prefix)
    return data.getvalue()


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """One small source in every form, on disk and on loopback, with the real one and scripts."""
    maker = Home(tmp_path_factory.mktemp("sources") / "home")
    disk = maker.path / "my files"
    folder = maker.write("my files/folder/fg", RECORDER).parent
    maker.write("my files/folder/hooks/cursor_guardrail.py", "")
    maker.write("my files/folder/last", os.urandom(4096))
    real = disk / "real"
    shutil.copytree(ROOT / "hooks", real / "hooks", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("fg", "config.env.example", "install.sh", "install.ps1"):
        shutil.copy(ROOT / name, real)
    plain, gzipped, zipped = pack(folder, ""), pack(folder, "gz"), pack(folder, "zip")
    files = {
        "real.tar.gz": pack(real, "gz"),
        "fg.tar.gz": gzipped,
        "fg.zip": zipped,
        "flat.tar": pack(folder, "", "."),
        "latest": gzipped,
        "cut.tar.gz": gzipped[:-4],
        "cut.zip": zipped[:-100],
        "cut.tar": plain[: plain.index(b"fg-1.0/last")],
        "page.tar.gz": b"<html>Sign in</html>",
        "other.zip": pack(folder / "hooks", "zip"),
        "climbing.tar": pack(folder, "", "../../climbed"),
    }
    for name, data in files.items():
        (disk / name).write_bytes(data)
    git = [need("git"), "-c", "user.name=test", "-c", "user.email=test@example.com"]
    shutil.copytree(folder, disk / "clone")
    for step in ("init -q", "add .", "commit -qm one", "tag v1", "clone -q --bare . ../fg.git"):
        assert maker.run([*git, *step.split()], cwd=disk / "clone").returncode == 0
    assert maker.run([*git, "update-server-info"], cwd=disk / "fg.git").returncode == 0
    shutil.copytree(disk / "fg.git", disk / "repository")

    def serve(request):
        file = disk / request.path[1:]
        if request.path == "/dropped.tar.gz":
            reply = b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % len(gzipped) + gzipped[:99]
        elif request.path == "/moved.tar.gz":
            reply = b"HTTP/1.1 302 Found\r\nLocation: /fg.tar.gz\r\nContent-Length: 0\r\n\r\n"
        elif file.is_file():
            reply = b"HTTP/1.0 200 OK\r\nContent-Type: text/plain\r\n\r\n" + file.read_bytes()
        else:
            return 404, b""
        request.handler.wfile.write(reply)
        return None

    with Server(serve) as server:
        places = {"web": server.url, "disk": disk, "file": disk.as_uri()}
        sums = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
        yield SimpleNamespace(at=lambda template: template.format(**places), sha256=sums, real=real)


class Script:
    """Runs a script with options spelled as for sh: from a file, or straight from the server."""

    def __init__(self, shell, home, sources):
        self.shell, self.home, self.url = shell, home, sources.at("{web}/real/install.") + shell
        self.temporary = home.path.parent / "tmp"
        self.temporary.mkdir()
        home.env.update(POWERSHELL, TMPDIR=str(self.temporary))

    def spelled(self, args):
        if self.shell == "sh":
            return list(args)
        return [
            "-" + arg.title().replace("-", "") if str(arg).startswith("--") else arg for arg in args
        ]

    def file(self, folder, *args, **options):
        start = ["/bin/sh"] if self.shell == "sh" else [need("pwsh"), "-NoProfile", "-File"]
        return self.home.run(
            [*start, folder / f"install.{self.shell}", *self.spelled(args)], **options
        )

    def piped(self, *args, **options):
        if self.shell == "sh":
            line = f'{need("curl")} -fsSL {self.url} | /bin/sh -s -- "$@"'
            return self.home.run(["/bin/sh", "-c", line, "sh", *args], **options)
        words = " ".join(arg if arg.startswith("-") else f"'{arg}'" for arg in self.spelled(args))
        line = f"try {{ & ([scriptblock]::Create((Invoke-RestMethod {self.url}))) {words} }}"
        line += " catch { [Console]::Error.WriteLine($_); 'session lives'; exit 1 } 'session lives'"
        result = self.home.run([need("pwsh"), "-NoProfile", "-Command", line], **options)
        assert "session lives" in result.stdout
        return result

    def handed(self):
        """What reached `fg`, or None. Either way, no download may be left behind."""
        assert not list(self.temporary.glob("fg-install*"))
        file = self.home.path / "handed"
        return json.loads(file.read_text()) if file.exists() else None


@pytest.fixture(params=["sh", "ps1"])
def script(request, home, sources):
    return Script(request.param, home, sources)


def assert_guarded(home, result):
    assert result.returncode == 0, result.stdout + result.stderr
    assert denied(home.read(home.workspace / ".env")) and not denied(home.shell("ls"))
    assert home.run(["/bin/sh", "-c", "fg-hooks doctor"]).returncode == 0


def test_from_a_clone(script, sources):
    assert_guarded(script.home, script.file(sources.real, "--agent", "cursor", "--local"))


def test_piped_from_a_server_and_the_guard_outlives_the_download(script, sources):
    source = ["--from", sources.at("{web}/real.tar.gz"), "--sha256", sources.sha256["real.tar.gz"]]
    assert_guarded(script.home, script.piped("--agent", "cursor", *source, "--local"))
    assert not list(script.temporary.glob("fg-install*"))


@pytest.mark.parametrize(
    "source",
    [
        "{web}/fg.zip",
        "{web}/latest",
        "{web}/moved.tar.gz",
        "{disk}/flat.tar",
        "{file}/fg.tar.gz",
        "../../../relative",
        "{file}/folder",
        "{web}/fg.git",
        "{web}/repository#v1",
        "git+{file}/clone",
        "{file}/clone",
        "{disk}/fg.git",
        "git@files.invalid:{disk}/fg.git",
    ],
)
def test_every_kind_of_source(script, sources, source):
    script.home.program("ssh", 'for last do :; done; eval "$last"')  # runs git's far end here
    cwd = script.home.write("app/a/b/c/file", "").parent
    (script.home.workspace / "relative").symlink_to(sources.at("{disk}/folder"))
    result = script.piped(
        "--agent", "two words", "--from", sources.at(source), "--dry-run", cwd=cwd
    )
    assert result.returncode == 0, result.stderr
    assert script.handed() == {
        "args": ["install", "--agent", "two words", "--dry-run"],
        "cwd": str(cwd),
    }


@pytest.mark.parametrize(
    "source, sha256, cause",
    [
        ("{web}/fg.tar.gz", "0" * 64, "SHA-256 of the archive is"),
        ("{disk}/fg.zip", "0" * 64, "SHA-256 of the archive is"),
        ("{disk}/fg.zip", "abc", "64 hex digits"),
        ("{disk}/folder", "0" * 64, "only an archive"),
        ("{web}/fg.git", "0" * 64, "only an archive"),
        ("{web}/dropped.tar.gz", "", "download failed|retrieval incomplete"),
        ("{web}/missing.zip", "", "404"),
        ("{web}/cut.tar.gz", "", "whole"),
        ("{disk}/other.zip", "", "does not hold fg"),
        ("{disk}", "", "does not hold fg"),
        ("{disk}/missing", "", "not a file, a folder or a URL"),
        ("{web}/fg.git#v2", "", "could not be cloned"),
    ],
)
def test_a_bad_source_changes_nothing(script, sources, source, sha256, cause):
    result = script.file(
        ROOT, "--from", sources.at(source), *(["--sha256", sha256] if sha256 else [])
    )
    assert result.returncode != 0 and script.handed() is None
    assert re.search(cause, result.stderr) and "Nothing was changed." in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize(
    "name, cause",
    [
        ("cut.tar", "cut short"),
        ("cut.zip", "whole"),
        ("page.tar.gz", "whole"),
        ("climbing.tar", "outside its own"),
    ],
)
def test_the_shared_unpacking_code_refuses_a_bad_archive(home, sources, name, cause):
    script = Script("sh", home, sources)
    result = script.piped("--from", sources.at("{web}/") + name)
    assert result.returncode == 1 and cause in result.stderr and script.handed() is None


def test_an_empty_sha256_is_not_taken_for_none(script, sources):
    assert script.piped("--from", sources.at("{disk}/fg.zip"), "--sha256", "").returncode != 0
    assert script.handed() is None
    assert (
        script.piped(
            "--from", sources.at("{disk}/fg.zip"), "--sha256", sources.sha256["fg.zip"].upper()
        ).returncode
        == 0
    )
    assert script.handed()


def test_plain_http_beyond_loopback_needs_a_sha256(script, sources):
    with Server(lambda request: (200, (sources.real.parent / "fg.zip").read_bytes())) as proxy:
        options = {"env": {"http_proxy": proxy.url}}
        source = ["--from", "http://files.invalid/fg.zip"]
        assert "not encrypted" in script.file(ROOT, *source, **options).stderr
        assert not proxy.requests
        assert (
            script.file(ROOT, *source, "--sha256", sources.sha256["fg.zip"], **options).returncode
            == 0
        )


def test_piped_with_no_source_never_runs_the_working_folder(script, sources):
    result = script.piped("--agent", "cursor", cwd=sources.at("{disk}/folder"))
    assert result.returncode != 0
    assert "no public address yet" in result.stderr
    assert script.handed() is None


def test_the_installers_failure_is_passed_on(script, sources):
    source = ["--from", sources.at("{disk}/fg.zip")]
    assert script.file(ROOT, *source, env={"ANSWER": "2"}).returncode == 2
    assert script.piped(*source, env={"ANSWER": "1"}).returncode == 1 and script.handed()


@pytest.mark.parametrize("stub", ["exit 49", "exit 0"])
def test_a_python3_that_runs_nothing(script, sources, stub):
    home, source = script.home, ["--from", sources.at("{disk}/folder")]
    home.program("python3", stub)
    (home.bin / "dirname").symlink_to(need("dirname"))
    result = script.file(ROOT, *source, env={"PATH": str(home.bin)})
    assert result.returncode == 1 and "No working Python 3.9" in result.stderr
    assert script.file(ROOT, *source).returncode == 0 and script.handed()


def test_install_ps1_passes_every_switch_on(home, sources):
    script = Script("ps1", home, sources)
    script.piped(
        "--from",
        sources.at("{disk}/folder"),
        "--advisories",
        "osv",
        "--system",
        "--project",
        "--local",
    )
    assert script.handed()["args"] == [
        "install",
        "--local",
        "--project",
        "--system",
        "--advisories",
        "osv",
    ]


def test_install_ps1_takes_several_agents_as_powershell_users_type_them(home, sources):
    script = Script("ps1", home, sources)
    script.piped("--from", sources.at("{disk}/folder"), "-Agent cursor,claude", "--local")
    assert script.handed()["args"] == ["install", "--agent", "cursor,claude", "--local"]


def test_install_ps1_takes_a_python_that_is_not_on_path(home, sources):
    script, source = Script("ps1", home, sources), ["--from", sources.at("{disk}/folder")]
    (home.bin / "dirname").symlink_to(need("dirname"))
    alone = {"PATH": str(home.bin)}
    result = script.file(ROOT, *source, "--python", home.bin / "missing", env=alone)
    assert result.returncode == 1 and "missing is not a working Python" in result.stderr
    script.file(ROOT, *source, "--python", PYTHON, env=alone)
    assert script.handed()["args"] == ["install", "--python", PYTHON]


def test_install_sh_downloads_without_curl(home, sources):
    script = Script("sh", home, sources)
    for program in (PYTHON, need("grep"), need("mktemp"), need("rm")):
        (home.bin / os.path.basename(program)).symlink_to(program)
    result = script.file(ROOT, f"--from={sources.at('{web}/fg.zip')}", env={"PATH": str(home.bin)})
    assert result.returncode == 0 and script.handed(), result.stderr


@pytest.mark.parametrize("shell", ["/bin/sh", "bash"])
def test_install_sh_cut_off_does_nothing(home, sources, shell):
    text = (ROOT / "install.sh").read_bytes().rstrip()
    command = [need(shell), "-s", "--", "--from", sources.at("{disk}/folder")]
    for length in [*range(0, len(text), 97), *range(len(text) - 80, len(text))]:
        home.run(command, text[:length])
        assert not (home.path / "handed").exists(), length
    assert home.run(command, text).returncode == 0 and (home.path / "handed").exists()


def test_install_ps1_cut_off_does_nothing(home, sources):
    line = """$text = [IO.File]::ReadAllText($env:SCRIPT).TrimEnd()
    foreach ($length in (0..$text.Length).Where({ $_ % 23 -eq 0 -or $_ -gt $text.Length - 200 })) {
        $start = $text.Substring(0, $length)
        try { $null = & ([scriptblock]::Create($start)) -From $env:SOURCE 2>$null } catch {}
        if (Test-Path "$HOME/handed") { $text.Length - $length; break }
    }"""
    env = {**POWERSHELL, "SCRIPT": str(ROOT / "install.ps1"), "SOURCE": sources.at("{disk}/folder")}
    assert home.run([need("pwsh"), "-NoProfile", "-Command", line], env=env).stdout.strip() == "0"


def test_install_sh_passes_shellcheck(home):
    assert home.run([need("shellcheck"), "--shell=sh", ROOT / "install.sh"]).stdout == ""


def test_both_scripts_unpack_with_the_same_code_and_have_no_default_address():
    sh, ps1 = (ROOT / "install.sh").read_text(), (ROOT / "install.ps1").read_text()
    assert ps1.partition("@'\n")[2].partition("'@")[0] + "EOF" in sh
    assert 'DEFAULT_SOURCE=""' in sh and "$DefaultSource = ''" in ps1


@pytest.mark.parametrize("name", ["install.ps1", "hooks/run_cursor_guardrail.ps1"])
def test_powershell_files_keep_to_the_syntax_of_5_1(home, name):
    """5.1 reads a file with no BOM in the ANSI code page, and lacks && || ?: ?? ??= ?. and ?[."""
    line = """$tokens = $errors = $null
    $parser = [Management.Automation.Language.Parser]
    $null = $parser::ParseFile($env:SCRIPT, [ref] $tokens, [ref] $errors)
    $errors; $tokens.Kind | ForEach-Object { "$_" }"""
    kinds = home.run(
        [need("pwsh"), "-NoProfile", "-Command", line],
        env={**POWERSHELL, "SCRIPT": str(ROOT / name)},
    )
    assert "Function" in kinds.stdout and (ROOT / name).read_bytes().isascii()
    assert not re.search("AndAnd|OrOr|Question|Clean|ErrorId", kinds.stdout)
