package hs2

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/beltran/gohive/hiveserver"

	"github.com/hivereconcile/hive-reconcile/metastore/internal/wire"
)

// script gives each call the next of its responses. It holds the quirks that the test servers lack.
type script []any

func (s *script) Call(_ context.Context, _ string, _, result thrift.TStruct) (thrift.ResponseMeta, error) {
	reflect.ValueOf(result).Elem().FieldByName("Success").Set(reflect.ValueOf((*s)[0]))
	*s = (*s)[1:]
	return thrift.ResponseMeta{}, nil
}

func play(t *testing.T, responses ...any) ([][]string, error) {
	t.Helper()
	s := script(responses)
	session := &Session{api: hiveserver.NewTCLIServiceClient(&s), timeout: time.Minute, maxResult: 1000}
	rows, err := session.Query(t.Context(), "SHOW X")
	if len(s) > 0 {
		t.Errorf("%d calls were not made, after %v", len(s), err)
	}
	return rows, err
}

var (
	success = &hiveserver.TStatus{}
	started = &hiveserver.TExecuteStatementResp{Status: success, OperationHandle: &hiveserver.TOperationHandle{}}
	running = &hiveserver.TGetOperationStatusResp{Status: success, OperationState: new(hiveserver.TOperationState_RUNNING_STATE)}
	hasRows = &hiveserver.TGetOperationStatusResp{Status: success, OperationState: new(hiveserver.TOperationState_FINISHED_STATE), HasResultSet: new(true)}
	closed  = &hiveserver.TCloseOperationResp{Status: success}
)

func page(cells ...string) *hiveserver.TFetchResultsResp {
	return &hiveserver.TFetchResultsResp{Status: success, HasMoreRows: new(false),
		Results: &hiveserver.TRowSet{Columns: []*hiveserver.TColumn{{StringVal: &hiveserver.TStringColumn{Values: cells}}}}}
}

func TestALateResultIsFetchedUntilAnEmptyPage(t *testing.T) {
	byRow := &hiveserver.TFetchResultsResp{Status: success, Results: &hiveserver.TRowSet{
		Rows: []*hiveserver.TRow{{ColVals: []*hiveserver.TColumnValue{{StringVal: &hiveserver.TStringValue{Value: new("c")}}}}},
	}}
	rows, err := play(t, started, running, hasRows, page("a", "b"), byRow, page(), closed)
	if want := [][]string{{"a"}, {"b"}, {"c"}}; err != nil || !reflect.DeepEqual(rows, want) {
		t.Errorf("got %v, %v", rows, err)
	}
}

func TestAFailureHoldsTheOperationsLog(t *testing.T) {
	failed := &hiveserver.TGetOperationStatusResp{Status: success, OperationState: new(hiveserver.TOperationState_ERROR_STATE),
		ErrorMessage: new("Error while processing statement: FAILED: return code 1\n\tat a.B.c(B.java:1)\nCaused by: a.Bad: no quota")}
	_, err := play(t, started, failed, page("INFO  : Compiling", "ERROR : the disk is full"), page(), closed)
	if _, ok := errors.AsType[*Error](err); !ok || err.Error() != "return code 1: a.Bad: no quota (log: ERROR : the disk is full)" {
		t.Errorf("got %v", err)
	}
}

func TestAPartialResultIsNeitherRowsNorTheStatementsFailure(t *testing.T) {
	lost := &hiveserver.TFetchResultsResp{Status: &hiveserver.TStatus{StatusCode: hiveserver.TStatusCode_ERROR_STATUS}}
	for want, last := range map[error]any{wire.ErrConnection: lost, wire.ErrTooLarge: page(strings.Repeat("x", 1000))} {
		rows, err := play(t, started, hasRows, page("a"), last)
		if _, failed := errors.AsType[*Error](err); rows != nil || failed || !errors.Is(err, want) {
			t.Errorf("want %v; got %v, %v", want, rows, err)
		}
	}
}

func TestARefusedSessionIsAnErrorWithoutThePassword(t *testing.T) {
	s := script{&hiveserver.TOpenSessionResp{Status: &hiveserver.TStatus{
		StatusCode: hiveserver.TStatusCode_ERROR_STATUS, ErrorMessage: new("etl with two  words may not log in"),
	}}}
	err := (&Session{api: hiveserver.NewTCLIServiceClient(&s)}).open(t.Context(), Login{User: "etl", Password: "two  words"})
	if err == nil || err.Error() != "it refused a session: etl with *** may not log in" {
		t.Errorf("got %v", err)
	}
}
