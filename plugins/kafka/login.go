package kafka

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"tridentctl/plugins/config"
)

const (
	oauthMechanism = "oauthbearer"
	tokenTimeout   = 10 * time.Second
	// tokenMargin is how long before its end a token is replaced. A broker ends a session with its token.
	tokenMargin = time.Minute
)

var loginShape = config.Object(
	config.Field{Name: "mechanism", Shape: config.Enum("plain", "scram-sha-256", "scram-sha-512", oauthMechanism), Default: "plain",
		Doc: "The SASL mechanism."},
	config.Field{Name: "username", Shape: config.String, Doc: "The account's name; required except for oauthbearer."},
	config.Field{Name: "password", Shape: config.String, Secret: true, Doc: "Its password, best as ${VAR}."},
	config.Field{Name: "token_url", Shape: config.String, Doc: "oauthbearer: the endpoint that gives tokens for client credentials."},
	config.Field{Name: "client_id", Shape: config.String, Doc: "oauthbearer: the client's id."},
	config.Field{Name: "client_secret", Shape: config.String, Secret: true, Doc: "oauthbearer: its secret, best as ${VAR}."},
	config.Field{Name: "scope", Shape: config.ListOf(config.String), Doc: "oauthbearer: the scopes to ask for."},
	config.Field{Name: "extensions", Shape: config.MapOf(config.String), Doc: "oauthbearer: SASL extensions, such as logicalCluster."},
)

func readLogin(def config.Value) sasl.Mechanism {
	if !def.IsSet() || !def.Get("mechanism").IsValid() {
		return nil
	}
	mechanism, user, password := def.Get("mechanism").Text(), def.Get("username").Text(), def.Get("password").Text()
	if mechanism == oauthMechanism {
		checkLoginKeys(def, []string{"token_url", "client_id", "client_secret"}, "scope", "extensions")
		return readOAuth(def)
	}
	checkLoginKeys(def, []string{"username", "password"})
	switch mechanism {
	case "scram-sha-256":
		return scram.Auth{User: user, Pass: password}.AsSha256Mechanism()
	case "scram-sha-512":
		return scram.Auth{User: user, Pass: password}.AsSha512Mechanism()
	default:
		return plain.Auth{User: user, Pass: password}.AsMechanism()
	}
}

func checkLoginKeys(def config.Value, required []string, optional ...string) {
	mechanism := def.Get("mechanism").Text()
	for _, e := range def.Entries() {
		switch key := e.Key.Text(); {
		case key == "mechanism" || !e.Value.IsGiven() || slices.Contains(optional, key):
		case !slices.Contains(required, key):
			e.Value.Errorf("`%s` does not go with mechanism %s", key, mechanism)
		case e.Value.Text() == "":
			e.Value.Errorf("`%s` is empty", key)
		}
	}
	missing := slices.DeleteFunc(slices.Clone(required), func(key string) bool {
		return def.Get(key).IsSet() || !def.Get(key).IsValid() // A misspelt key has been reported.
	})
	if len(missing) > 0 && def.IsValid() {
		def.Errorf(`"sasl" needs the key "%s"`, strings.Join(missing, `" and "`))
	}
}

func readOAuth(def config.Value) sasl.Mechanism {
	address := def.Get("token_url")
	if u, err := url.Parse(address.Text()); address.IsGiven() && (err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil) {
		address.Errorf("`token_url` is a URL with no password, such as https://login.example.com/oauth2/token")
	}
	client := tokenClient{
		TokenURL: address.Text(), ClientID: def.Get("client_id").Text(), ClientSecret: def.Get("client_secret").Text(), Scopes: def.Get("scope").Texts(),
	}
	extensions := map[string]string{}
	for _, e := range def.Get("extensions").Entries() {
		extensions[e.Key.Text()] = e.Value.Text()
	}
	tokens := oauth2.ReuseTokenSourceWithExpiry(nil, client, tokenMargin)
	return oauth.Oauth(func(context.Context) (oauth.Auth, error) {
		token, err := tokens.Token()
		if err != nil {
			return oauth.Auth{}, err
		}
		return oauth.Auth{Token: token.AccessToken, Extensions: extensions}, nil
	})
}

// tokenClient is an oauth2.TokenSource.
type tokenClient clientcredentials.Config

// Token sends the secret in the body only if the header was refused. The library does so after any
// failure, and a server's refusal of the body would then turn an outage into the end of the run.
func (c tokenClient) Token() (token *oauth2.Token, err error) {
	ctx := context.WithValue(context.Background(), oauth2.HTTPClient, &http.Client{Timeout: tokenTimeout})
	for _, style := range []oauth2.AuthStyle{oauth2.AuthStyleInHeader, oauth2.AuthStyleInParams} {
		client := clientcredentials.Config(c)
		client.AuthStyle = style
		if token, err = client.Token(ctx); err == nil {
			return token, nil
		}
		if err = explainTokenError(err, c.TokenURL); !errors.As(err, new(stop)) {
			break
		}
	}
	return nil, err
}

// explainTokenError makes a refusal end the run. An outage is retried, as that of a broker is.
func explainTokenError(err error, address string) error {
	answer, isAnswer := errors.AsType[*oauth2.RetrieveError](err)
	if !isAnswer {
		return fmt.Errorf("no token from %s: %w", address, err)
	}
	status := answer.Response.StatusCode
	err = fmt.Errorf("no token from %s: it answered %s", address, strings.TrimSpace(answer.Response.Status+" "+answer.ErrorCode+" "+answer.ErrorDescription))
	if status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout {
		return err
	}
	return stopf("%w; check `sasl`", err)
}
