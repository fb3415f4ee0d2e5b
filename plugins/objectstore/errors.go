package objectstore

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"tridentctl/plugins"
	"tridentctl/plugins/internal/remote"
)

// ErrChanged means that an object is not the version that a request asked for.
var ErrChanged = errors.New("the object has been overwritten")

// errNotS3 is for a success that lacks what S3 always sends. The SDK takes any such page for an empty answer.
var errNotS3 = errors.New("the answer is not that of an S3 service; check AWS_ENDPOINT_URL, and any proxy on the way")

// body is that of an answer. Any failure to read it may pass.
type body struct{ io.Reader }

func (b body) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = plugins.Temporary(err)
	}
	return n, err
}

// explain names the object in the error of a request, and marks one that may pass as
// temporary. Only S3's own word that an object does not exist gives fs.ErrNotExist.
func explain(operation string, u URL, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: operation, Path: u.String(), Err: classify(operation, err)}
}

func classify(operation string, err error) error {
	status, cause := 0, err
	if response, found := errors.AsType[*smithyhttp.ResponseError](err); found && response.Response != nil && response.Response.Response != nil {
		status, cause = response.HTTPStatusCode(), response.Err
	}
	code := ""
	if answer, found := errors.AsType[smithy.APIError](err); found {
		code, cause = answer.ErrorCode(), fmt.Errorf("%d %s: %s", status, answer.ErrorCode(), answer.ErrorMessage())
	}
	// Only the text is kept. A lost connection wraps io.EOF, and a missing token file fs.ErrNotExist,
	// which a caller would take for the end or the absence of the object.
	cause = errors.New(cause.Error())
	switch {
	case errors.Is(err, context.Canceled):
		return context.Canceled
	case code == "NoSuchBucket":
		return errors.New("there is no such bucket")
	case code == "NoSuchKey":
		return fs.ErrNotExist
	case remote.IsTLSRefusal(err):
		return fmt.Errorf("%w; check AWS_ENDPOINT_URL, or name the server's authority with AWS_CA_BUNDLE", cause)
	case status == http.StatusPreconditionFailed, errors.Is(err, ErrChanged):
		return ErrChanged
	case status == http.StatusMovedPermanently:
		return fmt.Errorf("%w; the bucket is in another region, so set AWS_REGION", cause)
	case status == http.StatusForbidden && (operation == "read" || operation == "stat"):
		return fmt.Errorf("%w; check the AWS credentials, and what they are allowed to do (without s3:ListBucket, this is also the answer for an object that is absent)", cause)
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return fmt.Errorf("%w; check the AWS credentials, and what they are allowed to do", cause)
	case status >= http.StatusInternalServerError && status != http.StatusNotImplemented,
		status == http.StatusTooManyRequests, status == http.StatusRequestTimeout,
		code == "ConditionalRequestConflict", code == "ExpiredToken",
		status == http.StatusOK && !errors.As(err, new(*xml.SyntaxError)), // it broke off after its headers
		plugins.IsTemporary(err), errors.Is(err, context.DeadlineExceeded), errors.Is(err, io.ErrUnexpectedEOF),
		retry.IsErrorRetryables(retry.DefaultRetryables).IsErrorRetryable(err) == aws.TrueTernary:
		return plugins.Temporary(cause)
	case status == http.StatusNotFound: // from a proxy, or from the service that gives the credentials
		return fmt.Errorf("%w; check AWS_ENDPOINT_URL and the AWS credentials", cause)
	}
	return cause
}
