"""A stream that does not wait for a line's end must still not let a secret's start go."""

import pytest

from cursor_guardrail import Known, Masker
from fg_proxy.stream import MaskStream
from support.homes import fake

KNOWN = Known({fake("{{password}}", "known"): "DB_PASSWORD", "two words\nand a line": "NOTE_KEY"})
PUBLIC_START = 11  # github_pat_ is no secret.


@pytest.mark.parametrize(
    ("before", "secret"),
    [
        *(("got ", value) for value in KNOWN.masks),
        *(("got ", fake(f"{{{{{kind}}}}}")) for kind in ("github_pat", "aws_key", "jwt")),
        *(("got ", fake(f"{{{{{kind}}}}}")) for kind in ("stripe_key", "npm_token", "linear_key")),
        ("password=", fake("{{password}}")),
        ('{"secret": "', fake("{{aws_secret}}")),
        ("", fake("{{openssh_private_key}}")),
    ],
    ids=lambda text: f"{len(text)} characters",
)
def test_a_pause_at_any_place_reveals_nothing(before, secret):
    text = f'{before}{secret}" ok\n'
    whole = Masker(known=KNOWN).text(text)
    assert secret not in whole
    for cut in range(len(text)):
        stream = MaskStream(known=KNOWN)
        output = stream.feed(text[:cut]) + stream.hurry() + stream.unfinished_line()
        output += stream.feed(text[cut:]) + stream.finish()
        is_public = secret not in KNOWN.masks and not before.endswith(("=", '"'))
        if is_public and cut <= len(before) + PUBLIC_START:
            assert secret[PUBLIC_START:][:8] not in output, cut
        else:
            assert output == whole, cut
