package secret

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// The corpus is made at run time, so that the repository holds nothing that looks like a secret.
// In a template, <a32> stands for 32 random characters of the set a, and ⟦ ⟧ marks the part to hide.

var characterSets = map[string]string{
	"a": alphabet + capitals + digits,
	"u": alphabet + capitals + digits + "_-",
	"b": alphabet + capitals + digits + "+/",
	"l": alphabet + capitals,
	"h": digits + "abcdef",
	"d": digits,
	"c": capitals + "234567",
	"s": "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz",
	"e": "023456789acdefghjklmnpqrstuvwxyz",
}

const (
	randomUUID     = "<h8>-<h4>-4<h3>-a<h3>-<h12>"
	randomPassword = "<a5>7q<a4>2K<a3>"
)

var secretTemplates = []string{
	"ghp_⟦<a36>⟧", "gho_⟦<a36>⟧", "ghs_⟦<a36>⟧", "github_pat_<a22>_⟦<a59>⟧", "glpat-⟦<a20>⟧", "npm_⟦<a36>⟧",
	"AKIA⟦<c16>⟧", "ASIA⟦<c16>⟧", "AIza⟦<u35>⟧", "GOCSPX-⟦<u28>⟧", "ya29.⟦<u120>⟧", "<a3>8Q~⟦<a34>⟧",
	"sk-ant-api03-⟦<u93>⟧AA", "sk-ant-oat01-⟦<u93>⟧AA", "sk-proj-⟦<u74>⟧T3BlbkFJ<a74>", "hf_⟦<l34>⟧", "gsk_⟦<a52>⟧",
	"pplx-⟦<a48>⟧", "sk_live_⟦<a24>⟧", "rk_live_⟦<a99>⟧", "whsec_⟦<a32>⟧", "shpat_⟦<h32>⟧", "xoxb-<d12>-<d13>-⟦<a24>⟧",
	"SG.<a22>.⟦<a43>⟧", "dop_v1_⟦<h64>⟧", "lin_api_⟦<a40>⟧", "ntn_<d11>⟦<a35>⟧", "dapi⟦<h32>⟧", "pul-⟦<h40>⟧",
	"PMAK-<h24>-⟦<h34>⟧", "eyJ<a33>.eyJ<a60>.⟦<u43>⟧", "https://hooks.slack.com/services/T<c8>/B<c10>/⟦<a24>⟧",

	"Authorization: Bearer ⟦<a40>⟧", "authorization: bearer ⟦<a40>⟧", "Authorization: Basic ⟦<login>⟧",
	"api_key=⟦<a32>⟧", `"client_secret": "⟦<a40>⟧"`, "X-Api-Key: ⟦<h32>⟧", "API_KEY：⟦<a32>⟧", "access_token=“⟦<a32>⟧”",
	"ACME_API=⟦<a32>⟧", `setKeyData("creds", "⟦<h32>⟧")`, "Authorization: Token ⟦<h40>⟧", "Cookie: sessionid=⟦<a32>⟧",
	"--token ⟦<a32>⟧", "the API key is ⟦<a32>⟧", LoginPrefix + "⟦<u90>⟧", "https://discord.com/api/webhooks/<d18>/⟦<a68>⟧",
	"DB_PASSWORD=⟦" + randomPassword + "⟧", `{"password": "⟦` + randomPassword + `⟧"}`,
	"密钥：⟦<h32>⟧", "\x1b[36mapi_key\x1b[0m=\x1b[32m⟦<a32>⟧", "next=%2Fv1%3Fapi_key%3D⟦<a32>⟧%26a", `['sync', '--token', '⟦<a32>⟧']`,
	"<password>⟦Harbour<d4>⟧</password>", "mysql -u root -p⟦Harbour<d4>⟧ notes", "IDENTIFIED BY '⟦Harbour<d4>⟧'",
	`Set("Authorization", "SSWS ⟦<a40>⟧")`,
	"auth=('ada', '⟦Harbour<d4>⟧')", "https://rpc.acme.dev/v2/⟦<a32>⟧",
	"mnemonic: ⟦ripple canvas orbit lunar fossil tunnel gravel mango velvet copper anchor pilot⟧",

	"postgres://app:⟦" + randomPassword + "⟧@db.internal/notes",
	"mongodb+srv://app:⟦" + randomPassword + "⟧@cluster0.k2x.mongodb.net",
	"sqlserver://sa:⟦" + randomPassword + "⟧@db:1433",
	"Driver={ODBC Driver 18};Server=db;Uid=sa;Pwd=⟦" + randomPassword + "⟧;",
	"Server=db;User Id=sa;Password=⟦" + randomPassword + "⟧",
	"host=db user=app password=⟦" + randomPassword + "⟧ sslmode=require",
	"host=db user=app password=⟦horse-battery-staple⟧ sslmode=require",
	"jdbc:mysql://db/notes?user=app&password=⟦" + randomPassword + "⟧",
	"app:⟦" + randomPassword + "⟧@tcp(db:3306)/notes",
	"https://acct.blob.core.windows.net/c/f.csv?sv=2022-11-02&sp=r&sig=⟦<a20>%2B<a22>⟧%3D",
}

var harmlessTemplates = []string{
	randomUUID, "commit <h40>", "sha256:<h64>", "0x<h40>", "<s44>", "cus_<a14>", "arn:aws:iam::<d12>:role/reader",
	"https://docs.google.com/document/d/<u44>/edit", "pageToken=<a32>", "next_cursor: <b40>", "file key: <a22>",
	"token: 0x<h40>", "token: <s44>", "token=T<s33>", "token: bc1q<e38>", "token: " + randomUUID, "secret: " + randomUUID,
	"folder_token: fldcn<a22>", `"ClientToken": "` + randomUUID + `"`, "idempotency_key=" + randomUUID,
	"api_key=YOUR_API_KEY_HERE", "Authorization: Bearer <token>", "Authorization: Bearer ${ACCESS_TOKEN_2}",
	"Authorization: Basic dXNlcm5hbWU6cGFzc3dvcmQ=", "Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ==", "basic OAuth2Authentication",
	"whsec_" + strings.Repeat("x", 32), "ghp_" + strings.Repeat("x", 36), "GOCSPX-your-client-secret-goes-here",
	"password: required, 8 to 64 characters", "password: string(min8)", "Server=db;Uid=sa;Pwd=myPassword;",
	"host=db password=${PGPASSWORD}", "postgres://user:password@localhost:5432/db", "user:password@tcp(localhost:3306)/db",
	"cache miss, key=<h32>", "the password base64-encoded", "password: argon2id", "pass 2025-01-31T10:00", "password: P@ssw0rd123",
	"mnemonic: " + strings.Repeat("test ", 11) + "junk", "host=db, and the password must match", "docker login -p <password>",
	"PWD=/home/ada/src/app2", "git@github.com:acme/k8s-tools.git", "maxTokens=4096", "sig=<signature>&sv=2022-11-02",
}

var contexts = []string{
	"%s", "Use %s to sign in.", "It is %s.", "Keys (%s) expire", "one, %s, two", "Is it %s?", "`%s`", "**%s**", "_%s_",
	"|name|%s|yes|", "“%s”", "‘%s’", "«%s»", "「%s」", "<b>%s</b>", "[%s](#)", "first\n%s\nlast", "see—%s—now", "%s…",
	"请使用%s进行登录。", "说明：%s，请注意", "キーは%sです", "키는%s입니다", "ключ\u00a0%s\u00a0готов", "المفتاح%s،", "🔑%s🔑",
}

var gap = regexp.MustCompile(`<([a-z])(\d+)>|<login>`)

// fill returns a template with its gaps filled in.
func fill(source *rand.Rand, template string) string {
	return gap.ReplaceAllStringFunc(template, func(found string) string {
		if found == "<login>" {
			return base64.StdEncoding.EncodeToString([]byte(fill(source, "deploy:"+randomPassword)))
		}
		parts := gap.FindStringSubmatch(found)
		set := characterSets[parts[1]]
		length, _ := strconv.Atoi(parts[2])
		filled := make([]byte, length)
		for i := range filled {
			filled[i] = set[source.IntN(len(set))]
		}
		return string(filled)
	})
}

// failures returns the texts of the corpus that fail a test, and how many texts there are.
func failures(templates []string, fails func(text, hidden string) bool) (failed []string, total int) {
	const draws = 3
	source := rand.New(rand.NewPCG(1, 2))
	for _, template := range templates {
		for _, context := range contexts {
			for range draws {
				before, rest, _ := strings.Cut(fill(source, template), "⟦")
				hidden, after, _ := strings.Cut(rest, "⟧")
				text := fmt.Sprintf(context, before+hidden+after)
				total++
				if fails(text, hidden) {
					failed = append(failed, text)
				}
			}
		}
	}
	return failed, total
}

func TestCorpusRecall(t *testing.T) {
	missed, total := failures(secretTemplates, func(text, hidden string) bool {
		masked := Mask(text)
		return strings.Contains(masked, hidden[:8]) || strings.Contains(masked, hidden[len(hidden)-8:])
	})
	t.Logf("%d shapes in %d contexts: %d of %d hidden", len(secretTemplates), len(contexts), total-len(missed), total)
	// A random token now and then holds a placeholder's word, or too little entropy for the library.
	if len(missed) > total/1000 {
		t.Errorf("missed:\n%s", strings.Join(missed, "\n"))
	}
}

func TestCorpusFalseAlarms(t *testing.T) {
	alarms, total := failures(harmlessTemplates, func(text, _ string) bool { return len(Find(text)) > 0 })
	t.Logf("%d shapes in %d contexts: %d of %d reported", len(harmlessTemplates), len(contexts), len(alarms), total)
	for _, text := range alarms {
		t.Errorf("%q: %v", text, Find(text))
	}
}
