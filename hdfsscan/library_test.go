package hdfsscan

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/colinmarc/hdfs/v2"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/hivereconcile/hive-reconcile/internal/client/pool"
	"github.com/hivereconcile/hive-reconcile/internal/client/walk"
	"github.com/hivereconcile/hive-reconcile/reconcile"
)

// The tests here hold all that we assume of colinmarc/hdfs beyond its exported API. They need no server.

// generated makes one of the library's own messages from text.
func generated(t testing.TB, name, text string) proto.Message {
	t.Helper()
	kind, err := protoregistry.GlobalTypes.FindMessageByName(protoreflect.FullName("hadoop." + name))
	if err != nil {
		t.Fatal(err)
	}
	m := kind.New().Interface()
	if err := (prototext.UnmarshalOptions{AllowPartial: true}).Unmarshal([]byte(text), m); err != nil {
		t.Fatal(err)
	}
	return m
}

func encoded(t testing.TB, name, text string) []byte {
	t.Helper()
	data, err := proto.MarshalOptions{AllowPartial: true}.Marshal(generated(t, name, text))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func packetOf(parts ...[]byte) []byte {
	var body []byte
	for _, part := range parts {
		body = protowire.AppendBytes(body, part)
	}
	return append([]byte{0, 0, byte(len(body) >> 8), byte(len(body))}, body...)
}

// tape is a connection that records what is written, and has the given bytes to read.
type tape struct {
	net.Conn
	strings.Builder
	io.Reader
}

func (t *tape) Read(p []byte) (int, error)  { return t.Reader.Read(p) }
func (t *tape) Write(p []byte) (int, error) { return t.Builder.Write(p) }
func (*tape) SetDeadline(time.Time) error   { return nil }
func (*tape) Close() error                  { return nil }

func attached(t *testing.T, replies []byte) (*client, *tape) {
	t.Helper()
	conn := &tape{Reader: strings.NewReader(string(replies))}
	c := &client{address: "tape:1", wire: newWire(conn), timeout: time.Minute}
	if err := c.attach("etl"); err != nil {
		t.Fatalf("this version of the library is not compatible: %v", err)
	}
	return c, conn
}

func callOnce(ctx context.Context, c *client) ([]byte, error) {
	return c.ask(ctx, "getListing", pathRequest("/asked"))
}

func TestLibraryCarriesOurCallsAndSendsNothingOfItsOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		want := message{}.text(1, "answered")
		c, conn := attached(t, packetOf(encoded(t, "common.RpcResponseHeaderProto", "callId: 1 status: SUCCESS"), want))
		// After SASL, the wire drops this many bytes.
		if got := conn.String()[:len(saslPreamble)]; got != "hrpc\x09\x00\x00" {
			t.Errorf("the preamble is %q", got)
		}
		conn.Reset()
		if time.Sleep(time.Hour); conn.Len() > 0 {
			t.Errorf("while idle it sent %q", conn.String())
		}
		got, err := callOnce(t.Context(), c)
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("got %q, %v", got, err)
		}
		if sent := conn.String(); !strings.Contains(sent, "getListing") || !strings.HasSuffix(sent, "/asked") {
			t.Errorf("it sent %q", sent)
		}
	})
}

func TestExceptionsKeepTheirMeaningThroughTheLibrary(t *testing.T) {
	kinds := []error{fs.ErrNotExist, fs.ErrExist, fs.ErrPermission, reconcile.ErrUnavailable}
	for _, test := range []struct {
		status, class, text string
		kind                error
		answer              bool
	}{
		{"ERROR", "FileNotFoundException", "", fs.ErrNotExist, true},
		{"FATAL", "FileNotFoundException", "", nil, false},
		{"ERROR", "AlreadyBeingCreatedException", "", fs.ErrExist, true},
		{"ERROR", "AccessControlException", "", fs.ErrPermission, true},
		{"ERROR", "SafeModeException", "", reconcile.ErrUnavailable, true},
		{"ERROR", "RetriableException", "Name node is in safe mode.", reconcile.ErrUnavailable, true},
		{"ERROR", "RetriableException", "NameNode still not started", nil, false},
		{"ERROR", "StandbyException", "", nil, false},
		{"ERROR", "IOException", "File does not exist", nil, true},
	} {
		c, conn := attached(t, packetOf(encoded(t, "common.RpcResponseHeaderProto", fmt.Sprintf(
			`callId: 1 status: %s exceptionClassName: "org.apache.hadoop.ipc.%s" errorMsg: "%s\n\tat a.Trace"`, test.status, test.class, test.text))))
		_, err := callOnce(t.Context(), c)
		if !isException(err) || (classify(err) == pool.Answered) != test.answer || strings.Contains(err.Error(), "Trace") {
			t.Errorf("%+v: got %v", test, err)
		}
		for _, kind := range kinds {
			if errors.Is(err, kind) != errors.Is(test.kind, kind) {
				t.Errorf("%+v: errors.Is(%v) is wrong", test, kind)
			}
		}
		if calls := strings.Count(conn.String(), "getListing"); calls != 1 {
			t.Errorf("%+v: the library made the call %d times", test, calls)
		}
	}
}

func TestOversizedReplyIsRefusedBeforeItIsAllocated(t *testing.T) {
	c, _ := attached(t, []byte("HTTP/1.1 400 Bad Request"))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := callOnce(t.Context(), c)
	runtime.ReadMemStats(&after)
	if err == nil || !strings.Contains(err.Error(), "over the limit of 64 MiB") || after.TotalAlloc-before.TotalAlloc > maxReplyBytes {
		t.Errorf("got %v after allocating %d bytes", err, after.TotalAlloc-before.TotalAlloc)
	}
}

func TestRequestsMatchTheGeneratedTypes(t *testing.T) {
	for name, test := range map[string]struct {
		ours message
		want string
	}{
		"hdfs.CreateRequestProto": {
			(&cluster{writer: "w"}).createRequest("/p", 0o640, &hdfs.ServerDefaults{Replication: 3, BlockSize: 512}),
			`src: "/p" masked {perm: 0640} unmasked {perm: 0666} clientName: "w" createFlag: 1 createParent: false
			 replication: 3 blockSize: 512 cryptoProtocolVersion: ENCRYPTION_ZONES`,
		},
		"hdfs.GetBatchedListingRequestProto": {batchRequest(cursorsOf("/a", "/b")), `paths: "/a" paths: "/b" startAfter: "" needLocation: false`},
		"hdfs.SetAclRequestProto": {
			aclRequest("/p", access{mode: 0o640, grants: []grant{{true, "g", 6}}}),
			`src: "/p" aclSpec {type: USER scope: ACCESS permissions: READ_WRITE} aclSpec {type: GROUP scope: ACCESS permissions: READ}
			 aclSpec {type: OTHER scope: ACCESS permissions: NONE} aclSpec {type: GROUP scope: ACCESS permissions: READ_WRITE name: "g"}`,
		},
		"hdfs.GetBlockLocationsRequestProto": {locateRequest("/p", 5e9, 8), `src: "/p" offset: 5000000000 length: 8`},
		"common.RpcSaslProto":                {saslMessage(saslWrap, []byte("t")), `state: WRAP token: "t"`},
	} {
		got := generated(t, name, "")
		if err := proto.Unmarshal(test.ours, got); err != nil || !proto.Equal(got, generated(t, name, test.want)) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func pageOf(t testing.TB, entries string, remaining int) []byte {
	return encoded(t, "hdfs.GetListingResponseProto", fmt.Sprintf("dirList {%s remainingEntries: %d}", entries, remaining))
}

const twoEntries = `partialListing {fileType: IS_DIR path: "dt=é" modification_time: 1500 access_time: 9 owner: "o" fileId: 7}
	partialListing {fileType: IS_FILE path: "part" length: 5000000000 modification_time: 2 ecPolicy {id: 1}}`

func TestListingMatchesTheGeneratedTypes(t *testing.T) {
	want := []reconcile.Entry{
		{Name: "dt=é", IsDir: true, Modified: time.UnixMilli(1500), ID: 7},
		{Name: "part", Size: 5e9, Modified: time.UnixMilli(2), ErasureCoded: true},
	}
	page := pageOf(t, twoEntries, 3)
	got, more, err := decodeListing(page, nil)
	if err != nil || !more || !slices.Equal(got, want) {
		t.Errorf("got %v, %v, %v", got, more, err)
	}
	if allocations := testing.AllocsPerRun(10, func() { _, _, _ = decodeListing(page, got[:0]) }); allocations > 2 {
		t.Errorf("a page takes %v allocations", allocations)
	}
	for cut := 1; cut < len(page); cut++ {
		if _, _, err := decodeListing(page[:cut], nil); !errors.Is(err, errMalformed) {
			t.Fatalf("the first %d bytes of a page gave %v", cut, err)
		}
	}
	if _, _, err := decodeListing(pageOf(t, `partialListing {fileType: IS_FILE path: ""}`, 0), nil); !errors.Is(err, errNotDirectory) {
		t.Errorf("the listing of a file gave %v", err)
	}
}

const oneBlock = `locations {fileLength: 9 underConstruction: false blocks {b {numBytes: 5} offset: 4 corrupt: %t
	locs {id {ipAddr: "::1" hostName: "dn" xferPort: 9866 ipcPort: 1}}}}`

func TestLocatedFileMatchesTheGeneratedTypes(t *testing.T) {
	response := encoded(t, "hdfs.GetBlockLocationsResponseProto", fmt.Sprintf(oneBlock, false))
	file, err := decodeLocatedFile(response)
	must(t, err)
	b := file.blocks[0]
	if got := fmt.Sprint(file.size, b.offset, b.size, " ", b.replicas[0].address(false)); got != "9 4 5 [::1]:9866" {
		t.Errorf("got %s", got)
	}
	for cut := range response {
		if _, err := decodeLocatedFile(response[:cut]); !errors.Is(err, errMalformed) {
			t.Fatalf("the first %d bytes gave %v", cut, err)
		}
	}
	file, err = decodeLocatedFile(encoded(t, "hdfs.GetBlockLocationsResponseProto", fmt.Sprintf(oneBlock, true)))
	must(t, err)
	if err := new(cluster).readBlock(t.Context(), file.blocks[0], 0, make([]byte, 1)); !errors.Is(err, errBlockMissing) {
		t.Errorf("a corrupt block gave %v", err)
	}
}

const twoListings = `listings {parentIdx: 0 exception {className: "java.io.FileNotFoundException"}}
	listings {parentIdx: 1 ` + twoEntries + `} hasMore: true`

func cursorsOf(paths ...string) (cursors []cursor) {
	for _, path := range paths {
		cursors = append(cursors, cursor{&walk.Listing{Directory: path}, path})
	}
	return cursors
}

func TestDamagedBatchIsRefusedWhole(t *testing.T) {
	batch := encoded(t, "hdfs.GetBatchedListingResponseProto", twoListings)
	got, more, err := decodeBatch(batch, cursorsOf("/a", "/b", "/c"))
	if err != nil || !more || len(got) != 2 || !errors.Is(got[0].Err, fs.ErrNotExist) || len(got[1].Entries) != 2 {
		t.Fatalf("got %v, %v, %v", got, more, err)
	}
	for cut := range batch {
		if _, _, err := decodeBatch(batch[:cut], cursorsOf("/a", "/b")); !errors.Is(err, errMalformed) {
			t.Fatalf("the first %d bytes gave %v", cut, err)
		}
	}
	if _, _, err := decodeBatch(batch, cursorsOf("/a")); !errors.Is(err, errMalformed) {
		t.Errorf("more listings than were asked for gave %v", err)
	}
}

// FuzzReply reads frames as the SASL handshake and the calls after it do.
func FuzzReply(f *testing.F) {
	header := encoded(f, "common.RpcResponseHeaderProto", "callId: 1 status: SUCCESS")
	f.Add(packetOf(header, pageOf(f, twoEntries, 0)))
	f.Add(packetOf(header, encoded(f, "common.RpcSaslProto", `state: NEGOTIATE auths {method: "KERBEROS" protocol: "nn"}`)))
	f.Add(packetOf(encoded(f, "common.RpcResponseHeaderProto", `callId: 1 status: FATAL errorMsg: "no"`)))
	f.Add(packetOf(header, encoded(f, "hdfs.GetBatchedListingResponseProto", twoListings)))
	f.Add(packetOf(header, encoded(f, "hdfs.GetBlockLocationsResponseProto", fmt.Sprintf(oneBlock, false))))
	f.Fuzz(func(t *testing.T, data []byte) {
		body, err := newWire(&tape{Reader: strings.NewReader(string(data))}).exchange(nil)
		if err != nil {
			return
		}
		kerberosAuth(body)
		if file, _ := decodeLocatedFile(body); file.size < 0 {
			t.Fatal("a file has a negative size")
		}
		if listings, _, err := decodeBatch(body, cursorsOf("/a", "/b")); err == nil && len(listings) == 0 {
			t.Fatal("a batch made no progress")
		}
		entries, more, err := decodeListing(body, nil)
		if errors.Is(err, fs.ErrNotExist) && len(body) > 0 {
			t.Fatal("a damaged listing passed for a missing directory")
		}
		if more && len(entries) == 0 {
			t.Fatal("there is no name to ask for the next page with")
		}
	})
}
