package metastore

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"
)

var jksMagic = []byte{0xFE, 0xED, 0xFE, 0xED}

// trustStore is a file of certificates: PEM, or the JKS or PKCS #12 that Hive's own clients use.
type trustStore struct{ path, password string }

// tlsConfig trusts the store's certificates, or the system's if it has no path.
func (s trustStore) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if s.path == "" {
		return config, nil
	}
	data, err := os.ReadFile(s.path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the certificates to trust (give them with --ca-file): %w", err)
	}
	config.RootCAs = x509.NewCertPool()
	if config.RootCAs.AppendCertsFromPEM(data) {
		return config, nil
	}
	read := pkcs12.DecodeTrustStore
	if bytes.HasPrefix(data, jksMagic) {
		read = decodeJKS
	}
	certificates, err := read(data, s.password)
	if errors.Is(err, pkcs12.ErrIncorrectPassword) {
		return nil, fmt.Errorf("the password of the trust store %s is wrong or missing (or give a PEM file with --ca-file)", s.path)
	}
	if err != nil || len(certificates) == 0 {
		return nil, fmt.Errorf("%s holds no certificate to trust in PEM, JKS or PKCS #12 form (keytool -list -rfc prints PEM, for --ca-file)", s.path)
	}
	for _, certificate := range certificates {
		config.RootCAs.AddCert(certificate)
	}
	return config, nil
}

func decodeJKS(data []byte, password string) ([]*x509.Certificate, error) {
	store := keystore.New()
	err := store.Load(bytes.NewReader(data), []byte(password))
	// The password only guards a digest at the end, which Java too skips when it has none.
	if err != nil && err.Error() == "got invalid digest" {
		if err = nil; password != "" {
			err = pkcs12.ErrIncorrectPassword
		}
	}
	var certificates []*x509.Certificate
	for _, alias := range store.Aliases() {
		entry, _ := store.GetTrustedCertificateEntry(alias) // A private key's entry has nothing to parse.
		if certificate, err := x509.ParseCertificate(entry.Certificate.Content); err == nil {
			certificates = append(certificates, certificate)
		}
	}
	return certificates, err
}
