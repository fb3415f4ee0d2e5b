package objectstore

import (
	"fmt"
	"regexp"
	"strings"
)

// Scheme starts the URL of an object.
const Scheme = "s3://"

// bucketName also allows the capitals and underscores of old buckets.
var bucketName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]+$`)

// URL names an object, or the prefix of several. As with the AWS command line, the key is
// taken as it is typed, with no percent-decoding.
type URL struct{ Bucket, Key string }

// IsURL reports whether a path is meant as an object's.
func IsURL(path string) bool { return strings.HasPrefix(path, Scheme) }

// Parse reads s3://BUCKET/KEY. The key may be empty.
func Parse(text string) (URL, error) {
	bucket, key, _ := strings.Cut(strings.TrimPrefix(text, Scheme), "/")
	if !IsURL(text) || !bucketName.MatchString(bucket) {
		return URL{}, fmt.Errorf("the URL does not have the form %sBUCKET/KEY, with a bucket's name made of letters, digits, dots and hyphens", Scheme)
	}
	return URL{bucket, key}, nil
}

func (u URL) String() string { return Scheme + u.Bucket + "/" + u.Key }

// Child returns the URL whose key is this one's, followed by more.
func (u URL) Child(rest string) URL { return URL{u.Bucket, u.Key + rest} }
