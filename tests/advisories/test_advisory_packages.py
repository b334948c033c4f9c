"""Which packages a command names, and which are public. The commands are data, and never run."""

import os
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cursor_guardrail import Action, Settings, TooLarge
from fg_advisories.command import installed_packages
from fg_advisories.installers import MANAGERS
from fg_shell.reading import with_lines

PRIVATE = "https://packages.corp.example/simple"


def with_urls(text):
    """<url> stands for a private registry, and any other <name> for that public one's operator."""
    text = text.replace("<url>", PRIVATE)
    return re.sub(r"<(pypi|npmjs|golang|rubygems)>", r"https://www.\1.org", text)


@pytest.fixture
def packages(home, monkeypatch):
    def packages(command, **variables):
        monkeypatch.setattr(os, "environ", {**home.env, **variables})
        action = Action("shell", Settings(""), with_urls(command), cwd=str(home.workspace))
        public = installed_packages(with_lines(action)).public
        return ", ".join(" ".join(package).strip() for package in public)

    return packages


NAMED = [
    ("npm install debug", "npm debug"),
    (
        "npm i -D lodash@4.17.20 @types/node@20.1.0 @a/b",
        "npm lodash 4.17.20, npm @types/node 20.1.0, npm @a/b",
    ),
    ("npm add a@latest b@^2.0.0 c@2 'd@>=1 <2' e@1.2.x", "npm a, npm b, npm c, npm d, npm e"),
    ("npm install a@=1.0.0 b@v2.0.0-rc.1", "npm a 1.0.0, npm b 2.0.0-rc.1"),
    ("npm install mine@npm:real@1.0.0 @my/alias@npm:@real/one", "npm real 1.0.0, npm @real/one"),
    ("npm --prefix web install --tag next -w api --omit dev --fund false a", "npm a"),
    ("npm install a@$VERSION $OTHER b-$SUFFIX", "npm a"),
    ("npm install a a > install.log 2>&1", "npm a"),
    ("npm exec --package=a@1.0.0 -- tool b", "npm a 1.0.0"),
    ("npm create vite@5.0.0 my-app -- --template react", "npm create-vite 5.0.0"),
    ("npm init @scope && npm init @scope/app", "npm @scope/create, npm @scope/create-app"),
    ("npx -y cowsay@1.5.0 hello --registry x", "npm cowsay 1.5.0"),
    ("npx -p a -p b@1.0.0 tool argument", "npm a, npm b 1.0.0"),
    ("npx pnpm@9.0.0 add a", "npm pnpm 9.0.0, npm a"),
    ("pnpm --filter web add -w a@1.0.0; pnpm dlx b c", "npm a 1.0.0, npm b"),
    (
        "yarn add --dev a; yarn global add b; yarn workspace web add c; yarn dlx d e",
        "npm a, npm b, npm c, npm d",
    ),
    ("bun add -d a@1.0.0; bunx b c; bun x d", "npm a 1.0.0, npm b, npm d"),
    (
        "pip install requests==2.19.0 'Django>=4' flask~=2.0 'a==1.*'",
        "PyPI requests 2.19.0, PyPI Django, PyPI flask, PyPI a",
    ),
    (
        "pip3 install 'a[x,y]==1.0rc1' 'b == 2 ; python_version<\"3.10\"' c===3",
        "PyPI a 1.0rc1, PyPI b 2, PyPI c 3",
    ),
    ("pip install 'a==1.0,!=1.1' zope.interface", "PyPI a, PyPI zope.interface"),
    ("pip install -Ur requirements.txt -c limits.txt --target vendor -e . a", "PyPI a"),
    (
        ".venv/bin/python3.12 -I -m pip install a; py -3 -mpip install b; pip3.11.exe install c",
        "PyPI a, PyPI b, PyPI c",
    ),
    (
        "uv add --group dev a==1.0; uv pip install -p 3.12 b; uv tool install c@2.0",
        "PyPI a 1.0, PyPI b, PyPI c 2.0",
    ),
    ("uvx ruff@0.5.0 check src; uvx --from httpie http get", "PyPI ruff 0.5.0, PyPI httpie"),
    ("uv run --with 'a[x,y],b==1.0' script.py --with c", "PyPI a, PyPI b 1.0"),
    ("pipx install a; pipx run b c; pipx inject app d", "PyPI a, PyPI b, PyPI d"),
    (
        "poetry add -G dev a@1.2.3 b@^2.0 c==3.0 d@latest",
        "PyPI a 1.2.3, PyPI b, PyPI c 3.0, PyPI d",
    ),
    ("cargo add a@=1.0.0 b@1.0.0 --features derive -p member", "crates.io a 1.0.0, crates.io b"),
    (
        "cargo +nightly install a --version 1.0.0; cargo install b@2.0.0",
        "crates.io a 1.0.0, crates.io b 2.0.0",
    ),
    (
        "go get -u github.com/a/b@v1.2.3 gopkg.in/yaml.v3@latest",
        "Go github.com/a/b 1.2.3, Go gopkg.in/yaml.v3",
    ),
    ("go install golang.org/x/tools/cmd/stringer@v0.1.0", "Go golang.org/x/tools 0.1.0"),
    (
        "go get github.com/a/b/v2/sub/... honnef.co/go/tools/cmd/x",
        "Go github.com/a/b/v2, Go honnef.co/go/tools",
    ),
    ("go run github.com/a/b@v1.0.0 example.com/argument", "Go github.com/a/b 1.0.0"),
    (
        "gem install rails -v 7.0.0; gem install a:1.0 b -- --with-dir c",
        "RubyGems rails 7.0.0, RubyGems a 1.0, RubyGems b",
    ),
    ("gem install rails --version '~> 7.0'", "RubyGems rails"),
    ("composer require a/b:1.2.3 c/d:^2 php ext-json", "Packagist a/b 1.2.3, Packagist c/d"),
    (
        "php composer.phar global require a/b 1.2.3 c/d=2.0.0",
        "Packagist a/b 1.2.3, Packagist c/d 2.0.0",
    ),
    ("composer create-project a/b apps/site 1.0.0", "Packagist a/b 1.0.0"),
    ("cd web && sudo -H env CI=1 npm i a | tail -1", "npm a"),
    ("bash -lc 'pip install a' && echo $(npm i b)", "PyPI a, npm b"),
    ("for name in a b; do npm i $name; done", "npm a, npm b"),
    ("npm install \\\n  a \\\n  b # and c", "npm a, npm b"),
]
NOTHING = [
    "npm install",
    "npm ci",
    "npm run install a",
    "npm uninstall a",
    "npm view a",
    "npm init -y",
    "npm install --help a",
    "npm install . ../lib ./a /srv/a ~/a a.tgz lib/a",
    "npm install file:a a@file:../a a@workspace:* a@link:b a@../b",
    "npm install user/repo github:user/repo a@user/repo",
    "npm install git+ssh://git@host/a.git https://host/a git@host:a",
    "npx --no-install a",
    "npx ./tool.js",
    "pnpm add a --workspace",
    "pip install -r requirements.txt",
    "pip install . '.[dev]' ./a dist/a.whl a-1.0.tar.gz",
    "pip install git+https://host/a 'a @ https://host/a' -e a",
    "pip uninstall a",
    "python tool.py install a",
    "python -m",
    "uv run pytest",
    "uvx --generate-shell-completion bash",
    "poetry add ../a git+https://host/a.git",
    "cargo add a --git https://host/a",
    "cargo install --path . a",
    "go install ./... ./cmd/a fmt",
    "go get github.com/a/b@none",
    "go run main.go",
    "gem install ./a.gem a-1.0.gem",
    "gem install --local a",
    "composer install",
    "echo npm install a",
    "git commit -m 'npm install a'",
    "cat > notes.md <<E\nnpm install a\nE",
]


@pytest.mark.parametrize("command, expected", NAMED)
def test_names_and_exact_versions(packages, command, expected):
    assert packages(command) == expected


@pytest.mark.parametrize("command", NOTHING)
def test_paths_urls_and_other_commands_name_nothing(packages, command):
    assert packages(command) == ""


def test_npx_fetches_nothing_when_the_project_has_the_program(home, packages):
    home.write("app/node_modules/.bin/tsc", "")
    assert packages("cd src && npx tsc") == ""
    assert packages("npx tsc@2.0.4") == "npm tsc 2.0.4"


@pytest.mark.parametrize(
    "setting, install",
    [
        ("npm i a --registry <url>", "npm i a"),
        ("npm --registry=<url> i a", "npm i a"),
        ("npm i @corp/a --@corp:registry <url>", "npm i @corp/a"),
        ("npm i a --registry $MIRROR", "npm i a"),
        ("npm_config_registry=<url> npx a", "npx a"),
        ("export NPM_CONFIG_REGISTRY=<url>; pnpm add a", "pnpm add a"),
        ("YARN_NPM_REGISTRY_SERVER=<url> yarn add a", "yarn add a"),
        ("BUN_CONFIG_REGISTRY=<url> bun add a", "bun add a"),
        ("npm config set registry <url> && npm i a", "npm config set fund false && npm i a"),
        ("echo registry=<url> >> .npmrc && npm i a", "echo fund=false >> .npmrc && npm i a"),
        ("pip install -i <url> a", "pip install -i <pypi>/simple a"),
        ("pip install a --extra-index-url=<url>", "pip install a"),
        ("pip install a --no-index", "pip install a"),
        ("pip install a -f wheels", "PIP_FIND_LINKS=wheels pip install a"),
        ("env PIP_INDEX_URL=<url> pip install a", "PIP_INDEX_URL=<url> npm i a"),
        ("pip install -i <pypi>.corp.example/ a", "pip install a"),
        ("pipx install a --pip-args '--index-url <url>'", "pipx install a"),
        ("uv add a --index corp=<url>", "uv add a --index-strategy first-index"),
        ("UV_DEFAULT_INDEX=<url> uvx a", "uvx a"),
        ("poetry add a --source corp", "poetry add a --source PyPI"),
        ("cargo add a --registry corp", "cargo add a --registry crates-io"),
        ("CARGO_REGISTRY_DEFAULT=corp cargo install a", "cargo install a"),
        ("GOPROXY=<url> go get x.io/a", "GOPROXY=<golang>,direct go get x.io/a"),
        (
            "GOPRIVATE='*.io/corp' go get x.io/corp/a",
            "GOPRIVATE='*.io/corp' go get x.io/corporation",
        ),
        ("go env -w GOPRIVATE=x.io && go get x.io/a", "go env && go get x.io/a"),
        ("gem install a --source <url>", "gem install a -s <rubygems>"),
        ("composer create-project a/b --repository <url>", "composer create-project a/b"),
    ],
)
def test_a_private_registry_in_the_command(packages, setting, install):
    assert packages(setting) == ""
    assert packages(install) != ""


@pytest.mark.parametrize(
    "file, text, install",
    [
        (".npmrc", "; work\r\nregistry = <url>\r\n", "npm i a"),
        ("app/.npmrc", "\ufeffregistry=<url>", "cd src && pnpm add a"),
        ("app/web/.npmrc", "registry=${REGISTRY}", "npm --prefix web i a"),
        ("app/.npmrc", "@my_corp:registry=<url>", "npm i @my_corp/a"),
        ("app/work.rc", "registry=<url>", "npm i a --userconfig work.rc"),
        ("app/pnpm-workspace.yaml", "registries:\n  '@corp': <url>", "pnpm add @corp/a"),
        (".yarnrc", 'registry "<url>"', "yarn add a"),
        (".yarnrc", '"@corp:registry" "<url>"', "yarn add @corp/a"),
        ("app/.yarnrc.yml", 'npmRegistryServer: "<url>"', "yarn add a"),
        (
            "app/.yarnrc.yml",
            "npmScopes:\n  corp:\n    npmAlwaysAuth: true\n    npmRegistryServer: <url>",
            "yarn add @corp/a",
        ),
        ("app/bunfig.toml", '[install]\nregistry = { url = "<url>" }', "bun add a"),
        ("app/bunfig.toml", '[install.scopes]\n"@corp" = "<url>"', "bun add @corp/a"),
        (".config/pip/pip.conf", "[global]\nindex-url=<url>", "pip install a"),
        (".config/pip/pip.conf", "[global]\nindex_url: <url>", "pip install a"),
        (
            ".pip/pip.conf",
            "[install]\nextra-index-url =\n  <pypi>/simple\n  <url>",
            "pip install a",
        ),
        ("Library/Application Support/pip/pip.conf", "[global]\nindex-url=<url>", "pip install a"),
        ("app/.venv/pip.conf", "[global]\nindex-url = <url>", ".venv/bin/pip install a"),
        ("app/needs.txt", "--extra-index-url <url>\nb==1", "pip install -r needs.txt a"),
        ("app/pyproject.toml", '[[tool.uv.index]]\nname = "corp"\nurl = "<url>"', "uv add a"),
        ("app/pyproject.toml", '[tool.uv]\nindex = [\n  { url = "<url>" },\n]', "uv add a"),
        ("app/pyproject.toml", "[tool.uv.sources]\nmy-lib = { workspace = true }", "uv add My_Lib"),
        ("app/pyproject.toml", '[tool.uv.sources]\na = {path = "a", editable = false}', "uv add a"),
        (".config/uv/uv.toml", '[pip]\nindex-url = "<url>"', "uv pip install a"),
        (
            "app/pyproject.toml",
            '[[tool.poetry.source]]\nname = "corp"\nurl = "<url>"',
            "poetry add a",
        ),
        (".cargo/config.toml", '[source.crates-io]\nreplace-with = "corp"', "cargo add a"),
        (".cargo/config", 'registry.default = "corp"', "cargo add a"),
        ("app/.cargo/config.toml", '[registry]\ndefault = "corp"', "cargo add a"),
        (".config/go/env", "GOPRIVATE=other.io,x.io/*", "go get x.io/a"),
        ("Library/Application Support/go/env", "GOPRIVATE=x.io", "go get x.io/a"),
        (".gemrc", "---\n:sources:\n- <rubygems>/\n- <url>\n:verbose: true", "gem install a"),
        (
            "app/composer.json",
            '{"repositories": [{"type": "composer", "url": "<url>"}]}',
            "composer require a/b",
        ),
    ],
)
def test_a_private_registry_in_a_settings_file(home, packages, file, text, install):
    assert packages(install) != ""
    home.write(file, with_urls(text))
    assert packages(install) == ""


@pytest.mark.parametrize(
    "file, text, install",
    [
        (
            ".npmrc",
            "# registry=<url>\n;registry=<url>\n//corp.example/:always-auth=true\nproxy=<url>",
            "npm i a",
        ),
        (".npmrc", "registry=<npmjs>/ # not <url>", "npm i a"),
        (".npmrc", "@corp:registry=<url>", "npm i @other/a"),
        (".npmrc", "@corp:registry=<url>", "npm i corp"),
        (".npmrc", "registry=<url>\n@open:registry=<npmjs>", "npm i @open/a"),
        (".npmrc", "registry=<url>", "npm i a --registry <npmjs>"),
        (".npmrc", "registry=<url>", "pip install a"),
        ("app/.yarnrc.yml", "npmScopes:\n  corp:\n    npmRegistryServer: <url>", "yarn add a"),
        (
            ".config/pip/pip.conf",
            "[global]\nextra-index-url =\nno-index = false\nproxy = <url>",
            "pip install a",
        ),
        ("app/pyproject.toml", '[project.urls]\nindex = "<url>"\nurl = "<url>"', "uv add a"),
        ("app/pyproject.toml", '[tool.uv]\nextra-index-url = [\n  "<pypi>/simple",\n]', "uv add a"),
        (".cargo/config.toml", '[registries.corp]\nindex = "<url>"', "cargo add a"),
        (
            ".gemrc",
            ":sources:\n- <rubygems>/\n:backtrace: false\ngem: --no-document",
            "gem install a",
        ),
        ("app/composer.json", '{"homepage": "<url>", "repositories": ', "composer require a/b"),
    ],
)
def test_settings_that_leave_the_package_public(home, packages, file, text, install):
    home.write(file, with_urls(text))
    assert packages(install) != ""


def test_variables_of_the_environment_count_and_the_command_overrides_them(home, packages):
    assert packages("pip install a", PIP_INDEX_URL=PRIVATE) == ""
    assert packages("PIP_INDEX_URL= pip install a", PIP_INDEX_URL=PRIVATE) == "PyPI a"
    config = home.write("work.conf", f"[global]\nindex-url={PRIVATE}")
    assert packages("pip install a", PIP_CONFIG_FILE=str(config)) == ""


def test_only_the_private_part_of_a_line_is_left_out(packages):
    assert packages(f"npm i a --registry {PRIVATE} && npm i b") == "npm b"


def many(template, count):
    return "".join(template.format(number) for number in range(count))


@pytest.mark.parametrize(
    "command",
    [
        many("npm i a --tag t{}; ", 300) + "pip install last",
        "uv run --with " + many("a{},", 400) + "last script.py",
        "pip install 'last[" + many("extra{},", 100) + "x]'",
        "python -I -B -u -s -X utf8 -W ignore -Xfrozen_modules -m pip install last",
        "npm i " + many("--@s{}:registry <npmjs> ", 30) + "--@corp:registry=<url> last",
    ],
    ids=["installs", "list", "extras", "python flags", "scopes"],
)
def test_the_last_package_of_a_long_line_is_seen(packages, command):
    assert packages(command).endswith(" last")


DEEP = "d/" * 80


@pytest.mark.parametrize(
    "file, text, install",
    [
        (f"app/{DEEP}.npmrc", "registry=<url>", f"cd {DEEP} && npm i a"),
        ("app/r29.txt", "--index-url <url>", "pip install a -r r29.txt" + many(" -r r{}.txt", 29)),
        (
            "app/uv.toml",
            "extra-index-url = [" + many('"<pypi>/{}", ', 200) + '"<url>"]',
            "uv add a",
        ),
    ],
    ids=["folders", "files", "columns"],
)
def test_a_private_registry_is_seen_however_far_away(home, packages, file, text, install):
    assert packages(install) != ""
    home.write(file, with_urls(text))
    assert packages(install) == ""


@pytest.mark.parametrize(
    "command",
    [
        "npm i @corp/a " + many("--@s{}:registry <npmjs> ", 30) + "--@corp:registry <url>",
        "echo registry=<url> >> .npmrc; echo fund=false >> .npmrc; npm i a",
        "npm --location project config set registry <url>; npm i a",
    ],
    ids=["scopes", "appends", "flags"],
)
def test_a_private_registry_is_seen_among_other_settings(packages, command):
    assert packages(command) == ""


def test_a_line_whose_settings_cannot_all_be_read_is_too_large(packages):
    with pytest.raises(TooLarge, match="too many installs"):
        packages(many("npm i a --tag t{}; ", 2500))


WORDS = st.sampled_from(
    "install add get require run x create global tool pip -- -v -p --with -m @ / a@1 a/b".split()
)


@given(
    st.sampled_from([*MANAGERS, "python", "php"]),
    st.lists(WORDS | st.text("ab1@/:=.-[], \\", max_size=8), max_size=6),
)
def test_any_arguments_give_only_plain_names(manager, arguments):
    line = " ".join([manager, *(f"'{word}'" for word in arguments)])
    for package in installed_packages(with_lines(Action("shell", Settings(""), line))).public:
        assert package.name[0] not in "./-"
        assert set(package.name + package.version).isdisjoint(":=\\[], ")
