package kerberos

import (
	"slices"
	"sync"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/crypto/common"
	"github.com/jcmturner/gokrb5/v8/crypto/etype"
	"github.com/jcmturner/gokrb5/v8/crypto/rfc3961"
	"github.com/jcmturner/gokrb5/v8/crypto/rfc3962"
)

// newCipher returns a cipher for use with one key.
func newCipher(keyType int32) (etype.EType, error) {
	cipher, err := crypto.GetEtype(keyType)
	if slices.Contains(sha1Types, keyType) {
		return &thriftyCipher{EType: cipher}, err
	}
	return cipher, err
}

// thriftyCipher derives each subkey once. gokrb5 does so for every message, which
// with the SHA-1 ciphers costs more than the encryption.
type thriftyCipher struct {
	etype.EType
	byUsage sync.Map
}

func (c *thriftyCipher) DeriveKey(key, usage []byte) ([]byte, error) {
	known, _ := c.byUsage.Load(string(usage))
	if derived, ok := known.([]byte); ok {
		return derived, nil
	}
	derived, err := c.EType.DeriveKey(key, usage)
	if err == nil {
		c.byUsage.Store(string(usage), derived)
	}
	return derived, err
}

// The rest are gokrb5's own methods, made to call DeriveKey above.

func (c *thriftyCipher) EncryptMessage(key, message []byte, usage uint32) (iv, sealed []byte, err error) {
	return rfc3962.EncryptMessage(key, message, usage, c)
}

func (c *thriftyCipher) DecryptMessage(key, sealed []byte, usage uint32) ([]byte, error) {
	return rfc3962.DecryptMessage(key, sealed, usage, c)
}

func (c *thriftyCipher) VerifyIntegrity(key, sealed, plain []byte, usage uint32) bool {
	return rfc3961.VerifyIntegrity(key, sealed, plain, usage, c)
}

func (c *thriftyCipher) GetChecksumHash(key, data []byte, usage uint32) ([]byte, error) {
	return common.GetChecksumHash(data, key, usage, c)
}
