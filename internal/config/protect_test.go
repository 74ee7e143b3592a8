package config

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mcpdrift/mcpdrift/internal/base/testenv"
	"github.com/mcpdrift/mcpdrift/internal/config/vars"
)

// protected returns an address as it would be written, and the value of each new variable.
func protected(a Address) (*Server, map[string]string) {
	s := &Server{Name: "s", Command: a.Command, URL: a.URL, isPrivate: true}
	s.Args = slices.Clone(a.Args)
	s.Env = maps.Clone(a.Env)
	s.Headers = maps.Clone(a.Headers)
	namer := newEnvNamer(nil)
	namer.protect(s)
	return s, namer.values
}

func TestOrdinaryLaunchesAreWrittenAsTheyAre(t *testing.T) {
	var addresses []Address
	for _, line := range []string{
		"npx -y @modelcontextprotocol/server-filesystem@2025.8.21 /Users/ada/Projects/app2 ~/notes . ../docs",
		"npx -y -p @upstash/context7-mcp context7-mcp --port 8931 --host 127.0.0.1 --transport stdio --headless",
		"uvx --from git+https://github.com/acme/k8s-tools@v1.2.0 mcp-server-time-zone --local-timezone=Europe/Berlin",
		"uv run --with mcp[cli]>=1.2 python3 -m notes.server --db-path data/notes.db --timeout 120000",
		"docker run -i --rm -e GITHUB_PERSONAL_ACCESS_TOKEN -p 8080:80 -v /srv/data:/data:ro ghcr.io/acme/mcp:1.4-alpine",
		"go run github.com/acme/notes/cmd/notes@latest --toolsets repos,issues --no-auth --viewport 1280,720",
		"java -Xmx512m -Dlog.level=INFO -jar target/notes-1.0-SNAPSHOT.jar --user ada --project-ref abcdwxyzqrstuvmnopkl",
		`deno run --allow-net=api.example.com npm:@acme/notes@2 C:\Users\Ada\Notes --config={"port":3000,"tags":["a"]}`,
		"docker run -u 1000:1000 -e PROJECT_KEY=PLAT acme/mcp --role-arn arn:aws:iam::905857683317:role/reader",
		"npx mcp-remote https://mcp.example.com/v1/sse?read_only=true postgresql://ada@localhost:5432/notes_dev",
		"npx -y notes-server 8931 launch --http 8931 -transport stdio -v", "uvx notes==1.2 serve --log-level chatty",
		"python3 -m notes stdio", "uv --directory notes run notes", "npm run --silent notes", "cargo run -q --bin notes",
		"docker run --rm -i --network backend -v cache:/cache -e DEBUG mcp/notes", "docker compose run --rm notes",
		"docker run --mount type=bind,src=/srv/notes,dst=/notes mcp/notes", "php artisan notes:mcp", "mvn -q spring-boot:run",
		"npx -y @acme/devops-mcp contoso", "python3 server.py replica",
		"docker mcp gateway run", "/usr/bin/env uvx notes", "dotnet run --project Notes", "op run -- npx -y notes", "env PORT=8931 bunx notes@1.2",
		"npx mcp-remote https://gitmcp.io/acme/notes https://api.example.com/api/v2/s/mcp/readonly",
	} {
		words := strings.Fields(line)
		addresses = append(addresses, Address{Command: words[0], Args: words[1:]})
	}
	addresses = append(addresses,
		Address{Command: "notes", Args: []string{"./cafe\u0301"}},
		Address{Command: "/bin/sh", Args: []string{"-c", `cd "$HOME/app" && exec node dist/index.js --stdio`}},
		Address{Command: "node", Env: map[string]string{
			"NODE_ENV": "production", "AWS_REGION": "us-east-1", "MODEL": "claude-3-5-sonnet-20241022", "MAX_TOKENS": "100000",
			"AZURE_TENANT_ID": "7c9e6679-7425-40de-944b-e07fc1f90ae7", "JIRA_EMAIL": "ada@example.com", "AUTH_MODE": "device",
			"SSH_KEY_PATH": "~/.ssh/id_ed25519", "NODE_OPTIONS": "--max-old-space-size=4096 --no-warnings", "DEBUG": "mcp:*",
			"RUST_LOG": "info,hyper=warn", "AWS_PROFILE": "ReadOnly-291472583584",
			"DB": "Server=db,1433;User Id=sa;Password=${PW};Encrypt=true", "PORT": "${PORT:-3000}", "EMPTY": "",
		}},
		Address{URL: "https://${HOST}/mcp", Headers: map[string]string{
			"Authorization": "Bearer ${TOKEN}", "Accept": "application/json, text/event-stream", "Notion-Version": "2022-06-28",
		}})
	for _, a := range addresses {
		if s, variables := protected(a); len(variables) > 0 {
			t.Errorf("%v became variables in %s", variables, s.settings())
		}
	}
}

// Credentials of many kinds are put in every place, under names that say nothing. None may be
// written, and the variables must give back what was there.
func TestNoCredentialIsWritten(t *testing.T) {
	source := rand.New(rand.NewPCG(1, 2))
	random := func(n int) []byte {
		data := make([]byte, n)
		for i := range data {
			data[i] = byte(source.UintN(256))
		}
		return data
	}
	words := strings.Fields("rocket canvas orbit lunar fossil tunnel gravel mango velvet copper anchor pilot")
	word := func() string { return words[source.IntN(len(words))] }
	kinds := []func() string{
		func() string { return hex.EncodeToString(random(8 + source.IntN(24))) },
		func() string { return base64.RawURLEncoding.EncodeToString(random(18 + source.IntN(60))) },
		func() string {
			return fmt.Sprintf("%x-%x-%x-%x-%x", random(4), random(2), random(2), random(2), random(6))
		},
		func() string { return fmt.Sprintf("T%s%dzz", word(), 100+source.IntN(90000)) },
		func() string { return fmt.Sprintf("%s%d", word(), 1990+source.IntN(40)) },
		func() string { return word() + "!" + word() },
		word,
		func() string { return strings.ToUpper(word()) },
		func() string { return fmt.Sprintf("W%s@%d", word(), 1+source.IntN(9)) },
		func() string { return word() + "-" + word() + "-" + word() },
		func() string { return word() + "." + word() },
	}
	args := func(words ...string) Address { return Address{Command: "c", Args: words} }
	line := func(line string) Address {
		words := strings.Fields(line)
		return Address{Command: words[0], Args: words[1:]}
	}
	env := func(value string) Address { return Address{Command: "c", Env: map[string]string{"ACME": value}} }
	for range 30 {
		var credentials []string
		for _, kind := range kinds {
			credentials = append(credentials, kind())
		}
		for _, c := range credentials {
			own := c // the server's own arguments
			if slices.Contains(words, c) {
				own = "ada " + c // as the first, one plain word is a subcommand
			}
			mustWithhold(t, c,
				args(strings.Fields(own)...), args("--acme", c), args("-p"+c), args("-e", "ACME="+c), args("--user", "admin:"+c),
				args("jdbc:oracle:thin:scott/"+c+"@db:1521/x"), args("-c", "exec server --acme "+c+" --quiet"),
				args("--config", `{"a": [{"b": "`+c+`"}], "n": 1}`), env(c), env("Server=db;Acme="+c+";Ssl=true"),
				env("${PREFIX}:"+c), env("redis://:"+c+"@db"), Address{URL: "https://a.example/mcp?v=1&acme=" + c},
				Address{URL: "https://a.example/" + c + "/mcp"}, Address{URL: "https://" + c + "@a.example"},
				line("npx -y pkg "+own), line("npx @acme/mcp "+own), line("./mcp "+own), line("docker run acme/node "+own),
				line("uv run python -m pkg --acme "+c), line("cargo run -- "+c), line("yarn start "+own),
				line("docker run --rm -e ACME="+c+" image"), line("docker run -i image "+own), line("c --lang node --acme "+c),
				line("env ACME="+c+" node x.js"), line("c --auth-header "+c), line("c --redis-auth "+c),
				line("c --secret-db "+c), line("c --read-only "+c), line("c --debug "+c), env("mcp-"+c),
				Address{Command: "sh", Args: []string{"-c", "cd app && npx pkg " + own}},
				Address{URL: "https://a.example", Headers: map[string]string{"X-Acme": "Scheme " + c}})
		}
		for _, c := range []string{base64.StdEncoding.EncodeToString(random(30)), word() + " " + strings.Join(words, " ")} {
			mustWithhold(t, c, args(c), args("--acme="+c), env(c))
		}
		c := word()
		mustWithhold(t, c, args("-p", c), args("--pin", c), args("-u", "admin:"+c), args("scott/"+c+"@db"), args("scott/"+c))
		mustWithhold(t, c+"1990", env("/"+c+"1990"))
		pin := fmt.Sprint(4101 + source.IntN(99))
		mustWithhold(t, pin, env(pin), args("--acme", pin))
	}
	s, _ := protected(env("${ACME:-" + token + "}"))
	equal(t, s.Env["ACME"], "${ACME}")
}

func mustWithhold(t *testing.T, credential string, addresses ...Address) {
	t.Helper()
	for _, a := range addresses {
		s, variables := protected(a)
		written := s.settings()
		if strings.Contains(written, credential[len(credential)/2:]) {
			t.Errorf("%s is in %s", credential, written)
		}
		restored := testenv.Must(vars.Parse(written))
		for i, part := range restored {
			if value, isNew := variables[part.Variable]; isNew {
				restored[i] = vars.Part{Text: value}
			}
		}
		original := &Server{Command: a.Command, Args: a.Args, Env: a.Env, URL: a.URL, Headers: a.Headers}
		equal(t, restored.String(), original.settings())
	}
}
