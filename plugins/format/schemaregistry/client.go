// Package schemaregistry talks to a schema registry with Confluent's API, and reads and
// writes the frame by which a message names its schema there.
package schemaregistry

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format/field"
)

const (
	requestTimeout = 10 * time.Second
	// mostReferences bounds the schemas that one refers to, directly or not.
	mostReferences = 1000
	// schemaNotFound is the registry's code for an id that it does not have.
	schemaNotFound = 40403
)

// Option declares the key `registry`.
var Option = config.Field{Name: "registry", Secret: true, Doc: "The schema registry that messages name their schemas in: its URL, or that and how to log in.",
	Shape: config.OneOf(config.String, config.Object(
		config.Field{Name: "url", Shape: config.String, Required: true, Secret: true, Doc: "The registry's URL; several with commas."},
		config.Field{Name: "username", Shape: config.String, Doc: "The account's name, for basic authentication."},
		config.Field{Name: "password", Shape: config.String, Secret: true, Doc: "Its password, best as ${VAR}."},
		config.Field{Name: "ca", Shape: config.Path, Doc: "A PEM file of authorities to trust in place of the system's."},
	))}

// Client is how to reach a registry. It may be used from many goroutines. Its errors are
// plugins.Temporary if a retry may get past them.
type Client struct {
	urls    []string // without passwords
	login   *url.Userinfo
	ca      string
	connect func() (*sr.Client, error)
}

// Read returns the registry of a definition, or nil if it has none, and reports mistakes
// on it. It connects to nothing.
func Read(def config.Value) *Client {
	v := def.Get("registry")
	if !v.IsSet() {
		return nil
	}
	c, address := &Client{}, v
	if v.IsMap() {
		address = v.Get("url")
	}
	for text := range strings.SplitSeq(address.Text(), ",") {
		c.addURL(address, strings.TrimSpace(text))
	}
	switch user, password := v.Get("username"), v.Get("password"); {
	case user.IsSet() != password.IsSet():
		v.Errorf("`registry` needs both `username` and `password`, or neither")
	case user.IsSet():
		c.login = url.UserPassword(user.Text(), password.Text())
	}
	if v.Get("ca").IsSet() {
		c.ca = v.Get("ca").Path()
	}
	c.connect = sync.OnceValues(c.newClient)
	return c
}

// addURL never quotes the text, which may hold a password.
func (c *Client) addURL(at config.Value, text string) {
	u, err := url.Parse(text)
	switch {
	case !at.IsGiven():
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@"):
		at.Errorf("a registry is a URL such as http://localhost:8081; give a password with special characters as {url: …, username: …, password: …}")
	default:
		if u.User != nil {
			c.login, u.User = u.User, nil
		}
		c.urls = append(c.urls, u.String())
	}
}

func (c *Client) String() string { return "the schema registry at " + strings.Join(c.urls, ",") }

func (c *Client) newClient() (*sr.Client, error) {
	options := []sr.ClientOpt{sr.URLs(c.urls...), sr.UserAgent("tridentctl"), sr.HTTPClient(&http.Client{Timeout: requestTimeout})}
	if c.login != nil {
		password, _ := c.login.Password()
		options = append(options, sr.BasicAuth(c.login.Username(), password))
	}
	if c.ca != "" {
		authorities, err := os.ReadFile(c.ca)
		if err != nil {
			return nil, fmt.Errorf("registry.ca: %w", err)
		}
		settings := &tls.Config{RootCAs: x509.NewCertPool()}
		if !settings.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("registry.ca: %s holds no PEM certificate", c.ca)
		}
		options = append(options, sr.DialTLSConfig(settings))
	}
	return sr.NewClient(options...)
}

// explain names the registry in an error, and marks it as temporary unless a retry cannot help.
func (c *Client) explain(err error, doing string) error {
	answer, isAnswer := errors.AsType[*sr.ResponseError](err)
	if isAnswer {
		err = fmt.Errorf("it answered %d %s: %w", answer.StatusCode, http.StatusText(answer.StatusCode), briefError{answer})
	}
	err = fmt.Errorf("%s, %s: %w", c, doing, err)
	switch {
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return fmt.Errorf("%w; name its authority with `registry: {url: …, ca: FILE}`", err)
	case errors.As(err, new(*tls.CertificateVerificationError)), errors.Is(err, http.ErrSchemeMismatch):
		return err
	case errors.As(err, new(*json.SyntaxError)):
		return fmt.Errorf("%w; check that the URL is a registry's", err)
	case !isAnswer, answer.StatusCode >= 500, answer.StatusCode == http.StatusTooManyRequests, answer.StatusCode == http.StatusRequestTimeout:
		return plugins.Temporary(errors.New(err.Error())) // a lost connection wraps io.EOF, which to a reader is the end of its input
	case answer.StatusCode == http.StatusUnauthorized, answer.StatusCode == http.StatusForbidden:
		return fmt.Errorf("%w; check the `username` and `password` of `registry`", err)
	case answer.StatusCode == http.StatusConflict:
		return fmt.Errorf("%w; relax the subject's compatibility until this output is delivered, or give the sink another `topic`", err)
	default:
		return err
	}
}

// briefError keeps a proxy's whole page out of a message.
type briefError struct{ *sr.ResponseError }

func (b briefError) Unwrap() error { return b.ResponseError }

func (b briefError) Error() string {
	if b.Message != "" {
		return b.Message
	}
	return field.Excerpt(b.Raw)
}

// Type is the language of a schema.
type Type = sr.SchemaType

// The types that are read and written.
const (
	Avro     = sr.TypeAvro
	Protobuf = sr.TypeProtobuf
)

// Schema is a schema with all that it refers to. A sink stores it as JSON, with its pending output.
type Schema struct {
	Type Type   `json:"type"`
	Text string `json:"text"`
	// References has the schemas that are referred to, directly or not, each after its own.
	References []Reference `json:"references,omitempty"`
	// Imports names those that are referred to directly. It is needed only for registering.
	Imports []string `json:"imports,omitempty"`
}

// Reference is a schema that another refers to by name.
type Reference struct {
	Name    string   `json:"name"`
	Text    string   `json:"text"`
	Imports []string `json:"imports,omitempty"`
}

// Versions returns the text of each schema that a subject has.
func (c *Client) Versions(ctx context.Context, subject string) (texts []string, err error) {
	client, err := c.connect()
	if err != nil {
		return nil, err
	}
	versions, err := client.Schemas(ctx, subject)
	if err != nil {
		return nil, c.explain(err, "listing the schemas of "+subject)
	}
	for _, version := range versions {
		texts = append(texts, version.Schema.Schema)
	}
	return texts, nil
}

var errUnknownID = errors.New("unknown id")

func (c *Client) fetch(ctx context.Context, id uint32) (Schema, error) {
	if id > math.MaxInt32 { // Confluent's registry answers as for a wrong URL, which would end the run
		return Schema{}, errUnknownID
	}
	client, err := c.connect()
	if err != nil {
		return Schema{}, err
	}
	found, err := client.SchemaByID(ctx, int(id))
	if answer, isAnswer := errors.AsType[*sr.ResponseError](err); isAnswer && answer.ErrorCode == schemaNotFound {
		return Schema{}, errUnknownID
	}
	if err != nil {
		return Schema{}, c.explain(err, fmt.Sprint("asked for schema ", id))
	}
	schema := Schema{Type: found.Type, Text: found.Schema}
	// Messages outlive the soft deletion of their schemas.
	return schema, c.addReferences(sr.WithParams(ctx, sr.ShowDeleted), client, &schema, found.References, map[string]bool{})
}

func (c *Client) addReferences(ctx context.Context, client *sr.Client, to *Schema, references []sr.SchemaReference, seen map[string]bool) error {
	for _, r := range references {
		if seen[r.Name] {
			continue
		}
		if seen[r.Name] = true; len(seen) > mostReferences {
			return fmt.Errorf("%s has a schema with more than %d references, which is the limit", c, mostReferences)
		}
		found, err := client.SchemaByVersion(ctx, r.Subject, r.Version)
		if err != nil {
			return c.explain(err, fmt.Sprintf("asked for version %d of subject %q", r.Version, r.Subject))
		}
		if err := c.addReferences(ctx, client, to, found.References, seen); err != nil {
			return err
		}
		to.References = append(to.References, Reference{Name: r.Name, Text: found.Schema.Schema})
	}
	return nil
}

// Register returns the id of a schema under a subject, and adds it if it is not there. Each
// reference goes under a subject of its own name, as with Confluent's serializers.
func (c *Client) Register(ctx context.Context, subject string, schema Schema) (uint32, error) {
	client, err := c.connect()
	if err != nil {
		return 0, err
	}
	versions := map[string]int{}
	register := func(subject, text string, imports []string) (sr.SubjectSchema, error) {
		s := sr.Schema{Type: schema.Type, Schema: text}
		for _, name := range imports {
			s.References = append(s.References, sr.SchemaReference{Name: name, Subject: name, Version: versions[name]})
		}
		// Looking first serves an account that may only read.
		found, err := client.LookupSchema(ctx, subject, s)
		if answer, isAnswer := errors.AsType[*sr.ResponseError](err); isAnswer && answer.StatusCode == http.StatusNotFound {
			found, err = client.CreateSchema(ctx, subject, s)
		}
		if err != nil {
			return found, c.explain(err, fmt.Sprintf("given a schema for subject %q", subject))
		}
		if found.Version == 0 {
			return found, fmt.Errorf("%s gave no version for subject %q; check that the URL is a registry's", c, subject)
		}
		return found, nil
	}
	for _, r := range schema.References {
		found, err := register(r.Name, r.Text, r.Imports)
		if err != nil {
			return 0, err
		}
		versions[r.Name] = found.Version
	}
	found, err := register(subject, schema.Text, schema.Imports)
	return uint32(found.ID), err
}
