package glue

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	api "github.com/aws/aws-sdk-go-v2/service/glue"
)

// Addresses has one, which names the catalog by its endpoint, or else its region, and its id. It holds no secret.
// It calls no server, so it leaves out a region that only the machine's role gives, and the caller's account.
// It must keep its form: what is stored under an address is lost when that changes.
func (c *Catalog) Addresses() []string {
	// These options keep the SDK from asking the machine's metadata service. The first request reports any error.
	loaded, _ := config.LoadDefaultConfig(context.Background(),
		config.WithCredentialsProvider(aws.AnonymousCredentials{}), config.WithDefaultsMode(aws.DefaultsModeLegacy))
	where := cmp.Or(c.region, loaded.Region, "default")
	endpoint := cmp.Or(c.endpoint, aws.ToString(api.NewFromConfig(loaded).Options().BaseEndpoint))
	if parsed, err := url.Parse(endpoint); err == nil && parsed.Host != "" {
		where = strings.ToLower(parsed.Host) + strings.TrimRight(parsed.Path, "/")
	}
	return []string{"glue " + where + " catalog " + cmp.Or(aws.ToString(c.id), "default")}
}
