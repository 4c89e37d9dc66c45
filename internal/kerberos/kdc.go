package kerberos

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/errorcode"
	"github.com/jcmturner/gokrb5/v8/messages"
)

const (
	maxKDCReply = 1 << 20
	maxDatagram = 1 << 16
	// kdcPatience is how long one KDC may take before the next is asked.
	kdcPatience = 5 * time.Second
)

var errNotKerberos = errors.New("the KDC's reply is not a Kerberos answer to our request")

// askKDC returns the first answer of any of the realm's KDCs. A refusal is a messages.KRBError.
func askKDC(ctx context.Context, conf *conf, realm string, request interface{ Marshal() ([]byte, error) }) ([]byte, error) {
	question, err := request.Marshal()
	if err != nil {
		return nil, err
	}
	addresses, err := findKDCs(ctx, conf, realm)
	if err != nil {
		return nil, err
	}
	var failures []string
	for _, network := range []string{"tcp", "udp"} {
		for _, address := range addresses {
			answer, err := roundTrip(ctx, network, address, question)
			if err == nil {
				var refused messages.KRBError
				if refused.Unmarshal(answer) != nil {
					return answer, nil
				}
				if err = refused; refused.ErrorCode != errorcode.KDC_ERR_SVC_UNAVAILABLE {
					return nil, refused
				}
			}
			failures = append(failures, err.Error())
		}
	}
	return nil, fmt.Errorf("no KDC of realm %s answers (%s): check the kdc lines in %s", realm, strings.Join(failures[:len(addresses)], "; "), conf.name)
}

func findKDCs(ctx context.Context, conf *conf, realm string) ([]string, error) {
	var addresses []string
	for _, address := range conf.values["realms/"+realm+"/kdc"] {
		if strings.Contains(address, "://") {
			continue // a KDC proxy
		}
		address = strings.TrimPrefix(strings.TrimPrefix(address, "tcp/"), "udp/")
		if _, _, err := net.SplitHostPort(address); err != nil {
			address = net.JoinHostPort(strings.Trim(address, "[]"), "88")
		}
		addresses = append(addresses, address)
	}
	for _, network := range []string{"tcp", "udp"} {
		if len(addresses) == 0 && conf.looksUpKDCs() {
			_, records, _ := net.DefaultResolver.LookupSRV(ctx, "kerberos", network, realm+".")
			for _, record := range records {
				addresses = append(addresses, net.JoinHostPort(record.Target, strconv.Itoa(int(record.Port))))
			}
		}
	}
	if len(addresses) == 0 {
		return nil, refusal("no KDC is known for realm %s: add its host and port under [realms] in %s", realm, conf.name)
	}
	return addresses, nil
}

func roundTrip(ctx context.Context, network, address string, question []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, kdcPatience)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })()
	if network == "tcp" {
		question = append(binary.BigEndian.AppendUint32(nil, uint32(len(question))), question...)
	}
	if _, err := conn.Write(question); err != nil {
		return nil, err
	}
	if network == "tcp" {
		return readKDCReply(conn)
	}
	answer := make([]byte, maxDatagram)
	n, err := conn.Read(answer)
	return answer[:n], err
}

func readKDCReply(r io.Reader) ([]byte, error) {
	var size uint32
	if err := binary.Read(r, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if size > maxKDCReply {
		return nil, fmt.Errorf("a reply of %d bytes is over the limit of %d", size, maxKDCReply)
	}
	answer := make([]byte, size)
	_, err := io.ReadFull(r, answer)
	return answer, err
}
