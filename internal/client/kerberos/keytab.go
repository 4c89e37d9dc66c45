package kerberos

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/keytab"
)

var (
	sha1Types = []int32{etypeID.AES256_CTS_HMAC_SHA1_96, etypeID.AES128_CTS_HMAC_SHA1_96}
	// aesTypes are the ciphers that we use, the most widely served first.
	aesTypes = slices.Concat(sha1Types, []int32{etypeID.AES256_CTS_HMAC_SHA384_192, etypeID.AES128_CTS_HMAC_SHA256_128})
)

// keys are one principal's entries in a keytab, of the highest version there.
type keys struct {
	path   string
	client principal
	table  *keytab.Keytab
	types  []int32
}

// readKeytab takes the keys of the first of the wanted principals that the keytab has.
func readKeytab(path string, wanted []principal, conf *conf) (keys, error) {
	k := keys{path: strings.TrimPrefix(path, "FILE:"), table: keytab.New()}
	data, err := os.ReadFile(filepath.Clean(k.path))
	if err != nil {
		return k, refusal("cannot read the keytab: %v", err)
	}
	if !decodes(k.table.Unmarshal, data) || len(k.table.Entries) == 0 {
		return k, refusal("%s is not a keytab, or is damaged: check it with klist -k", k.path)
	}
	if k.client, err = k.choose(wanted, conf); err != nil {
		return k, err
	}
	k.keepHighestVersion()
	for _, keyType := range aesTypes {
		if _, _, err := k.table.GetEncryptionKey(k.client.wire(), k.client.realm, 0, keyType); err == nil {
			k.types = append(k.types, keyType)
		}
	}
	if len(k.types) == 0 {
		return k, refusal("keytab %s holds only RC4 or other old keys for %s: export one with AES keys", k.path, k.client)
	}
	return k, nil
}

// keepHighestVersion is needed because gokrb5 goes by the time of export, which says nothing in a merged keytab.
func (k keys) keepHighestVersion() {
	all := k.table.Entries
	k.table.Entries = nil
	var highest uint32
	for _, entry := range all {
		if entry.Principal.String() != k.client.String() || entry.KVNO < highest {
			continue
		}
		if entry.KVNO > highest {
			highest, k.table.Entries = entry.KVNO, nil
		}
		k.table.Entries = append(k.table.Entries, entry)
	}
}

func (k keys) choose(wanted []principal, conf *conf) (principal, error) {
	var all []string
	for _, entry := range k.table.Entries {
		if name := entry.Principal.String(); !slices.Contains(all, name) {
			all = append(all, name)
		}
	}
	for _, want := range wanted {
		matches := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !parsePrincipal(name).matches(want) })
		local := principal{want.name, conf.first("libdefaults/default_realm")}
		switch {
		case slices.Contains(matches, local.String()):
			return local, nil
		case len(matches) == 1:
			return parsePrincipal(matches[0]), nil
		case len(matches) > 1:
			return principal{}, refusal("keytab %s holds several principals: choose one of %s with --principal", k.path, strings.Join(all, ", "))
		}
	}
	return principal{}, refusal("keytab %s has no key for %s; it holds %s", k.path, wanted[0], strings.Join(all, ", "))
}

// decodes drops gokrb5's error, which quotes the file's bytes, and survives its panics on short input.
func decodes(unmarshal func([]byte) error, data []byte) (ok bool) {
	defer func() { _ = recover() }()
	return unmarshal(slices.Clip(data)) == nil
}
