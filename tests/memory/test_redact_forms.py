"""The ways that people write a secret, and text that only resembles them. All secrets here are made up."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gitevolve.memory.redact import redact, without_secrets
from gitevolve.memory.redact.vendors import AMBIGUOUS_PREFIXES, UNMISTAKABLE_PREFIXES

HEX = "0f3a9c7e5b1d48a2" + "c6e09b7d3f5a1c84"
# A form is a line, with § in the secret's place. These hide even a plain word.
SURE_FORMS = r"""
DB_PASSWORD_PROD = "§"
DB_PASSWORD_REPLICA = "§"
pwd = "§"
{ user: "bob", pass: "§" }
const dbPass = "§";
<password>§</password>
<db:Password type="plain">§</db:Password>
<password><![CDATA[§]]></password>
<add key="DbPassword" value="§"/>
<property name="password">§</property>
<key>Password</key><string>§</string>
{"name": "DB_PASSWORD", "value": "§"}
define('DB_PASSWORD', '§');
os.getenv("DB_PASSWORD", "§")
os.environ.get("SECRET_KEY", default="§")
process.env.DB_PASSWORD || "§"
ENV["API_TOKEN"] ||= "§"
System.getenv("DB_PASSWORD") ?: "§"
ds.setPassword("§");
builder.password("§").build()
{\"password\":\"§\"}
const API_KEY: &str = "§";
static SECRET: &'static str = "§";
let password = String::from("§");
var password string = "§"
secret := []byte("§")
char password[32] = "§";
#define WIFI_PASSWORD "§"
NSString *password = @"§";
Dim password As String = "§"
password: Optional[str] = "§"
'password' => '§',
$db_pw = '§';
password <- "§"
if (password === "§") {
<Login password={"§"} />
spring.datasource.password=§
PGPASSWORD=§ psql
java -Ddb.password=§ -jar app.jar
${DB_PASSWORD:-§}
ENV DB_PASSWORD §
password = '''§'''
**Password:** §
mysql -u root -p§ prod
mysqldump -h db -p'§' prod
sshpass -p § ssh host
docker login -u bob -p § registry.example.com
redis-cli -h cache -a § ping
sqlcmd -S db -U sa -P §
ldapsearch -x -w § -b dc=example
openssl pkcs12 -export -passout pass:§
keytool -list -storepass §
htpasswd -b .htpasswd bob §
curl -su bob:§ https://example.com
echo "bob:§" | chpasswd
echo § | docker login --password-stdin
sqlplus scott/§@orcl
ConvertTo-SecureString "§" -AsPlainText
smtp://bob@example.com:§@smtp.example.com:587
mongodb+srv://bob:§@cluster.example.com/app
root:§@tcp(db:3306)/app
jdbc:oracle:thin:scott/§@db:1521:orcl
jdbc:mysql://db/app?user=bob&password=§&ssl=true
host=db user=bob password=§ dbname=app
CREATE USER bob IDENTIFIED BY '§';
ALTER ROLE bob WITH PASSWORD '§';
machine example.com login bob password §
requirepass §
variable "db_password" { default = "§" }
smtp.login(user, "§")
requests.get(url, auth=("bob", "§"))
new NetworkCredential("bob", "§")
api_key: §
db:5432:app:bob:§
""".strip().splitlines()
SURE_FORMS += [
    "- name: DB_PASSWORD\n  value: §",
    "password: |\n  §",
    'password =\n    "§"',
    "<password>\n §\n</password>",
]
# These need a value that looks like a password.
UNSURE_FORMS = r"""
smtp.login("bob", "§", timeout=3)
DriverManager.getConnection(url, "root", "§");
if ("§".equals(password)) {
<input value="§" type="password">
(def db-password "§")
props.put("password", "§");
hash = bcrypt.hashpw(b"§", salt)
password = [[§]]
Uid=bob;Pwd={§};
jwt.encode(payload, "§", algorithm="HS256")
new PDO($dsn, "root", "§")
密码: §
ci_token_for_deploys = "§"
bob:§@db.example.com/app
the password for the staging database is §
log in with password §.
""".strip().splitlines()
# And these one that looks generated.
KEY_FORMS = ["ALGOLIA_ADMIN_KEY=§", 'stripeKey: "§"', "?sv=2020&sig=§", "Cookie: a=1; sessionid=§", "SALT = '§'"]
INNOCENT = r"""
password_file = "secrets.txt"
PASSWORD_MIN_LENGTH = 12
token_url = "https://example.com/oauth2/token"
errors = { password: "Password is required" }
password = getpass("Password: ")
print("password=" + password + "!")
fields = ["username", "password", "email"]
user.get("password", "")
if token == "identifier":
eos_token = "end"
cache_key = "user:42"
key = "Enter"
primary_key=True
fetch(url, { credentials: "include" })
id-token: write
bypass = "cache"
PASS: test_login
minipass: 7.1.2
if(token == HTTP3_TOKEN__STATUS) {
const char *proxyuserpwd = test_arg4;
cookie=0x35f946ead8d8f9e4, table=0
https://{token}:x-oauth-basic@example.com/app.git
git log -p 0109e496f
Fix login for user 'john123' with an empty password
the token is 2FA-bound
--- PASS: TestInstaller/amd64
"minipass": "^5.0.0"
FROM golang:1.25.7-alpine@sha256:0f3a9c7e5b1d48a2
example.com/mod v1.0.0 h1:q7Zk2Lx9Vb4Nm8Rt1Wc5Yh3Jd6Fp0Gs2Ku7E=
"integrity": "sha512-q7Zk2Lx9Vb4NPwRt1Wc5Yh3Jd6Fp0Gs2Ku7E=="
password: SecretStr
all tests pass 100% on python3.12
Fix token refresh in `OAuth2Client`
Fix the token lost in 0109e496f
Pass the token to base64url
pwd = os.getcwd()
mysql -u root -p prod
mkdir -p build && docker run -p 8080:80 app
ssh -p 2222 git@example.com:team/app.git
image: node:20@sha256:0f3a9c7e5b1d48a2
postgres://app:${DB_PASSWORD}@db/main
http://localhost:5173/@vite/client
identified by "git bisect"
test_the_connection_pool_is_drained api_response_serializer_factory
redirect("/home/feed")
app.get("/home/trending/today", show)
<a href="/home/reports/weekly">
"/home/trending"
GET /Users/{id} and /home/:tab and /home/index.html
Fix the 404 on /home/billing/invoices
""".strip().splitlines()


def find_wrong(forms, secret):
    results = {form: redact(form.replace("§", secret)) for form in forms}
    return [result for form, result in results.items() if result != form.replace("§", "[redacted]")]


@pytest.mark.parametrize("secret", ["swordfish", "Sx1eak00Qz", "Tr0ub4dor!3"])
def test_a_sure_form_hides_any_value_and_nothing_else(secret):
    assert find_wrong(SURE_FORMS, secret) == []


@pytest.mark.parametrize("secret", ["hunter2", "Sx1eak00Qz", "Summer2024!", HEX])
def test_an_unsure_form_hides_what_looks_like_a_password(secret):
    assert find_wrong(UNSURE_FORMS, secret) == []


@pytest.mark.parametrize("secret", ["Sx1eak00Qz", HEX, "550e8400-e29b-41d4-a716-446655440000"])
def test_a_key_is_hidden_if_it_looks_generated(secret):
    assert find_wrong(KEY_FORMS, secret) == []


@pytest.mark.parametrize("secret", ["a&b;c,d9", "$ecr3t!x", "x{9!k", "p(4ss!w", "12345678"])
def test_signs_do_not_end_a_password_or_make_it_code(secret):
    assert find_wrong(["DB_PASSWORD=§", 'password = "§"', "mysql -p'§'", "amqp://bob:§@queue"], secret) == []


def test_rarer_forms_hide_a_generated_password():
    forms = ["app -u admin -p § run", "redis://§@cache:6379", "my $passwd = q(§);", "to=login%3Fpassword%3D§&page=2"]
    assert find_wrong(forms, "Sx1eak00Qz") == []


def test_each_services_prefix_is_known():
    tokens = [prefix + HEX for prefix in (*UNMISTAKABLE_PREFIXES, *AMBIGUOUS_PREFIXES)]
    assert [token for token in tokens if redact(f"use {token}.") != "use [redacted]."] == []


def test_innocent_text_is_kept():
    assert [redact(text) for text in INNOCENT if redact(text) != text] == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("cd /home/ada", "cd ~"),
        ("HOME=/home/ada", "HOME=~"),
        ("it fails in /home/ada/shop", "it fails in ~/shop"),
        ("the route is in /home/ada/shop/routes.py", "the route is in ~/shop/routes.py"),
        ("/home/ada/.ssh/config", "~/.ssh/config"),
    ],
)
def test_a_home_folder_is_told_from_a_route(text, expected):
    assert redact(text) == expected


def test_the_users_own_home_is_always_shortened(monkeypatch):
    monkeypatch.setenv("HOME", "/home/ada")
    assert redact("see /home/ada") == "see ~"


FRAGMENTS = st.sampled_from([*SURE_FORMS, *UNSURE_FORMS, *KEY_FORMS, *INNOCENT, "/home/ada/x", "/tmp/a/b"])
SECRETS = st.sampled_from(["swordfish", "Sx1eak00Qz", HEX, "", '"', "a b"])


@settings(max_examples=300)
@given(st.lists(FRAGMENTS, max_size=5), st.sampled_from(["", " ", "\n", "="]), SECRETS)
def test_redacting_mixed_forms_twice_changes_nothing(forms, separator, secret):
    once = redact(separator.join(forms).replace("§", secret))
    assert redact(once) == once
    assert without_secrets(once) == once
