package http

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"tridentctl/plugins"
	"tridentctl/plugins/config"
	"tridentctl/plugins/format"
	"tridentctl/plugins/internal/remote"
	"tridentctl/plugins/tuple"
)

var sinkType = plugins.SinkType{
	Declaration: plugins.Declaration{
		Name: "http",
		Doc:  "POSTs each tuple as a JSON object, at least once, with an Idempotency-Key.",
		Options: []config.Field{
			{Name: "url", Shape: config.String, Required: true, Secret: true, Doc: "The http:// or https:// address to POST to."},
			{Name: "headers", Shape: config.MapOf(config.String), Secret: true, Doc: "Headers for every request, such as Authorization."},
			{Name: "row_statuses", Shape: config.ListOf(config.Int),
				Doc: "Statuses, besides 400, 413 and 422, with which the server refuses one tuple. That tuple follows on_error."},
			remote.TimeoutOption,
		},
	},
	Configure: func(def config.Value) plugins.Sink {
		return &sink{readURL(def.Get("url")), readHeaders(def.Get("headers")), readRowStatuses(def.Get("row_statuses")), remote.ReadTimeout(def)}
	},
}

type sink struct {
	url         *url.URL // nil after a mistake
	headers     http.Header
	rowStatuses []int
	timeout     time.Duration
}

func (*sink) Bind(schema tuple.Schema) (plugins.Encoder, error) {
	return format.NewJSONLOutput().Bind(schema)
}

func readURL(v config.Value) *url.URL {
	address, err := url.Parse(strings.TrimSpace(v.Text()))
	switch {
	case !v.IsValid():
	case err != nil: // which may quote the password
		v.Errorf("the url is malformed; percent-encode spaces, and punctuation in a password")
	case address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "":
		v.Errorf("the url must start with http:// or https://, and name a server")
	case address.Fragment != "":
		v.Errorf("what follows # in the url would not be sent; write # as %%23")
	default:
		return address
	}
	return nil
}

func readRowStatuses(list config.Value) []int {
	statuses := slices.Clone(defaultRowStatuses)
	for _, item := range list.Items() {
		status := int(item.Int())
		if item.IsValid() && (status < 400 || status > 599 || status == http.StatusUnauthorized || status == http.StatusProxyAuthRequired) {
			item.Errorf("a status that refuses a tuple is from 400 to 599, and is not 401 or 407")
		}
		statuses = append(statuses, status)
	}
	return statuses
}

const idempotencyKey = "Idempotency-Key"

var headerName = regexp.MustCompile("^[-!#$%&'*+.^_`|~0-9A-Za-z]+$") // a token of RFC 9110

func readHeaders(section config.Value) http.Header {
	headers := http.Header{}
	for _, e := range section.Entries() {
		// A secret read from a file often ends in a newline.
		name, value := http.CanonicalHeaderKey(e.Key.Text()), strings.TrimSpace(e.Value.Text())
		switch {
		case !headerName.MatchString(name):
			e.Key.Errorf("this is not a header's name; write Name: value")
		case slices.Contains([]string{idempotencyKey, "Content-Length", "Transfer-Encoding"}, name):
			e.Key.Errorf("the sink sets %s itself", name)
		case headers[name] != nil:
			e.Key.Errorf("header %s is given twice", name)
		case strings.ContainsFunc(value, func(r rune) bool { return unicode.IsControl(r) && r != '\t' }):
			e.Value.Errorf("header %s holds a line break or another control character", name)
		}
		headers.Set(name, value)
	}
	for name, value := range map[string]string{"Content-Type": "application/json", "User-Agent": "tridentctl"} {
		if headers[name] == nil {
			headers.Set(name, value)
		}
	}
	return headers
}
