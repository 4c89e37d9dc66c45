package wire

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/apache/thrift/lib/go/thrift"
	hms "github.com/beltran/gohive/hive_metastore"
)

const namesMethod = "get_partition_names"

type namesResult = hms.ThriftHiveMetastoreGetPartitionNamesResult

// namesReply is the answer to a connection's first call, as Thrift's own encoder writes it.
func namesReply(t testing.TB, compact bool, names []string) []byte {
	t.Helper()
	ctx, buffer := context.Background(), thrift.NewTMemoryBuffer()
	protocol := newCodec(compact, 0).protocol(buffer)
	err := errors.Join(protocol.WriteMessageBegin(ctx, namesMethod, thrift.REPLY, 1),
		(&namesResult{Success: names}).Write(ctx, protocol), protocol.WriteMessageEnd(ctx))
	if err != nil {
		t.Fatal(err)
	}
	return buffer.Bytes()
}

func decodeNames(c *codec, reply []byte) ([]string, error) {
	var result namesResult
	err := c.decode(context.Background(), bytes.NewReader(reply), 1, namesMethod, &result)
	return result.Success, err
}

func hourlyNames(count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprintf("dt=2020-%05d/hour=%02d", i/24, i%24)
	}
	return names
}

func bytesAllocated(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestStringsOfEverySizeSurviveAnyChunking(t *testing.T) {
	names := append(hourlyNames(2000), "", "city=東京")
	for _, size := range []int{packSize - 1, packSize, packSize + 1, 2 * bufferSize} {
		names = append(names, strings.Repeat("x", size), "after")
	}
	for _, compact := range []bool{false, true} {
		var result namesResult
		reply := iotest.OneByteReader(bytes.NewReader(namesReply(t, compact, names)))
		err := newCodec(compact, 1<<20).decode(t.Context(), reply, 1, namesMethod, &result)
		if err != nil || !slices.Equal(result.Success, names) {
			t.Errorf("compact=%v: the names differ (%v)", compact, err)
		}
	}
}

func TestManyNamesCostFewAllocations(t *testing.T) {
	reply, c := namesReply(t, false, hourlyNames(100_008)), newCodec(false, 256<<20)
	allocations := testing.AllocsPerRun(1, func() {
		if names, err := decodeNames(c, reply); len(names) != 100_008 {
			t.Error(len(names), err)
		}
	})
	if allocations > 500 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestAFalseLengthIsRefusedBeforeItIsAllocated(t *testing.T) {
	const limit, claimed = 64 << 20, 100 << 20
	for _, compact := range []bool{false, true} {
		reply := namesReply(t, compact, slices.Repeat([]string{"abc"}, 99))
		huge, width := binary.BigEndian.AppendUint32(nil, claimed), 4
		if compact {
			huge, width = binary.AppendUvarint(nil, claimed), 1
		}
		first := bytes.Index(reply, []byte("abc"))
		for what, at := range map[string]int{"string": first - width, "list": first - 2*width, "method": bytes.Index(reply, []byte(namesMethod)) - width} {
			damaged := slices.Concat(reply[:at], huge, reply[at+width:])
			var err error
			allocated := bytesAllocated(func() { _, err = decodeNames(newCodec(compact, limit), damaged) })
			if err == nil || what != "method" && !errors.Is(err, ErrTooLarge) || allocated > 1<<20 {
				t.Errorf("compact=%v, length of the %s: %v, after allocating %d bytes", compact, what, err, allocated)
			}
		}
	}
}

func TestTheLimitIsExact(t *testing.T) {
	reply := namesReply(t, false, hourlyNames(5000))
	if _, err := decodeNames(newCodec(false, len(reply)), reply); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	_, err := decodeNames(newCodec(false, len(reply)-1), reply)
	if !errors.Is(err, ErrTooLarge) || !strings.Contains(err.Error(), fmt.Sprint(len(reply)-1)) {
		t.Errorf("over the limit: %v", err)
	}
}

func TestACutReplyIsNeverAShortList(t *testing.T) {
	for _, compact := range []bool{false, true} {
		reply := namesReply(t, compact, hourlyNames(70))
		for end := range len(reply) {
			if _, err := decodeNames(newCodec(compact, 1<<20), reply[:end]); err == nil || isServerException(err) {
				t.Fatalf("compact=%v, cut at %d of %d: %v", compact, end, len(reply), err)
			}
		}
	}
}

func FuzzReply(f *testing.F) {
	f.Add(namesReply(f, false, hourlyNames(3)), false)
	f.Add(namesReply(f, true, hourlyNames(70)), true)
	f.Fuzz(func(t *testing.T, reply []byte, compact bool) {
		names, err := decodeNames(newCodec(compact, 1<<16), reply)
		if size := len(strings.Join(names, "")); err == nil && size > len(reply) {
			t.Errorf("%d bytes gave %d bytes of names", len(reply), size)
		}
	})
}

func BenchmarkDecodeNames(b *testing.B) {
	reply, c := namesReply(b, false, hourlyNames(100_008)), newCodec(false, 256<<20)
	b.SetBytes(int64(len(reply)))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := decodeNames(c, reply); err != nil {
			b.Fatal(err)
		}
	}
}
