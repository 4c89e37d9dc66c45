package kerberos

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/errorcode"
	"github.com/jcmturner/gokrb5/v8/messages"
)

const (
	maxKDCReply = 1 << 20
	maxDatagram = 1 << 16
	// kdcRest is how long a KDC that has used up its patience is not asked at all.
	kdcRest = 30 * time.Second
)

// kdcPatience is how long one KDC may take before the next is asked. The sum is less than a server gets
// to accept a connection, so that a silent KDC is not taken for a silent server.
var kdcPatience = map[string]time.Duration{"tcp": 5 * time.Second, "udp": 3 * time.Second}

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
	failures := map[route]error{}
	for _, r := range routesTo(addresses) {
		answer, err := r.ask(ctx, question)
		if err == nil {
			var refused messages.KRBError
			if refused.Unmarshal(answer) != nil {
				return answer, nil
			}
			if refused.ErrorCode != errorcode.KDC_ERR_SVC_UNAVAILABLE && refused.ErrorCode != errorcode.KRB_ERR_RESPONSE_TOO_BIG {
				return nil, refused
			}
			err = refused
		}
		failures[r] = err
	}
	var reasons []string
	for _, address := range addresses {
		reasons = append(reasons, failures[route{"tcp", address}].Error())
	}
	return nil, fmt.Errorf("%w of realm %s answers (%s): check the kdc lines in %s", ErrNoKDC, realm, strings.Join(reasons, "; "), conf.name)
}

// A route is one way to one KDC.
type route struct{ network, address string }

// rests has, for each route that was silent when last used, the time.Time until which it is left alone. All Logins share it.
var rests sync.Map

func (r route) restsUntil() time.Time {
	stored, _ := rests.Load(r)
	until, _ := stored.(time.Time)
	return until
}

// routesTo puts TCP before UDP, and those that have been silent last.
func routesTo(addresses []string) (routes []route) {
	for _, network := range []string{"tcp", "udp"} {
		for _, address := range addresses {
			routes = append(routes, route{network, address})
		}
	}
	slices.SortStableFunc(routes, func(a, b route) int { return a.restsUntil().Compare(b.restsUntil()) })
	return routes
}

func (r route) ask(ctx context.Context, question []byte) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, fmt.Errorf("%s was not asked: %w", r.address, err)
	}
	silent := fmt.Errorf("%s is silent", r.address)
	if time.Now().Before(r.restsUntil()) {
		return nil, silent
	}
	bounded, cancel := context.WithTimeout(ctx, kdcPatience[r.network])
	defer cancel()
	answer, err := roundTrip(bounded, r.network, r.address, question)
	failure, isNetwork := errors.AsType[net.Error](err)
	switch {
	case !isNetwork || !failure.Timeout():
		rests.Delete(r)
		return answer, err
	case ctx.Err() != nil:
		rests.Store(r, time.Now()) // It had less than its time, so it only goes to the back.
	default:
		rests.Store(r, time.Now().Add(kdcRest))
	}
	return nil, silent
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
