package main

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-github/v72/github"
	"golang.org/x/time/rate"

	"github.com/mcpdrift/mcpdrift/internal/base/wait"
)

// A repository is the one that the workflow runs in, as GitHub's API shows it.
type repository struct {
	*github.Client
	owner, name string
	login       string // whose token we hold; empty for a workflow's or an app's
}

func connect(ctx context.Context) (*repository, error) {
	owner, name, ok := strings.Cut(os.Getenv("GITHUB_REPOSITORY"), "/")
	api, err := url.Parse(strings.TrimSuffix(os.Getenv("GITHUB_API_URL"), "/") + "/")
	if err != nil || api.Host == "" || !ok || input("token") == "" {
		return nil, errors.New("GITHUB_API_URL, GITHUB_REPOSITORY and the input token must be set")
	}
	client := github.NewClient(&http.Client{Transport: newPacer()}).WithAuthToken(input("token"))
	repo := &repository{Client: client, owner: owner, name: name}
	repo.BaseURL = api
	user, _, _ := repo.Users.Get(ctx, "") // refused unless the token is a person's
	repo.login = user.GetLogin()
	return repo, nil
}

// wrote reports whether text by author is ours. Anyone can post our marker.
func (repo *repository) wrote(author *github.User, text, marker string) bool {
	isUs := author.GetLogin() == repo.login || repo.login == "" && author.GetType() == "Bot"
	return isUs && strings.HasPrefix(text, marker)
}

// allPages gathers every page of a list.
func allPages[T any](list func(github.ListOptions) ([]T, *github.Response, error)) ([]T, error) {
	var items []T
	for page := 1; page != 0; {
		some, response, err := list(github.ListOptions{Page: page, PerPage: 100})
		if err != nil {
			return nil, err
		}
		items = append(items, some...)
		page = response.NextPage
	}
	return items, nil
}

const (
	// GitHub allows 80 writes a minute. This many at once, and then one a second, stay below that.
	writesAtOnce = 15
	mostAttempts = 4
	longestPause = 5 * time.Minute
)

// A pacer spaces writes to GitHub's API, and repeats a request that a rate limit refused.
type pacer struct {
	writes  *rate.Limiter
	attempt *http.Client // its timeout leaves out the pauses
}

func newPacer() pacer {
	leaveToCaller := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return pacer{
		writes:  rate.NewLimiter(rate.Every(time.Second), writesAtOnce),
		attempt: &http.Client{Timeout: time.Minute, CheckRedirect: leaveToCaller},
	}
}

func (p pacer) RoundTrip(request *http.Request) (*http.Response, error) {
	for attempt := 1; ; attempt++ {
		response, err := p.send(request)
		if err != nil {
			return nil, err
		}
		pause, limited := pauseAskedBy(response)
		if !limited || pause > longestPause || attempt == mostAttempts {
			return response, nil
		}
		response.Body.Close()
		if err := wait.Sleep(request.Context(), pause); err != nil {
			return nil, err
		}
	}
}

// send sends a copy of the request once its turn has come.
func (p pacer) send(original *http.Request) (*http.Response, error) {
	request := original.Clone(original.Context())
	if request.Method != http.MethodGet {
		if err := p.writes.Wait(request.Context()); err != nil {
			return nil, err
		}
	}
	if request.GetBody != nil {
		body, err := request.GetBody()
		if err != nil {
			return nil, err
		}
		request.Body = body
	}
	return p.attempt.Do(request)
}

// pauseAskedBy returns how long to wait, if a rate limit refused the request.
func pauseAskedBy(response *http.Response) (time.Duration, bool) {
	if response.StatusCode != http.StatusForbidden && response.StatusCode != http.StatusTooManyRequests {
		return 0, false
	}
	if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	refusal := github.CheckResponse(response)
	if primary, ok := errors.AsType[*github.RateLimitError](refusal); ok {
		return time.Until(primary.Rate.Reset.Time) + time.Second, true
	}
	_, isSecondary := errors.AsType[*github.AbuseRateLimitError](refusal)
	return time.Minute, isSecondary || response.StatusCode == http.StatusTooManyRequests
}
