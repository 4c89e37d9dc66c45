package metastore

import (
	"cmp"
	"errors"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/client/hadoopuser"
)

const (
	defaultTimeout       = 2 * time.Minute
	defaultConnections   = 4
	defaultMaxReplyBytes = 256 << 20
	// maxIdle frees the server's thread between the runs of a slow schedule.
	maxIdle = 5 * time.Minute
)

// Config says how to reach the catalog. The zero value takes everything from the
// site files in their usual places.
type Config struct {
	// URIs are metastores, such as "thrift://host:9083" or "https://host:9083/metastore",
	// tried in order. With neither URIs nor HiveServer, they come from the site files.
	URIs []string
	// HiveServer is a JDBC URL as beeline takes it. Changes then go by SQL, and
	// so do reads unless URIs is set too.
	HiveServer string
	// ConfDirs hold the site files; none means the usual places.
	ConfDirs []string

	// User and Password override those in the JDBC URL and the site files. The last resorts for the
	// user are $HADOOP_USER_NAME and the operating system's.
	User, Password string
	// Keytab and Principal are the Kerberos identity; the default is the ticket cache.
	Keytab, Principal string
	// ServerPrincipal is the metastore's, such as "hive/_HOST@REALM". It turns
	// Kerberos on, whatever the site files say.
	ServerPrincipal string
	// TLS turns TLS to the metastore on, whatever the site files say.
	TLS bool
	// CAFile holds the certificates to trust, instead of those in the trust store
	// that the site files or the JDBC URL name, or else the system's.
	CAFile string

	// Timeout bounds each call or statement; 0 is 2 minutes.
	Timeout time.Duration
	// Connections bounds those to each service; 0 is 4. As many again may serve calls that have run for 10 seconds.
	Connections int
	// RateLimit bounds the calls or statements a second; 0 is no limit.
	RateLimit float64
	// MaxReplyBytes bounds one reply; 0 is 256 MiB.
	MaxReplyBytes int
}

func (c Config) withDefaults() (Config, error) {
	if c.Timeout < 0 || c.Connections < 0 || c.RateLimit < 0 || c.MaxReplyBytes < 0 {
		return c, errors.New("the time-out, connections, rate limit and reply limit cannot be negative")
	}
	c.Timeout = cmp.Or(c.Timeout, defaultTimeout)
	c.Connections = cmp.Or(c.Connections, defaultConnections)
	c.MaxReplyBytes = cmp.Or(c.MaxReplyBytes, defaultMaxReplyBytes)
	return c, nil
}

// user is who we say we are without Kerberos.
func (c Config) user(configured string) string {
	return cmp.Or(c.User, configured, hadoopuser.Default(), "anonymous")
}
