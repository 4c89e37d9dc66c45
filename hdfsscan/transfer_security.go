package hdfsscan

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/hivereconcile/hive-reconcile/internal/client/sitefiles"
)

// securityLifetime is far below the ten hours that a key for transfers lasts by default.
const securityLifetime = 5 * time.Minute

// protectionLevels are the weakest first.
var protectionLevels = []string{
	hdfs.DataTransferProtectionAuthentication, hdfs.DataTransferProtectionIntegrity, hdfs.DataTransferProtectionPrivacy,
}

// transferSecurity is how a cluster's DataNodes want to be spoken to.
type transferSecurity struct {
	// protection is the least that we accept, or "" for no handshake.
	protection string
	// key is the NameNode's reply to getDataEncryptionKey. It is nil unless that has dfs.encrypt.data.transfer.
	key     message
	fetched time.Time
}

// transferSecurity follows Hadoop's client: the NameNode says whether to encrypt, and otherwise the site files decide.
func (c *cluster) transferSecurity(ctx context.Context) (*transferSecurity, error) {
	const result, encryptDataTransfer = 1, 6
	if known := c.security.Load(); known != nil && time.Since(known.fetched) < securityLifetime {
		return known, nil
	}
	defaults, err := c.callForRead(ctx, "getServerDefaults", nil)
	if err != nil {
		return nil, err
	}
	security := &transferSecurity{fetched: time.Now()}
	switch {
	case find(find(defaults, result).bytes, encryptDataTransfer).number != 0:
		security.protection = hdfs.DataTransferProtectionPrivacy
		security.key, err = c.callForRead(ctx, "getDataEncryptionKey", nil)
		if err != nil {
			return nil, fmt.Errorf("dfs.encrypt.data.transfer needs a key from the NameNode: %w", err)
		}
	case c.dialer.login != nil && !c.dialer.fellBack.Load():
		security.protection, err = c.dialer.transferProtection()
		if err != nil {
			return nil, unavailable{err}
		}
	}
	c.security.Store(security)
	return security, nil
}

// weakestProtection reads dfs.data.transfer.protection, which may list several levels.
func weakestProtection(site *sitefiles.Site) (string, error) {
	const key = "dfs.data.transfer.protection"
	var levels []int
	for _, name := range site.List(key) {
		level := slices.Index(protectionLevels, strings.ToLower(name))
		if level < 0 {
			return "", fmt.Errorf("%s has %q: write %s", key, name, strings.Join(protectionLevels, ", or "))
		}
		levels = append(levels, level)
	}
	if len(levels) == 0 {
		return "", nil
	}
	return protectionLevels[slices.Min(levels)], nil
}
