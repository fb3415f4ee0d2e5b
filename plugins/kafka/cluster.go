package kafka

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"

	"tridentctl/plugins/config"
)

var connectionOptions = []config.Field{
	{Name: "brokers", Shape: config.ListOf(config.String), Required: true, Doc: "Brokers to ask for the others, each as host:port."},
	{Name: "tls", Doc: "Whether to use TLS, or the files to use it with.", Shape: config.OneOf(config.Bool, config.Object(
		config.Field{Name: "ca", Shape: config.Path, Doc: "A PEM file of authorities to trust in place of the system's."},
		config.Field{Name: "cert", Shape: config.Path, Doc: "A PEM file with the client's certificate."},
		config.Field{Name: "key", Shape: config.Path, Doc: "A PEM file with that certificate's key."},
	))},
	{Name: "sasl", Doc: "How to log in.", Shape: loginShape},
}

// cluster is how to reach the brokers.
type cluster struct {
	brokers       []string
	useTLS        bool
	ca, cert, key string
	login         sasl.Mechanism // nil if there is none
}

func readCluster(def config.Value) *cluster {
	files := def.Get("tls")
	c := &cluster{brokers: readList(def, "brokers", checkBroker), useTLS: files.IsMap() || files.Bool(), login: readLogin(def.Get("sasl"))}
	if files.Get("cert").IsSet() != files.Get("key").IsSet() {
		files.Errorf("`tls` needs both `cert` and `key`, or neither")
	}
	for name, path := range map[string]*string{"ca": &c.ca, "cert": &c.cert, "key": &c.key} {
		if files.Get(name).IsSet() {
			*path = files.Get(name).Path()
		}
	}
	return c
}

// readList also splits at commas, which is how Kafka's own settings and one ${VAR} hold a list.
func readList(def config.Value, key string, check func(at config.Value, item string)) []string {
	list := def.Get(key)
	if list.IsSet() && list.IsValid() && len(list.Items()) == 0 {
		list.Errorf("`%s` needs at least one item", key)
	}
	var items []string
	for _, v := range list.Items() {
		if !v.IsValid() {
			continue
		}
		for item := range strings.SplitSeq(v.Text(), ",") {
			item = strings.TrimSpace(item)
			check(v, item)
			items = append(items, item)
		}
	}
	return items
}

// checkBroker never quotes the address, which may hold a password.
func checkBroker(at config.Value, address string) {
	_, port, err := net.SplitHostPort(address)
	number, _ := strconv.ParseUint(port, 10, 32)
	switch {
	case strings.ContainsAny(address, "/@"):
		at.Errorf("a broker is host:port, not a URL; the keys `tls` and `sasl` say how to connect")
	case address == "" || strings.Contains(address, ":") && (err != nil || number == 0 || number > 65535):
		at.Errorf("a broker is host:port, such as localhost:9092")
	}
}

var topicName = regexp.MustCompile(`^[a-zA-Z0-9._-]+$`)

func checkTopic(at config.Value, name string) {
	if !topicName.MatchString(name) || len(name) > 249 || name == "." || name == ".." {
		at.Errorf("%q cannot name a topic: a name is 1 to 249 ASCII letters, digits, dots, hyphens and underscores", name)
	}
}

func (c *cluster) String() string { return "Kafka at " + strings.Join(c.brokers, ",") }

// newClient reads the TLS files, and connects to nothing yet.
func (c *cluster) newClient(extra ...kgo.Opt) (*kgo.Client, error) {
	options := []kgo.Opt{
		kgo.SeedBrokers(c.brokers...),
		kgo.ClientID("tridentctl"),
		kgo.DisableClientMetrics(),
		// The client's retries are silent, so a longer outage is left to our own, which warn.
		kgo.RetryTimeout(2 * time.Second),
		kgo.RetryBackoffFn(func(failures int) time.Duration { return min(backoff(failures), time.Second) / 2 }),
		kgo.MetadataMinAge(100 * time.Millisecond),
	}
	if c.login != nil {
		options = append(options, kgo.SASL(c.login))
	}
	if c.useTLS {
		settings, err := c.loadTLS()
		if err != nil {
			return nil, err
		}
		options = append(options, kgo.DialTLSConfig(settings))
	}
	return kgo.NewClient(append(options, extra...)...)
}

func (c *cluster) loadTLS() (*tls.Config, error) {
	settings := &tls.Config{}
	if c.ca != "" {
		authorities, err := os.ReadFile(c.ca)
		if err != nil {
			return nil, fmt.Errorf("tls.ca: %w", err)
		}
		if settings.RootCAs = x509.NewCertPool(); !settings.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("tls.ca: %s holds no PEM certificate", c.ca)
		}
	}
	if c.cert != "" {
		pair, err := tls.LoadX509KeyPair(c.cert, c.key)
		if err != nil {
			return nil, fmt.Errorf("tls.cert and tls.key must be PEM files, and the key unencrypted: %w", err)
		}
		settings.Certificates = []tls.Certificate{pair}
	}
	return settings, nil
}
