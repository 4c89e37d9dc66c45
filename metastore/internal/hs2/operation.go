package hs2

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/beltran/gohive/hiveserver"

	"github.com/hivereconcile/hive-reconcile/internal/domain/throttle"
	"github.com/hivereconcile/hive-reconcile/metastore/internal/wire"
)

const (
	pageRows = 10000
	// The kinds of fetch.
	fetchRows, fetchLog int16 = 0, 1
)

// Hive holds a status call until the operation ends, but its imitators may not.
var polling = throttle.Backoff{First: 2 * time.Millisecond, Max: 500 * time.Millisecond}

// Query runs a statement and returns its rows. Cells that are NULL or not text
// are "". An *Error means that the statement failed; after any other error its
// outcome is unknown, and the session must be closed.
func (s *Session) Query(ctx context.Context, statement string) ([][]string, error) {
	ctx, cancel := wire.WithTimeout(ctx, s.timeout)
	defer cancel()
	rows, err := s.run(ctx, statement)
	if _, failed := errors.AsType[*Error](err); err != nil && !failed {
		s.spent = true
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	if s.abandoned != nil {
		// The outcome is known, so a failure here only retires the session.
		s.spent = check(s.api.CloseOperation(ctx, &hiveserver.TCloseOperationReq{OperationHandle: s.abandoned})) != nil
		s.abandoned = nil
	}
	return rows, err
}

func (s *Session) run(ctx context.Context, statement string) ([][]string, error) {
	request := hiveserver.NewTExecuteStatementReq()
	request.SessionHandle, request.Statement, request.RunAsync = s.handle, statement, true
	response, err := s.api.ExecuteStatement(ctx, request)
	if err := check(response, err); err != nil {
		if strings.Contains(err.Error(), "Invalid SessionHandle") {
			return nil, fmt.Errorf("%w: the server has ended the session", wire.ErrConnection)
		}
		return nil, err
	}
	operation := response.OperationHandle
	if operation == nil {
		return nil, errors.New("the server started no operation")
	}
	s.abandoned = operation
	hasRows, err := s.wait(ctx, operation)
	if err != nil || !hasRows {
		return nil, err
	}
	return s.fetch(ctx, operation, fetchRows)
}

// wait returns when the operation has ended, and says whether it has a result.
func (s *Session) wait(ctx context.Context, operation *hiveserver.TOperationHandle) (bool, error) {
	for attempt := 0; ; attempt++ {
		status, err := s.api.GetOperationStatus(ctx, &hiveserver.TGetOperationStatusReq{OperationHandle: operation})
		if err := check(status, err); err != nil {
			return false, unknownOutcome(err)
		}
		switch state := status.GetOperationState(); state {
		case hiveserver.TOperationState_FINISHED_STATE:
			return *cmp.Or(status.HasResultSet, &operation.HasResultSet), nil
		case hiveserver.TOperationState_ERROR_STATE:
			return false, s.failure(ctx, operation, status.GetErrorMessage())
		case hiveserver.TOperationState_INITIALIZED_STATE, hiveserver.TOperationState_PENDING_STATE, hiveserver.TOperationState_RUNNING_STATE:
			if err := polling.Wait(ctx, attempt); err != nil {
				return false, err
			}
		default:
			return false, fmt.Errorf("the server stopped the statement (%v)", state)
		}
	}
}

// unknownOutcome keeps a failed call about an operation from passing for its failure.
func unknownOutcome(err error) error {
	if failed, ok := errors.AsType[*Error](err); ok {
		return fmt.Errorf("%w: the server could not give the statement's outcome: %s", wire.ErrConnection, failed.Message)
	}
	return err
}

func (s *Session) failure(ctx context.Context, operation *hiveserver.TOperationHandle, message string) error {
	rows, _ := s.fetch(ctx, operation, fetchLog) // Not every server keeps a log.
	var log strings.Builder
	for _, row := range rows {
		log.WriteString(strings.Join(row, " ") + "\n")
	}
	message = summary(cmp.Or(message, "the statement failed"))
	return &Error{Message: message, Log: logExcerpt(message, log.String())}
}

// fetch goes on until a page is empty, because hasMoreRows cannot be trusted.
func (s *Session) fetch(ctx context.Context, operation *hiveserver.TOperationHandle, kind int16) ([][]string, error) {
	request := hiveserver.NewTFetchResultsReq()
	request.OperationHandle, request.MaxRows, request.FetchType = operation, pageRows, kind
	var rows [][]string
	for size := 0; size <= s.maxResult; {
		response, err := s.api.FetchResults(ctx, request)
		if err := check(response, err); err != nil {
			return nil, unknownOutcome(err)
		}
		page, err := pageOf(response.Results)
		if err != nil {
			return nil, err
		}
		if len(page) == 0 {
			return rows, nil
		}
		rows, size = append(rows, page...), size+sizeOf(page)
	}
	return nil, wire.TooLarge(s.maxResult)
}

func sizeOf(rows [][]string) (size int) {
	for _, row := range rows {
		size += 4
		for _, cell := range row {
			size += len(cell)
		}
	}
	return size
}

// pageOf reads a page in either layout: by column, or from old servers by row.
func pageOf(set *hiveserver.TRowSet) ([][]string, error) {
	switch {
	case set == nil:
		return nil, nil
	case len(set.BinaryColumns) > 0:
		return nil, errors.New("the server sent serialised rows (turn hive.server2.thrift.resultset.serialize.in.tasks off)")
	case len(set.Columns) > 0:
		return transpose(set.Columns)
	}
	rows := make([][]string, len(set.Rows))
	for i, row := range set.Rows {
		rows[i] = make([]string, len(row.ColVals))
		for j, cell := range row.ColVals {
			if cell.StringVal != nil {
				rows[i][j] = cell.StringVal.GetValue()
			}
		}
	}
	return rows, nil
}

func transpose(columns []*hiveserver.TColumn) ([][]string, error) {
	var rows [][]string
	width := len(columns)
	for j, column := range columns {
		if column.StringVal == nil {
			continue
		}
		values := column.StringVal.Values
		if rows == nil {
			if len(values) > 10*pageRows || width > 100 {
				return nil, errors.New("the server sent a far larger page than was asked for")
			}
			rows = slices.Collect(slices.Chunk(make([]string, len(values)*width), width))
		}
		if len(values) != len(rows) {
			return nil, errors.New("the server sent columns of different lengths")
		}
		for i, value := range values {
			rows[i][j] = value
		}
	}
	return rows, nil
}
