import base64
import html
import json
import time
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from relay_events.secrets.masking import MASK, Masker
from relay_events.secrets.shapes import hides_nothing

SHA = "3f786850e387550fdab836ed7e6dc881de23001b"
BODY = "Ab1" * 16
# Put together here, so that no scanner takes this file for a leak.
TOKENS = [prefix + BODY for prefix in ("ghp_", "github_pat_", "glpat-", "xoxb-1", "xapp-1-", "sk-", "sk-ant-api03-")]
TOKENS += ["sk-proj-" + BODY, "sk_live_" + BODY, "AKIA" + "A1" * 8, "SUA" + "B" * 55, f"eyJ{BODY}.eyJ{BODY}.{BODY}"]
TOKENS += ["dop_v1_" + "a1" * 32, "hvs." + BODY * 2, "AGE-SECRET-KEY-1" + "Q7" * 29, "GOCSPX-" + BODY[:28]]
TOKENS += [f"-----BEGIN {kind} KEY-----\n{BODY}\n{BODY}\n-----END {kind} KEY-----" for kind in ["RSA PRIVATE"]]


def knowing(*secrets):
    return Masker.from_environment({f"PASSWORD_{number}": secret for number, secret in enumerate(secrets)})


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:7])
def test_well_known_shapes_are_masked(token):
    assert Masker().mask(f"x={token}, and on") == f"x={MASK}, and on"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("https://bot:p@ss@acme.io/a@b", f"https://bot:{MASK}@acme.io/a@b"),
        (f"Authorization: Bearer {BODY}\n", f"Authorization: Bearer {MASK}\n"),
        (f"\x1b[31m{TOKENS[0]}\x1b[0m", f"\x1b[31m{MASK}\x1b[0m"),
        (TOKENS[-1][:100], MASK),
        (f"AccountName=shop;AccountKey={(BODY * 2)[:86]}==;", f"AccountName=shop;AccountKey={MASK};"),
    ],
    ids=["url", "header", "colour", "key cut short", "azure"],
)
def test_only_the_secret_part_goes(text, masked):
    assert Masker().mask(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        SHA,
        f"relay/4-task-admin-panel-redesign-for-everyone task-{SHA}",
        "relay/5-sk-admin-panel-redesign-for-everyone",
        "ssh://git@example.com:22/a.git pm@example.com",
        '["http://localhost:8080","pm@example.com"]',
        "postgres://app:${PASSWORD}@db/shop",
        "postgres://app:$DB_PASSWORD@db.acme.io/shop mysql://%s:%s@db.acme.io amqp://user:password@mq.acme.io",
        "postgres://shop:shop@localhost/shop redis://:letmein@cache:6379",
        "mysql://root:pw@127.0.0.1/db amqp://app:let#mein!@localhost redis://:%21password@cache.acme.io",
        "Authorization: Bearer invalid-token, Authorization: Bearer YOUR_API_TOKEN",
        f"ghp_{'x' * 36} AKIAIOSFODNN7EXAMPLE",
        f"data:image/png;base64,{BODY}AIza{BODY}",
        'if line == "-----BEGIN PRIVATE KEY-----":\n    return True',
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert Masker().mask(text) == text


@pytest.mark.parametrize(
    "name",
    ["SLACK_BOT_TOKEN", "OPENAI_API_KEY", "PGPASSWORD", "MYSQL_PWD", "SECRET_KEY_BASE", "db_pass", "VAULT_SECRET_ID"],
)
def test_secret_looking_variables_are_masked(name):
    assert Masker.from_environment({name: "/correct+horse"}).mask("a /correct+horse b") == f"a {MASK} b"


def test_a_password_in_any_url_is_masked_wherever_it_appears():
    masker = Masker.from_environment({"DATABASE_URL": "postgres://app:open%2Fsesame@db/shop"})
    assert masker.mask_output("open/sesame open%2Fsesame db/shop") == f"{MASK} {MASK} db/shop"


def test_other_variables_are_no_secrets(tmp_path):
    env = {
        "PWD": "/home/dev/shop",
        "OLDPWD": "/home/dev/other",
        "SSH_AUTH_SOCK": "/run/agent.7",
        "GIT_AUTHOR_NAME": "Product Manager",
        "GIT_AUTHOR_EMAIL": "pm@example.com",
        "GIT_CONFIG_KEY_0": "safe.directory",
        "TOKEN_FILE": "secrets/token",
        "TOKEN_URL": "https://example.com/token",
        "NATS_CREDS": "/etc/relay/user.creds",
        "SSH_KEY": str(tmp_path),
        "GITHUB_SHA": SHA,
        "CACHE_KEY": SHA,
        "MAX_TOKENS": "100000000",
        "KEYBOARD": "colemak-dh",
        "POSTGRES_PASSWORD": "postgres",
        "API_TOKEN": "short",
    }
    text = " ".join(env.values())
    assert Masker.from_environment(env).mask(text) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "content",
    [
        "API_KEY=open-sesame # ours\r\nHOST=shop.example.com\r\n",
        "EMPTY=\nexport DB_PASSWORD='open-sesame'\nHOST=shop.example.com",
        "# Note: ask the admin\nURL=redis://:open-sesame@shop.example.com",
        '{"host": "shop.example.com", "auth": {"clientSecret": "open-sesame"}}',
        '{"port": 80, "token": "open-sesame"}',
        "db:\n  host: shop.example.com\n  password: open-sesame\n",
        "//shop.example.com/:_authToken=open-sesame",
    ],
)
def test_a_copied_files_secrets_are_learnt(tmp_path, content, encoding):
    (tmp_path / "copied").write_bytes(content.encode(encoding))
    masker = Masker()
    for name in ("copied", "absent", "."):
        masker.learn_file(tmp_path / name)
    assert masker.mask_output("open-sesame at shop.example.com") == f"{MASK} at shop.example.com"


@pytest.mark.parametrize("content", [f"{BODY}\n", f"PAYMENTS={BODY}\nRELEASE={SHA}"])
def test_a_random_value_in_a_copied_file_is_a_secret_whatever_its_name(tmp_path, content):
    (tmp_path / "copied").write_text(content)
    masker = Masker()
    masker.learn_file(tmp_path / "copied")
    assert masker.mask(f"{BODY} {SHA}") == f"{MASK} {SHA}"


@pytest.mark.parametrize("word", ["invoices", "tenant_id", "Warehouse", "order-service", "20240131"])
def test_a_password_that_is_a_word_stays_where_it_is_meant_as_one(word):
    text = f"Rename src/{word}/api.py, ask {word}@acme.io, and set TABLE = '{word}'. token = {word}.next()"
    assert knowing(word).mask(text) == text


@pytest.mark.parametrize(
    "line",
    [
        "DB_PASSWORD={}",
        '{{"clientSecret": "{}"}}',
        r"\"password\": \"{}\"",
        "password: str = '{}'",
        "The password is {}.",
        "psql postgres://invoices:{}@db/invoices",
        "mysql --password {} invoices",
        "os.getenv('DB_PASSWORD', '{}')",
        "${{DB_PASSWORD:-{}}}",
        "CREATE USER app PASSWORD '{}'",
        "<password>{}</password>",
    ],
)
@pytest.mark.parametrize("word", ["invoices", "tiger7"])
def test_and_goes_where_it_is_given_as_a_password(line, word):
    assert knowing(word).mask(line.format(word)) == line.format(MASK)


def test_a_token_of_another_kind_is_not_the_password():
    masker = Masker.from_environment({"DB_PASSWORD": "sunshine", "MAIL_TOKEN": "daybreak"})
    meant = "Set the design token: sunshine, so that the colour token = sunshine"
    assert masker.mask(meant) == meant
    assert masker.mask("The db token is sunshine, a new token: daybreak").count(MASK) == 2


def test_an_encrypted_files_values_are_known_apart_from_their_lines_and_its_names_are_not():
    masker, private = Masker(), ["plum-orchard-under-snow", "k3#Lm9@xQ2"]
    plain = ["django.core.mail.backends.smtp.EmailBackend", "https://api.acme.io/v1", "eu-west-1", "pm@acme.io"]
    masker.learn_encrypted(f"live: {value}" for value in (*private, *plain))
    assert [value for value in (*private, *plain) if masker.encrypted_in(f"A = '{value}'")] == private
    assert masker.mask_output(f"It is {private[0]}.") == f"It is {MASK}."


def test_output_loses_such_a_word_until_a_lane_has_a_use_for_it():
    masker = knowing("invoices")
    masker.learn_words("PASSWORD=invoices")
    assert masker.mask_output("got\\ninvoices, test_invoices") == f"got\\n{MASK}, test_invoices"
    masker.learn_words("Export invoices")
    assert masker.mask_output("no table invoices; PASSWORD=invoices") == f"no table invoices; PASSWORD={MASK}"


def test_output_loses_a_short_password_that_stands_as_a_value():
    assert knowing("tiger7").mask_output("tiger7\nlogin('tiger7')") == f"{MASK}\nlogin('{MASK}')"


def test_the_names_of_columns_and_headers_are_no_secrets():
    env = {"SORT_KEY": "created_at", "TOKEN_HEADER": "X-Session", "API_KEY": "your-api-key", "DB_PASS": "${OTHER_ONE}"}
    text = " ".join(f"{name}={value}" for name, value in env.items())
    assert Masker.from_environment(env).mask_output(text) == text


@pytest.mark.parametrize(
    "secret", ["correct-horse-battery", "Winter2031", "supersecret", "k3Jx9EXAMPLEq2Zp", "ukgodwyfbiza"]
)
def test_a_value_that_nobody_writes_by_chance_goes_everywhere(secret):
    assert knowing(secret).mask(f"Log in with {secret}") == f"Log in with {MASK}"


def reading(tmp_path, content):
    (tmp_path / "copied").write_text(content)
    masker = Masker()
    masker.learn_file(tmp_path / "copied")
    return masker


@pytest.mark.parametrize(
    "line",
    [
        "MAIL_KEY={}",
        "DB_PW={} ; ours",
        "API_TOKENS={},otherOne8812abcZ",
        "CONNECTION=Server=db;Password={};Pooling=true",
        "FEED=https://api.acme.io/v1?api_key={}&page=1",
        "INDEX=https://{}@git.acme.io/shop",
        "machine api.acme.io login shop password {}",
        "db:5432:shop:app:{}",
        "<server><password>{}</password></server>",
        "define('DB_PASSWORD', '{}');",
        "['password' => '{}']",
        'SECRET_KEY: str = "{}"',
        "password: >-\n  {}\n",
        "set -x API_TOKEN {}",
        '{{"tokens": ["otherOne8812abcZ",\n "{}"]}}',
        "api_keys:\n  - otherOne8812abcZ # old\n  - {}\n",
        "passwords = ['{}']",
    ],
)
@pytest.mark.parametrize("secret", ["plumTree5829road", "qhzvkeotmwapldir"])
def test_a_secret_is_learnt_however_a_file_labels_it(tmp_path, line, secret):
    assert reading(tmp_path, line.format(secret)).mask(f"connect('{secret}')") == f"connect('{MASK}')"


@pytest.mark.parametrize(
    ("content", "value"),
    [
        ("PARTITION_KEY={}", "tenant#order"),
        ("OBJECT_KEY={}", "exports/2024/q1.csv"),
        ("ROUTING_KEY={}", "orders.*.created"),
        ("SESSION_COOKIE={}", "__Host-session"),
        ("SORT_KEY={}", "-created_at,id"),
        ("keys: [id, {}]", "customer_order_id"),
        ("TOKEN_ISSUER={}", "https://auth.acme.io/"),
        ("DB_PASSWORD={}", "catchphrase"),
        ("DB_USER={0}\nDB_PASSWORD={0}", "shop_db_user"),
        ("DATABASE_URL=postgres://app:{0}@localhost/{0}", "shop2024"),
        ("SECRET_KEY = {}", "os.environ['SECRET_KEY']"),
        ("  token: {},", "process.env.MAIL_TOKEN"),
        ("password: {}", "<%= ENV['DB_PASSWORD'] %>"),
    ],
)
def test_a_name_or_a_lookup_in_a_copied_file_stays_in_a_prompt(tmp_path, content, value):
    assert reading(tmp_path, content.format(value)).mask(f"Use {value}, please") == f"Use {value}, please"


@pytest.mark.parametrize("printed", [repr, html.escape, quote_plus, lambda text: json.dumps(text, ensure_ascii=False)])
def test_a_secret_is_found_escaped(printed):
    secret = "é9<k2 L'm\"q7"
    assert knowing(secret).mask(printed(secret)).strip("'\"") == MASK


@pytest.mark.parametrize("user", ["a:", "ab:", "abc:"])
def test_a_secret_is_found_in_an_encoded_login(user):
    masker, login = knowing(BODY), base64.b64encode(f"{user}{BODY}".encode()).decode()
    assert masker.suspects(login)
    assert len(masker.mask(login).replace(MASK, "")) < 12


@pytest.mark.parametrize(("days", "kept"), [(-400, True), (-1, False), (1, False)])
def test_a_long_expired_token_is_a_sample(days, kept):
    claims = base64.urlsafe_b64encode(json.dumps({"exp": int(time.time()) + days * 86400}).encode()).decode()
    token = f"eyJ{BODY}.{claims.rstrip('=')}.{BODY}"
    assert (Masker().mask(token), Masker().mask_output(token)) == (token if kept else MASK, MASK)


def test_overlapping_secrets_go_together():
    assert knowing("a1c2e3g4", "e3g4i5k6").mask("<a1c2e3g4i5k6>") == f"<{MASK}>"


@given(st.lists(st.text("#!", min_size=8, max_size=10), max_size=4), st.data())
def test_no_secret_survives_however_they_overlap(secrets, data):
    text = "".join(data.draw(st.lists(st.sampled_from([*secrets, "#", "!", " "]))))
    masker = knowing(*secrets)
    masked = masker.mask(text)
    assert not any(secret in masked for secret in secrets)
    assert masker.mask(masked) == masked


@given(st.text(min_size=8), st.sampled_from([str, json.dumps, lambda text: quote(text, safe="")]))
def test_a_secret_is_masked_as_programs_print_it(secret, printed):
    assume('"' not in secret and secret == secret.strip() and "://" not in secret and not hides_nothing(secret))
    assert knowing(secret).mask_output(printed(secret)).strip('"') == MASK


@given(st.binary(max_size=30), st.binary(max_size=30))
def test_bytes_around_a_secret_are_kept(before, after):
    assert knowing("sésame!0uvre").mask_bytes(before + "sésame!0uvre".encode() + after) == before + b"[masked]" + after


@pytest.mark.parametrize(
    "unit",
    [
        "a",
        "eyJ",
        "://a:",
        "a:",
        'a="',
        "a='",
        "a.",
        "sk-",
        "-----BEGIN PRIVATE KEY-----",
        " ",
        "token ",
        "a=[",
        "a:\n- ",
    ],
)
def test_long_near_misses_are_got_through(tmp_path, unit):
    """At this length, a search that is not linear runs into the suite's time limit."""
    text = unit * (500_000 // len(unit)) + "!"
    (tmp_path / "copied").write_text(text)
    masker = Masker.from_environment({"A_KEY": "?" + text[:100_000]})
    masker.learn_file(tmp_path / "copied")
    assert masker.mask(text) == text
