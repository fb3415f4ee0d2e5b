// Package objectstore reads and writes objects in Amazon S3, or in a service with the
// same API. Credentials, region and endpoint come from the usual AWS settings.
package objectstore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/logging"
)

// A request, with the client's own few retries, is given up after requestTimeout and a
// further second for each leastBytesPerSecond that it carries.
const (
	requestTimeout      = 30 * time.Second
	leastBytesPerSecond = 128 << 10
)

// metadataVariable is AWS's switch for the instance metadata service, which is off here unless it is "false".
const metadataVariable = "AWS_EC2_METADATA_DISABLED"

// Client makes requests, from any number of goroutines. Its errors are *fs.PathError, and
// those that may pass, such as throttling, are plugins.Temporary.
type Client struct{ api *s3.Client }

// Object is one version of an object.
type Object struct {
	URL
	Version  string // its ETag
	Size     int64
	Modified time.Time
}

// Connect reads the AWS settings, and finds the credentials.
func Connect(ctx context.Context) (*Client, error) {
	metadata := imds.ClientDisabled
	if strings.EqualFold(os.Getenv(metadataVariable), "false") {
		metadata = imds.ClientEnabled
	}
	settings, err := config.LoadDefaultConfig(ctx, config.WithDefaultRegion("us-east-1"),
		config.WithEC2IMDSClientEnableState(metadata), config.WithLogger(logging.Nop{}),
		// Not every service with this API takes the trailing checksums that are otherwise sent.
		config.WithRequestChecksumCalculation(aws.RequestChecksumCalculationWhenRequired),
		config.WithResponseChecksumValidation(aws.ResponseChecksumValidationWhenRequired))
	if err != nil {
		return nil, fmt.Errorf("cannot read the AWS settings: %w", err)
	}
	if metadata == imds.ClientDisabled && aws.IsCredentialsProvider(settings.Credentials, (*ec2rolecreds.Provider)(nil)) {
		return nil, errors.New("no AWS credentials were found; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, " +
			"or to use the role of an EC2 instance, " + metadataVariable + "=false")
	}
	return &Client{s3.NewFromConfig(settings, func(o *s3.Options) {
		o.UsePathStyle = o.BaseEndpoint != nil // other servers rarely have a host name for each bucket
	})}, nil
}

func withTimeout(ctx context.Context, bytes int64) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, requestTimeout+time.Duration(bytes/leastBytesPerSecond)*time.Second)
}

// unquoted makes one form of an ETag, which some servers quote in one answer and not in another.
func unquoted(etag *string) string { return strings.Trim(aws.ToString(etag), `"`) }

func quoted(version string) *string { return aws.String(`"` + version + `"`) }

// Stat returns the current version of an object.
func (c *Client) Stat(ctx context.Context, u URL) (Object, error) {
	ctx, cancel := withTimeout(ctx, 0)
	defer cancel()
	request := &s3.HeadObjectInput{Bucket: &u.Bucket, Key: &u.Key}
	head, err := c.api.HeadObject(ctx, request)
	if isNotFound(err) {
		// An answer to HEAD has no body, which alone tells a missing object from a missing bucket or a proxy's page.
		if _, err := c.Get(ctx, u, 0, io.Discard); err != nil {
			return Object{}, err
		}
		head, err = c.api.HeadObject(ctx, request)
	}
	switch {
	case isNotFound(err): // SeaweedFS answers only a GET of a folder
		return Object{}, &fs.PathError{Op: "stat", Path: u.String(), Err: fs.ErrNotExist}
	case err != nil:
		return Object{}, explain("stat", u, err)
	case head.ETag == nil, head.ContentLength == nil:
		return Object{}, explain("stat", u, errNotS3)
	}
	return Object{u, unquoted(head.ETag), *head.ContentLength, aws.ToTime(head.LastModified)}, nil
}

func isNotFound(err error) bool { return errors.As(err, new(*types.NotFound)) }

// List yields the objects whose keys start with a prefix, a page at a time. An error ends it.
func (c *Client) List(ctx context.Context, prefix URL) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		pages := s3.NewListObjectsV2Paginator(c.api, &s3.ListObjectsV2Input{Bucket: &prefix.Bucket, Prefix: &prefix.Key})
		for pages.HasMorePages() {
			ctx, cancel := withTimeout(ctx, 0)
			page, err := pages.NextPage(ctx)
			cancel()
			if err == nil {
				err = checkPage(page)
			}
			if err != nil {
				yield(Object{}, explain("list", prefix, err))
				return
			}
			for _, o := range page.Contents {
				if !yield(Object{URL{prefix.Bucket, aws.ToString(o.Key)}, unquoted(o.ETag), aws.ToInt64(o.Size), aws.ToTime(o.LastModified)}, nil) {
					return
				}
			}
		}
	}
}

// checkPage refuses an answer that the paginator would take for the last page, though it does not say so.
func checkPage(page *s3.ListObjectsV2Output) error {
	switch {
	case page.IsTruncated == nil:
		return errNotS3
	case *page.IsTruncated && aws.ToString(page.NextContinuationToken) == "":
		return errors.New("the server gives only the start of the listing, as one without ListObjectsV2 does")
	}
	return nil
}

// ReadRange fills p, which is not empty, from an offset of exactly this version of the object.
// If the object has another by now, the error wraps ErrChanged.
func (c *Client) ReadRange(ctx context.Context, o Object, p []byte, offset int64) error {
	ctx, cancel := withTimeout(ctx, int64(len(p)))
	defer cancel()
	wanted := fmt.Sprintf("%d-%d", offset, offset+int64(len(p))-1)
	answer, err := c.api.GetObject(ctx, &s3.GetObjectInput{Bucket: &o.Bucket, Key: &o.Key, IfMatch: quoted(o.Version), Range: aws.String("bytes=" + wanted)})
	if err != nil {
		return explain("read", o.URL, err)
	}
	defer answer.Body.Close() //nolint:errcheck // reading reports what matters
	isWhole := answer.ContentRange == nil && int64(len(p)) == o.Size && aws.ToInt64(answer.ContentLength) == o.Size
	switch {
	case answer.ETag == nil:
		err = errNotS3
	case unquoted(answer.ETag) != o.Version:
		err = ErrChanged
	case !isWhole && !strings.HasPrefix(aws.ToString(answer.ContentRange), "bytes "+wanted+"/"):
		err = fmt.Errorf("the server was asked for bytes %s, and gave others", wanted)
	default:
		if _, err = io.ReadFull(body{answer.Body}, p); errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
	}
	return explain("read", o.URL, err)
}

// Get copies the current version of an object, up to a limit, and returns that version.
func (c *Client) Get(ctx context.Context, u URL, limit int64, to io.Writer) (version string, err error) {
	ctx, cancel := withTimeout(ctx, limit)
	defer cancel()
	answer, err := c.api.GetObject(ctx, &s3.GetObjectInput{Bucket: &u.Bucket, Key: &u.Key})
	if err != nil {
		return "", explain("read", u, err)
	}
	defer answer.Body.Close() //nolint:errcheck // reading reports what matters
	if answer.ETag == nil {
		return "", explain("read", u, errNotS3)
	}
	_, err = io.Copy(to, io.LimitReader(body{answer.Body}, limit))
	return unquoted(answer.ETag), explain("read", u, err)
}

// Condition is what must hold of an object for a write to replace it. The zero value is no condition.
type Condition struct {
	Absent  bool
	Version string
}

// Put writes an object, which appears whole or not at all, and returns its version. If the
// condition does not hold, the error wraps ErrChanged. That may also be the answer to a
// retry of a request that did arrive.
func (c *Client) Put(ctx context.Context, u URL, content *io.SectionReader, condition Condition) (version string, err error) {
	ctx, cancel := withTimeout(ctx, content.Size())
	defer cancel()
	request := &s3.PutObjectInput{Bucket: &u.Bucket, Key: &u.Key, Body: io.NewSectionReader(content, 0, content.Size()), ContentLength: aws.Int64(content.Size())}
	if condition.Absent {
		request.IfNoneMatch = aws.String("*")
	} else if condition.Version != "" {
		request.IfMatch = quoted(condition.Version)
	}
	answer, err := c.api.PutObject(ctx, request)
	if err == nil && answer.ETag == nil {
		err = errNotS3
	}
	if err != nil {
		return "", explain("write", u, err)
	}
	return unquoted(answer.ETag), nil
}

// Delete removes an object, if there is one.
func (c *Client) Delete(ctx context.Context, u URL) error {
	ctx, cancel := withTimeout(ctx, 0)
	defer cancel()
	_, err := c.api.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &u.Bucket, Key: &u.Key})
	if err := explain("delete", u, err); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
