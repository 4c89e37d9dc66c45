package objectstore

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"golang.org/x/sync/errgroup"

	"github.com/hivereconcile/hive-reconcile/test/testcluster"
)

// A Bucket has the file fixtures of a testcluster.Cluster. They take full locations, and clean nothing in them.
type Bucket struct {
	Endpoint, Name string
}

// config reads nothing from the environment.
func config(endpoint string) aws.Config {
	return aws.Config{
		Region: Region, BaseEndpoint: &endpoint, Credentials: credentials.NewStaticCredentialsProvider(AccessKey, SecretKey, ""),
		HTTPClient: http.DefaultClient, RetryMaxAttempts: 8,
		RequestChecksumCalculation: aws.RequestChecksumCalculationWhenRequired,
		ResponseChecksumValidation: aws.ResponseChecksumValidationWhenRequired,
	}
}

func uniqueName(prefix string) string { return prefix + strings.ToLower(rand.Text()[:10]) }

// Create makes the bucket.
func (b *Bucket) Create() error {
	_, err := b.client().CreateBucket(context.Background(), &s3.CreateBucketInput{Bucket: &b.Name})
	return err
}

func (b *Bucket) client() *s3.Client {
	return s3.NewFromConfig(config(b.Endpoint), func(o *s3.Options) { o.UsePathStyle = true })
}

func (b *Bucket) key(location string) *string {
	_, key, _ := strings.Cut(location, "://"+b.Name+"/")
	return &key
}

// Env points the binary at the bucket's server.
func (b *Bucket) Env() []string { return append(Keys(), "AWS_ENDPOINT_URL_S3="+b.Endpoint) }

// Site points Hadoop, and the binary, at the bucket's server.
func (b *Bucket) Site() testcluster.Site {
	return testcluster.Site{testcluster.CoreSite: {
		"fs.s3a.endpoint": b.Endpoint, "fs.s3a.endpoint.region": Region, "fs.s3a.path.style.access": "true",
		"fs.s3a.access.key": AccessKey, "fs.s3a.secret.key": SecretKey,
		// Hadoop's own list ends with the machine's role.
		"fs.s3a.aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
	}}
}

// Restricted is Env with credentials that MinIO holds to an IAM policy.
func (b *Bucket) Restricted(t testcluster.T, policy string) []string {
	t.Helper()
	reply, err := sts.NewFromConfig(config(b.Endpoint)).AssumeRole(context.Background(), &sts.AssumeRoleInput{
		RoleArn: new("arn:aws:iam::123456789012:role/test"), RoleSessionName: new("test"), Policy: &policy,
	})
	must(t, err)
	keys := reply.Credentials
	return append(b.Env(), "AWS_ACCESS_KEY_ID="+*keys.AccessKeyId, "AWS_SECRET_ACCESS_KEY="+*keys.SecretAccessKey, "AWS_SESSION_TOKEN="+*keys.SessionToken)
}

// TempDir makes a directory with a folder marker, and returns its location.
func (b *Bucket) TempDir(t testcluster.T) string {
	t.Helper()
	dir := "s3a://" + b.Name + "/data/" + uniqueName("dir_")
	b.Mkdir(t, dir)
	return dir
}

// Mkdir writes a folder marker.
func (b *Bucket) Mkdir(t testcluster.T, location string) {
	t.Helper()
	b.WriteFile(t, location+"/", nil, time.Time{})
}

// WriteFile puts an object. Only MinIO heeds modTime; a zero one means now.
func (b *Bucket) WriteFile(t testcluster.T, location string, content []byte, modTime time.Time) {
	t.Helper()
	must(t, b.put(location, content, modTime))
}

// WriteWithMetadata puts an object that has user metadata.
func (b *Bucket) WriteWithMetadata(t testcluster.T, location string, content []byte, metadata map[string]string) {
	t.Helper()
	input := &s3.PutObjectInput{Bucket: &b.Name, Key: b.key(location), Body: bytes.NewReader(content), Metadata: metadata}
	_, err := b.client().PutObject(context.Background(), input)
	must(t, err)
}

// WriteFiles is WriteFile for many objects at once.
func (b *Bucket) WriteFiles(t testcluster.T, locations []string, content []byte, modTime time.Time) {
	t.Helper()
	must(t, b.Fill(locations, content, modTime))
}

// Fill is WriteFiles outside a test.
func (b *Bucket) Fill(locations []string, content []byte, modTime time.Time) error {
	var group errgroup.Group
	group.SetLimit(8)
	for _, location := range locations {
		group.Go(func() error { return b.put(location, content, modTime) })
	}
	return group.Wait()
}

func (b *Bucket) put(location string, content []byte, modTime time.Time) error {
	input := &s3.PutObjectInput{Bucket: &b.Name, Key: b.key(location), Body: bytes.NewReader(content)}
	_, err := b.client().PutObject(context.Background(), input, func(o *s3.Options) {
		if !modTime.IsZero() {
			o.APIOptions = append(o.APIOptions, smithyhttp.SetHeaderValue("X-Minio-Source-Mtime", modTime.UTC().Format(time.RFC3339Nano)))
		}
	})
	return err
}

// StartUpload begins a multipart upload with one part, and returns the function that completes it.
func (b *Bucket) StartUpload(t testcluster.T, location string, content []byte) (complete func()) {
	t.Helper()
	ctx, client, key := context.Background(), b.client(), b.key(location)
	upload, err := client.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{Bucket: &b.Name, Key: key})
	must(t, err)
	part, err := client.UploadPart(ctx, &s3.UploadPartInput{
		Bucket: &b.Name, Key: key, UploadId: upload.UploadId, PartNumber: new(int32(1)), Body: bytes.NewReader(content),
	})
	must(t, err)
	return func() {
		_, err := client.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
			Bucket: &b.Name, Key: key, UploadId: upload.UploadId,
			MultipartUpload: &types.CompletedMultipartUpload{Parts: []types.CompletedPart{{ETag: part.ETag, PartNumber: new(int32(1))}}},
		})
		must(t, err)
	}
}

// objects lists the object at a location and all below it.
func (b *Bucket) objects(t testcluster.T, location string) (objects []types.Object) {
	t.Helper()
	key := b.key(location)
	pages := s3.NewListObjectsV2Paginator(b.client(), &s3.ListObjectsV2Input{Bucket: &b.Name, Prefix: key, EncodingType: types.EncodingTypeUrl})
	for pages.HasMorePages() {
		page, err := pages.NextPage(context.Background())
		must(t, err)
		for _, object := range page.Contents {
			*object.Key, err = url.QueryUnescape(*object.Key)
			must(t, err)
			if strings.HasPrefix(*object.Key+"/", *key+"/") {
				objects = append(objects, object)
			}
		}
	}
	return objects
}

// Exists reports whether there is an object at or below a location.
func (b *Bucket) Exists(t testcluster.T, location string) bool {
	t.Helper()
	return len(b.objects(t, location)) > 0
}

// Remove deletes the object at a location and all below it.
func (b *Bucket) Remove(t testcluster.T, location string) {
	t.Helper()
	for _, object := range slices.Backward(b.objects(t, location)) {
		_, err := b.client().DeleteObject(context.Background(), &s3.DeleteObjectInput{Bucket: &b.Name, Key: object.Key})
		must(t, err)
	}
}

// Snapshot returns the objects below a directory, by relative path. Only a folder marker makes an entry for a directory.
func (b *Bucket) Snapshot(t testcluster.T, location string) map[string]testcluster.File {
	t.Helper()
	files := map[string]testcluster.File{}
	for _, object := range b.objects(t, location) {
		name, dir := strings.CutSuffix(strings.TrimPrefix(*object.Key, *b.key(location)+"/"), "/")
		file := testcluster.File{Dir: dir, ModTime: *object.LastModified}
		if *object.Size > 0 {
			file.Content = b.read(t, object.Key)
		}
		if name != "" {
			files[name] = file
		}
	}
	return files
}

func (b *Bucket) read(t testcluster.T, key *string) string {
	t.Helper()
	reply, err := b.client().GetObject(context.Background(), &s3.GetObjectInput{Bucket: &b.Name, Key: key})
	must(t, err)
	defer reply.Body.Close()
	content, err := io.ReadAll(reply.Body)
	must(t, err)
	return string(content)
}
