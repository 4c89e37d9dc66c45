package awsconfig

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/hivereconcile/hive-reconcile/internal/domain/throttle"
)

const (
	// maxReplyBytes is far above a page of keys or partitions.
	maxReplyBytes = 256 << 20
	// maxAttempts bounds the tries at a server that fails. One that only throttles gets all of the time.
	maxAttempts = 7
)

var backoff = throttle.Backoff{First: 100 * time.Millisecond, Max: 5 * time.Second}

// sender is the HTTP client of a Session.
type sender struct{ *Session }

// Do reads the whole reply, so that the time-out and the limit on connections cover it.
func (s sender) Do(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	select {
	case s.slots <- struct{}{}:
		defer func() { <-s.slots }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if err := s.limiter.Wait(ctx); err != nil {
		return nil, err
	}
	s.count(ctx)
	response, err := s.client.Load().Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxReplyBytes))
	if err != nil {
		return nil, fmt.Errorf("read the reply of %s: %w", request.URL.Host, err)
	}
	// The SDK would read no reply at all as one with no partitions and no errors.
	if len(body) == 0 && request.Method == http.MethodPost && response.StatusCode == http.StatusOK {
		return nil, fmt.Errorf("the reply of %s is empty", request.URL.Host)
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

// Failure is why a request failed.
type Failure struct {
	// Status and Code are zero if no answer came that could be understood.
	Status        int
	Code, Message string
	Header        http.Header
	// Unsent says that the request never left this machine.
	Unsent bool
	// lasting says that trying again at once is of no use.
	lasting bool
}

func (f *Failure) Error() string {
	if f.Code == "" || f.Code == f.Message {
		return f.Message
	}
	return strings.TrimSuffix(f.Code+": "+f.Message, ": ")
}

// Throttled reports whether the server declined because it is asked too often.
func (f *Failure) Throttled() bool {
	_, known := retry.DefaultThrottleErrorCodes[f.Code]
	return known || f.Status == http.StatusTooManyRequests
}

// Outage reports whether the fault lies with the server or the network, and not with the request.
func (f *Failure) Outage() bool {
	switch f.Code {
	case "RequestTimeout", "InternalServiceException", "OperationTimeoutException":
		return true
	}
	return f.Status == 0 || f.Throttled() || f.Status >= http.StatusInternalServerError && f.Status != http.StatusNotImplemented
}

func (s *Session) explain(err error) *Failure {
	if f, ok := errors.AsType[*Failure](err); ok {
		return f
	}
	if operation, ok := errors.AsType[*smithy.OperationError](err); ok {
		err = operation.Err
	}
	if unanswered, ok := errors.AsType[*smithyhttp.RequestSendError](err); ok {
		return s.explainSilence(unanswered.Err)
	}
	reply, ok := errors.AsType[*smithyhttp.ResponseError](err)
	if !ok {
		return &Failure{Status: http.StatusBadRequest, Message: err.Error(), Unsent: true}
	}
	status := reply.HTTPStatusCode()
	if status < http.StatusMultipleChoices {
		return &Failure{Message: "the reply cannot be understood: " + reply.Err.Error()}
	}
	f := &Failure{Status: status, Message: fmt.Sprintf("HTTP %d %s", status, http.StatusText(status)), Header: reply.Response.Header}
	if answer, ok := errors.AsType[smithy.APIError](err); ok {
		f.Code, f.Message = answer.ErrorCode(), cmp.Or(answer.ErrorMessage(), f.Message)
	}
	return f
}

func (s *Session) explainSilence(err error) *Failure {
	f := &Failure{Message: err.Error()}
	// The URL's query is long and tells a person nothing.
	if about, ok := errors.AsType[*url.Error](err); ok {
		address, _, _ := strings.Cut(about.URL, "?")
		f.Message = fmt.Sprintf("no answer from %s: %v", address, about.Err)
	}
	if network, ok := errors.AsType[*net.OpError](err); ok {
		f.Unsent = network.Op == "dial"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		f.Message += "; name the certificate's authority in AWS_CA_BUNDLE"
		f.Unsent, f.lasting = true, true
	}
	if errors.Is(err, context.DeadlineExceeded) {
		f.Message += fmt.Sprintf(" (--timeout is %v)", s.Timeout)
		f.lasting = true
	}
	return f
}

// Repeat calls until it succeeds, again says no, or patience runs out. Its error is a *Failure or the context's.
func (s *Session) Repeat(ctx context.Context, patience time.Duration, again func(*Failure) bool, call func() error) error {
	started := time.Now()
	for attempt := 0; ; attempt++ {
		err := call()
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		f := s.explain(err)
		exhausted := time.Since(started) >= patience || attempt+1 >= maxAttempts && !f.Throttled()
		if f.lasting || exhausted || !again(f) {
			return f
		}
		if err := backoff.Wait(ctx, attempt); err != nil {
			return err
		}
	}
}
