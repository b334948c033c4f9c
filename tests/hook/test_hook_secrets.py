"""What counts as a secret, and how it is masked."""

import base64
import json
import random
import subprocess
import uuid

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fake_secrets
from cursor_guardrail import Masker, find_secrets
from support.homes import PYTHON, ROOT, cases, denied, fake

SELF_EVIDENT = sorted(set(fake_secrets.FORMATS) - fake_secrets.NEEDS_CONTEXT)
SURROUNDINGS = [
    "{}",
    "use {}, please",
    '"{}"',
    "密钥：{}，请看",
    "line\\n{}\\n",
    "x%3D{}&y=1",
    "\x1b[31m{}\x1b[0m",
]

# Model-labelled. Each secret stands beside its nearest harmless twin.
TWINS = [
    ("DB_PASSWORD={{password}}", "DB_PASSWORD=$OTHER_PASSWORD"),
    ('password: "{{password}}"', "password: string"),
    ("password = 'Tr0ub4dor&3x'", "password = request.form['password']"),
    ("password=Summer2031!", "password=changeme123"),
    ("my password is {{password}}.", "my password is base64-encoded."),
    (
        "the password for the staging db is {{password}}",
        "the password for the staging db is incorrect",
    ),
    ("The DB password's {{password}}", "The DB password's missing"),
    (
        "log in with user admin and password {{password}}",
        "log in with user admin and password authentication",
    ),
    ('{"client_secret": "{{password}}"}', '{"client_secret": "<your-client-secret>"}'),
    ('{\\"password\\":\\"{{password}}\\"}', '{\\"password\\":\\"********\\"}'),
    ("<password>{{password}}</password>", "<password>${env.DEPLOY_PASSWORD}</password>"),
    ("Server=db;User Id=sa;Password={{password}};", "Server=db;User Id=sa;Password={0};"),
    ("Server=db;Uid=sa;Pwd={{password}};", "PWD=/home/dev/app2024"),
    ("mysql -u root -p{{password}} shop", "mysql -u root -p shop_production2"),
    ("sshpass -p '{{password}}' ssh host", 'sshpass -p "$PASS" ssh host'),
    ("docker login -u dev -p {{password}}", "docker run -p 127.0.0.1:8080:80 login-service"),
    ("redis-cli -h cache -a {{password}} ping", "redis-cli -h cache --raw get a1b2c3d4e5"),
    (
        "curl -u admin:{{password}} https://api.invalid",
        'curl -u "admin:$TOKEN" https://api.invalid',
    ),
    ("tool --password {{password}}", "tool --password-file secrets/db2.txt"),
    ("tool --api-key={{md5}}", "tool --cache-key={{md5}}"),
    ("X-Api-Key: {{md5}}", "Idempotency-Key: {{uuid}}"),
    ("Authorization: Bearer {{aws_secret}}", "Authorization: Bearer ${ACCESS_TOKEN}"),
    ("Authorization: Basic {{aws_secret}}", "Basic internationalization-support"),
    ("Authorization: token {{git_sha}}", "the token {{git_sha}} commit"),
    ("CREATE USER app WITH PASSWORD '{{password}}';", "CREATE USER app WITH PASSWORD 'password';"),
    ("CREATE USER app IDENTIFIED BY '{{password}}';", "rows identified by customer_id2"),
    ("SECRET_KEY_BASE={{sha256}}", "SECRET_NAME=prod/db/credentials-2031"),
    ("TOKEN_GITEA={{git_sha}}", "TOKEN_SHA_PROD={{git_sha}}"),
    ("API_KEY_PRODUCTION_EU={{password}}", "API_KEY_ID={{uuid}}"),
    ("Use {{password}} as the database password", "Use argon2-v19 for the password"),
    (
        'ConvertTo-SecureString "{{password}}" -AsPlainText',
        "ConvertTo-SecureString $plainText2 -AsPlainText",
    ),
    ("密码：{{password}}，请登录", "密码：不能为空"),
    ("Mot de passe : {{password}}", "Mot de passe : obligatoire"),
    ("signing_key = {{sha256}}", "git config user.signingkey {{git_sha}}"),
    ("DATADOG_KEY={{md5}}", "PUBLIC_KEY={{aws_secret}}"),
    ("apiKey: '{{password}}',", "apiKey: process.env.SERVICE_API_KEY_V2,"),
    ("auth_token = {{aws_secret}}", "auth_token = getAuthenticationTokenV2()"),
    ("secretAccessKey: {{aws_secret}}", "secretKeyRef: database-credentials-v2"),
    ("aws secret access key {{aws_secret}}", "password_hash={{sha256}}"),
    ("here is the secret:\n{{aws_secret}}", "here is the secret:\nimplementation_details"),
    (
        "https://api.invalid/v1?access_token={{md5}}&a=1",
        "https://api.invalid/v1?page_token={{md5}}&a=1",
    ),
    ("https://a.blob.invalid/c?sv=2022&sig={{aws_secret}}", "sig=verify_signature_v2"),
    ("amqp://app:{{password}}@mq.invalid/", "postgres://postgres:postgres@localhost/app"),
    ("os.environ['API_TOKEN'] = '{{password}}'", "os.environ['API_TOKEN'] = 'test-token-123'"),
    ("const dbPass = `{{password}}`", "bypass = 'cache2disk4now'"),
    ("password: str = '{{password}}'", "password: Optional[str] = None"),
    ("machine h login me password {{password}}", "SERVER_AUTH = '1.3.6.1.5.5.7.3.1'"),
    ("private_key: 0x{{sha256}}", "private_key: ed25519.Ed25519PrivateKey"),
    ("NEXTAUTH_SECRET={{aws_secret}}", "NextToken={{aws_secret}}"),
    ("PAGERDUTY_TOKEN={{md5}}", "list --starting-token {{md5}}"),
    ("REDIS_CACHE_PASSWORD={{password}}", "REDIS_CACHE_KEY={{md5}}"),
    ("NPM_PUBLISH_TOKEN={{uuid}}", "NEXT_PUBLIC_MAPS_API_KEY={{md5}}"),
    (
        "- name: DB_PASSWORD\n  value: {{password}}",
        "- name: DB_PASSWORD\n  valueFrom: database2-login",
    ),
    ('<add key="ApiKey" value="{{md5}}"/>', '<add key="Build" value="{{md5}}"/>'),
    ("define('DB_PASSWORD', '{{password}}');", "fields = ['password', 'address1']"),
    ("getenv('API_TOKEN', '{{md5}}')", "['TriggerToken', 'sfntCMapEncoding']"),
    ("env.JWT_SECRET || '{{sha256}}'", "env.JWT_SECRET || 'development-only'"),
    ("gh secret set DEPLOY_TOKEN --body {{md5}}", 'gh secret set DEPLOY_TOKEN --body "$TOKEN"'),
    ("**Token:** `{{md5}}`", "token: 0x{{git_sha}}"),
    ("API key for Algolia: {{md5}}", "Authorization: Bearer eyJhbGciOiJIUzI1NiIs..."),
    ("my key is {{md5}}", "the row's key is {{md5}}"),
    ("secret:{{md5}}", "arn:aws:secretsmanager:eu-west-1:123456789012:secret:Db1-a1b2c3d4e5f6"),
    ("Cookie: sessionid={{md5}}; theme=dark", "Cookie: visitor={{md5}}"),
    ("mysqldump -h db \\\n  -u root -p{{password}}", "mysql shop\nmkdir -p Release2024x64"),
    (
        "echo {{password}} | docker login --password-stdin",
        'echo "$TOKEN_V2" | docker login --password-stdin',
    ),
    ("postgres://app@server:{{password}}@db.invalid/", "ssh://git@code.invalid:2222/app"),
    ("export ENCRYPTION_KEY={{azure_storage_key}}", "const commandToken = rawTokens.length"),
]


@pytest.mark.parametrize("name", SELF_EVIDENT)
def test_every_format_is_masked_whole_wherever_it_stands(name):
    rng = random.Random(name)
    for surrounding in SURROUNDINGS * 10:
        value = fake_secrets.FORMATS[name](rng)
        secret = value.split(":")[2].split("@")[0] if name.endswith("_url") else value
        text = surrounding.format(value)
        masker = Masker()
        masked = masker.text(text)
        assert list(masker.masks) == [secret]
        assert masked == text.replace(secret, masker.masks[secret])
        assert not find_secrets(masked)


@pytest.mark.parametrize("name", fake_secrets.LOOKALIKES)
def test_lookalikes_pass(name):
    rng = random.Random(name)
    for surrounding in SURROUNDINGS * 10:
        assert not find_secrets(surrounding.format(fake_secrets.LOOKALIKES[name](rng)))


@pytest.mark.parametrize(("secret", "harmless"), TWINS, ids=[secret for secret, _ in TWINS])
def test_a_telling_name_gives_a_value_away(secret, harmless):
    for seed in range(5):
        text = fake(secret, seed)
        masked = Masker().text(text)
        assert masked != text
        assert not find_secrets(masked)
        assert not find_secrets(fake(harmless, seed))


def test_an_ampersand_belongs_to_a_password_unless_a_parameter_follows():
    password = fake("{{password}}")
    assert Masker().text(f"DB_PASSWORD={password}&3xK!") == "DB_PASSWORD=[PASSWORD_1]"
    assert Masker().text(f"?password={password}&ssl=1") == "?password=[PASSWORD_1]&ssl=1"


def test_a_private_key_in_base64_is_masked_as_in_a_kubeconfig():
    key = base64.b64encode(fake("{{rsa_private_key}}").encode()).decode()
    certificate = base64.b64encode(fake("{{pem_certificate}}").encode()).decode()
    masked = Masker().text(f"a-data: {key}\nb-data: {certificate}")
    assert masked == f"a-data: [PRIVATE_KEY_1]\nb-data: {certificate}"


def test_the_mask_command_refuses_text_in_which_it_would_find_nothing(home):
    result = home.fg("mask", stdin=fake("{{npm_token}}").encode("utf-16"))
    assert (result.returncode, result.stdout) == (1, "")
    assert "UTF-16" in result.stderr


def test_one_value_keeps_one_mask_even_where_no_name_stands_beside_it():
    first, second, password = fake("{{github_pat}} {{github_pat}} {{password}}").split()
    form = "{0}\r\n{1} é {0} password={2} then try {2}\t"
    masked = Masker().text(form.format(first, second, password))
    assert masked == form.format("[GITHUB_TOKEN_1]", "[GITHUB_TOKEN_2]", "[PASSWORD_1]")


@pytest.mark.parametrize(
    "reshape",
    [
        json.dumps,
        lambda key: key[:400],
        lambda key: key.replace("\n", "\r\n"),
        lambda key: key.replace("\n", " "),
        lambda key: "\n".join(f"{number:4}\t{line}" for number, line in enumerate(key.split("\n"))),
        lambda key: "\n".join(f"key.txt:{line}" for line in key.split("\n")[:4]),
    ],
    ids=["as JSON", "cut short", "with CRLF", "on one line", "numbered", "from grep"],
)
def test_a_private_key_is_masked_however_it_was_pasted(reshape):
    key = fake("{{rsa_private_key}}")
    masked = Masker().text(reshape(key))
    assert "[PRIVATE_KEY_1]" in masked
    assert not [line for line in key.split("\n")[1:-2] if line[:20] in masked]


@pytest.mark.parametrize(
    ("text", "label", "twin"),
    [
        ("4539 1488 0343 6467", "CARD", "4539 1488 0343 6468"),
        ("378282246310005", "CARD", "1798718400000"),
        ("GB82 WEST 1234 5698 7654 32", "IBAN", "GB83 WEST 1234 5698 7654 32"),
        ("DE89370400440532013000", "IBAN", "DE88370400440532013000"),
        ("219-09-9999", "SSN", "000-09-9999"),
        ("billing@shop.invalid", "EMAIL", "git@code.invalid:team/app and icon@2x.png"),
        ("someone@example.com", "EMAIL", "react@18.2.0"),
        ("+44 20 7946 0958", "PHONE", "2026-12-31 12:00:00 +0100"),
        ("(202) 555-0143", "PHONE", "192.168.100.1000"),
    ],
)
def test_personal_data_is_masked_only_when_switched_on(text, label, twin):
    assert Masker(personal=True).text(f"see {text}.") == f"see [{label}_1]."
    assert not find_secrets(text)
    assert not find_secrets(twin, personal=True)


PIECES = st.sampled_from(
    ["password", "=", ": ", '"', "\n", " ", "key", "token", "://", "@", " -p", "mysql", "\ud800"]
)


@given(st.lists(PIECES | st.text(max_size=8), max_size=12), st.sampled_from(SELF_EVIDENT))
def test_no_surrounding_text_hides_a_secret(pieces, name):
    value = fake("{{" + name + "}}")
    assert value not in Masker(personal=True).text(f"{''.join(pieces)} {value} {''.join(pieces)}")


# tests/rules/ has the other shell cases.
ACTIONS = [
    case for case in cases("actions.jsonl") if case["kind"] != "shell" or case["group"] == "secret"
]


@pytest.mark.parametrize(
    "case", ACTIONS, ids=lambda case: f"{case['expect']} {case['kind']} {case['value'][:60]}"
)
def test_a_read_prompt_or_secret_case_through_the_installed_hook(guarded_once, case):
    value = case["value"].replace("{{home}}", str(guarded_once.path))
    value = value.replace("{{workspace}}", str(guarded_once.workspace))
    send = {"read": guarded_once.read, "prompt": guarded_once.prompt, "shell": guarded_once.shell}
    reply = send[case["kind"]](fake(value), conversation_id=str(uuid.uuid4()))
    assert denied(reply) == (case["expect"] == "deny"), reply
    assert "(setup." not in str(reply)


@pytest.mark.parametrize(
    ("flags", "tail"),
    [([], b"billing@shop.invalid"), (["--personal"], b"[EMAIL_1]")],
    ids=["secrets", "personal"],
)
def test_the_mask_command_changes_no_other_byte(home, flags, tail):
    head = b"\xef\xbb\xbfcaf\xe9\r\n"
    data = head + fake("{{npm_token}}").encode() + b"\x00 billing@shop.invalid"
    command = [PYTHON, ROOT / "fg", "mask", *flags]
    result = subprocess.run(command, input=data, env=home.env, capture_output=True)
    assert result.returncode == 0
    assert result.stdout == head + b"[NPM_TOKEN_1]\x00 " + tail


def test_rails_database_settings_are_a_credential_file_only_with_a_password(guarded):
    for password, is_denied in ((fake("{{alnum:18}}"), True), ('<%= ENV["DB_PASS"] %>', False)):
        text = f"production:\n  adapter: postgresql\n  password: {password}\n"
        path = guarded.write("app/config/database.yml", text)
        assert denied(guarded.read(str(path), text)) == is_denied
