package s3scan

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/hivereconcile/hive-reconcile/internal/client/objects"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// mostConfirmations bounds the requests spent on telling a bucket's own uploads from those of other buckets.
const mostConfirmations = 100

// PendingUploads implements objects.Bucket, with the multipart uploads.
func (b *bucket) PendingUploads(ctx context.Context, prefix string) ([]objects.Object, error) {
	client, err := b.client(ctx)
	if err != nil {
		return nil, err
	}
	// MinIO reads a prefix as a whole key, and a proxy may hide that it is MinIO. So only AWS is given one.
	asked := ""
	if onAWS(client.Options().BaseEndpoint) {
		asked = prefix[:strings.LastIndexByte(prefix, '/')+1]
	}
	uploads, fromMinIO, err := b.askForUploads(ctx, asked, prefix)
	if err != nil || !fromMinIO || len(uploads) > mostConfirmations {
		return uploads, err
	}
	// With no prefix, MinIO adds the uploads of all its other buckets.
	var own []objects.Object
	for _, upload := range uploads {
		confirmed, _, err := b.askForUploads(ctx, upload.Key, upload.Key)
		if err != nil {
			return nil, err
		}
		if len(confirmed) > 0 {
			own = append(own, upload)
		}
	}
	return own, nil
}

// askForUploads asks the store for the prefix asked, and returns the uploads whose keys begin with kept.
func (b *bucket) askForUploads(ctx context.Context, asked, kept string) (uploads []objects.Object, fromMinIO bool, err error) {
	input := &s3.ListMultipartUploadsInput{Bucket: &b.name, Prefix: optional(asked), EncodingType: types.EncodingTypeUrl, RequestPayer: b.payer}
	for more := true; more && err == nil; {
		err = b.call(ctx, "s3:ListBucketMultipartUploads", func(client *s3.Client) error {
			reply, err := client.ListMultipartUploads(ctx, input)
			if err != nil {
				return err
			}
			if raw, ok := middleware.GetRawResponse(reply.ResultMetadata).(*smithyhttp.Response); ok {
				fromMinIO = strings.HasPrefix(raw.Header.Get("Server"), "MinIO")
			}
			found, err := readUploads(kept, reply)
			if err == nil {
				more, err = turnPage(input, reply)
			}
			if err == nil {
				uploads = append(uploads, found...)
			}
			return err
		})
	}
	return uploads, fromMinIO, err
}

func readUploads(prefix string, reply *s3.ListMultipartUploadsOutput) (uploads []objects.Object, err error) {
	for _, upload := range reply.Uploads {
		key, err := decode(reply.EncodingType, upload.Key)
		if err != nil {
			return nil, err
		}
		if strings.HasPrefix(key, prefix) {
			entry := reconcile.Entry{Open: true, Modified: aws.ToTime(upload.Initiated)}
			uploads = append(uploads, objects.Object{Key: key, Entry: entry})
		}
	}
	return uploads, nil
}

// turnPage makes the input ask for the uploads after the reply's, and reports whether there are any.
func turnPage(input *s3.ListMultipartUploadsInput, reply *s3.ListMultipartUploadsOutput) (bool, error) {
	if reply.IsTruncated == nil {
		return true, errNoListing
	}
	if !*reply.IsTruncated {
		return false, nil
	}
	key, err := decode(reply.EncodingType, reply.NextKeyMarker)
	upload := aws.ToString(reply.NextUploadIdMarker)
	if err != nil || key == aws.ToString(input.KeyMarker) && upload == aws.ToString(input.UploadIdMarker) {
		return true, errNoListing
	}
	input.KeyMarker, input.UploadIdMarker = optional(key), optional(upload)
	return true, nil
}
